//! Tests against a real control plane. `cargo xtask e2e` runs them.
#![cfg(test)]

mod admission;
mod autoscalers;
mod captures;
mod certificates;
mod changes;
mod controllers;
mod credentials;
mod drainer;
mod drains;
mod fixes;
mod guides;
mod html;
mod install;
mod kubeconfigs;
mod lifecycle;
mod live;
mod probe;
mod quantities;
mod remedies;
mod rendered;
mod rights;
mod routed;
mod routing;
mod scheduler;
mod scoring;
mod starts;
#[path = "../support/mod.rs"]
mod support;
mod watch;
mod workflows;

use berth_lab::random::RandomCluster;
use berth_lab::real_drain::RealDrain;
use berth_lab::{ControlPlane, Kubelet, Options};

/// A number that `cargo xtask e2e` passes on from its command line.
fn setting<T: std::str::FromStr>(name: &str, default: T) -> T {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

/// Runs berth against a lab's cluster.
fn berth_live(plane: &ControlPlane, arguments: &[&str], stdin: &str) -> support::Run {
    support::run(support::command().args(arguments).arg("--kubeconfig").arg(&plane.kubeconfig), stdin)
}

/// Sets random clusters up, several on each control plane at once, and plays each with its seed.
fn play_clusters<T: Send>(
    clusters: impl Iterator<Item = RandomCluster>,
    play: impl Fn(&ControlPlane, RealDrain<'_>, u64) -> T + Sync,
) -> Vec<T> {
    play_clusters_on(false, clusters, play)
}

/// The same, with the controllers that react to a node's taints and to its silence, or without.
fn play_clusters_on<T: Send>(
    node_lifecycle: bool,
    clusters: impl Iterator<Item = RandomCluster>,
    play: impl Fn(&ControlPlane, RealDrain<'_>, u64) -> T + Sync,
) -> Vec<T> {
    const AT_ONCE: usize = 15;
    let (mut clusters, mut outcomes) = (clusters.peekable(), Vec::new());
    while let Some(first) = clusters.peek() {
        let plane =
            &ControlPlane::start(&Options { every_gate: first.needs_every_gate, node_lifecycle, ..Options::default() })
                .unwrap();
        let (_kubelet, play) = (Kubelet::start(&plane.api), &play);
        let _heartbeats = node_lifecycle.then(|| Kubelet::heartbeats(&plane.api));
        std::thread::scope(|scope| {
            let start = |cluster: RandomCluster| {
                let seed = cluster.name.rsplit('-').next().unwrap().parse().unwrap();
                scope.spawn(move || play(plane, RealDrain::set_up(&plane.api, cluster).unwrap(), seed))
            };
            let threads: Vec<_> = clusters.by_ref().take(AT_ONCE).map(start).collect();
            outcomes.extend(threads.into_iter().map(|thread| thread.join().unwrap()));
        });
    }
    outcomes
}
