//! Keeps pods off cordoned nodes.

use berth_model::api::{Pod, Taint};

use super::{Filter, NodeInfo, Reason};

pub struct NodeUnschedulable;

impl NodeUnschedulable {
    pub fn pre_filter(pod: &Pod) -> Option<Self> {
        if pod.spec.tolerates(&Taint::CORDON) { None } else { Some(Self) }
    }
}

impl Filter for NodeUnschedulable {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        if node.node.spec.unschedulable {
            reasons.push(Reason::Cordoned);
        }
    }
}
