//! Gives a pod a node.

use std::sync::Arc;

use berth_model::api::Pod;

use super::{Cycle, NodeId, State, filters::VolumeBinding};

impl State {
    /// Runs the scheduler for a pod, and places it if it fits. Returns it as placed.
    pub fn schedule(&mut self, pod: &Pod) -> Option<Arc<Pod>> {
        let node = {
            let mut cycle = Cycle::new(self, pod);
            let feasible = cycle.feasible_nodes();
            cycle.choose(&feasible)?
        };
        Some(self.place(pod, node))
    }

    /// Puts a pod on a node that it fits, and binds its waiting claims.
    pub fn place(&mut self, pod: &Pod, node: NodeId) -> Arc<Pod> {
        self.remove_pod(pod);
        let plan = VolumeBinding::pre_filter(self, pod, &mut vec![]).map(|filter| filter.plan(self.node(node)));
        for binding in plan.into_iter().flatten() {
            self.edit_beside(node, |cluster, node| binding.apply(cluster, node));
        }
        self.put_pod(Pod { node_name: self.node(node).name().clone(), ..pod.clone() })
    }
}
