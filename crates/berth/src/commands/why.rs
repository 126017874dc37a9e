//! `berth why`.

use std::path::Path;

use anyhow::{Result, bail};
use berth_answer::why;
use clap::Args;

use crate::autoscaling::AutoscalingFlag;
use crate::causes::CauseFlags;
use crate::globals::Globals;
use crate::input::{InputFlags, ScopeFlags};
use crate::output::{Printer, ReportFlags};
use crate::probe::{ProbeFlag, Subjects};
use crate::render;
use crate::status::Status;

const EXAMPLES: &str = "\
Examples:
  berth why -A                                Every pod that waits for a node
  berth why -n shop web-5d9c7-x2k4p           One pod
  berth why deploy/web                        How many of a workload's replicas fit
  berth why deploy/web --live -f web.yaml     The same, had this manifest been applied
  berth why node/ip-10-0-1-11                 Why the autoscaler keeps a node; `nodes` asks about all
  berth why -f cluster.json                   From a snapshot or a kubectl dump";

/// Explain where pods can land, or why they cannot
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Why {
    /// Pods or workloads; with none, every pod that is not created, not placed or not started
    #[arg(value_name = "POD | KIND/NAME", conflicts_with = "selector")]
    names: Vec<String>,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    causes: CauseFlags,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    autoscaling: AutoscalingFlag,
    #[command(flatten)]
    probe: ProbeFlag,
    #[command(flatten)]
    scope: ScopeFlags,
}

impl Why {
    pub fn run(&self, globals: &Globals) -> Result<Status> {
        let cluster = &globals.cluster;
        let is_manifest = |name: &&String| Path::new(name).extension().is_some() && Path::new(name).is_file();
        if let Some(file) = self.names.iter().find(is_manifest) {
            bail!("{file} is a file; give it with -f");
        }
        let input = self.input.read(cluster)?;
        self.causes.check_team_label(&input.cluster);
        input.require_nodes()?;
        let scope = input.scope(&self.scope);
        let mut state = self.autoscaling.state(globals, &input.cluster)?;
        self.probe.run(&input, &mut state, |state| {
            Ok(Subjects { workloads: why::workloads_asked(state, &self.names, &scope)?, evicted: vec![] })
        })?;
        let words = |page: &mut _, report: &_| {
            render::why::page(page, report, &scope, !self.names.is_empty(), self.report.is_document());
        };
        let printer = Printer::new(&self.report);
        let tell_verdict = |report: &_| printer.verdict(|page| words(page, report));
        let report = why::answer(&state, &self.names, &scope, &self.causes.options(&tell_verdict))?;
        printer.report(&report, |page| words(page, &report), || render::html::why::chart(&state, &report))?;
        Ok(Status::of(report.is_bad_news(), report.incomplete))
    }
}
