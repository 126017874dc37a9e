//! How long the API server takes to create a pod: without routing, with the webhook, and with the native policy.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use berth_lab::webhook::{Webhook, is_routed, registration};
use berth_lab::{ControlPlane, Options, text, wait_until};

use super::metrics::total_of;
use super::objects;
use super::runner::BenchRunner;

const WARM_UP: usize = 100;
const PODS: usize = 1000;

pub fn run(runner: &BenchRunner) -> Result<()> {
    let start = || ControlPlane::start(&Options { api_server_only: true, ..Options::default() }.with_native_policies());
    let planes = [start()?, start()?, start()?];
    let [_, with_webhook, with_policy] = &planes;
    let webhook = Webhook::with_files(runner.command(), &with_webhook.workspace, "", &[])?;
    with_webhook.api.create(&registration("berth", webhook.client.address, &webhook.client.bundle))?;
    let policy = berth_lab::run(runner.command().args(["webhook", "policy", "--api-version=v1beta1"]))?;
    with_policy.apply(&with_policy.workspace.write("policy.yaml", policy)?)?;
    let pod = |is_declared| objects::review(is_declared)["request"]["object"].take();
    for plane in [with_webhook, with_policy] {
        wait_until("routing", || Ok(is_routed(&plane.api.dry_run(&pod(false))?)))?;
    }

    println!(
        "\n| Milliseconds to create, p50 / p99 | No admission | Webhook | Policy | Calls | Mean call | In berth |"
    );
    println!("|---|---|---|---|---|---|---|");
    // The number of calls, and their seconds as the API server and as berth see them.
    let tally = || {
        let page = with_webhook.api.get("/metrics")?;
        let calls =
            |part| total_of(text(&page, ""), &format!("apiserver_admission_webhook_admission_duration_seconds_{part}"));
        anyhow::Ok([
            calls("count"),
            calls("sum"),
            total_of(&webhook.get("/metrics"), "berth_webhook_review_duration_seconds_sum"),
        ])
    };
    for (name, is_declared) in [("A pod that declares its resources", true), ("A pod that is routed", false)] {
        let (pod, mut times) = (pod(is_declared), [const { Vec::<Duration>::new() }; 3]);
        let before = tally()?;
        // In turns, so that all three meet the same noise.
        for _ in 0..WARM_UP + PODS {
            for (number, (plane, times)) in planes.iter().zip(&mut times).enumerate() {
                let start = Instant::now();
                let created = plane.api.create(&pod)?;
                times.push(start.elapsed());
                ensure!(is_routed(&created) == (number > 0 && !is_declared), "admission failed open");
            }
        }
        let cells = times.map(|mut times| {
            times.drain(..WARM_UP);
            times.sort();
            [50, 99].map(|percent| format!("{:.2}", times[PODS * percent / 100].as_secs_f64() * 1e3)).join(" / ")
        });
        let after = tally()?;
        let [calls, outside, inside] = [0, 1, 2].map(|part| after[part] - before[part]);
        let (per_pod, mean) = (calls / f64::from(u32::try_from(WARM_UP + PODS)?), |seconds| 1e3 * seconds / calls);
        println!("| {name} | {} | {per_pod:.1} | {:.2} | {:.2} |", cells.join(" | "), mean(outside), mean(inside));
    }
    Ok(())
}
