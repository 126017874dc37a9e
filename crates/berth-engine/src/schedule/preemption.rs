//! Whether evicting pods of lower priority would make room: the scheduler's `DefaultPreemption`.

use std::cmp::Reverse;
use std::sync::Arc;

use berth_model::api::{Condition, Pod, PodDisruptionBudget, PreemptionPolicy};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Cycle, NodeId, NodeInfo, Reason, Verdict};

/// The scheduler stops looking once it has this many candidates, or a tenth of the nodes if that is more.
const MIN_CANDIDATES: usize = 100;

/// What the scheduler would do next for a pod that fits nowhere.
#[derive(Clone, Debug)]
pub enum Preemption {
    /// Its `preemptionPolicy` is `Never`.
    Never,
    /// It has already preempted these pods on its nominated node, and waits for them to end.
    Waiting(NodeId, Vec<Arc<Pod>>),
    /// No node's objection is one that evicting pods can lift.
    Unhelpful,
    /// No node where it could help has a pod of lower priority.
    NoVictims,
    /// Evicting every pod of lower priority would not be enough on any node.
    NotEnough,
    /// It would work on these nodes, the scheduler's choice first.
    Possible(Vec<Candidate>),
}

/// A node on which preemption would work.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The node.
    pub node: NodeId,
    /// The pods that would have to go.
    pub victims: Vec<Arc<Pod>>,
    /// How many of them a disruption budget protects. Preemption avoids those, but will take them if it must.
    pub budget_violations: usize,
}

impl Cycle<'_> {
    /// What preemption would do about `verdict`, which must be this cycle's.
    pub fn preemption(&mut self, verdict: &Verdict) -> Preemption {
        let (state, pod) = (self.state, self.pod);
        if pod.spec.preemption_policy == PreemptionPolicy::Never {
            return Preemption::Never;
        }
        let could_yield = |node: &&NodeInfo| {
            verdict.blockers.is_empty()
                && Reason::reported(&verdict.reasons[node.id])
                    .all(|reason| reason.yields_to_preemption(verdict.features))
        };
        if let Some(node) = state.node_named(&pod.status.nominated_node_name).filter(could_yield) {
            let leaving = lower_priority(node, pod).filter(|other| is_being_preempted(other)).cloned().collect_vec();
            if !leaving.is_empty() {
                return Preemption::Waiting(node.id, leaving);
            }
        }
        let mut nodes = state.nodes().filter(could_yield).collect_vec();
        if nodes.is_empty() {
            return Preemption::Unhelpful;
        }
        let wanted = MIN_CANDIDATES.max(nodes.len() / 10);
        nodes.retain(|node| has_victims(node, pod));
        if nodes.is_empty() {
            return Preemption::NoVictims;
        }
        let mut candidates = nodes.into_iter().filter_map(|node| self.select_victims(node)).take(wanted).collect_vec();
        candidates.sort_by_cached_key(harm);
        if candidates.is_empty() { Preemption::NotEnough } else { Preemption::Possible(candidates) }
    }

    /// The scheduler's choice for a pod that has not preempted yet. However large the cluster is, it is made among
    /// [`MIN_CANDIDATES`] nodes, so that a simulation can afford it for thousands of pods.
    pub(crate) fn choose_victims(&mut self) -> Option<Candidate> {
        let (state, pod) = (self.state, self.pod);
        if pod.spec.preemption_policy == PreemptionPolicy::Never || !self.blockers.is_empty() {
            return None;
        }
        let features = state.cluster().features();
        let candidates = state.nodes().filter(|node| has_victims(node, pod)).filter_map(|node| {
            let could_yield = Reason::reported(&self.reasons(node)).all(|reason| reason.yields_to_preemption(features));
            if could_yield { self.select_victims(node) } else { None }
        });
        candidates.take(MIN_CANDIDATES).min_by_key(harm)
    }

    /// Takes away every pod of lower priority, then puts back as many as still leave room, the dearest first.
    fn select_victims(&mut self, original: &NodeInfo) -> Option<Candidate> {
        let mut node = original.clone();
        let lower = lower_priority(original, self.pod);
        let mut removed = lower.filter_map(|other| Some((other, self.remove_pod(&mut node, other)?))).collect_vec();
        if !self.fits(&node) {
            removed.into_iter().for_each(|(other, share)| self.add_pod(&mut node, other, share));
            return None;
        }
        // A pod that has not started counts as starting now.
        removed.sort_by_key(|(other, _)| (Reverse(other.priority()), other.start_time.is_none(), other.start_time));
        let mut spent = FxHashMap::default();
        let (protected, unprotected): (Vec<_>, Vec<_>) = removed.into_iter().partition(|(other, _)| {
            let budgets = self.state.budgets_of(other);
            // Unlike eviction, preemption ignores a budget that selects everything, and a pod without labels.
            let specific = |budget: &PodDisruptionBudget| budget.spec.selector.as_ref().is_some_and(|s| !s.is_empty());
            let covering = budgets.filter(|budget| specific(budget) && !other.metadata.labels.is_empty());
            covering.fold(false, |violated, budget| {
                let count: &mut i32 = spent.entry(Arc::as_ptr(budget)).or_default();
                *count += 1;
                violated || *count > budget.status.disruptions_allowed
            })
        });
        let mut candidate = Candidate { node: node.id, victims: vec![], budget_violations: 0 };
        let (protected_count, mut taken_off) = (protected.len(), Vec::new());
        for (position, (other, share)) in protected.into_iter().chain(unprotected).enumerate() {
            self.add_pod(&mut node, other, share);
            if !self.fits(&node) {
                taken_off.extend(self.remove_pod(&mut node, other).map(|share| (other, share)));
                candidate.victims.push(Arc::clone(other));
                candidate.budget_violations += usize::from(position < protected_count);
            }
        }
        taken_off.into_iter().for_each(|(victim, share)| self.add_pod(&mut node, victim, share));
        if candidate.victims.is_empty() { None } else { Some(candidate) }
    }
}

fn lower_priority<'a>(node: &'a NodeInfo, pod: &'a Pod) -> impl Iterator<Item = &'a Arc<Pod>> {
    node.pods.iter().filter(|other| other.priority() < pod.priority())
}

fn has_victims(node: &NodeInfo, pod: &Pod) -> bool {
    node.lowest_priority < pod.priority() && lower_priority(node, pod).next().is_some()
}

fn is_being_preempted(pod: &Pod) -> bool {
    let by_scheduler = |target: &Condition| target.is_true() && target.reason == "PreemptionByScheduler";
    pod.metadata.is_terminating() && pod.status.condition(Condition::DISRUPTION_TARGET).is_some_and(by_scheduler)
}

/// The scheduler's order of preference: fewer budgets broken, lower priorities, fewer victims, younger victims.
fn harm(candidate: &Candidate) -> impl Ord + use<> {
    let priorities = || candidate.victims.iter().map(|victim| victim.priority());
    let highest = priorities().max();
    let sum: i64 = priorities().map(|priority| i64::from(priority) - i64::from(i32::MIN)).sum();
    let dearest = candidate.victims.iter().filter(|victim| Some(victim.priority()) == highest);
    let earliest_start = dearest.map(|victim| (victim.start_time.is_none(), victim.start_time)).min();
    (candidate.budget_violations, highest, sum, candidate.victims.len(), Reverse(earliest_start))
}
