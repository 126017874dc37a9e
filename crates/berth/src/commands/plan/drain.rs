//! `berth plan drain`.

use anyhow::{Result, ensure};
use berth_answer::plan::{drain, nodes};
use berth_engine::evict::{DrainPolicy, DrainSettings};
use berth_engine::plan::drain::in_order;
use berth_engine::schedule::State;
use berth_model::Name;
use berth_model::api::{IntOrPercent, LabelSelector};
use clap::Args;

use super::batch::parse_batch;
use crate::accept::AcceptFlag;
use crate::autoscaling::AutoscalingFlag;
use crate::causes::CauseFlags;
use crate::globals::Globals;
use crate::input::InputFlags;
use crate::output::{self, Printer, ReportFlags};
use crate::probe::{ProbeFlag, Subjects};
use crate::render;
use crate::status::Status;

/// Rehearse a drain: which pods move, block, return, are stranded or are lost
///
/// It plays `kubectl drain --ignore-daemonsets --force --delete-emptydir-data`, or with --surge `berth drain --surge`.
/// The status is 1 if a pod blocks, is stranded or would not start again; what would be lost is only named.
#[derive(Args)]
pub struct Drain {
    #[command(flatten)]
    what: DrainFlags,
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
    #[command(flatten)]
    probe: ProbeFlag,
}

/// The flags that a drain and its rehearsal share.
#[derive(Args)]
pub struct DrainFlags {
    /// The nodes; all are cordoned first, and then emptied in this order. berth's own drain takes those with a database's primary last
    #[arg(value_name = "NODE", required_unless_present_any = ["selector", "group"], conflicts_with_all = ["selector", "group"])]
    nodes: Vec<String>,
    /// Drain the nodes with these labels instead
    #[arg(short = 'l', long, conflicts_with = "group")]
    selector: Option<LabelSelector>,
    /// Drain this node group instead
    #[arg(long, value_name = "NAME")]
    group: Option<String>,
    /// The label that holds a node's group, if it is not one of the platforms' own
    #[arg(long, value_name = "KEY")]
    group_label: Option<String>,
    /// How many nodes are emptied at a time, or what share of them
    #[arg(long, default_value = "1", value_name = "N|P%", value_parser = |text: &str| parse_batch(text, u32::MAX))]
    max_unavailable: IntOrPercent,
    /// Where a Deployment would block or have no ready replica, start one more first
    #[arg(long)]
    surge: bool,
}

impl DrainFlags {
    /// `policy` holds without `--surge`.
    pub fn resolve(&self, state: &State, policy: DrainPolicy) -> Result<(Vec<Name>, DrainSettings)> {
        // An unset variable in a script must not mean every node.
        ensure!(self.selector.as_ref().is_none_or(|selector| !selector.is_empty()), "the selector is empty");
        let nodes = match &self.group {
            Some(group) => nodes::of_group(state, group, self.group_label.as_deref())?,
            None => nodes::named(state, &self.nodes, &self.selector.clone().unwrap_or_default())?,
        };
        let batch = self.max_unavailable.ceil_of(nodes.len()).max(1);
        let policy = if self.surge { DrainPolicy::Surge } else { policy };
        Ok((in_order(state, nodes, policy), DrainSettings { batch, policy, ..DrainSettings::default() }))
    }
}

impl Drain {
    pub fn run(&self, globals: &Globals) -> Result<Status> {
        let input = self.input.read(&globals.cluster)?;
        self.causes.check_team_label(&input.cluster);
        input.require_nodes()?;
        let mut state = self.autoscaling.state(globals, &input.cluster)?;
        self.accept.record(globals, &mut state)?;
        let (nodes, settings) = self.what.resolve(&state, DrainPolicy::Kubectl)?;
        self.probe.run(&input, &mut state, |state| Ok(Subjects::on_nodes(state, &nodes)))?;
        let progress = output::progress("Rehearsing");
        let printer = Printer::new(&self.report);
        let tell_verdict =
            |report: &_| progress.suspend(|| printer.verdict(|page| render::drain::report(page, report)));
        let options = self.causes.options(&tell_verdict);
        let report = drain::answer(&state, &nodes, &settings, &options);
        drop(progress);
        printer.report(
            &report,
            |page| render::drain::report(page, &report),
            || render::html::plan::drain(&state, &report, self.what.group_label.as_deref()),
        )?;
        Ok(Status::of(report.findings.is_bad_news(), report.incomplete))
    }
}
