//! How far a workload has got, and the placing of its next replica.

use std::sync::Arc;

use berth_model::admission::Replica;
use berth_model::api::{Phase, Pod, Workload};

use super::{Revision, inherit_defaults};
use crate::gates::{self, StartFailure, TrackRecord};
use crate::schedule::{Cycle, NodeId, NodeSet, State, creation};
use crate::tie_break::TieBreak;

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
    /// Up-to-date replicas that have or get a node, and do not start there.
    pub unstarted: Vec<Unstarted>,
    /// Pods of an earlier template that stay, because their replacements do not fit.
    pub outdated: usize,
    /// Pods of an earlier template that the controller will not replace until someone deletes them.
    pub held_back: Vec<Arc<Pod>>,
    pub(super) revision: Revision,
    pub(super) record: TrackRecord,
    /// The newest pod that was made from the present template.
    pub(super) twin: Option<Arc<Pod>>,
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

/// A replica that does not start.
#[derive(Clone, Debug)]
pub struct Unstarted {
    /// The pod, with its node.
    pub pod: Arc<Pod>,
    /// Why.
    pub failure: StartFailure,
}

impl Rollout {
    /// How many replicas have or get a node.
    pub fn fitting(&self) -> usize {
        self.running + self.placed.len()
    }

    pub(super) fn create(&mut self, workload: &Workload, replica: Replica<'_>) -> Arc<Pod> {
        let mut pod = self.state.create_replica(workload, replica, &self.revision.hash);
        if let Some(twin) = &self.twin
            && !matches!(creation::probe_of(self.state.cluster(), &pod), Some(Ok(_)))
        {
            inherit_defaults(self.state.cluster(), Arc::make_mut(&mut pod), twin);
        }
        pod
    }

    /// How many replicas are or get ready.
    pub fn available(&self) -> usize {
        self.fitting().saturating_sub(self.unstarted.len())
    }

    /// Takes a replica that has a node through the last gate. One that waits there holds no disk.
    pub(super) fn start(&mut self, pod: &Arc<Pod>) {
        let Some(node) = self.state.node_named(&pod.node_name) else { return };
        match gates::start(&self.state, pod, node, &self.record) {
            Err(failure) if !failure.is_passing() => {
                if pod.is_manifest() {
                    self.state.put_pod(pod.in_phase(Phase::Pending, false));
                }
                self.unstarted.push(Unstarted { pod: pod.clone(), failure });
            }
            // It is back as it was placed, and now holds its disks.
            _ if pod.is_manifest() && self.state.cluster().pod(&pod.reference()) != Some(pod) => {
                self.state.put_pod(Pod::clone(pod));
            }
            _ => {}
        }
    }

    /// A disk may have come free.
    pub(super) fn retry_unstarted(&mut self) {
        for waiting in std::mem::take(&mut self.unstarted) {
            self.start(&waiting.pod);
        }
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
        let placed = self.state.place(pod, node);
        self.start(&placed);
        self.placed.push(Placement { pod: pod.clone(), node, feasible });
        true
    }

    /// Creates and places up to `count` replicas, from `number` on, and tells how many. None means that none fits.
    pub(super) fn add_replicas(&mut self, workload: &Workload, number: usize, count: usize) -> usize {
        let first = self.create(workload, Replica::Numbered(number));
        if self.placed.len() * self.state.nodes().len() < SCORING_EFFORT
            || first.claim_names().next().is_some()
            || !first.spec.resource_claims.is_empty()
        {
            return self.try_place(&first).into();
        }
        let mut cycle = Cycle::new(&self.state, &first);
        let feasible = cycle.feasible_nodes();
        let nodes = cycle.round(&first, &feasible, count.min(1 + self.placed.len() / ROUND_SHARE), self.scatter);
        let before = self.placed.len();
        for (number, &node) in (number..).zip(&nodes) {
            let pod = self.create(workload, Replica::Numbered(number));
            // A quota can run out within a round.
            if creation::check(&self.state, &pod).is_err() {
                break;
            }
            let placed = self.state.place(&pod, node);
            self.start(&placed);
            self.placed.push(Placement { pod, node, feasible: feasible.clone() });
        }
        self.placed.len() - before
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
