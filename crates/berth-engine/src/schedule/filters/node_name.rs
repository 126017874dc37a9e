//! Keeps a pod that names its node off the others.

use berth_model::Name;

use super::{Filter, NodeInfo, Reason};

pub struct NodeName<'a>(pub &'a Name);

impl Filter for NodeName<'_> {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        if node.name() != self.0 {
            reasons.push(Reason::OtherNodeName);
        }
    }
}
