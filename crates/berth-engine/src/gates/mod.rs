//! A pod must be created, placed and started.
//!
//! The first two gates are in [`crate::schedule`]. A rollout and a simulation ask at each gate in its turn, and
//! [`pass`] takes one pod through all three at once.

mod disk;
mod start;
mod track_record;

use berth_model::admission::AdmissionRefusal;
use berth_model::api::Pod;
pub use disk::{DiskInUse, attaches_to_one_node};
pub use start::{StartFailure, start};
pub use track_record::{FailingContainer, TrackRecord};

use crate::schedule::{Blocker, Cycle, NodeId, NodeSet, State};

/// How far a pod gets.
pub enum Passage {
    /// The API server refuses it.
    NotCreated(AdmissionRefusal),
    /// It finds no node.
    NotPlaced,
    /// It gets this node, and does not start there.
    NotStarted(NodeId, StartFailure),
    /// It runs, on one of these nodes.
    Runs(NodeSet),
}

/// Takes a pod that has no place in `state` through every gate.
pub fn pass(state: &State, pod: &Pod) -> Passage {
    let mut cycle = Cycle::new(state, pod);
    if let Some(Blocker::Refused(refusal)) = cycle.blockers().first() {
        return Passage::NotCreated(refusal.clone());
    }
    let feasible = cycle.feasible_nodes();
    let Some(node) = cycle.choose(&feasible) else { return Passage::NotPlaced };
    match start(state, pod, state.node(node), &TrackRecord::default()) {
        Ok(()) => Passage::Runs(feasible),
        Err(failure) => Passage::NotStarted(node, failure),
    }
}
