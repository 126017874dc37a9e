//! Looks for candidates after which a drain or an upgrade neither blocks nor strands.
//!
//! Every trouble has its alternatives, the mildest first. Each round plays one for every trouble at once, and moves on
//! to the next for the troubles that are still there, so the number of plays does not grow with their number.

use berth_engine::autoscaler::Autoscalers;
use berth_engine::{
    rollout::{Rollout, active_pods, rolled_out, scatterings},
    schedule::State,
    simulation::Outcome,
};
use berth_model::Need;
use berth_model::{
    Kind, ObjectRef,
    api::{StrategyType, Workload},
};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{
    Remedy,
    candidate::Candidate,
    command,
    kind::ProposalKind,
    proposal::{Proposal, Step},
    search::OFFERED,
    trouble::{Trouble, TroubledPod},
};
use crate::words::{duration, list};

const MAX_ROUNDS: usize = 14;
/// With more troubles than this, the search for other and smaller remedies is not worth its time.
const FEW_TROUBLES: usize = 4;
/// New pods are scattered as often as makes this many nodes in all, but within [`SCATTERINGS`].
const EFFORT: usize = 1000;
const SCATTERINGS: (usize, usize) = (2, 24);

/// Rehearses on a cluster to which a remedy has been applied.
type Play<'a> = &'a dyn Fn(&State) -> Outcome;

/// A candidate that works.
struct Solution {
    /// The proposals for each trouble.
    parts: Vec<Vec<Proposal>>,
    candidate: Candidate,
    outcome: Outcome,
}

/// `outcome` is that of the rehearsal on `state`. `success` says in words what is wanted.
pub fn for_rehearsal(state: &State, outcome: &Outcome, play: Play<'_>, success: &str) -> Vec<Remedy> {
    if !outcome.is_bad_news() {
        return vec![];
    }
    let play = &|changed: &State| wherever_pods_land(state, changed, play);
    let (mut found, mut ruled_out) = (Vec::<Solution>::new(), Vec::new());
    while found.len() < OFFERED && ruled_out.len() <= OFFERED {
        let Some(solution) = solve(state, outcome, play, &ruled_out) else { break };
        let identities = solution.candidate.identities();
        let first = solution.parts.first().map(|part| kinds_of(part));
        let is_small = solution.parts.len() <= FEW_TROUBLES;
        if !found.iter().any(|known| known.candidate.identities().is_subset(&identities)) {
            found.push(solution);
        }
        // Ruling out its first part brings the next solution to light.
        match first {
            Some(kinds) if is_small => ruled_out.push(kinds),
            _ => break,
        }
    }
    found.sort_by_key(|solution| solution.candidate.cost());
    let remedies = found.into_iter().map(|Solution { candidate, outcome, .. }| {
        let time =
            if outcome.seconds == 0 { String::new() } else { format!(" in about {}", duration(outcome.seconds)) };
        candidate.into_remedy(state.cluster(), format!("then {success}{time}"))
    });
    remedies.collect()
}

/// The remedy that changes nothing for good. `outcome` is that of a drain with surge.
pub fn by_surge(outcome: &Outcome) -> Remedy {
    let summary = "use `berth drain --surge`".to_owned();
    let deployments = list(outcome.surged.iter().map(|deployment| &deployment.name));
    Remedy {
        gives_up: vec![format!("one more replica of {deployments} runs for a while")],
        outcome: format!("then it drains in about {}", duration(outcome.seconds)),
        by_hand: vec![summary.clone()],
        summary,
        changes: vec![],
        commands: vec![],
    }
}

/// The same for an operator that waits in vain under `kubectl drain`.
pub fn by_careful_drain(outcome: &Outcome) -> Remedy {
    let summary = "use `berth drain`, which moves a replica first so that the primary can hand over to it".to_owned();
    Remedy { gives_up: vec![], by_hand: vec![summary.clone()], summary, ..by_surge(outcome) }
}

/// A remedy that makes new pods must work on whichever nodes they get.
fn wherever_pods_land(base: &State, state: &State, play: Play<'_>) -> Outcome {
    let expected = play(state);
    if expected.is_bad_news() {
        return expected;
    }
    let draws = (EFFORT / state.nodes().len().max(1)).clamp(SCATTERINGS.0, SCATTERINGS.1);
    scatterings(base.cluster(), state, draws).map(|state| play(&state)).find(Outcome::is_bad_news).unwrap_or(expected)
}

