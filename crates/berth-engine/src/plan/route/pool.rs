//! The pool's nodes: those it has, and those it could be given.

use berth_model::{
    Name,
    api::{Pod, resource},
};
use itertools::Itertools;

use super::PoolReport;
use crate::{
    rollout::new_node,
    route::Pool,
    schedule::{NodeId, NodeInfo, State},
};

pub(super) fn survey(state: &State, pool: &Pool) -> PoolReport {
    let (label, taint) = (pool.requirement(), pool.to_taint());
    let names = |labelled: bool, tainted: Option<bool>| {
        let nodes = state.nodes().filter(|node| label.matches(node.labels()) == labelled);
        let nodes =
            nodes.filter(|node| tainted.is_none_or(|tainted| node.node.spec.taints.contains(&taint) == tainted));
        nodes.map(|node| node.name().clone()).sorted().collect_vec()
    };
    PoolReport {
        label: label.to_string(),
        taint: taint.to_string(),
        nodes_needed: names(true, None).len(),
        nodes: names(true, None),
        untainted: names(true, Some(false)),
        unlabelled: names(false, Some(true)),
        new_nodes_like: None,
    }
}

/// Adds nodes to the pool, each like one of its own, or while it has none, like the commonest untainted node.
pub(super) struct Grower<'a> {
    pool: &'a Pool,
    /// One for each zone.
    pub models: Vec<NodeInfo>,
    pub added: usize,
}

impl<'a> Grower<'a> {
    pub fn new(state: &State, pool: &'a Pool) -> Self {
        let label = pool.requirement();
        let mut nodes = state.nodes().filter(|node| label.matches(node.labels())).collect_vec();
        if nodes.is_empty() {
            let open = state.nodes().filter(|node| !node.node.is_set_aside());
            let by_size = open.into_group_map_by(|node| (node.allocatable.get(resource::CPU), node.group.clone()));
            nodes = by_size
                .into_iter()
                .max_by_key(|(size, nodes)| (nodes.len(), size.clone()))
                .map(|(_, nodes)| nodes)
                .unwrap_or_default();
        }
        Self { pool, models: nodes.into_iter().unique_by(|node| node.node.zone()).cloned().collect(), added: 0 }
    }

    /// Adds one node like `model`.
    pub fn add(&self, state: &mut State, model: &NodeInfo) -> NodeId {
        let mut node = new_node::like(model, &Name::from(format!("new-pool-node-{}", self.added + 1)));
        node.metadata.labels.insert(&self.pool.label.key.0, &self.pool.label.value.0);
        node.spec.taints.retain(|own| *own != self.pool.to_taint());
        node.spec.taints.push(self.pool.to_taint());
        new_node::launch(state, node, model)
    }

    /// Places a pod, on a new node if it must. False if no new node would help.
    pub fn make_room(&mut self, state: &mut State, pod: &Pod) -> bool {
        if state.schedule(pod).is_some() {
            return true;
        }
        let grown = self.models.iter().find_map(|model| {
            let mut fork = state.clone();
            self.add(&mut fork, model);
            fork.schedule(pod).map(|_| fork)
        });
        grown.map(|grown| (*state, self.added) = (grown, self.added + 1)).is_some()
    }
}
