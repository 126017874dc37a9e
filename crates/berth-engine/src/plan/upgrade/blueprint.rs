//! What a group's new nodes will carry. Whatever only some of its nodes have was put there by hand.

use berth_model::{
    Name,
    api::{Node, Taint},
};
use itertools::Itertools;

use crate::{rollout::new_node, schedule::NodeInfo, words::list};

/// Labels whose values are the very thing that an upgrade changes.
const VERSION_LABELS: [&str; 2] = ["eks.amazonaws.com/nodegroup-image", "kubernetes.azure.com/node-image-version"];

pub(super) struct Blueprint {
    stray_labels: Vec<Name>,
    stray_taints: Vec<Taint>,
}

impl Blueprint {
    pub fn of(nodes: &[NodeInfo]) -> Self {
        let labels = nodes.iter().flat_map(|node| node.labels().keys()).sorted().dedup_with_count();
        let taints = nodes
            .iter()
            .flat_map(|node| &node.node.spec.taints)
            .filter(|taint| taint.is_lasting())
            .sorted()
            .dedup_with_count();
        // A driver or a cloud controller sets these on every node, and is merely late on some.
        let is_stray = |(count, key): &(usize, &Name)| *count < nodes.len() && !key.starts_with("topology.");
        Self {
            stray_labels: labels.filter(is_stray).map(|(_, key)| key.clone()).collect(),
            stray_taints: taints.filter(|(count, _)| *count < nodes.len()).map(|(_, taint)| taint.clone()).collect(),
        }
    }

    pub fn node_like(&self, model: &NodeInfo, name: &Name) -> Node {
        let mut node = new_node::like(model, name);
        self.stray_labels.iter().for_each(|key| node.metadata.labels.remove(key));
        node.spec.taints.retain(|taint| !self.stray_taints.contains(taint));
        for key in VERSION_LABELS.into_iter().filter(|key| model.labels().contains(key)) {
            node.metadata.labels.insert(key, "upgraded");
        }
        node
    }

    pub fn caveat(&self) -> Option<String> {
        let labels = self.stray_labels.iter().map(|key| format!("label {key}"));
        let strays = list(labels.chain(self.stray_taints.iter().map(|taint| format!("taint {taint}"))));
        (!strays.is_empty()).then(|| format!("New nodes are assumed to lack what only some old ones have: {strays}."))
    }
}
