//! Places a workload's replicas one after another, in the order in which its controller would ask for them.
//!
//! Every pod that gets a node is assumed to become ready.

mod daemon_set;
mod replicated;
mod revision;
mod settled;
mod stateful_set;
mod successor;

use std::sync::Arc;

use berth_model::{
    Kind,
    admission::Replica,
    api::{Pod, Workload},
};
pub use daemon_set::{DaemonProbe, pinned_node};
pub use replicated::update_limits;
pub use revision::{Revision, active_pods};
pub use settled::{rolled_out, scatterings};
pub use successor::{inherit_admission, inherit_sidecars, recreated};

use crate::{
    schedule::{Cycle, NodeId, NodeSet, State},
    tie_break::TieBreak,
};

/// Stuck replicas past this many are counted, not listed.
const MAX_STUCK: usize = 1000;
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
    revision: Revision,
    /// If set, it draws each replica's node from all that fit, whatever their scores.
    scatter: Option<TieBreak>,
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
    /// Plays the workload's controller on a fork of `state`.
    pub fn play(state: &State, workload: &Workload) -> Self {
        Self::scattered(state, workload, None)
    }

    /// The same, by chance instead of scores. A real rollout also depends on how fast old pods end, and on which
    /// nodes have the image.
    pub(crate) fn scattered(state: &State, workload: &Workload, scatter: Option<TieBreak>) -> Self {
        let pods = active_pods(state.cluster(), &workload.reference());
        let revision = Revision::of(state.cluster(), workload, &pods);
        Self::towards(revision, state, workload, pods, scatter)
    }

    /// The same, had the template changed in something that berth does not read.
    pub fn restart(state: &State, workload: &Workload) -> Self {
        Self::towards(Revision::unseen(), state, workload, active_pods(state.cluster(), &workload.reference()), None)
    }

    fn towards(
        revision: Revision,
        state: &State,
        workload: &Workload,
        pods: Vec<Arc<Pod>>,
        scatter: Option<TieBreak>,
    ) -> Self {
        let mut rollout = Self {
            state: state.clone(),
            desired: workload.replicas(),
            running: 0,
            placed: vec![],
            before_first: None,
            stuck: vec![],
            outdated: 0,
            held_back: vec![],
            revision,
            scatter,
        };
        match workload.kind {
            Kind::StatefulSet => stateful_set::play(&mut rollout, workload, &pods),
            Kind::DaemonSet => daemon_set::play(&mut rollout, workload, &pods),
            _ => replicated::play(&mut rollout, workload, pods),
        }
        rollout
    }

    /// How many replicas have or get a node.
    pub fn fitting(&self) -> usize {
        self.running + self.placed.len()
    }

    fn create(&mut self, workload: &Workload, replica: Replica<'_>) -> Arc<Pod> {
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
    fn add_replicas(&mut self, workload: &Workload, number: usize, count: usize) -> usize {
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

    fn place_or_record(&mut self, pod: Arc<Pod>) -> bool {
        let placed = self.try_place(&pod);
        if !placed {
            self.stuck.push(pod);
        }
        placed
    }

    /// A replica that did not fit may do so after later ones, as under a spread constraint.
    fn retry_stuck(&mut self) {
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
