//! One attempt to schedule one pod.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::Arc;

use berth_model::api::{Pod, Taint};
use itertools::Itertools;

use super::devices::{DeviceBlocker, DeviceError};
use super::filters::{self, Filter, node_affinity};
use super::node_info::Share;
use super::{Blocker, NodeId, NodeInfo, NodeSet, Reason, State, Verdict, creation, score};
use crate::tie_break::TieBreak;

/// A prime, so that steps of it reach every node. Neighbours by name tend to share a zone.
const STRIDE: usize = 7919;

/// The filters, prepared for one pod.
pub struct Cycle<'a> {
    pub(super) state: &'a State,
    pub(super) pod: &'a Pod,
    pub(super) blockers: Vec<Blocker>,
    filters: Vec<Box<dyn Filter + 'a>>,
    /// The only nodes that the scheduler looks at, if the pod names them.
    named: Option<NodeSet>,
}

/// How much to find out about a node that fails.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    FirstFilter,
    EveryFilter,
}

impl<'a> Cycle<'a> {
    /// Runs every PreFilter. The pod must not be on a node of `state`.
    pub fn new(state: &'a State, pod: &'a Pod) -> Self {
        let mut blockers = Vec::new();
        if pod.is_manifest() {
            blockers.extend(creation::check(state, pod).err().map(Blocker::Refused));
        }
        if !pod.node_name.is_empty() {
            let filters = filters::of_kubelet(state, pod, &mut blockers);
            return Self { state, pod, blockers, filters, named: None };
        }
        if !pod.spec.scheduling_gates.is_empty() {
            blockers.push(Blocker::Gated);
        }
        if pod.spec.has_foreign_scheduler() {
            blockers.push(Blocker::ForeignScheduler);
        }
        let named = node_affinity::named_nodes(state, pod, &mut blockers);
        let filters = filters::of_scheduler(state, pod, &mut blockers);
        let mut cycle = Self { state, pod, blockers, filters, named };
        if cycle.blockers.is_empty() && !pod.spec.resource_claims.is_empty() {
            let error = cycle.device_error();
            cycle.blockers.extend(error.map(|error| Blocker::Devices(DeviceBlocker::Error(error))));
        }
        cycle
    }

    /// An error on one node that gets as far as the devices fails the pod on all.
    fn device_error(&mut self) -> Option<Arc<DeviceError>> {
        self.state.nodes().find_map(|node| match self.judge(node, Depth::FirstFilter).first()? {
            Reason::Devices(reason) => reason.error().cloned(),
            _ => None,
        })
    }

    /// The nodes that would take the pod.
    pub fn feasible_nodes(&mut self) -> NodeSet {
        self.sample_nodes(usize::MAX, 0)
    }

    /// At most `count` of them, from all over the cluster. Each `turn` starts the search elsewhere.
    pub fn sample_nodes(&mut self, count: usize, turn: usize) -> NodeSet {
        let (state, candidates) = (self.state, self.candidates());
        let length = candidates.len().max(1);
        let stride = if length <= count || length.is_multiple_of(STRIDE) { 1 } else { STRIDE % length };
        let next = |position: &usize| Some(position + stride - if position + stride < length { 0 } else { length });
        let start = if length <= count { 0 } else { turn.wrapping_mul(count).wrapping_mul(stride) % length };
        let order =
            std::iter::successors(Some(start), next).take(candidates.len()).map(|position| candidates[position]);
        state.index().set_of(order.filter(|id| self.fits(state.node(*id))).take(count))
    }

    /// The nodes that are worth a look.
    fn candidates(&self) -> Vec<NodeId> {
        if !self.blockers.is_empty() {
            return vec![];
        }
        let mut selected = self.state.index().selected_by(&self.pod.spec);
        self.filters.iter().for_each(|filter| filter.narrow(&mut selected));
        if self.pod.node_name.is_empty() && !self.pod.spec.tolerates(&Taint::CORDON) {
            selected.difference_with(self.state.cordoned());
        }
        selected.ones().collect()
    }

