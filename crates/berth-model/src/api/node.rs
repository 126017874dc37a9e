//! Nodes.

use jiff::Timestamp;

use super::{Condition, ObjectMeta, Taint, label};
use crate::{Name, ResourceList};

api_structs! {
    pub struct Node {
        pub metadata: ObjectMeta,
        pub spec: NodeSpec,
        pub status: NodeStatus,
    }

    pub struct NodeSpec {
        pub unschedulable: bool,
        pub taints: Vec<Taint>,
    }

    pub struct NodeStatus {
        pub capacity: ResourceList,
        pub allocatable: ResourceList,
        pub conditions: Vec<Condition>,
        pub node_info: NodeSystemInfo,
        pub declared_features: Vec<Name>,
    }

    pub struct NodeSystemInfo {
        pub kubelet_version: Name,
    }
}

impl Node {
    pub fn name(&self) -> &Name {
        &self.metadata.name
    }

    pub fn zone(&self) -> Option<&Name> {
        label::zone_in(&self.metadata.labels)
    }

    /// Whether the node says that it is not ready. The scheduler does not look: it goes by taints.
    pub fn is_unready(&self) -> bool {
        self.status.conditions.iter().any(|condition| condition.kind == Condition::READY && !condition.is_true())
    }

    pub(crate) fn take_heartbeat(&mut self) -> Option<Timestamp> {
        self.status.conditions.iter_mut().filter_map(|condition| condition.last_heartbeat_time.take()).max()
    }

    pub(crate) fn normalize(&mut self) {
        if self.status.allocatable.is_empty() {
            self.status.allocatable = self.status.capacity.clone();
        }
        self.status.conditions.retain_mut(|condition| {
            condition.message = Name::default();
            condition.kind == Condition::READY
        });
    }
}
