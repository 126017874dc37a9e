//! Keeps a pod off nodes that lack the room that it requests. Limits and real usage play no part.

use berth_model::Name;
use berth_model::api::Pod;

use super::{Filter, NodeInfo, Reason};
use crate::schedule::{Amounts, State, devices};

/// Only what the pod requests is checked, so it can land on a node that is overcommitted in something else.
pub struct NodeResourcesFit {
    asked: Amounts,
    /// The extended resources that devices decide on a node which offers none.
    of_devices: Vec<Name>,
}

impl NodeResourcesFit {
    pub fn pre_filter(state: &State, pod: &Pod) -> Self {
        let asked = Amounts::asked_by(pod);
        let of_devices = devices::extended_requests(state.cluster(), &asked).into_iter().map(|wanted| wanted.resource);
        Self { of_devices: of_devices.collect(), asked }
    }
}

impl Filter for NodeResourcesFit {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        if node.pods.len() >= node.slots {
            reasons.push(Reason::TooManyPods);
        }
        self.asked.fit_beside(&node.requested, &node.allocatable, |resource, requested, free, allocatable| {
            if allocatable > 0 || !self.of_devices.contains(resource) {
                reasons.push(Reason::Insufficient { resource: resource.clone(), requested, free, allocatable });
            }
        });
    }
}
