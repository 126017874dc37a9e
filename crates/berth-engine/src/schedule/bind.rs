//! Gives a pod a node.

use std::sync::Arc;

use berth_model::api::Pod;

use super::filters::VolumeBinding;
use super::filters::dynamic_resources::DynamicResources;
use super::{Cycle, NodeId, State};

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

    /// Puts a pod on a node that it fits, binds its waiting claims, and allocates its devices.
    pub fn place(&mut self, pod: &Pod, node: NodeId) -> Arc<Pod> {
        self.take_pod_out(pod);
        let claims = DynamicResources::pre_filter(self, pod, &mut vec![]).map(|filter| filter.plan(self.node(node)));
        for claim in claims.into_iter().flatten() {
            self.edit_unindexed(|cluster| _ = cluster.insert(claim));
        }
        let plan = VolumeBinding::pre_filter(self, pod, &mut vec![]).map(|filter| filter.plan(self.node(node)));
        for binding in plan.into_iter().flatten() {
            self.edit_beside(node, |cluster, node| binding.apply(cluster, node));
        }
        self.put_pod(Pod { node_name: self.node(node).name().clone(), ..pod.clone() })
    }
}
