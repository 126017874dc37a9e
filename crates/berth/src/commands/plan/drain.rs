//! `berth plan drain`.

use anyhow::Result;
use berth_engine::{plan::drain, schedule::State};
use berth_model::api::LabelSelector;
use clap::Args;

use crate::{
    Globals, Outcome,
    input::InputFlags,
    output::{self, ReportFlags},
    render,
};

/// Rehearse a drain: which pods move, block, return, are stranded or are lost
#[derive(Args)]
pub struct Drain {
    /// The nodes; all are cordoned first, and then emptied in this order
    #[arg(value_name = "NODE", required_unless_present = "selector", conflicts_with = "selector")]
    nodes: Vec<String>,
    /// Drain the nodes with these labels instead
    #[arg(short = 'l', long)]
    selector: Option<LabelSelector>,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    input: InputFlags,
}

impl Drain {
    pub fn run(&self, globals: &Globals) -> Result<Outcome> {
        let input = self.input.read(&globals.cluster)?;
        input.require_nodes()?;
        let state = State::new(&input.cluster);
        let nodes = drain::select_nodes(&state, &self.nodes, &self.selector.clone().unwrap_or_default())?;
        let progress = output::progress("Rehearsing");
        let report = drain::answer(&state, &nodes);
        drop(progress);
        output::report(&self.report, &report, |page| render::drain::report(page, &report))?;
        Ok(Outcome::of(report.findings.is_bad_news(), report.incomplete))
    }
}