/// Proposals of the same kinds, such as two ways to write a budget's numbers, are no alternatives to each other.
fn kinds_of(proposals: &[Proposal]) -> Vec<ProposalKind> {
    proposals.iter().map(|proposal| proposal.kind).dedup().collect()
}

fn solve(state: &State, first: &Outcome, play: Play<'_>, ruled_out: &[Vec<ProposalKind>]) -> Option<Solution> {
    // What is left to try for each trouble. The first is in use.
    let mut alternatives: IndexMap<Trouble, Vec<Vec<Proposal>>> = IndexMap::new();
    let (mut candidate, mut outcome) = (Candidate::new(state), first.clone());
    for _ in 0..MAX_ROUNDS {
        let current = rolled_out(&candidate.state);
        let mut present = TroubledPod::one_for_each_trouble(&outcome);
        // A stranded pod uses up its budget, so the budget may be innocent.
        if present.keys().any(|trouble| trouble.is_stranding() && !alternatives.contains_key(trouble)) {
            present.retain(|trouble, _| trouble.is_stranding());
        }
        for (trouble, pod) in present {
            if let Some(left) = alternatives.get_mut(&trouble) {
                left.remove(0);
                continue;
            }
            let mut found = pod.alternatives(&current);
            found.retain(|proposals| !ruled_out.contains(&kinds_of(proposals)));
            alternatives.insert(trouble, found);
        }
        candidate = Candidate::new(state);
        for left in alternatives.values_mut() {
            candidate = adopt_first_usable(&candidate, left)?;
        }
        outcome = play(&candidate.state);
        if !outcome.is_bad_news() {
            let parts = alternatives.into_values().filter_map(|left| left.into_iter().next()).collect();
            return Some(pare_down(state, play, Solution { parts, candidate, outcome }));
        }
    }
    None
}

/// Drops the alternatives before that one.
fn adopt_first_usable(candidate: &Candidate, alternatives: &mut Vec<Vec<Proposal>>) -> Option<Candidate> {
    loop {
        if let Some(next) = adopt(candidate, alternatives.first()?) {
            return Some(next);
        }
        alternatives.remove(0);
    }
}

/// `None` if a proposal does not apply, or starts a rollout that cannot finish. Otherwise it waits for each rollout.
fn adopt(candidate: &Candidate, proposals: &[Proposal]) -> Option<Candidate> {
    let mut next = proposals.iter().try_fold(candidate.clone(), |candidate, proposal| candidate.with(proposal))?;
    for change in proposals.iter().flat_map(Proposal::changes) {
        let Some(workload) = next.state.cluster().workload(change.object()) else { continue };
        if !matches!(workload.kind.acts_as(), Kind::Deployment | Kind::StatefulSet) {
            continue;
        }
        let (rollout, _) = Autoscalers::of(&next.state).roll_out(&next.state, workload);
        if !rollout.stuck.is_empty() || !rollout.unstarted.is_empty() {
            return None;
        }
        if is_rolled_out_by_controller(workload) {
            let wait = wait_for(&workload.reference(), &rollout);
            next.adopted.last_mut()?.steps.push(Step::Command(wait));
        }
    }
    Some(next)
}

fn is_rolled_out_by_controller(workload: &Workload) -> bool {
    workload.metadata.is_stored()
        && !workload.kind.is_declared()
        && workload.spec.update_strategy.kind != StrategyType::OnDelete
}

/// The command that ends when a rollout has.
fn wait_for(workload: &ObjectRef, rollout: &Rollout) -> String {
    let pods = active_pods(rollout.state.cluster(), workload);
    match pods.iter().filter(|pod| pod.metadata.is_stored() && !pod.is_ready()).count() {
        // kubectl follows only the rollouts of built-in kinds.
        0 if workload.kind.need() == Need::Required => command::await_rollout(workload),
        unready => command::await_ready(workload, pods.len() - unready),
    }
}

/// Leaves out each part that the others have made needless.
fn pare_down(state: &State, play: Play<'_>, mut best: Solution) -> Solution {
    if !(2..=FEW_TROUBLES).contains(&best.parts.len()) {
        return best;
    }
    for position in (0..best.parts.len()).rev() {
        let mut parts = best.parts.clone();
        parts.remove(position);
        let Some(candidate) = parts.iter().try_fold(Candidate::new(state), |so_far, part| adopt(&so_far, part)) else {
            continue;
        };
        let outcome = play(&candidate.state);
        if !outcome.is_bad_news() {
            best = Solution { parts, candidate, outcome };
        }
    }
    best
}
