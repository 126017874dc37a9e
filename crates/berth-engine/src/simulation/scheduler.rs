//! The scheduler at work on its queue.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;

use berth_model::PodRef;
use berth_model::api::{NodeSelector, PersistentVolume, PersistentVolumeClaim, Phase, Pod, ResourceQuota};

use super::clock::{Event, Seconds};
use super::queue::Queue;
use super::world::World;
use super::{Block, Hindrance};
use crate::schedule::{Candidate, Cycle, NodeId, creation};
use crate::tie_break::TieBreak;

/// On a large cluster the scheduler too stops once it has found some nodes, and this is the least that it looks for.
const SAMPLE: usize = 100;
/// Up to this many nodes, the runs that are not seeded score them all.
const FULLY_SCORED: usize = 1000;

/// In an outage, pods back off while more than this many wait.
const CROWD: usize = 50;
/// The scheduler too tries a pod again after this long, if no event has woken it.
const BACKOFF: Seconds = 5 * 60;

/// What comes of trying one pod.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attempt {
    /// It has a node, is parked, or is gone.
    LeavesQueue,
    /// It holds room on a node, and waits for its victims.
    Nominated,
    /// Nothing has changed.
    Fails,
}

impl World {
    /// Lets the pods that have been waiting from the start try again, as they would when room appears. True if the
    /// scheduler did anything.
    pub(super) fn retry_backlog(&mut self) -> bool {
        let Queue { active, backlog, refusals, .. } = &mut self.queue;
        refusals.review(&mut self.state);
        active.splice(0..0, backlog.extract_if(.., |pod| !refusals.holds(pod)));
        let has_scheduled = self.react();
        let history = &self.history;
        self.queue.backlog.extend(self.queue.active.extract_if(.., |pod| history.of(pod).is_none()));
        has_scheduled
    }

    /// The same for new nodes. Most waiting pods fit none of them, and are spared a look at every other node.
    pub(super) fn offer_to_backlog(&mut self, nodes: &[NodeId]) {
        self.queue.refusals.review(&mut self.state);
        self.queue.backed_off.clear();
        let backlog = mem::take(&mut self.queue.backlog).into_iter();
        let (hopeful, hopeless): (Vec<_>, Vec<_>) =
            backlog.partition(|pod| !self.queue.refusals.holds(pod) && self.fits_any(pod, nodes));
        self.queue.backlog = hopeful;
        let is_met = |(_, affinity): &mut (PodRef, NodeSelector)| {
            let reach = self.state.index().reaching(Some(affinity));
            nodes.iter().any(|id| reach.contains(*id))
        };
        self.queue.active.splice(0..0, self.queue.parked.extract_if(.., is_met).map(|(pod, _)| pod));
        self.retry_backlog();
        self.queue.backlog.extend(hopeless);
    }

    fn fits_any(&self, pod: &PodRef, nodes: &[NodeId]) -> bool {
        let Some(pod) = self.pod(pod) else { return false };
        // The selector is far quicker to try than the filters are to prepare.
        let mut cycle = None;
        nodes.iter().map(|id| self.state.node(*id)).any(|node| {
            pod.spec.node_selector.iter().all(|(key, value)| node.labels().get(key) == Some(value))
                && cycle.get_or_insert_with(|| Cycle::new(&self.state, &pod)).fits(node)
        })
    }

    fn is_replacement(&self, pod: &PodRef) -> bool {
        self.history.of(pod).is_some()
    }

    /// Tries every waiting pod once, the most important first. True if that changed anything.
    pub(super) fn run_scheduler(&mut self) -> bool {
        let Queue { active, refusals, backed_off, .. } = &mut self.queue;
        refusals.review(&mut self.state);
        let mut waiting: Vec<_> =
            active.extract_if(.., |pod| !backed_off.contains(pod) && !refusals.holds(pod)).collect();
        waiting.sort_by_cached_key(|pod| self.turn_of(pod));
        let mut waiting = VecDeque::from(waiting);
        let mut has_changed = false;
        let mut last_failure: Option<Arc<Pod>> = None;
        while let Some(reference) = waiting.pop_front() {
            if let Some(leader) = &last_failure
                && self.must_fail_like(&reference, leader)
            {
                self.queue.follow(leader.reference(), reference);
                continue;
            }
            let attempt = self.try_schedule(&reference);
            if attempt == Attempt::Fails {
                last_failure = self.pod(&reference);
                self.back_off(&reference);
            } else {
                last_failure = None;
                has_changed = true;
                if let Some(next) = self.queue.follower_of(&reference) {
                    waiting.push_front(next);
                }
            }
            if attempt != Attempt::LeavesQueue {
                self.queue.active.push(reference);
            }
        }
        has_changed
    }

