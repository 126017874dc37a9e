//! The remedies for a rehearsal that goes badly.
//!
//! Each cause is searched by itself, on the smallest scenario that shows it. The first remedies of all causes are then
//! played together on the whole.

use std::collections::HashMap;

use berth_engine::schedule::State;
use berth_engine::simulation::{Extent, Outcome};
use berth_model::Name;
use itertools::Itertools;
use rayon::prelude::*;

use super::Remedy;
use super::adoption::adopt;
use super::candidate::Candidate;
use super::proposal::Proposal;
use super::search::OFFERED;
use super::solver::{Play, Solution, Solver, kinds_of};
use crate::cause::{self, Cause, Causes};
use crate::words::{duration, list};

/// How many pods may be moved in the searches of all causes.
const WORK_OF_CAUSES: usize = 80_000;
/// The same for the plays of the whole, of which the first is always made.
const WORK_OF_WHOLE: usize = 60_000;
/// A rehearsal that moves more pods than this is played again in only one way.
const SMALL: usize = 10_000;
/// Further causes get their mildest alternative, which the play of the whole then tests.
const CAUSES_SEARCHED: usize = 10;
/// With more causes than this, one remedy for all is of no use to anyone.
const CAUSES_COMBINED: usize = 200;
/// New pods are scattered as often as makes this many nodes in all, but within [`SCATTERINGS`].
const EFFORT: usize = 1000;
const SCATTERINGS: (usize, usize) = (2, 24);

pub(super) const CAUSE_IS_GONE: &str = "then this cause is gone";

/// What a search is to reach.
#[derive(Clone, Copy)]
pub(crate) struct Goal<'a> {
    pub play: Play<'a>,
    /// That in words.
    pub success: &'a str,
    /// The groups that the plan empties for good.
    pub retired: &'a [Name],
}

/// What a search has found.
#[derive(Default)]
pub(crate) struct Remedies {
    /// Each of these mends the whole plan by itself.
    pub of_whole: Vec<Remedy>,
    /// It keeps workloads up through an outage, and removes no cause.
    pub for_outages: Option<Remedy>,
    pub by_cause: HashMap<Cause, Vec<Remedy>>,
    pub together: Together,
    pub is_cut_short: bool,
}

/// What comes of the first remedy of every cause, all at once.
#[derive(Clone, Debug, Default)]
pub enum Together {
    /// That was not played.
    #[default]
    Untried,
    /// The plan still goes badly.
    Fails,
    /// It goes well.
    Works {
        /// All of it as one remedy.
        all: Box<Remedy>,
        /// The part of that for the causes that show only once the others are gone.
        further: Option<Box<Remedy>>,
    },
}

/// `outcome` is that of the rehearsal on `state`.
pub(crate) fn for_rehearsal(state: &State, outcome: &Outcome, goal: Goal<'_>) -> Remedies {
    let causes = cause::of(outcome);
    if causes.is_empty() {
        return Remedies::default();
    }
    let is_small = outcome.work <= SMALL;
    let draws = (EFFORT / state.nodes().len().max(1)).clamp(SCATTERINGS.0, SCATTERINGS.1);
    let mut whole = Solver {
        state,
        play: goal.play,
        extent: Extent { trial: if is_small { None } else { Some(outcome.trial) }, ..Extent::default() },
        draws: if is_small { draws } else { 0 },
        ignored: [].into(),
        lacked_room: causes.contains_key(&Cause::Room),
        retired: goal.retired,
        work_left: WORK_OF_WHOLE,
        is_cut_short: false,
    };
    if causes.len() == 1 && (is_small || whole.lacked_room) {
        let of_whole = whole.several(outcome).into_iter().map(|solution| of_whole(state, solution, goal)).collect();
        return Remedies { of_whole, is_cut_short: whole.is_cut_short, ..Remedies::default() };
    }
    let searched = causes.keys().take(CAUSES_SEARCHED).collect_vec();
    let one = Solver { work_left: WORK_OF_CAUSES / searched.len(), ..whole.clone() };
    let searches: Vec<_> = searched.par_iter().map(|cause| search_one(&one, outcome, &causes, cause)).collect();
    let mut remedies = Remedies { is_cut_short: causes.len() > searched.len(), ..Remedies::default() };
    let (mut found, mut is_hopeless) = (HashMap::new(), false);
    for (cause, (solutions, is_cut_short)) in searched.into_iter().zip(searches) {
        remedies.is_cut_short |= is_cut_short;
        is_hopeless |= solutions.is_empty() && !is_cut_short;
        if !solutions.is_empty() {
            found.insert(cause.clone(), solutions.iter().map(Solution::proposals).collect_vec());
        }
        let own = solutions.into_iter().map(|solution| of_cause(state, solution.candidate));
        remedies.by_cause.insert(cause.clone(), own.collect());
    }
    if !is_hopeless && causes.len() <= CAUSES_COMBINED {
        confirm(&mut remedies, &mut whole, outcome, &causes, found, goal);
    }
    remedies
}

