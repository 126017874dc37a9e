//! What each pool has launched so far, which is what its limits count.

use std::sync::Arc;

use berth_model::Cluster;
use berth_model::api::TimedCondition;
use berth_model::api::{Effect, NodeClaim, NodePool, Taint};
use berth_model::{Name, Quantity};
use rustc_hash::FxHashMap;

use crate::autoscaler::decision::{Limit, stand_in_name};
use crate::schedule::{Amounts, NodeInfo, State};

/// The taint of a node that Karpenter has chosen to remove.
pub static DISRUPTED: Taint =
    Taint { key: Name::new_static("karpenter.sh/disrupted"), value: Name::new_static(""), effect: Effect::NoSchedule };

/// The capacity of each pool's nodes, with their number under [`Limit::NODES`].
pub(super) fn usage(state: &State) -> FxHashMap<Name, Amounts> {
    let (coming, replaced): (Vec<_>, Vec<_>) =
        starting_claims(state.cluster()).partition(|claim| !has_stand_in(state, claim));
    // A node that is still starting is not counted beside its stand-in.
    let is_replaced = |node: &NodeInfo| replaced.iter().any(|claim| claim.status.node_name == *node.name());
    let nodes = state.nodes().filter(|node| !is_leaving(node) && !is_replaced(node));
    let of_nodes = nodes.filter_map(|node| Some((node.labels().get(NodePool::LABEL)?, &node.node.status.capacity)));
    let of_claims = coming
        .iter()
        .filter(|claim| claim.status.node_name.is_empty())
        .filter_map(|claim| Some((claim.pool()?, &claim.status.capacity)));

    let mut used: FxHashMap<Name, Amounts> = FxHashMap::default();
    for (pool, capacity) in of_nodes.chain(of_claims) {
        let mut capacity = capacity.clone();
        capacity.insert(Limit::NODES, Quantity::from_value(1));
        used.entry(pool.clone()).or_default().add(&Amounts::from(&capacity), 1);
    }
    used
}

pub(super) fn is_leaving(node: &NodeInfo) -> bool {
    node.node.metadata.is_terminating() || node.node.spec.taints.iter().any(|taint| taint.key == DISRUPTED.key)
}

/// The claims whose node takes no pods yet.
pub(super) fn starting_claims(cluster: &Cluster) -> impl Iterator<Item = &Arc<NodeClaim>> {
    cluster
        .all::<NodeClaim>()
        .filter(|claim| !claim.metadata.is_terminating() && !claim.is(TimedCondition::INITIALIZED))
}

/// Whether the claim's node has joined in the simulation.
pub(super) fn has_stand_in(state: &State, claim: &NodeClaim) -> bool {
    state.node_named(&stand_in_name(claim.name())).is_some()
}