    /// The loss of a zone can strand thousands of pods, one node after another. Trying them all after each node would
    /// take minutes.
    fn back_off(&mut self, pod: &PodRef) {
        // With nothing else under way, this try was the last.
        if self.drain.failed.is_empty() || self.queue.active.len() <= CROWD || self.clock.is_idle() {
            return;
        }
        if self.queue.backed_off.is_empty() {
            self.clock.after(BACKOFF, Event::Retry);
        }
        self.queue.backed_off.insert(pod.clone());
    }

    /// Replacements that are still to be created come last. Which of them gets what a quota frees is chance, since
    /// their controllers retry on their own and know nothing of priority.
    fn turn_of(&self, reference: &PodRef) -> (Option<u64>, Reverse<Option<i32>>) {
        if self.awaits_creation(reference) {
            let draw = self.conditions.tie_break.draw(&[&reference.namespace, &reference.name]);
            return (Some(draw), Reverse(None));
        }
        (None, Reverse(self.pod(reference).map(|pod| pod.priority())))
    }

    fn awaits_creation(&self, reference: &PodRef) -> bool {
        self.pod(reference).is_some_and(|pod| pod.is_manifest()) && self.is_replacement(reference)
    }

    /// Whether a new pod has to race a refused one for the room in a quota.
    pub(super) fn races_for_quota(&self, pod: &Pod) -> bool {
        self.state.cluster().all_in::<ResourceQuota>(pod.namespace()).any(|quota| quota.covers(pod))
            && self.queue.active.iter().any(|other| other.namespace == *pod.namespace() && self.awaits_creation(other))
    }

    /// Whether a pod need not be tried, and can wait behind one that has just failed.
    fn must_fail_like(&self, reference: &PodRef, failed: &Pod) -> bool {
        let Some(pod) = self.pod(reference) else { return false };
        pod.is_unscheduled()
            && failed.is_placed_like(&pod)
            // Each such pod must be named if it could return.
            && self.tolerated_cordon(&pod).is_none()
            && self.is_replacement(reference) == self.is_replacement(&failed.reference())
    }

    fn try_schedule(&mut self, reference: &PodRef) -> Attempt {
        if self.queue.refusals.renew(&self.state, reference) {
            return Attempt::Fails;
        }
        let Some(mut pod) = self.pod(reference) else { return Attempt::LeavesQueue };
        if !pod.is_unscheduled() {
            return Attempt::LeavesQueue;
        }
        // Its controller tries again and again, and the pod exists from the first time that it is admitted.
        if pod.is_manifest() {
            if creation::check(&self.state, &pod).is_err() {
                return Attempt::Fails;
            }
            pod = self.state.put_pod(pod.in_phase(Phase::Pending, false));
            self.scaling.has_news = true;
        }
        let (tie_break, PodRef { namespace, name }) = (self.conditions.tie_break, reference);
        let is_nominated = !pod.status.nominated_node_name.is_empty();
        let sees_all = is_nominated || self.tolerated_cordon(&pod).is_some();
        let offset = usize::try_from(tie_break.draw(&[namespace, name]) >> 32).unwrap_or_default();
        let mut cycle = Cycle::new(&self.state, &pod);
        let sample = if sees_all { usize::MAX } else { self.sample_size(&pod) };
        // The scheduler tries a pod's nominated node first, and looks no further if the pod fits there.
        let feasible = match self.state.node_named(&pod.status.nominated_node_name) {
            Some(node) if cycle.blockers().is_empty() && cycle.fits(node) => self.state.index().set_of([node.id]),
            _ => cycle.sample_nodes(sample, self.clock.serial().wrapping_add(offset)),
        };
        if feasible.is_clear()
            && !sees_all
            && let Some(affinity) = self.closed_affinity(&pod)
        {
            self.queue.parked.push((reference.clone(), affinity));
            return Attempt::LeavesQueue;
        }
        let favourites = cycle.favourites(&feasible);
        let draw = |id: &NodeId| tie_break.draw(&[namespace, name, self.state.index().name(*id)]);
        let chosen = favourites.iter().copied().min_by_key(draw);
        // A pod preempts once: it then waits for its victims, and no chain of preemptions can go on for ever.
        let may_preempt = chosen.is_none() && !is_nominated && pod.priority() > self.queue.lowest_priority;
        let preemption = if may_preempt { cycle.choose_victims() } else { None };
        drop(cycle);
        self.check_return(&pod, &favourites);
        if let Some(node) = chosen {
            self.bind(&pod, node);
            return Attempt::LeavesQueue;
        }
        let Some(candidate) = preemption else {
            if !sees_all {
                self.queue.refusals.add(&self.state, &pod);
            }
            return Attempt::Fails;
        };
        self.queue.preemptions += 1;
        self.preempt(&pod, &candidate);
        Attempt::Nominated
    }

