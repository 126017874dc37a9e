//! Looks for the least invasive courses after which a pod fits.

use std::collections::HashSet;

use berth_model::{
    Name,
    api::{Pod, label},
};
use itertools::Itertools;

use super::{
    Remedy,
    course::{Course, Proposal},
    owner::{Owner, Scene},
    propose::{Occasion, Proposer},
};
use crate::{
    explain::ranking,
    schedule::{Cycle, NodeInfo, Reason, State},
};

/// How many remedies are offered.
const OFFERED: usize = 3;
/// How many forks are tried for one pod.
const MAX_TRIALS: usize = 80;
/// How many groups of nodes are aimed at, the nearest first.
const TARGETS: usize = 4;
const MAX_PROPOSALS: usize = 8;
const MAX_NEW_NODES: usize = 50;
/// What a reason that is still there is expected to cost.
const COST_OF_REASON: u32 = 30;

/// The remedies for a pod that fits nowhere.
pub fn for_pod(state: &State, pod: &Pod) -> Vec<Remedy> {
    let found = courses(state, &Owner::of(state.cluster(), pod), Occasion::Waiting);
    found.into_iter().map(|(course, outcome)| course.into_remedy(state.cluster(), outcome)).collect()
}

/// A course that has not worked yet, with what could be tried next.
struct Lead {
    course: Course,
    missing: usize,
    /// Its cost, and an estimate for what is left.
    estimate: u32,
    /// Each with the node that it aims at.
    proposals: Vec<(Option<Name>, Proposal)>,
}

/// The courses that work, each with its outcome, the least invasive first.
pub(crate) fn courses(state: &State, owner: &Owner, occasion: Occasion) -> Vec<(Course, String)> {
    let Err(scene) = owner.trial(state) else { return vec![] };
    let mut leads = vec![lead(Course::new(state), owner, &scene, None, occasion)];
    let (mut found, mut tried) = (Vec::<(Course, String)>::new(), HashSet::new());
    while let Some(best) = leads.iter().position_min_by_key(|lead| lead.estimate).filter(|_| tried.len() < MAX_TRIALS) {
        let Lead { course, missing, proposals, .. } = leads.remove(best);
        if found.iter().filter(|(known, _)| known.cost() <= course.cost()).count() >= OFFERED {
            continue;
        }
        for (target, proposal) in proposals {
            let summaries: Vec<String> =
                course.summaries().into_iter().chain([&proposal.summary]).sorted().cloned().collect();
            let is_superfluous =
                found.iter().any(|(known, _)| known.summaries().iter().all(|summary| summaries.contains(summary)));
            if is_superfluous || !summaries.iter().all_unique() || !tried.insert(summaries) {
                continue;
            }
            match attempt(&course, missing, owner, &proposal) {
                Some((next, Ok(outcome))) => found.push((next, outcome)),
                Some((next, Err(scene))) if next.adopted.len() < MAX_PROPOSALS => {
                    leads.push(lead(next, owner, &scene, target.as_ref(), occasion));
                }
                _ => {}
            }
        }
    }
    found.sort_by_key(|(course, _)| course.cost());
    let is_minimal = |course: &Course| {
        let own = course.summaries();
        !found
            .iter()
            .map(|(other, _)| other.summaries())
            .any(|other| other.len() < own.len() && other.iter().all(|summary| own.contains(summary)))
    };
    found.iter().filter(|(course, _)| is_minimal(course)).take(OFFERED).cloned().collect()
}

/// Adopts a proposal and asks again. A node is added again for as long as that places more pods.
fn attempt(
    course: &Course,
    mut missing: usize,
    owner: &Owner,
    proposal: &Proposal,
) -> Option<(Course, Result<String, Box<Scene>>)> {
    let (mut next, mut best) = (course.with(proposal)?, None);
    for _ in 0..MAX_NEW_NODES {
        match owner.trial(&next.state) {
            Err(scene) if proposal.is_new_node() => {
                // At this rate, even every group together would not be enough.
                if missing.saturating_sub(scene.missing).saturating_mul(MAX_NEW_NODES * TARGETS) < scene.missing.max(1)
                {
                    break;
                }
                missing = scene.missing;
                let more = next.with(proposal)?;
                best = Some((std::mem::replace(&mut next, more), Err(scene)));
            }
            settled => return Some((next, settled)),
        }
    }
    best
}

/// Once a course aims at a node, it keeps to that node until nothing is left to do there.
fn lead(course: Course, owner: &Owner, scene: &Scene, aim: Option<&Name>, occasion: Occasion) -> Lead {
    let (state, spec) = (&scene.state, owner.spec(course.state.cluster()));
    let proposer = Proposer {
        scene,
        spec: &spec,
        workload: owner.workload(course.state.cluster()),
        base: course.state.cluster(),
        occasion,
    };
    let mut cycle = Cycle::new(state, &scene.pod);
    let mut proposals = proposer.in_general().into_iter().map(|proposal| (aim.cloned(), proposal)).collect_vec();
    let mut reasons_left = cycle.blockers().len();
    if let Some(blocker) = cycle.blockers().first() {
        proposals.extend(proposer.for_blocker(blocker).into_iter().map(|proposal| (None, proposal)));
    } else {
        let nearest = aim.and_then(|name| state.node_named(name)).map_or_else(
            || ranking::group(state, &cycle.verdict()).iter().map(|group| state.node(group.nearest)).collect_vec(),
            |node| vec![node],
        );
        let is_open =
            |node: &&&NodeInfo| aim.is_some() || occasion == Occasion::Waiting || !node.node.spec.unschedulable;
        let targets =
            nearest.iter().filter(is_open).take(TARGETS).map(|node| (*node, cycle.reasons(node))).collect_vec();
        reasons_left = targets.iter().map(|(_, reasons)| reasons.len()).min().unwrap_or_default();
        for (node, reasons) in &targets {
            let own = reasons.first().into_iter().flat_map(|reason| proposer.for_reason(reason, node));
            proposals.extend(own.map(|proposal| (Some(node.name().clone()), proposal)));
        }
        let models = nearest.iter().copied().chain(state.nodes().take_while(|_| aim.is_none()));
        let models = models.unique_by(|node| (&node.group, node.node.zone()));
        let is_promising = |model: &&NodeInfo| cycle.reasons(model).iter().all(may_yield_to_new_node);
        proposals.extend(models.take(TARGETS).filter(is_promising).map(|model| (None, Proposal::add_node(model))));
    }
    let proposals = proposals.into_iter().filter_map(|(target, proposal)| {
        let proposal = if occasion == Occasion::Rehearsal { owner.name_in(proposal) } else { proposal };
        Some((target, owner.resolve(course.state.cluster(), proposal)?))
    });
    Lead {
        proposals: proposals.sorted_by_key(|(_, proposal)| proposal.cost).collect(),
        estimate: course.cost() + COST_OF_REASON * u32::try_from(reasons_left).unwrap_or_default(),
        missing: scene.missing,
        course,
    }
}

/// A new node has its model's labels, lasting taints and size.
fn may_yield_to_new_node(reason: &Reason) -> bool {
    match reason {
        Reason::NodeSelector(wanted) | Reason::NodeAffinity(Some(wanted)) => wanted.key == label::HOSTNAME,
        Reason::Taint(taint) => !taint.is_lasting(),
        Reason::Insufficient { requested, allocatable, .. } => requested <= allocatable,
        Reason::NotNamed | Reason::OtherNodeName => false,
        _ => true,
    }
}
