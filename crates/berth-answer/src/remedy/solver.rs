//! Looks for candidates after which some causes are gone.
//!
//! Every cause has its alternatives, the mildest first. Each round plays one for every cause at once, and moves on to
//! the next for the causes that are still there, so the number of plays does not grow with their number.

use std::collections::{HashMap, HashSet};

use berth_engine::rollout::{rolled_out, scatterings};
use berth_engine::schedule::State;
use berth_engine::simulation::{Extent, Outcome};
use berth_model::Name;
use indexmap::IndexMap;
use itertools::Itertools;

use super::adoption::adopt;
use super::alternatives;
use super::candidate::Candidate;
use super::kind::ProposalKind;
use super::proposal::{Proposal, Step};
use super::search::OFFERED;
use crate::cause::{self, Cause, Causes};

const MAX_ROUNDS: usize = 14;
/// With more parts than this, the search for other and smaller remedies is not worth its time.
const FEW_PARTS: usize = 4;
/// A play that moves no more pods than this is made in every way for each scattering.
const TINY: usize = 400;

/// Rehearses on a cluster to which a remedy has been applied.
pub(super) type Play<'a> = &'a (dyn Fn(&State, Extent<'_>) -> Outcome + Sync);

#[derive(Clone)]
pub(super) struct Solver<'a> {
    pub state: &'a State,
    pub play: Play<'a>,
    pub extent: Extent<'a>,
    /// How often new pods are scattered over the nodes that they fit.
    pub draws: usize,
    /// The causes that are left to other searches.
    pub ignored: HashSet<Cause>,
    pub lacked_room: bool,
    /// The groups to which no node may be added.
    pub retired: &'a [Name],
    /// In the units of [`Outcome::work`], so that the same input always gets equally far.
    pub work_left: usize,
    pub is_cut_short: bool,
}

/// What is left to try for one cause. The first is in use.
#[derive(Clone)]
pub(super) struct Alternatives {
    pub left: Vec<Vec<Proposal>>,
    /// Whether they are those that another search has found, and not all that there are.
    pub are_found: bool,
}

/// A candidate that works.
#[derive(Clone)]
pub(super) struct Solution {
    pub parts: IndexMap<Cause, Alternatives>,
    pub candidate: Candidate,
    pub outcome: Outcome,
}

impl Solution {
    pub fn proposals(&self) -> Vec<Proposal> {
        self.parts.values().filter_map(|part| part.left.first()).flatten().cloned().collect()
    }
}

/// Proposals of the same kinds, such as two ways to write a budget's numbers, are no alternatives to each other.
pub(super) fn kinds_of(proposals: &[Proposal]) -> Vec<ProposalKind> {
    proposals.iter().map(|proposal| proposal.kind).dedup().collect()
}

impl Solver<'_> {
    /// A few solutions, the least invasive first. `first` is the outcome without any.
    pub fn several(&mut self, first: &Outcome) -> Vec<Solution> {
        let (mut found, mut ruled_out) = (Vec::<Solution>::new(), Vec::new());
        while found.len() < OFFERED && ruled_out.len() <= OFFERED {
            let Some(solution) = self.solve(first, &ruled_out, HashMap::new()) else { break };
            let solution = self.pare_down(solution);
            let identities = solution.candidate.identities();
            let kinds = solution.parts.values().next().and_then(|part| part.left.first()).map(|part| kinds_of(part));
            let is_small = solution.parts.len() <= FEW_PARTS;
            if !found.iter().any(|known| known.candidate.identities().is_subset(&identities)) {
                found.push(solution);
            }
            // Ruling out its first part brings the next solution to light.
            match kinds {
                Some(kinds) if is_small => ruled_out.push(kinds),
                _ => break,
            }
        }
        found.sort_by_key(|solution| solution.candidate.cost());
        found
    }

    /// One solution. For each cause it begins with what is `found` already.
    pub fn solve(
        &mut self,
        first: &Outcome,
        ruled_out: &[Vec<ProposalKind>],
        mut found: HashMap<Cause, Vec<Vec<Proposal>>>,
    ) -> Option<Solution> {
        let mut parts: IndexMap<Cause, Alternatives> = IndexMap::new();
        let (mut candidate, mut outcome) = (Candidate::new(self.state), first.clone());
        for round in 0..MAX_ROUNDS {
            let current = rolled_out(&candidate.state);
            let mut present = self.in_the_way(&outcome);
            // A pod that a proposal has stranded may be why that proposal has not helped.
            if round > 0 && present.keys().any(|cause| cause.is_stranding() && !parts.contains_key(cause)) {
                present.retain(|cause, _| cause.is_stranding());
            }
            for (cause, pods) in present {
                if let Some(part) = parts.get_mut(&cause)
                    && (!part.are_found || part.left.len() > 1)
                {
                    part.left.remove(0);
                } else if let Some(left) = found.remove(&cause) {
                    parts.insert(cause, Alternatives { left, are_found: true });
                } else {
                    self.spend(self.overhead() / if cause.is_stranding() { 1 } else { 20 })?;
                    // What has been tried for this cause must not hide its alternatives.
                    let before = if parts.contains_key(&cause) { &rolled_out(self.state) } else { &current };
                    let mut left = alternatives::of(before, &outcome, &cause, &pods);
                    left.retain(|proposals| {
                        !ruled_out.contains(&kinds_of(proposals)) && !self.grows_retired(proposals)
                    });
                    parts.insert(cause, Alternatives { left, are_found: false });
                }
            }
            candidate = Candidate::new(self.state);
            for part in parts.values_mut() {
                candidate = adopt_first_usable(&candidate, &mut part.left)?;
            }
            outcome = self.try_out(&candidate.state)?;
            if self.in_the_way(&outcome).is_empty() {
                return Some(Solution { parts, candidate, outcome });
            }
        }
        None
    }

    /// Leaves out each kind of proposal of each part that the others have made needless.
    pub fn pare_down(&mut self, mut best: Solution) -> Solution {
        let pieces = best.parts.iter().flat_map(|(cause, part)| {
            part.left.first().into_iter().flat_map(|first| kinds_of(first)).map(move |kind| (cause.clone(), kind))
        });
        let pieces = pieces.collect_vec();
        if pieces.len() < 2 || best.parts.len() > FEW_PARTS {
            return best;
        }
        for (cause, kind) in pieces.into_iter().rev() {
            let mut parts = best.parts.clone();
            if let Some(first) = parts.get_mut(&cause).and_then(|part| part.left.first_mut()) {
                first.retain(|proposal| proposal.kind != kind);
            }
            parts.retain(|_, part| part.left.first().is_some_and(|first| !first.is_empty()));
            let mut in_use = parts.values().filter_map(|part| part.left.first());
            if !parts.is_empty()
                && let Some(candidate) =
                    in_use.try_fold(Candidate::new(self.state), |so_far, part| adopt(&so_far, part))
                && let Some(outcome) = self.try_out(&candidate.state)
                && self.in_the_way(&outcome).is_empty()
            {
                best = Solution { parts, candidate, outcome };
            }
        }
        best
    }

    pub fn in_the_way<'o>(&self, outcome: &'o Outcome) -> Causes<'o> {
        let mut causes = cause::again(outcome, self.lacked_room);
        causes.retain(|cause, _| !self.ignored.contains(cause));
        causes
    }

    /// A remedy that makes new pods must work on whichever nodes they get. `None` if no work is left.
    pub fn try_out(&mut self, state: &State) -> Option<Outcome> {
        let expected = self.play(state, self.extent)?;
        if !self.in_the_way(&expected).is_empty() {
            return Some(expected);
        }
        for (draw, scattered) in scatterings(self.state.cluster(), state, self.draws).enumerate() {
            let trial = if expected.work <= TINY { self.extent.trial } else { Some(draw) };
            let outcome = self.play(&scattered, Extent { trial, ..self.extent })?;
            if !self.in_the_way(&outcome).is_empty() {
                return Some(outcome);
            }
        }
        Some(expected)
    }

    fn play(&mut self, state: &State, extent: Extent<'_>) -> Option<Outcome> {
        self.spend(self.overhead())?;
        let outcome = (self.play)(state, extent);
        self.work_left = self.work_left.saturating_sub(outcome.work);
        Some(outcome)
    }

    /// What it costs to look at the whole cluster once.
    fn overhead(&self) -> usize {
        self.state.nodes().len() / 5 + 1
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        if self.work_left == 0 {
            self.is_cut_short = true;
            return None;
        }
        self.work_left = self.work_left.saturating_sub(work);
        Some(())
    }

    fn grows_retired(&self, proposals: &[Proposal]) -> bool {
        proposals.iter().flat_map(|proposal| &proposal.steps).any(|step| {
            matches!(step, Step::AddNode(template) if template.group().is_some_and(|group| self.retired.contains(group)))
        })
    }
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