    fn preempt(&mut self, pod: &Pod, candidate: &Candidate) {
        let mut nominated = pod.clone();
        Arc::make_mut(&mut nominated.status).nominated_node_name = self.state.index().name(candidate.node).clone();
        self.state.put_pod(nominated);
        let is_untouched =
            |world: &Self, pod: &Pod| world.history.of(&pod.reference()).is_none_or(|history| history.is_bystander);
        for victim in candidate.victims.iter().filter(|victim| !victim.metadata.is_terminating()) {
            let is_bystander = is_untouched(self, pod) && is_untouched(self, victim);
            self.terminate(victim);
            self.history.edit(victim, |history| {
                history.is_bystander = is_bystander;
                history.is_preempted = true;
                history.hindrance = if victim.is_from_daemon_set() { Some(Hindrance::BelongsToNode) } else { None };
            });
        }
    }

    /// For a pod whose template names its node.
    pub(super) fn bypass_scheduler(&mut self, pod: &Pod) {
        if self.drain.nodes.contains(&pod.node_name) {
            self.history.record_block(pod, &pod.node_name, Block::NamesNode);
        }
        match self.state.index().id(&pod.node_name) {
            Some(node) => self.bind(pod, node),
            None => _ = self.state.put_pod(pod.clone()),
        }
    }

    fn bind(&mut self, pod: &Pod, node: NodeId) {
        self.state.place(&pod.in_phase(Phase::Pending, false), node);
        self.queue.lowest_priority = self.queue.lowest_priority.min(pod.priority());
        self.history.has_started_unready |= !self.history.was_ready(&pod.reference());
        self.await_start(pod);
    }

    /// A pod that is drawn to a few nodes may well find them, and so must be played as if it did.
    fn sample_size(&self, pod: &Pod) -> usize {
        let affinity = &pod.spec.affinity;
        let is_drawn =
            !affinity.node_affinity.preferred.is_empty() || affinity.preferences().any(|(weight, _)| weight > 0);
        let is_seeded = matches!(self.conditions.tie_break, TieBreak::Seeded(_));
        let is_affordable = self.state.nodes().len() <= FULLY_SCORED && !is_seeded;
        if is_drawn || is_affordable { usize::MAX } else { SAMPLE }
    }

    /// The affinity of a volume that ties a replacement to nodes that are all cordoned or gone.
    fn closed_affinity(&self, pod: &Pod) -> Option<NodeSelector> {
        if !self.is_replacement(&pod.reference()) {
            return None;
        }
        let (state, cluster) = (&self.state, self.state.cluster());
        for name in pod.claim_names() {
            let Some(claim) = cluster.get_in::<PersistentVolumeClaim>(pod.namespace(), &name) else { continue };
            let Some(volume) = cluster.get::<PersistentVolume>(&claim.spec.volume_name) else { continue };
            let Some(affinity) = &volume.spec.node_affinity.required else { continue };
            // The affinity of a migrated volume is translated before it is matched.
            if claim.is_bound()
                && volume.migrated_disk().is_none()
                && state.index().reaching(Some(affinity)).ones().all(|id| state.node(id).node.spec.unschedulable)
            {
                return Some(affinity.clone());
            }
        }
        None
    }
}
