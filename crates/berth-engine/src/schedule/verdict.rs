//! The outcome of filtering.

use berth_model::Features;
use itertools::Itertools;

use super::{Blocker, NodeId, Reason};

/// Everything that stands between a pod and each node.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// What stops the pod on every node. The first is the one that the scheduler reports.
    pub blockers: Vec<Blocker>,
    /// Each node's own reasons, by [`NodeId`], in the filters' order.
    pub reasons: Vec<Vec<Reason>>,
    pub(super) nominated: Option<NodeId>,
    pub(super) features: Features,
}

impl Verdict {
    /// The nodes that have no objection of their own.
    pub fn willing_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.reasons.iter().positions(Vec::is_empty)
    }

    /// Whether some node would take the pod now.
    pub fn is_schedulable(&self) -> bool {
        self.blockers.is_empty() && self.willing_nodes().next().is_some()
    }
}
