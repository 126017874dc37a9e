//! How far a workload has got, and the placing of its next replica.

use std::sync::Arc;

use berth_model::{
    admission::Replica,
    api::{Pod, Workload},
};

use super::Revision;
use crate::{
    schedule::{Cycle, NodeId, NodeSet, State},
    tie_break::TieBreak,
};

/// Stuck replicas past this many are counted, not listed.
pub(super) const MAX_STUCK: usize = 1000;
/// Once replicas times nodes come to this, further replicas are dealt out in rounds, with one scoring for each.
const SCORING_EFFORT: usize = 100_000;
/// A round adds one replica for this many so far, so that scores are never far out of date.
const ROUND_SHARE: usize = 8;

/// How far a workload gets.
pub struct Rollout {
    /// The cluster once nothing more can be placed.
    pub state: State,
    /// How many replicas the workload wants.
    pub desired: usize,
    /// How many already have a node and need no replacing.
    pub running: usize,
    /// The others that find a node, in order.
    pub placed: Vec<Placement>,
    /// The cluster just before the first of those was placed.
    pub before_first: Option<State>,
    /// Replicas that exist or would be created, and that fit nowhere in [`Self::state`].
    pub stuck: Vec<Arc<Pod>>,
    /// Pods of an earlier template that stay, because their replacements do not fit.
    pub outdated: usize,
    /// Pods of an earlier template that the controller will not replace until someone deletes them.
    pub held_back: Vec<Arc<Pod>>,
    pub(super) revision: Revision,
    /// If set, it draws each replica's node from all that fit, whatever their scores.
    pub(super) scatter: Option<TieBreak>,
}

/// A replica that finds a node.
pub struct Placement {
    /// The pod, as it was before.
    pub pod: Arc<Pod>,
    /// The node that scores best.
    pub node: NodeId,
    /// The nodes that it could have had.
    pub feasible: NodeSet,
}

impl Rollout {
    /// How many replicas have or get a node.
    pub fn fitting(&self) -> usize {
        self.running + self.placed.len()
    }

    pub(super) fn create(&mut self, workload: &Workload, replica: Replica<'_>) -> Arc<Pod> {
        self.state.create_replica(workload, replica, &self.revision.hash)
    }

    fn try_place(&mut self, pod: &Arc<Pod>) -> bool {
        let mut cycle = Cycle::new(&self.state, pod);
        let feasible = cycle.feasible_nodes();
        let chosen = match self.scatter {
            Some(tie_break) => {
                feasible.ones().min_by_key(|node| tie_break.draw_node(&[pod.namespace(), pod.name()], *node))
            }
            None => cycle.choose(&feasible),
        };
        let Some(node) = chosen else { return false };
        drop(cycle);
        self.before_first.get_or_insert_with(|| self.state.clone());
        self.state.place(pod, node);
        self.placed.push(Placement { pod: pod.clone(), node, feasible });
        true
    }

    /// Creates and places up to `count` replicas, from `number` on, and tells how many. None means that none fits.
    pub(super) fn add_replicas(&mut self, workload: &Workload, number: usize, count: usize) -> usize {
        let first = self.create(workload, Replica::Numbered(number));
        if self.placed.len() * self.state.nodes().len() < SCORING_EFFORT || first.claim_names().next().is_some() {
            return self.try_place(&first).into();
        }
        let mut cycle = Cycle::new(&self.state, &first);
        let feasible = cycle.feasible_nodes();
        let nodes = cycle.round(&first, &feasible, count.min(1 + self.placed.len() / ROUND_SHARE), self.scatter);
        for (number, &node) in (number..).zip(&nodes) {
            let pod = self.create(workload, Replica::Numbered(number));
            self.state.place(&pod, node);
            self.placed.push(Placement { pod, node, feasible: feasible.clone() });
        }
        nodes.len()
    }

    pub(super) fn place_or_record(&mut self, pod: Arc<Pod>) -> bool {
        let placed = self.try_place(&pod);
        if !placed {
            self.stuck.push(pod);
        }
        placed
    }

    /// A replica that did not fit may do so after later ones, as under a spread constraint.
    pub(super) fn retry_stuck(&mut self) {
        loop {
            let (mut stuck, placed) = (std::mem::take(&mut self.stuck), self.placed.len());
            let mut failed: Option<Arc<Pod>> = None;
            stuck.retain(|pod| {
                let stays = failed.as_ref().is_some_and(|last| last.is_placed_like(pod)) || !self.try_place(pod);
                failed = if stays { Some(pod.clone()) } else { None };
                stays
            });
            self.stuck = stuck;
            if self.placed.len() == placed {
                return;
            }
        }
    }
}
