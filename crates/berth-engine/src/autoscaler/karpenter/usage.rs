//! What each pool has launched so far, which is what its limits count.

use std::sync::Arc;

use berth_model::api::{Effect, NodeClaim, NodePool, Taint, TimedCondition};
use berth_model::{Cluster, Name, Quantity, ResourceList};

use crate::autoscaler::decision::{Limit, stand_in_name};
use crate::schedule::{Amounts, NodeInfo, State};

/// The taint of a node that Karpenter has chosen to remove.
pub static DISRUPTED: Taint = Taint {
    key: Name::new_static(crate::platform::DISRUPTED),
    value: Name::new_static(""),
    effect: Effect::NoSchedule,
};

/// The capacity of a pool's nodes, with their number under [`Limit::NODES`].
pub(super) fn usage(state: &State, pool: &Name) -> Amounts {
    let claims = starting_claims(state.cluster()).filter(|claim| claim.pool() == Some(pool));
    let (coming, replaced): (Vec<_>, Vec<_>) = claims.partition(|claim| !has_stand_in(state, claim));
    // A node that is still starting is not counted beside its stand-in.
    let is_replaced = |node: &NodeInfo| replaced.iter().any(|claim| claim.status.node_name == *node.name());
    let members = state.index().topology(NodePool::LABEL).members(pool).iter().map(|id| state.node(*id));
    let of_nodes =
        members.filter(|node| !is_leaving(node) && !is_replaced(node)).map(|node| &node.node.status.capacity);
    let of_claims = coming.iter().filter(|claim| claim.status.node_name.is_empty()).map(|claim| &claim.status.capacity);

    let one_node = Amounts::from(&ResourceList::from_iter([(Limit::NODES.into(), Quantity::from_value(1))]));
    let mut used = Amounts::default();
    for capacity in of_nodes.chain(of_claims) {
        used.add(&Amounts::from(capacity), 1);
        used.add(&one_node, 1);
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
