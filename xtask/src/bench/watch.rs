//! The memory of `berth watch` over many rounds, on a real API server.

use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use berth_lab::{Api, Watch};
use serde_json::json;

use super::live;
use super::objects::ZONE;
use super::runner::BenchRunner;

const ROUNDS: u64 = 200;
const ROUNDS_PER_ROW: u64 = 25;
/// Every pod is read and checked, but only so many nodes are rehearsed. With all of them, the run would take an hour.
const REHEARSED_NODES: usize = 20;

pub fn run(runner: &BenchRunner) -> Result<()> {
    let (plane, objects) = live::start_cluster(runner)?;
    for (number, node) in objects.iter().filter(|object| object["kind"] == "Node").enumerate() {
        let labels = if number < REHEARSED_NODES { json!({"watched": "yes"}) } else { json!({ZONE: null}) };
        plane.api.patch(&Api::path_of(node), &json!({"metadata": {"labels": labels}}))?;
    }
    let pods: Vec<_> = objects.iter().filter(|object| object["kind"] == "Pod").collect();
    let mut berth = runner.command();
    berth.arg("--kubeconfig").arg(&plane.kubeconfig);
    let mut watch = Watch::start(berth, &plane.workspace, &["--group-label=watched"])?;
    println!("\n| Round of `watch` on {} pods | MB now | Peak MB so far | Seconds |\n|---|---|---|---|", pods.len());
    let mut done = 0;
    while done < ROUNDS {
        thread::sleep(Duration::from_millis(500));
        watch.process.check()?;
        ensure!(watch.metric("berth_watch_failed") != Some(1), "a round failed: {}", watch.process.log());
        let rounds = watch.metric("berth_watch_rounds_total{result=\"success\"}").unwrap_or(done);
        for round in done + 1..=rounds {
            // A cache that keeps every value it has seen grows only if the cluster changes.
            for pod in pods.iter().take(50) {
                plane.api.patch(&Api::path_of(pod), &json!({"metadata": {"labels": {"round": round.to_string()}}}))?;
            }
            watch.get("/");
            if round == 1 || round % ROUNDS_PER_ROW == 0 {
                let [now, peak] = watch.process.memory()?;
                let seconds = watch.metric("berth_watch_round_duration_seconds").unwrap_or_default();
                println!("| {round} | {now:.0} | {peak:.0} | {seconds} |");
            }
        }
        done = rounds;
    }
    Ok(())
}