/// Also tells whether the search was cut short.
fn search_one(whole: &Solver<'_>, outcome: &Outcome, causes: &Causes<'_>, cause: &Cause) -> (Vec<Solution>, bool) {
    let owners = causes[cause].iter().map(|pod| pod.owner().clone()).unique().collect_vec();
    let others = causes.keys().filter(|other| *other != cause).cloned();
    let mut solver = Solver { ignored: others.collect(), ..whole.clone() };
    // How much room is lacking shows only when all pods move.
    if *cause != Cause::Room {
        let extent = Extent { owners: &owners, trial: None };
        let mut small = Solver { extent, draws: SCATTERINGS.0, ..solver.clone() };
        if let Some(first) = small.try_out(whole.state)
            && small.in_the_way(&first).contains_key(cause)
        {
            let strangers = small.in_the_way(&first).into_keys().filter(|other| other != cause);
            small.ignored.extend(strangers.collect_vec());
            return (small.several(&first), small.is_cut_short);
        }
    }
    (solver.several(outcome), solver.is_cut_short)
}

/// Plays the first remedies together. Where one of them does not hold, the one that does takes its place.
fn confirm(
    remedies: &mut Remedies,
    whole: &mut Solver<'_>,
    outcome: &Outcome,
    causes: &Causes<'_>,
    found: HashMap<Cause, Vec<Vec<Proposal>>>,
    goal: Goal<'_>,
) {
    let state = whole.state;
    let Some(solution) = whole.solve(outcome, &[], found) else {
        remedies.is_cut_short |= whole.is_cut_short;
        remedies.together = if whole.is_cut_short { Together::Untried } else { Together::Fails };
        return;
    };
    let mut further = Vec::new();
    for (cause, part) in &solution.parts {
        let Some(first) = part.left.first() else { continue };
        if !causes.contains_key(cause) {
            further.extend(first.iter().cloned());
            continue;
        }
        let tried = part.left.iter().take(if part.are_found { OFFERED } else { 1 });
        let tried = tried.unique_by(|proposals| kinds_of(proposals)).filter_map(|proposals| alone(state, proposals));
        remedies.by_cause.insert(cause.clone(), tried.map(|candidate| of_cause(state, candidate)).collect());
    }
    let further = if further.is_empty() { None } else { alone(state, &further) };
    // One new node can serve two causes.
    let adds_nodes = solution.candidate.adopted.iter().any(Proposal::is_new_node);
    let solution = if adds_nodes { whole.pare_down(solution) } else { solution };
    let all = of_whole(state, solution, goal);
    let further = further.map(|candidate| Box::new(candidate.into_remedy(state.cluster(), all.outcome.clone())));
    remedies.together = Together::Works { all: Box::new(all), further };
}

/// A part whose rollout ends only beside the other parts is told without the command that waits for it.
fn alone(state: &State, proposals: &[Proposal]) -> Option<Candidate> {
    let start = Candidate::new(state);
    adopt(&start, proposals).or_else(|| proposals.iter().try_fold(start, |so_far, proposal| so_far.with(proposal)))
}

fn of_cause(state: &State, candidate: Candidate) -> Remedy {
    candidate.into_remedy(state.cluster(), CAUSE_IS_GONE.into())
}

fn of_whole(state: &State, Solution { candidate, outcome, .. }: Solution, goal: Goal<'_>) -> Remedy {
    let time = if outcome.seconds == 0 { String::new() } else { format!(" in about {}", duration(outcome.seconds)) };
    candidate.into_remedy(state.cluster(), format!("then {}{time}", goal.success))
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
