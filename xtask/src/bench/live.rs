//! A real API server that holds a tenth of the usual cluster: reading it, and filtering in it.

use std::collections::BTreeSet;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use berth_lab::programs::KUBERNETES;
use berth_lab::{Api, ControlPlane, Options, text, wait_for};
use serde_json::{Value, json};

use super::clusters;
use super::dump::Layout;
use super::metrics::total_of;
use super::runner::{BenchRunner, Cost};
use crate::cargo;

const WRITERS: usize = 4;
const PROBES: usize = 200;

/// The control plane, and the objects in it.
pub fn start_cluster(runner: &BenchRunner) -> Result<(ControlPlane, Vec<Value>)> {
    runner.write("live.json", Layout::Compact, clusters::usual, runner.nodes / 10)?;
    let mut list: Value = serde_json::from_slice(&fs::read(runner.folder.join("live.json"))?)?;
    let mut objects: Vec<Value> = serde_json::from_value(list["items"].take())?;
    objects.retain(|object| object["status"]["phase"] != "Pending");
    objects.iter_mut().for_each(|object| object["metadata"]["resourceVersion"] = Value::Null);
    let plane = ControlPlane::start(&Options { api_server_only: true, ..Options::default() })?;
    install(&plane.api, &objects)?;
    Ok((plane, objects))
}

pub fn run(runner: &BenchRunner) -> Result<()> {
    let ((plane, objects), nodes) = (start_cluster(runner)?, runner.nodes / 10);
    let pods: Vec<_> = objects.iter().filter(|object| object["kind"] == "Pod").collect();
    let flags = format!("--kubeconfig '{}' -A -o json", plane.kubeconfig.display());
    let kubectl = format!("'{}' get pods --cache-dir kubectl {flags}", KUBERNETES.find("kubectl")?.display());
    // The first listing warms the server.
    let kubectl = runner.measure("", &kubectl).and_then(|_| runner.measure("", &kubectl))?;
    Cost::print_heading(&format!("On {} live pods", pods.len()), "kubectl");
    kubectl.print_row("`kubectl get pods -A -o json`", kubectl);
    runner.typical("", &format!("\"$BERTH\" check {flags}"))?.print_row("`check -A`", kubectl);

    println!(
        "\n| Filtering one pod on {nodes} nodes | kube-scheduler, µs | berth, µs | Times as fast |\n|---|---|---|---|"
    );
    let replicas = pods.iter().filter(|pod| pod["metadata"]["ownerReferences"][0]["kind"] == "ReplicaSet");
    let models: Vec<_> = replicas.step_by(27).take(PROBES).copied().collect();
    for (name, is_confined) in [("that selects a group", true), ("that can go anywhere", false)] {
        let [scheduler, berth] = filter(runner, &plane, &models, is_confined)?;
        println!("| {name} | {scheduler:.0} | {berth:.1} | {:.0} |", scheduler / berth);
    }
    Ok(())
}

fn install(api: &Api, objects: &[Value]) -> Result<()> {
    let namespaces: BTreeSet<_> = objects.iter().map(|object| text(object, "/metadata/namespace")).collect();
    for name in namespaces.into_iter().filter(|name| !["", "kube-system"].contains(name)) {
        api.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}))?;
    }
    thread::scope(|scope| {
        let shares = objects.chunks(objects.len().div_ceil(WRITERS));
        let writers: Vec<_> = shares
            .map(|share| scope.spawn(|| share.iter().try_for_each(|object| api.install(object).map(drop))))
            .collect();
        writers.into_iter().try_for_each(|writer| writer.join().map_err(|_| anyhow!("a writer panicked"))?)
    })
}

/// The mean time of PreFilter and Filter for one more replica of each model: the scheduler's, and berth's.
fn filter(runner: &BenchRunner, plane: &ControlPlane, models: &[&Value], is_confined: bool) -> Result<[f64; 2]> {
    let mut probes = Vec::new();
    for model in models {
        let mut probe = Value::clone(model);
        probe["metadata"]["name"] = format!("{}-probe", text(model, "/metadata/name")).into();
        probe["spec"]["nodeName"] = Value::Null;
        if !is_confined {
            probe["spec"]["nodeSelector"] = Value::Null;
        }
        probes.push(plane.api.create(&probe)?);
    }
    let snapshot = berth_lab::run(runner.command().arg("snapshot").arg("--kubeconfig").arg(&plane.kubeconfig))?;
    let snapshot = plane.workspace.write("snapshot.json", snapshot)?;

    // By default it would stop once it had found enough nodes. berth finds them all.
    let (scheduler, metrics) = plane.start_measured_scheduler(json!({"percentageOfNodesToScore": 100}))?;
    let seconds = wait_for("the scheduler to filter every probe", || {
        let page = metrics.get("/metrics").unwrap_or_default();
        let total = |part: &str, point: &str| -> f64 {
            let start =
                format!("scheduler_framework_extension_point_duration_seconds_{part}{{extension_point=\"{point}\"");
            total_of(text(&page, ""), &start)
        };
        let count = total("count", "Filter");
        if count < f64::from(u32::try_from(probes.len())?) {
            return Ok(None);
        }
        Ok(Some(total("sum", "PreFilter") / total("count", "PreFilter") + total("sum", "Filter") / count))
    })?;
    drop(scheduler);
    probes.iter().try_for_each(|probe| plane.api.purge(probe))?;

    let bench = ["bench", "--quiet", "--package", "berth-engine", "--bench", "filter", "--"];
    let printed = berth_lab::run(cargo::command().args(bench).arg(snapshot))?;
    let (microseconds, pods) = printed.trim().split_once(' ').context("the benchmark printed something else")?;
    ensure!(pods == probes.len().to_string(), "berth filtered {pods} pods");
    Ok([seconds * 1e6, microseconds.parse()?])
}
