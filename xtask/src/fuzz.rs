//! `cargo xtask fuzz`.

use std::fs;

use anyhow::{Result, ensure};
use clap::Args;

use crate::cargo;

const TARGETS: [&str; 7] = ["admission", "change", "dump", "quantity", "rancher", "selector", "yaml"];

/// Fuzz the parsers with cargo-fuzz, which must be installed
#[derive(Args)]
pub struct Fuzz {
    /// Only these
    #[arg(value_parser = TARGETS)]
    targets: Vec<String>,
    /// How long each runs
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..1_000_000))]
    minutes: u32,
}

impl Fuzz {
    pub fn run(self) -> Result<()> {
        let folder = cargo::target_folder()?.join("fuzz");
        let is_wanted = |target: &&str| self.targets.is_empty() || self.targets.iter().any(|wanted| wanted == target);
        for target in TARGETS.into_iter().filter(is_wanted) {
            let corpus = folder.join("corpus").join(target);
            fs::create_dir_all(&corpus)?;
            let mut fuzz = cargo::command();
            // No sanitizer: they need a nightly compiler, and berth has no unsafe code for them to watch.
            fuzz.args([
                "fuzz",
                "run",
                "--sanitizer=none",
                "--codegen-units=16",
                "--features=libfuzzer-sys/link_libfuzzer",
            ]);
            fuzz.arg("--target-dir").arg(&folder).arg(target).arg(corpus).arg(format!("fuzz/seeds/{target}"));
            fuzz.args(["--", &format!("-max_total_time={}", 60 * self.minutes), "-timeout=10", "-max_len=4096"]);
            fuzz.env("CARGO_PROFILE_RELEASE_STRIP", "false");
            ensure!(fuzz.status()?.success(), "{target} failed, or cargo-fuzz is not installed");
        }
        Ok(())
    }
}
