//! Keeps a pod off nodes that lack the room that it requests. Limits and real usage play no part.

use berth_model::api::Pod;

use super::{Filter, NodeInfo, Reason};
use crate::schedule::Amounts;

/// Only what the pod requests is checked, so it can land on a node that is overcommitted in something else.
pub struct NodeResourcesFit(Amounts);

impl NodeResourcesFit {
    pub fn pre_filter(pod: &Pod) -> Self {
        Self(Amounts::asked_by(pod))
    }
}

impl Filter for NodeResourcesFit {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        if node.pods.len() >= node.slots {
            reasons.push(Reason::TooManyPods);
        }
        self.0.fit_beside(&node.requested, &node.allocatable, |resource, requested, free, allocatable| {
            reasons.push(Reason::Insufficient { resource: resource.clone(), requested, free, allocatable });
        });
    }
}
