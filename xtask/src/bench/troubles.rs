//! Clusters in trouble, and the commands that are timed on them. A node has four CPUs and ten pods.

use anyhow::Result;
use serde_json::{Value, json};

use super::clusters::{Shape, add_deployment};
use super::dump::{Dump, Layout};
use super::objects;
use super::runner::{BenchRunner, Cost};

const NAMESPACES: usize = 20;

/// What is timed, on which shape, and on how many nodes.
const WORK: [(&str, &str, Shape, usize); 5] = [
    ("plan upgrade", "groups of five, and one budget in twenty blocks", many_groups, 50),
    ("why", "as many different pods wait", pending, 2000),
    ("plan upgrade", "as many different pods wait", pending, 500),
    ("plan drain -l third=0", "95% full", tight, 500),
    ("plan drain node-0", "95% full, and half as many pods preempt", preempting, 500),
];

/// The commands that are timed on a manifest with very many replicas.
const ON_REPLICAS: [&str; 4] = ["check", "why deploy/huge", "plan drain node-0", "plan upgrade group-0"];

/// The rows that follow those of the usual cluster.
pub fn print_rows(runner: &BenchRunner, jq: Cost) -> Result<()> {
    for (work, name, shape, nodes) in WORK {
        runner.write("troubled.json", Layout::Compact, shape, nodes)?;
        runner.berth(work, "troubled.json")?.print_row(&format!("`{work}` on {nodes} nodes: {name}"), jq);
    }
    runner.write("troubled.json", Layout::Compact, |dump, nodes| fill(dump, nodes, 5, |_| 100, |_| false), 50)?;
    for replicas in [5000, 1_000_000] {
        let mut huge = objects::workload("Deployment", "default", "huge", "huge", replicas, &spec("huge", 10));
        huge["metadata"] = json!({"name": "huge"});
        std::fs::write(runner.folder.join("huge.json"), huge.to_string())?;
        let costs = ON_REPLICAS.iter().map(|work| runner.berth(work, "troubled.json -f huge.json"));
        let slowest = costs.collect::<Result<Vec<_>>>()?.into_iter().max_by(|a, b| a.seconds.total_cmp(&b.seconds));
        slowest
            .inspect(|cost| cost.print_row(&format!("The slowest command with {replicas} replicas on 50 nodes"), jq));
    }
    Ok(())
}

/// How the time grows with the cluster, up to the largest that Kubernetes supports.
pub fn growth(runner: &BenchRunner) -> Result<()> {
    println!("\n| Work | Nodes | Seconds | On ten times as many | Times the time |\n|---|---|---|---|---|");
    for (work, name, shape, nodes) in WORK {
        let (nodes, mut seconds) = (nodes.min(500), Vec::new());
        for size in [nodes, 10 * nodes] {
            runner.write("troubled.json", Layout::Compact, shape, size)?;
            seconds.push(runner.berth(work, "troubled.json")?.seconds);
        }
        println!(
            "| `{work}`: {name} | {nodes} | {:.2} | {:.1} | {:.0} |",
            seconds[0],
            seconds[1],
            seconds[1] / seconds[0]
        );
    }
    Ok(())
}

fn spec(app: &str, millicores: usize) -> Value {
    objects::pod_spec(app, &format!("{millicores}m"))
}

/// Five Deployments of two replicas for each node.
fn fill(
    dump: &mut Dump,
    nodes: usize,
    groups: usize,
    millicores: fn(usize) -> usize,
    blocks: fn(usize) -> bool,
) -> Result<()> {
    let mut node = objects::node();
    node["metadata"]["labels"]["third"] = "~third~".into();
    node["status"]["allocatable"]["cpu"] = "4".into();
    dump.add_copies(&node, 0..nodes, |node, key| match key {
        "group" => format!("group-{}", node % groups),
        "zone" => format!("zone-{}", node % 3),
        "third" => (node / 3 % 3).to_string(),
        _ => format!("node-{node}"),
    })?;
    (0..5 * nodes).try_for_each(|number| {
        let (namespace, app) = (format!("team-{}", number % NAMESPACES), format!("app-{number}"));
        let homes = [number % nodes, (number + 1 + number / nodes) % nodes];
        add_deployment(
            dump,
            (&namespace, &app),
            &spec(&app, millicores(number)),
            &homes,
            0,
            usize::from(!blocks(number)),
        )
    })
}

fn add_waiting(dump: &mut Dump, count: usize, spec_of: impl Fn(&str, usize) -> Value) -> Result<()> {
    (0..count).try_for_each(|number| {
        let (namespace, app) = (format!("team-{}", number % NAMESPACES), format!("waiting-{number}"));
        add_deployment(dump, (&namespace, &app), &spec_of(&app, number), &[], 1, 1)
    })
}

fn many_groups(dump: &mut Dump, nodes: usize) -> Result<()> {
    fill(dump, nodes, nodes / 5, |_| 100, |number| number % 20 == number / 20 % 20)
}

/// Every other pod is too large, and the rest select a label that no node has.
fn pending(dump: &mut Dump, nodes: usize) -> Result<()> {
    fill(dump, nodes, 5, |_| 100, |_| false)?;
    add_waiting(dump, nodes, |app, number| {
        if number % 2 == 1 {
            return spec(app, 3100 + number);
        }
        let mut spec = spec(app, 100 + number % 50);
        spec["nodeSelector"] = json!({"disk": format!("kind-{number}")});
        spec
    })
}

fn tight(dump: &mut Dump, nodes: usize) -> Result<()> {
    fill(dump, nodes, 5, |number| 365 + number % 31, |_| false)
}

fn preempting(dump: &mut Dump, nodes: usize) -> Result<()> {
    tight(dump, nodes)?;
    add_waiting(dump, nodes / 2, |app, number| {
        let mut spec = spec(app, 1000 + number);
        spec["priority"] = 1000.into();
        spec
    })
}
