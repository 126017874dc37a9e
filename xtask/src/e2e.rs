//! `cargo xtask e2e`.

use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use berth_lab::programs;
use clap::Args;

/// These share one control plane and mostly wait, so they all run at once.
const DRAIN_SCENARIOS: &str = "drainer::scenarios::";

/// Run the tests that need a real control plane or a browser, installing the control plane if need be
#[derive(Args)]
pub struct E2e {
    /// Run only the tests whose names contain this
    filter: Option<String>,
    /// Leave out the tests whose names contain this, such as `real_kubelet`
    #[arg(long, value_name = "FILTER")]
    skip: Option<String>,
    /// Judge this many times as many random clusters
    #[arg(long, default_value_t = 1)]
    scale: usize,
    /// The first seed
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Rewrite the recorded samples that `cargo test` replays
    #[arg(long)]
    record: bool,
    /// Also run the tests that take too long for CI
    #[arg(long)]
    long: bool,
}

impl E2e {
    pub fn run(self) -> Result<()> {
        [programs::KUBERNETES, programs::HELM, programs::OPENTOFU].iter().try_for_each(programs::Toolset::prepare)?;
        let mut list = self.harness();
        list.args(&self.filter).args(self.skip.iter().map(|filter| format!("--skip={filter}")));
        let listing = list.arg("--list").stderr(Stdio::inherit()).output()?;
        ensure!(listing.status.success(), "the tests cannot be built");
        let listing = String::from_utf8(listing.stdout)?;
        let names = listing.lines().filter_map(|line| line.strip_suffix(": test"));
        let (scenarios, others): (Vec<_>, Vec<_>) = names.partition(|name| name.starts_with(DRAIN_SCENARIOS));
        ensure!(scenarios.len() + others.len() > 0, "no test has such a name");
        let mut passed = true;
        if !scenarios.is_empty() {
            let threads = format!("--test-threads={}", scenarios.len());
            passed &= self.harness().arg(threads).arg("--exact").args(scenarios).status()?.success();
        }
        if !others.is_empty() {
            passed &= self.harness().arg("--exact").args(others).status()?.success();
        }
        ensure!(passed, "the tests failed");
        Ok(())
    }

    fn harness(&self) -> Command {
        let mut cargo = crate::cargo::command();
        // The whole workspace is named so that dependencies have the same features as in `cargo test`.
        cargo.args(["test", "--workspace", "--features", "berth/e2e", "--test", "e2e", "--", "--nocapture"]);
        cargo.args(self.long.then_some("--include-ignored"));
        cargo.env("BERTH_E2E_SCALE", self.scale.to_string()).env("BERTH_E2E_SEED", self.seed.to_string());
        cargo.env("BERTH_E2E_RECORD", self.record.to_string());
        cargo
    }
}
