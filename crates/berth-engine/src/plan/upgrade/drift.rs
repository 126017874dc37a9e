//! What a NodePool says about the replacement of its nodes.

use std::collections::BTreeMap;
use std::sync::Arc;

use berth_model::Name;
use berth_model::api::{DisruptionReason, NodeClaim, NodePool, annotation};
use jiff::Timestamp;

use crate::autoscaler::{Allowance, Autoscalers, Hold, allowance};
use crate::schedule::State;
use crate::simulation::Seconds;
use crate::supply::{NodeGroup, NodeTemplate};

/// The upgrade of a Karpenter pool: every node has drifted, and Karpenter replaces it.
#[derive(Clone)]
pub struct Drift {
    /// The pool.
    pub pool: Arc<NodePool>,
    /// The budget that sets the pace, once one lets Karpenter begin. Without one, all nodes may go at once.
    pub allowance: Option<Allowance>,
    /// When the budgets let Karpenter begin, if that is not now.
    pub begins: Option<Timestamp>,
    /// The nodes whose own `do-not-disrupt` keeps them.
    pub protected: Vec<Name>,
    /// What keeps Karpenter from replacing any node.
    pub holds: Vec<Hold>,
    /// The `terminationGracePeriod` of each node that has one. A node keeps the one that it was launched with.
    pub grace: BTreeMap<Name, Seconds>,
}

impl Drift {
    /// The node that takes the place of `old` in a pool of fixed size.
    pub(super) fn twin_of(&self, mut old: NodeTemplate) -> NodeTemplate {
        let template = &self.pool.spec.template;
        template.metadata.labels.iter().for_each(|(key, value)| old.labels.insert(key.clone(), value.clone()));
        NodeTemplate { taints: template.spec.taints.clone(), ..old }
    }

    /// `None` if the group is not a pool that the cluster shows.
    pub fn of(state: &State, group: &NodeGroup) -> Option<Self> {
        let cluster = state.cluster();
        let is_of_pool = group.members.iter().all(|node| node.labels().get(NodePool::LABEL) == Some(&group.name));
        if !is_of_pool || cluster.autoscaling().is_off {
            return None;
        }
        let pool = cluster.get::<NodePool>(&group.name)?.clone();

        let mut allowed = allowance(state, &pool, DisruptionReason::Drifted);
        let begins = allowed.as_ref().and_then(|allowed| allowed.opens);
        if begins.is_some() {
            let mut later = state.clone();
            later.edit_unindexed(|cluster| cluster.record_time(begins));
            allowed = allowance(&later, &pool, DisruptionReason::Drifted);
        }

        let claims: BTreeMap<_, _> =
            cluster.all::<NodeClaim>().map(|claim| (&claim.status.node_name, &claim.spec)).collect();
        let grace = group.members.iter().filter_map(|node| {
            let spec = claims.get(node.name()).copied().unwrap_or(&pool.spec.template.spec);
            Some((node.name().clone(), spec.termination_grace_period.duration()?.as_secs().unsigned_abs()))
        });
        let protected = group.members.iter().filter(|node| {
            node.node.metadata.annotations.get(annotation::DO_NOT_DISRUPT).is_some_and(|value| value == "true")
        });
        Some(Self {
            allowance: allowed,
            begins,
            holds: Autoscalers::of(state).pool_holds(state, &pool),
            protected: protected.map(|node| node.name().clone()).collect(),
            grace: grace.collect(),
            pool,
        })
    }

    /// How many nodes Karpenter replaces at a time.
    pub fn batch(&self) -> usize {
        self.allowance.as_ref().map_or(usize::MAX, Allowance::left)
    }

    /// Whether something other than a pod keeps Karpenter from replacing every node.
    pub fn is_held(&self) -> bool {
        self.batch() == 0 || !self.holds.is_empty() || !self.protected.is_empty()
    }
}
