//! A node that does not exist yet, modelled on one that does.

use berth_model::{
    Kind, Name,
    admission::Replica,
    api::{CsiNode, Node, NodeSpec, NodeStatus, ObjectMeta, Pod, label},
};

use crate::{
    rollout::DaemonProbe,
    schedule::{NodeId, NodeInfo, State},
};

/// A fresh, healthy node like `model`, with its own name in every label that held the model's.
pub fn like(model: &NodeInfo, name: &Name) -> Node {
    let is_own = |value: &Name| value == model.name() || Some(value) == model.labels().get(label::HOSTNAME);
    let labels =
        model.labels().iter().map(|(key, value)| (key.clone(), if is_own(value) { name } else { value }.clone()));
    let taints = model.node.spec.taints.iter().filter(|taint| taint.is_lasting()).cloned().collect();
    Node {
        metadata: ObjectMeta { name: name.clone(), labels: labels.collect(), ..ObjectMeta::default() },
        spec: NodeSpec { unschedulable: false, taints },
        status: NodeStatus { conditions: vec![], ..model.node.status.clone() },
    }
}

/// Adds a node with the attach limits of `model`, and starts the DaemonSets' pods on it.
pub fn launch(state: &mut State, node: Node, model: &NodeInfo) -> NodeId {
    let name = node.name().clone();
    let csi = model
        .csi
        .as_deref()
        .map(|csi| CsiNode { metadata: ObjectMeta { name: name.clone(), ..csi.metadata.clone() }, ..csi.clone() });
    let id = state.add_node(node, csi);
    let cluster = state.cluster().clone();
    for daemon_set in cluster.workloads_of(Kind::DaemonSet) {
        if DaemonProbe::new(daemon_set).wanted(state).any(|node| node.id == id) {
            let pod = state.create_replica(daemon_set, Replica::OnNode(&name), &Name::default());
            state.schedule(&pod);
        }
    }
    // Static pods come with the machine, and a DaemonSet that the input lacks is known only by its pods.
    let is_unexplained = |pod: &Pod| {
        pod.is_mirror()
            || (pod.is_from_daemon_set()
                && cluster.top_owner(pod).is_none_or(|owner| cluster.workload(&owner).is_none()))
    };
    for agent in model.pods.iter().filter(|pod| pod.is_active() && is_unexplained(pod)) {
        let metadata = ObjectMeta { name: format!("{}-on-{name}", agent.name()).into(), ..agent.metadata.clone() };
        state.place(&Pod { metadata, ..Pod::clone(agent) }, id);
    }
    id
}
