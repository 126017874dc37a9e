//! The answer to `berth plan drain`. Its JSON is a public interface: add keys, never change them.

use std::sync::Arc;

use berth_model::{Kind, Name, api::LabelSelector};
use itertools::Itertools;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::{BlockingKind, Findings, PlanError, assumptions, cures, simulation::Simulation};
use crate::{luck::Luck, schedule::State};

/// A drain is played as often as moves about this many pods, but within [`RUNS`].
const EFFORT: usize = 3000;
const RUNS: (usize, usize) = (2, 16);

/// How nodes are emptied. The default is the way of `kubectl drain`.
#[derive(Clone, Debug)]
pub struct Method {
    /// How many nodes at a time; at least one.
    pub batch: usize,
    /// Whether a service's last ready pod waits for a replacement that is on its way.
    pub is_careful: bool,
    /// Whether a careful drain gives a Deployment one more replica where that helps.
    pub surge: bool,
    /// Only these pods are evicted.
    pub pods: LabelSelector,
    /// Whether a pod that never ends is left behind.
    pub leaves_stuck_pods: bool,
}

impl Default for Method {
    fn default() -> Self {
        Self { batch: 1, is_careful: false, surge: false, pods: LabelSelector::default(), leaves_stuck_pods: false }
    }
}

/// The whole answer.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The nodes, in the order in which they are emptied.
    pub nodes: Vec<Name>,
    /// Whether every node ends up empty.
    pub drains: bool,
    /// What happens to the pods, in the worst of the runs.
    #[serde(flatten)]
    pub findings: Findings,
    /// Whether other runs went better, with evictions in another order or ties broken otherwise.
    pub depends_on_order: bool,
    /// Each node's turn.
    pub timeline: Vec<Step>,
    /// Kinds of which the input holds none, and of which the cluster is assumed to have none.
    pub assumed_absent: Vec<Kind>,
    /// The kinds that the API server would not list.
    pub unreadable_kinds: Vec<Kind>,
    /// Whether the answer rests on something that berth could not see.
    pub incomplete: bool,
    /// Those things, and whatever else is assumed.
    pub caveats: Vec<String>,
}

/// Nodes that are emptied together.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    /// The nodes.
    pub nodes: Vec<Name>,
    /// When their drain starts, in seconds.
    pub start: u64,
    /// When it ends, or is given up.
    pub end: u64,
    /// How many pods they hold at the start, without DaemonSet and mirror pods.
    pub pods: usize,
    /// Whether they end up empty.
    pub drains: bool,
}

impl Step {
    /// Drains nodes, and records how that went.
    pub(super) fn take(simulation: &mut Simulation, nodes: &[Name], limit: Option<u64>) -> Self {
        let (start, pods) = (simulation.now, movable_pods(&simulation.state, nodes));
        let drains = simulation.drain(nodes, limit);
        Self { nodes: nodes.to_vec(), start, end: simulation.now, pods, drains }
    }
}

pub(super) fn movable_pods(state: &State, nodes: &[Name]) -> usize {
    nodes
        .iter()
        .filter_map(|name| state.node_named(name))
        .flat_map(|node| &node.pods)
        .filter(|pod| !pod.is_node_agent())
        .count()
}

/// The named nodes in the order given, or with no names, those that the selector matches.
pub fn select_nodes(state: &State, names: &[String], selector: &LabelSelector) -> Result<Vec<Name>, PlanError> {
    if names.is_empty() {
        let matching =
            state.nodes().filter(|node| selector.matches(node.labels())).map(|node| node.name().clone()).collect_vec();
        return if matching.is_empty() { Err(PlanError::NothingSelected(selector.to_string())) } else { Ok(matching) };
    }
    let find = |argument: &String| {
        let prefixed = argument.split_once('/').filter(|(kind, _)| Kind::from_argument(kind) == Some(Kind::Node));
        let name = prefixed.map_or(argument.as_str(), |(_, name)| name);
        let known = || state.nodes().map(|node| node.name().as_str()).collect_vec().into_iter();
        state.node_named(name).map(|node| node.name().clone()).ok_or_else(|| PlanError::unknown("node", name, known()))
    };
    names.iter().map(find).process_results(|names| names.unique().collect())
}

/// Rehearses a drain, and looks for remedies if it goes badly.
pub fn answer(state: &State, nodes: &[Name], method: &Method) -> Report {
    let mut report = rehearse(state, nodes, method);
    let play = |state: &State| rehearse_from(Simulation::after_remedy(state), nodes, method).findings;
    report.findings.remedies = cures::for_rehearsal(state, &report.findings, &play, "it drains");
    let may_surge =
        !method.surge && report.findings.blockers.iter().any(|blocking| blocking.kind == BlockingKind::Refused);
    let surged =
        may_surge.then(|| rehearse(state, nodes, &Method { is_careful: true, surge: true, ..method.clone() }).findings);
    report
        .findings
        .remedies
        .splice(..0, surged.filter(|findings| !findings.is_bad_news()).map(|findings| cures::by_surge(&findings)));
    report
}

/// Rehearses a drain: every node is cordoned, and then they are emptied in turn.
pub fn rehearse(state: &State, nodes: &[Name], method: &Method) -> Report {
    rehearse_from(Simulation::new(state), nodes, method)
}

fn rehearse_from(mut start: Simulation, nodes: &[Name], method: &Method) -> Report {
    start.method = Arc::new(method.clone());
    start.cordon(nodes);
    start.retry_backlog();
    let play = |luck: Luck, unready_is_inherited: bool| {
        let mut simulation = start.clone();
        (simulation.luck, simulation.unready_is_inherited) = (luck, unready_is_inherited);
        let timeline = nodes.chunks(method.batch).map(|node| Step::take(&mut simulation, node, None)).collect_vec();
        (simulation.has_replaced_unready, timeline, simulation.finish())
    };
    let runs = (EFFORT / movable_pods(&start.state, nodes).max(1)).clamp(RUNS.0, RUNS.1);
    let mut outcomes: Vec<_> =
        Luck::all().take(runs).collect_vec().into_par_iter().map(|luck| play(luck, false)).collect();
    let depends_on_order = !outcomes.iter().map(|(.., findings)| findings.gravity()).all_equal();
    // The first of the gravest, so that the plain run is told unless another is of a worse kind.
    let worst =
        outcomes.iter().position_min_by_key(|(.., findings)| std::cmp::Reverse(findings.gravity())).unwrap_or_default();
    let (has_replaced_unready, timeline, findings) = outcomes.swap_remove(worst);

    let mut caveats = assumptions::about(&start.state, nodes);
    if has_replaced_unready {
        caveats.messages.extend(findings.risk_from_unready(&play(Luck::Plain, true).2));
    }
    Report {
        drains: findings.blocking_pods.is_empty(),
        nodes: nodes.into(),
        findings,
        depends_on_order,
        timeline,
        assumed_absent: assumptions::assumed_absent(&start.state),
        unreadable_kinds: start.state.cluster().unreadable_kinds(),
        incomplete: caveats.incomplete,
        caveats: caveats.messages,
    }
}

/// The nodes of a group, by name.
pub fn select_group(state: &State, group: &str, label: Option<&str>) -> Result<Vec<Name>, PlanError> {
    let members = state
        .nodes()
        .filter(|node| node.group_by(label).is_some_and(|own| own == group))
        .map(|node| node.name().clone())
        .collect_vec();
    let known = state.nodes().filter_map(|node| node.group_by(label).map(Name::as_str)).sorted().dedup().collect_vec();
    if members.is_empty() { Err(PlanError::unknown("node group", group, known.into_iter())) } else { Ok(members) }
}
