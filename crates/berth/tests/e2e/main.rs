//! Tests against a real control plane. `cargo xtask e2e` runs them.
#![cfg(test)]

mod certificates;
mod controllers;
mod drains;
mod fixes;
mod install;
mod live;
mod routing;
mod scheduler;
mod scoring;
#[path = "../support/mod.rs"]
mod support;

/// A number that `cargo xtask e2e` passes on from its command line.
fn setting<T: std::str::FromStr>(name: &str, default: T) -> T {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

/// Runs berth against a lab's cluster.
fn berth_live(plane: &berth_lab::ControlPlane, arguments: &[&str], stdin: &str) -> support::Run {
    support::run(support::command().args(arguments).arg("--kubeconfig").arg(&plane.kubeconfig), stdin)
}
