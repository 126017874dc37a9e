//! What both autoscalers do before they remove a node: they try its pods elsewhere.

use std::sync::Arc;

use berth_model::api::Pod;
use itertools::Itertools;

use super::provision::packing_order;
use crate::schedule::{NodeInfo, State};

/// The node's pods that need another place, the largest first.
pub(super) fn movable(node: &NodeInfo) -> Vec<Arc<Pod>> {
    let pods = node.pods.iter().filter(|pod| pod.is_active() && !pod.is_node_agent());
    pods.cloned().sorted_by_cached_key(|pod| packing_order(pod)).collect()
}

/// The cluster with neither the node nor its pods.
pub(super) fn without(state: &State, node: &NodeInfo) -> State {
    let mut rest = state.clone();
    rest.remove_node(node.id);
    rest
}