    /// Up to `count` nodes that can each take one more pod like this at the same time; at least one, if any is
    /// `feasible`. They are those that the pod prefers most, the roomiest first, or with `scatter` any.
    /// The pod must have no claim, since two nodes could count on one volume.
    pub(crate) fn round(
        mut self,
        pod: &Arc<Pod>,
        feasible: &NodeSet,
        count: usize,
        scatter: Option<TieBreak>,
    ) -> Vec<NodeId> {
        let state = self.state;
        // Those that only the spread refuses can come to fit within the round.
        let nodes = self.candidates().into_iter().map(|id| state.node(id)).collect_vec();
        let scores = score::parts(state, pod, &nodes).map(|parts| if scatter.is_some() { (0, 0) } else { parts });
        let scored = nodes.iter().map(|node| node.id).zip(scores).collect_vec();
        let best = scored.iter().filter(|(id, _)| feasible.contains(*id)).map(|(_, (wishes, _))| *wishes).max();
        // Ties are shuffled, so that zones take turns.
        let tie_break = scatter.unwrap_or(TieBreak::Seeded(0));
        let liked = scored.into_iter().filter(|(_, (wishes, _))| best.is_some_and(|best| *wishes >= best));
        let order =
            liked.sorted_by_cached_key(|(id, parts)| (Reverse(*parts), tie_break.draw_node(&[pod.name()], *id)));
        let mut taken = Vec::new();
        for (id, _) in order {
            if taken.len() == count {
                break;
            }
            if self.fits(state.node(id)) {
                self.filters.iter_mut().for_each(|filter| filter.update(pod, id, 1));
                taken.push(id);
            }
        }
        taken
    }

    /// Of the feasible nodes, those that the pod could get: its nominated node, else those that score best.
    pub fn favourites(&self, feasible: &NodeSet) -> Vec<NodeId> {
        let nominated = self.state.index().id(&self.pod.status.nominated_node_name).filter(|id| feasible.contains(*id));
        nominated.map_or_else(|| score::best_nodes(self.state, self.pod, feasible), |id| vec![id])
    }

    /// The first of the [`Self::favourites`].
    pub fn choose(&self, feasible: &NodeSet) -> Option<NodeId> {
        self.favourites(feasible).first().copied()
    }

    /// Every reason of every node, also where the scheduler would have stopped earlier.
    pub fn verdict(&mut self) -> Verdict {
        let state = self.state;
        let reasons = state.nodes().map(|node| self.reasons(node)).collect();
        let nominated = state.index().id(&self.pod.status.nominated_node_name);
        Verdict { blockers: self.blockers.clone(), reasons, nominated, features: state.cluster().features() }
    }

    /// Every reason of one node.
    pub fn reasons(&mut self, node: &NodeInfo) -> Vec<Reason> {
        self.judge(node, Depth::EveryFilter)
    }

    /// What stops the pod on every node.
    pub fn blockers(&self) -> &[Blocker] {
        &self.blockers
    }

    /// Whether one node has no objection.
    pub fn fits(&mut self, node: &NodeInfo) -> bool {
        // Most nodes fail even without their nominated pods, and are then spared a copy.
        (node.nominated.is_empty() || self.run_filters(node, Depth::FirstFilter).is_empty())
            && self.judge(node, Depth::FirstFilter).is_empty()
    }

    /// A pod must fit both with the node's nominated pods, which hold room, and without them, since they may never
    /// arrive to satisfy its affinity.
    fn judge(&mut self, node: &NodeInfo, depth: Depth) -> Vec<Reason> {
        // The nominated node is tried first, whether or not the pod names it.
        let is_nominated = *node.name() == self.pod.status.nominated_node_name;
        if !is_nominated && self.named.as_ref().is_some_and(|named| !named.contains(node.id)) {
            return vec![Reason::NotNamed];
        }
        // A kubelet knows nothing of nominations.
        if node.nominated.is_empty() || !self.pod.node_name.is_empty() {
            return self.run_filters(node, depth);
        }
        let pod = self.pod;
        let nominated = || node.nominated_ahead_of(pod);
        let mut crowded = Cow::Borrowed(node);
        nominated().for_each(|other| self.add_pod(crowded.to_mut(), other, node.share_of(other)));
        let mut reasons = self.run_filters(&crowded, depth);
        if let Cow::Owned(crowded) = &mut crowded {
            nominated().for_each(|other| _ = self.remove_pod(crowded, other));
            let mut without = self.run_filters(node, depth);
            without.retain(|reason| reasons.iter().all(|known| !known.is_like(reason)));
            reasons.extend(without);
        }
        reasons
    }

    fn run_filters(&self, node: &NodeInfo, depth: Depth) -> Vec<Reason> {
        let mut reasons = Vec::new();
        for filter in &self.filters {
            filter.check(node, &mut reasons);
            if depth == Depth::FirstFilter && !reasons.is_empty() {
                break;
            }
        }
        reasons
    }

    /// Supposes another pod on a copy of a node. It must be undone before any other node is judged.
    pub(super) fn add_pod(&mut self, node: &mut NodeInfo, other: &Arc<Pod>, share: Share) {
        node.add_pod(other, share);
        self.filters.iter_mut().for_each(|filter| filter.update(other, node.id, 1));
    }

    /// The opposite of [`Self::add_pod`].
    pub(super) fn remove_pod(&mut self, node: &mut NodeInfo, other: &Arc<Pod>) -> Option<Share> {
        let share = node.remove_pod(other)?;
        self.filters.iter_mut().for_each(|filter| filter.update(other, node.id, -1));
        Some(share)
    }
}
