//! `cargo xtask e2e`.

use anyhow::{Result, ensure};
use berth_lab::programs;
use clap::Args;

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
}

impl E2e {
    pub fn run(self) -> Result<()> {
        [programs::KUBERNETES, programs::HELM, programs::OPENTOFU].iter().try_for_each(programs::Toolset::prepare)?;
        let mut cargo = crate::cargo::command();
        // The whole workspace is named so that dependencies have the same features as in `cargo test`.
        cargo.args(["test", "--workspace", "--features", "berth/e2e", "--test", "e2e", "--", "--nocapture"]);
        cargo.args(self.filter).args(self.skip.map(|filter| format!("--skip={filter}")));
        cargo.env("BERTH_E2E_SCALE", self.scale.to_string()).env("BERTH_E2E_SEED", self.seed.to_string());
        ensure!(cargo.env("BERTH_E2E_RECORD", self.record.to_string()).status()?.success(), "the tests failed");
        Ok(())
    }
}
