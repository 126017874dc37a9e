//! `cargo xtask bench`. It prints the tables of docs/performance.md.

mod admission;
mod clusters;
mod dump;
mod files;
mod html;
mod live;
mod metrics;
mod objects;
mod runner;
mod soak;
mod troubles;
mod watch;
mod webhook;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use runner::BenchRunner;

use crate::cargo;

/// Measure the release build. It needs GNU time, jq, wrk, nginx and Chromium
#[derive(Args)]
pub struct Bench {
    /// Only these parts
    #[arg(value_enum)]
    parts: Vec<Part>,
    /// The size of the largest cluster, with 30 pods on each. The live one has a tenth of that
    #[arg(long, default_value_t = 5000, value_parser = clap::value_parser!(u16).range(3000..))]
    nodes: u16,
    /// Measure this build of berth instead of making one
    #[arg(long)]
    program: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Each command on the largest cluster and on troubled ones, against jq
    Usual,
    /// How the time grows with a cluster that is in trouble
    Growth,
    /// Shapes that would show quadratic work
    Unkind,
    /// `why` with Karpenter's pools and without
    Autoscalers,
    /// The HTML reports of the largest cluster, in Chromium
    Html,
    /// A live cluster against kubectl, and filtering against kube-scheduler
    Live,
    /// The memory of `watch` over 200 rounds
    Watch,
    /// Reviews a second, against nginx
    Webhook,
    /// The time to create a pod, with and without routing
    Admission,
    /// Ten minutes of good and bad reviews
    Soak,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let program = match self.program {
            Some(program) => program,
            None => cargo::build("release", &cargo::target_folder()?)?,
        };
        let runner = BenchRunner::new(&program, usize::from(self.nodes / 100 * 100))?;
        let parts = if self.parts.is_empty() { Part::value_variants() } else { &self.parts };
        parts.iter().try_for_each(|part| match part {
            Part::Usual => files::usual(&runner),
            Part::Growth => troubles::growth(&runner),
            Part::Unkind => files::unkind(&runner),
            Part::Autoscalers => files::autoscalers(&runner),
            Part::Html => html::run(&runner),
            Part::Live => live::run(&runner),
            Part::Watch => watch::run(&runner),
            Part::Webhook => webhook::run(&runner),
            Part::Admission => admission::run(&runner),
            Part::Soak => soak::run(&runner),
        })
    }
}
