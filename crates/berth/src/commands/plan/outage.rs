//! `berth plan outage`.

use anyhow::{Result, ensure};
use berth_answer::plan::{nodes, outage};
use berth_engine::plan::outage::Failure;
use berth_model::api::LabelSelector;
use clap::{ArgGroup, Args};

use crate::accept::AcceptFlag;
use crate::autoscaling::AutoscalingFlag;
use crate::causes::CauseFlags;
use crate::globals::Globals;
use crate::input::InputFlags;
use crate::output::{self, Printer, ReportFlags};
use crate::render;
use crate::status::Status;

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true))]
pub struct Outage {
    /// The nodes that fail
    #[arg(value_name = "NODE", group = "what")]
    nodes: Vec<String>,
    /// The nodes with these labels fail
    #[arg(short = 'l', long, group = "what")]
    selector: Option<LabelSelector>,
    /// This zone fails
    #[arg(long, group = "what")]
    zone: Option<String>,
    /// Each zone fails, one at a time
    #[arg(long, group = "what")]
    each_zone: bool,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    causes: CauseFlags,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    accept: AcceptFlag,
    #[command(flatten)]
    autoscaling: AutoscalingFlag,
}

impl Outage {
    pub fn run(&self, globals: &Globals) -> Result<Status> {
        ensure!(self.selector.as_ref().is_none_or(|selector| !selector.is_empty()), "the selector is empty");
        let input = self.input.read(&globals.cluster)?;
        self.causes.check_team_label(&input.cluster);
        input.require_nodes()?;
        let mut state = self.autoscaling.state(globals, &input.cluster)?;
        self.accept.record(globals, &mut state)?;

        let progress = output::progress("Rehearsing");
        let printer = Printer::new(&self.report);
        let tell_verdict =
            |report: &_| progress.suspend(|| printer.verdict(|page| render::outage::report(page, report)));
        let options = self.causes.options(&tell_verdict);
        let report = match &self.zone {
            _ if self.each_zone => outage::of_each_zone(&state, &options)?,
            Some(zone) => outage::answer(&state, &outage::of_zone(&state, zone)?, &options),
            None => outage::answer(
                &state,
                &Failure::Nodes(nodes::named(&state, &self.nodes, &self.selector.clone().unwrap_or_default())?),
                &options,
            ),
        };
        drop(progress);

        printer.report(
            &report,
            |page| render::outage::report(page, &report),
            || render::html::plan::outage(&state, &report),
        )?;
        Ok(Status::of(!report.survives, report.incomplete))
    }
}
