//! What every filter does.

use std::sync::Arc;

use berth_model::api::Pod;

use crate::schedule::{NodeId, NodeInfo, NodeSet, Reason};

pub(in crate::schedule) trait Filter {
    /// Adds every objection that the filter has to a node, the scheduler's first.
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>);

    /// Takes out nodes that it is sure to refuse, if it knows them without a look at each.
    fn narrow(&self, _nodes: &mut NodeSet) {}

    /// Supposes that `other` joins (`delta` 1) or leaves (-1) the node that is checked next.
    fn update(&mut self, _other: &Arc<Pod>, _node: NodeId, _delta: i64) {}
}
