//! Looks for the least invasive candidates after which a pod fits.

use std::collections::HashSet;

use berth_engine::autoscaler::Autoscalers;
use berth_engine::platform;
use berth_engine::schedule::{Cycle, NodeInfo, Reason, State};
use berth_model::Name;
use berth_model::api::{Pod, label};
use itertools::Itertools;

use super::candidate::Candidate;
use super::editor::Editor;
use super::proposal::Proposal;
use super::propose::{Proposer, Timing};
use super::trial::{self, Fit, StuckPod};
use super::{Remedy, start};
use crate::explain::{ranking, scale_up};
use crate::words::{count, list};

/// How many remedies are offered.
pub(super) const OFFERED: usize = 3;
/// How many forks are tried for one pod.
const MAX_TRIALS: usize = 80;
/// How many groups of nodes are aimed at, the nearest first.
const TARGETS: usize = 4;
const MAX_PROPOSALS: usize = 8;
const MAX_NEW_NODES: usize = 50;
/// What a reason that is still there is expected to cost.
const COST_OF_REASON: u32 = 30;

/// The remedies for a pod that is stuck at one of the gates.
pub fn for_pod(state: &State, autoscalers: &Autoscalers, pod: &Pod) -> Vec<Remedy> {
    let found = candidates(state, autoscalers, &Editor::of(state.cluster(), pod), Timing::Now);
    found.into_iter().map(|(candidate, fit)| candidate.into_remedy(state.cluster(), outcome(&fit))).collect()
}

fn outcome(Fit { pods, nodes, launches }: &Fit) -> String {
    match pods {
        _ if !launches.is_empty() => {
            let groups = list(launches.iter().map(scale_up::group).unique());
            format!("then {} would be launched in {groups}", count(launches.len(), "node"))
        }
        0 => "then no pod of it waits".into(),
        1 => format!("then fits on {}", list(nodes)),
        _ => format!("then {} fit, on {}", count(*pods, "pod"), list(nodes)),
    }
}

/// A candidate that has not worked yet, with what could be tried next.
struct SearchNode {
    candidate: Candidate,
    missing: usize,
    /// Its cost, and an estimate for what is left.
    estimate: u32,
    /// Each with the node that it aims at.
    proposals: Vec<(Option<Name>, Proposal)>,
}

/// The candidates that work, the least invasive first.
pub(super) fn candidates(
    state: &State,
    autoscalers: &Autoscalers,
    editor: &Editor,
    timing: Timing,
) -> Vec<(Candidate, Fit)> {
    let Err(stuck) = trial::run(state, autoscalers, editor) else { return vec![] };
    let mut open = vec![SearchNode::new(Candidate::new(state), editor, &stuck, None, timing)];
    let (mut found, mut tried) = (Vec::<(Candidate, Fit)>::new(), HashSet::new());
    while tried.len() < MAX_TRIALS
        && let Some(best) = open.iter().position_min_by_key(|node| node.estimate)
    {
        let SearchNode { candidate, missing, proposals, .. } = open.remove(best);
        if found.iter().filter(|(known, _)| known.cost() <= candidate.cost()).count() >= OFFERED {
            continue;
        }
        for (aim, proposal) in proposals {
            let mut identities = candidate.identities();
            let is_new = identities.insert(proposal.identity());
            let is_superfluous = found.iter().any(|(known, _)| known.identities().is_subset(&identities));
            if !is_new || is_superfluous || !tried.insert(identities) {
                continue;
            }
            match attempt(&candidate, missing, autoscalers, editor, &proposal) {
                Some((next, Ok(fit))) => found.push((next, fit)),
                Some((next, Err(stuck))) if next.adopted.len() < MAX_PROPOSALS => {
                    open.push(SearchNode::new(next, editor, &stuck, aim.as_ref(), timing));
                }
                _ => {}
            }
        }
    }
    found.sort_by_key(|(candidate, _)| candidate.cost());
    let all = found.iter().map(|(candidate, _)| candidate.identities()).collect_vec();
    found.retain(|(candidate, _)| {
        let identities = candidate.identities();
        !all.iter().any(|other| other.len() < identities.len() && other.is_subset(&identities))
    });
    found.truncate(OFFERED);
    found
}

/// Adopts a proposal and asks again. A node is added again for as long as that places more pods.
fn attempt(
    candidate: &Candidate,
    mut missing: usize,
    autoscalers: &Autoscalers,
    editor: &Editor,
    proposal: &Proposal,
) -> Option<(Candidate, Result<Fit, Box<StuckPod>>)> {
    let (mut next, mut best) = (candidate.with(proposal)?, None);
    for _ in 0..MAX_NEW_NODES {
        let stuck = match trial::run(&next.state, autoscalers, editor) {
            Err(stuck) if proposal.is_new_node() => stuck,
            settled => return Some((next, settled)),
        };
        // At this rate, even every group together would not be enough.
        if missing.saturating_sub(stuck.missing).saturating_mul(MAX_NEW_NODES * TARGETS) < stuck.missing.max(1) {
            break;
        }
        missing = stuck.missing;
        let more = next.with(proposal)?;
        best = Some((next, Err(stuck)));
        next = more;
    }
    best
}

