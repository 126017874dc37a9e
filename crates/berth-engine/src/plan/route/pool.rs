//! The pool's nodes: those it has, and those it could be given.

use berth_model::Name;
use berth_model::api::{Pod, resource};
use itertools::Itertools;

use crate::route::Pool;
use crate::schedule::{NodeId, NodeInfo, State};
use crate::supply::{NodeGroup, NodeTemplate};

/// The nodes that have the pool's label or its taint, each list sorted.
#[derive(Debug, Default)]
pub struct PoolNodes {
    /// Those with the label.
    pub labelled: Vec<Name>,
    /// Those of them without the taint.
    pub untainted: Vec<Name>,
    /// Those with the taint and not the label.
    pub unlabelled: Vec<Name>,
}

impl PoolNodes {
    pub(super) fn of(state: &State, pool: &Pool) -> Self {
        let (label, taint) = (pool.requirement(), pool.to_taint());
        let mut nodes = Self::default();
        for node in state.nodes().sorted_by_key(|node| node.name()) {
            let (has_label, has_taint) = (label.matches(node.labels()), node.node.spec.taints.contains(&taint));
            if has_label {
                nodes.labelled.push(node.name().clone());
            }
            if has_label && !has_taint {
                nodes.untainted.push(node.name().clone());
            }
            if has_taint && !has_label {
                nodes.unlabelled.push(node.name().clone());
            }
        }
        nodes
    }
}

/// Adds nodes to the pool, each like one of its own, or while it has none, like the commonest untainted node.
pub(super) struct GrowingPool {
    /// One for each zone.
    templates: Vec<NodeTemplate>,
    pub added: usize,
}

impl GrowingPool {
    pub fn new(state: &State, pool: &Pool) -> Self {
        let (label, taint) = (pool.requirement(), pool.to_taint());
        let mut models = state.nodes().filter(|node| label.matches(node.labels())).collect_vec();
        if models.is_empty() {
            models = commonest_open_nodes(state);
        }
        let templates = models.into_iter().unique_by(|node| node.node.zone()).map(|model| {
            let mut template = NodeGroup::template_for(state, model);
            template.labels.insert(&pool.label.key.0, &pool.label.value.0);
            template.taints.retain(|other| *other != taint);
            template.taints.push(taint.clone());
            template
        });
        Self { templates: templates.collect(), added: 0 }
    }

    /// The node that the first template is copied from.
    pub fn model(&self) -> Option<Name> {
        self.templates.first()?.model.clone()
    }

    /// A fork with a further node from the first template, unless the cluster has no node to copy.
    pub fn with_one_more(&self, state: &State) -> Option<(State, NodeId)> {
        Some(self.fork_with(state, self.templates.first()?))
    }

    fn fork_with(&self, state: &State, template: &NodeTemplate) -> (State, NodeId) {
        let mut fork = state.clone();
        let id = template.launch(&mut fork, &format!("new-pool-node-{}", self.added + 1).into()).id;
        (fork, id)
    }

    /// Places a pod, on a new node if it must. False if no new node would help.
    pub fn make_room(&mut self, state: &mut State, pod: &Pod) -> bool {
        if state.schedule(pod).is_some() {
            return true;
        }
        for template in &self.templates {
            let (mut fork, _) = self.fork_with(state, template);
            if fork.schedule(pod).is_some() {
                *state = fork;
                self.added += 1;
                return true;
            }
        }
        false
    }
}

fn commonest_open_nodes(state: &State) -> Vec<&NodeInfo> {
    let open = state.nodes().filter(|node| !node.is_set_aside());
    let by_size = open.into_group_map_by(|node| (node.allocatable.get(resource::CPU), node.group.clone()));
    let commonest = by_size.into_iter().max_by_key(|(size, nodes)| (nodes.len(), size.clone()));
    commonest.map(|(_, nodes)| nodes).unwrap_or_default()
}
