//! `berth plan upgrade`.

use anyhow::{Result, ensure};
use berth_answer::Options;
use berth_answer::plan::clusters::{self, ClusterReport, Verdict};
use berth_answer::plan::upgrade::{self, GroupReport, Question};
use berth_engine::platform::{Platform, Strategy};
use berth_engine::schedule::State;
use berth_model::Cluster;
use berth_model::api::IntOrPercent;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::batch::parse_setting;
use super::contexts::ContextFlags;
use super::shape::ShapeFlags;
use crate::accept::AcceptFlag;
use crate::autoscaling::AutoscalingFlag;
use crate::causes::CauseFlags;
use crate::globals::Globals;
use crate::input::{Input, InputFlags};
use crate::output::{self, Format, Printer, ReportFlags};
use crate::probe::{ProbeFlag, Subjects};
use crate::render::html::Chart;
use crate::render::settings::Tool;
use crate::render::{self};
use crate::status::Status;

const STRATEGIES: [(&str, Strategy); 4] = [
    ("default", Strategy::Default),
    ("minimal", Strategy::Minimal),
    ("in-place", Strategy::InPlace),
    ("blue-green", Strategy::BlueGreen),
];

/// Rehearse the rolling replacement of node groups, and name the pod that would fail it
#[derive(Args)]
pub struct Upgrade {
    /// The node groups; with none, every group
    #[arg(value_name = "GROUP")]
    groups: Vec<String>,
    /// The label that holds a node's group, if it is not one of the platforms' own
    #[arg(long, value_name = "KEY")]
    group_label: Option<String>,
    /// Whose procedure to follow; by default the one that the nodes' labels show
    #[arg(long, value_parser = one_of(Platform::ALL), ignore_case = true)]
    platform: Option<Platform>,
    /// Whether new nodes come before the old ones go (default) or after (minimal)
    #[arg(long, default_value = "default", value_parser = one_of(STRATEGIES), ignore_case = true)]
    strategy: Strategy,
    /// How many nodes are emptied at a time, or what share of the group [default: 1, or what a NodePool's budgets allow]
    #[arg(long, value_name = "N|P%", value_parser = parse_setting)]
    max_unavailable: Option<IntOrPercent>,
    /// How many nodes get their new node first, as on GKE and AKS. They are emptied beside those of --max-unavailable
    #[arg(long, value_name = "N|P%", value_parser = parse_setting)]
    max_surge: Option<IntOrPercent>,
    /// Suppose that the update is forced: lead with who is hurt, and set force in --emit
    #[arg(long)]
    force: bool,
    /// Print only the recommended settings for an EKS managed node group, under this tool's names
    #[arg(long, value_enum, value_name = "TOOL", conflicts_with = "output")]
    emit: Option<Tool>,
    #[command(flatten)]
    shape: ShapeFlags,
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
    #[command(flatten)]
    contexts: ContextFlags,
}

/// The engine's types know nothing of clap.
fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.map(|(name, _)| name)).try_map(move |word| {
        choices
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(&word))
            .map(|(_, value)| *value)
            .ok_or("not one of the choices")
    })
}

impl Upgrade {
    pub fn run(&self, globals: &Globals) -> Result<Status> {
        let is_some = |setting: Option<IntOrPercent>| setting.is_some_and(|amount| amount != IntOrPercent::Int(0));
        ensure!(
            self.max_unavailable.is_none() || is_some(self.max_unavailable) || is_some(self.max_surge),
            "--max-unavailable 0 needs a --max-surge; expected 1 to 100, or 1% to 100%"
        );
        ensure!(
            self.emit.is_none() || matches!(self.strategy, Strategy::Default | Strategy::Minimal),
            "--emit writes settings for EKS, which has no such strategy"
        );
        if self.contexts.is_given() { self.for_many_clusters(globals) } else { self.for_one_cluster(globals) }
    }

    fn question(&self, globals: &Globals, input: &Input) -> Result<(State, Question)> {
        input.require_nodes()?;
        let mut state = self.autoscaling.state(globals, &input.cluster)?;
        self.accept.record(globals, &mut state)?;
        let question = Question {
            groups: self.groups.clone(),
            group_label: self.group_label.clone(),
            platform: self.platform,
            strategy: self.strategy,
            batch: self.max_unavailable,
            max_surge: self.max_surge,
            shape: self.shape.shape(&state),
        };
        Ok((state, question))
    }

    fn for_many_clusters(&self, globals: &Globals) -> Result<Status> {
        let rehearse = |input: Input| {
            let (state, question) = self.question(globals, &input)?;
            let options = self.causes.options(&|_| {});
            // The table has no room for them.
            let wants_remedies = options.wants_remedies && matches!(self.report.output, Format::Json | Format::Yaml);
            anyhow::Ok(upgrade::answer(&state, &question, &Options { wants_remedies, ..options }, &|_, _| {})?)
        };
        let clusters = self.contexts.ask_each(&globals.cluster.target(), |context, input| {
            let version = input.as_ref().ok().and_then(|input| input.cluster.version()).map(ToString::to_string);
            ClusterReport::new(context, version, input.and_then(rehearse).map_err(|error| format!("{error:#}")))
        })?;
        let report = clusters::Report { clusters };
        let chart = || Chart::new("plan upgrade", "Pods", &State::new(&Cluster::default()), None);
        output::report(&self.report, &report, |page| render::clusters::report(page, &report), chart)?;
        Ok(Status::of(report.count(Verdict::Blocked) > 0, report.count(Verdict::Ready) < report.clusters.len()))
    }

    fn for_one_cluster(&self, globals: &Globals) -> Result<Status> {
        let input = self.input.read(&globals.cluster)?;
        self.causes.check_team_label(&input.cluster);
        let (mut state, question) = self.question(globals, &input)?;
        self.probe.run(&input, &mut state, |state| Ok(Subjects::on_nodes(state, &question.nodes(state)?)))?;
        let progress = output::progress("Rehearsing");
        let tell = |group: &_, step: &str| {
            progress.set_message(render::printable(&format!("Rehearsing {group}: {step}")).into_owned());
        };
        let printer = Printer::new(&self.report);
        let tell_verdict = |report: &_| {
            if self.emit.is_none() {
                progress.suspend(|| printer.verdict(|page| render::upgrade::report(page, report, self.force)));
            }
        };
        let report = upgrade::answer(&state, &question, &self.causes.options(&tell_verdict), &tell)?;
        drop(progress);
        if let Some(tool) = self.emit {
            let is_managed = report.groups.iter().any(|group| group.platform == Platform::Eks);
            ensure!(
                is_managed,
                "--emit writes settings for EKS managed node groups, and none of these is one; --platform eks says otherwise"
            );
            output::plain(&render::settings::of(tool, &report, self.force))?;
        } else {
            let chart = || render::html::plan::upgrade(&state, &report, self.group_label.as_deref());
            printer.report(&report, |page| render::upgrade::report(page, &report, self.force), chart)?;
        }
        Ok(Status::of(report.groups.iter().any(GroupReport::is_bad_news), report.incomplete))
    }
}