impl SearchNode {
    /// Once a candidate aims at a node, it keeps to that node until nothing is left to do there.
    fn new(candidate: Candidate, editor: &Editor, stuck: &StuckPod, aim: Option<&Name>, timing: Timing) -> Self {
        let base = candidate.state.cluster();
        let spec = editor.spec(base);
        let proposer =
            Proposer { stuck, spec: &spec, workload: editor.workload(base), base, today: editor.today(base), timing };
        let mut cycle = Cycle::new(&stuck.state, &stuck.pod);
        let mut proposals = proposer.in_general().into_iter().map(|proposal| (aim.cloned(), proposal)).collect_vec();
        let reasons_left = match (&stuck.start_failure, cycle.blockers()) {
            (Some(failure), _) => {
                proposals = start::proposals(base, editor, &stuck.pod, failure)
                    .into_iter()
                    .map(|proposal| (None, proposal))
                    .collect();
                1
            }
            (None, []) => {
                let reasons_left = propose_for_nodes(proposer, &mut cycle, aim, &mut proposals);
                proposals.extend(proposer.for_groups().into_iter().map(|proposal| (None, proposal)));
                proposals.retain(|(_, proposal)| !proposer.evades_group(proposal));
                reasons_left
            }
            (None, all @ [first, ..]) => {
                proposals.extend(proposer.for_blocker(first).into_iter().map(|proposal| (None, proposal)));
                all.len()
            }
        };
        let proposals = proposals.into_iter().filter_map(|(aim, proposal)| {
            let proposal = if timing == Timing::BeforeDrain { editor.name_in(proposal) } else { proposal };
            Some((aim, editor.resolve(base, proposal)?))
        });
        Self {
            proposals: proposals.sorted_by_key(|(_, proposal)| proposal.cost()).collect(),
            estimate: candidate.cost() + COST_OF_REASON * u32::try_from(reasons_left).unwrap_or_default(),
            missing: stuck.missing,
            candidate,
        }
    }
}

/// Adds the proposals for the nearest nodes and for new ones, and tells the fewest reasons that any of the first has.
fn propose_for_nodes(
    proposer: Proposer<'_>,
    cycle: &mut Cycle<'_>,
    aim: Option<&Name>,
    proposals: &mut Vec<(Option<Name>, Proposal)>,
) -> usize {
    let state = &proposer.stuck.state;
    let nearest = match aim.and_then(|name| state.node_named(name)) {
        Some(node) => vec![node],
        None => ranking::group(state, &cycle.verdict()).iter().map(|group| state.node(group.nearest)).collect(),
    };
    let is_open = |node: &NodeInfo| aim.is_some() || proposer.timing == Timing::Now || !node.node.spec.unschedulable;
    let targets = nearest.iter().filter(|node| is_open(node)).take(TARGETS);
    let targets = targets.map(|node| (*node, cycle.reasons(node))).collect_vec();
    for (node, reasons) in &targets {
        let Some(first) = reasons.first() else { continue };
        let found = proposer.for_reason(first, node);
        proposals.extend(found.into_iter().map(|proposal| (Some(node.name().clone()), proposal)));
    }
    let others = state.nodes().take(if aim.is_some() { 0 } else { usize::MAX });
    let models = nearest.iter().copied().chain(others).unique_by(|node| (&node.group, node.node.zone()));
    for model in models.take(TARGETS) {
        if cycle.reasons(model).iter().all(may_yield_to_new_node) {
            proposals.push((None, Proposal::add_node(state, model)));
        }
    }
    targets.iter().map(|(_, reasons)| reasons.len()).min().unwrap_or_default()
}

/// A new node has its model's labels, lasting taints and size.
fn may_yield_to_new_node(reason: &Reason) -> bool {
    match reason {
        Reason::NodeSelector(wanted) | Reason::NodeAffinity(Some(wanted)) => wanted.key == label::HOSTNAME,
        Reason::Taint(taint) => !platform::is_lasting(taint),
        Reason::Insufficient { requested, allocatable, .. } => requested <= allocatable,
        Reason::Devices(reason) => !reason.is_lasting(),
        Reason::NotNamed | Reason::OtherNodeName | Reason::DriverMissing(_) | Reason::FeatureMissing(_) => false,
        Reason::Cordoned
        | Reason::NodeAffinity(None)
        | Reason::HostPort { .. }
        | Reason::TooManyPods
        | Reason::DiskInUse { .. }
        | Reason::ClaimInUse { .. }
        | Reason::AttachLimit { .. }
        | Reason::VolumeAffinity { .. }
        | Reason::VolumeNotFound(_)
        | Reason::ClaimReserved(_)
        | Reason::NoVolume(_)
        | Reason::NoCapacity { .. }
        | Reason::VolumeZone { .. }
        | Reason::SpreadLabelMissing(_)
        | Reason::Skew(_)
        | Reason::PodAffinity(_)
        | Reason::AntiAffinity { .. }
        | Reason::Repelled { .. } => true,
    }
}
