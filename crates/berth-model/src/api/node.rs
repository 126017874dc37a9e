//! Nodes.

use super::{Condition, ObjectMeta, Taint, label};
use crate::{Name, ResourceList};

/// The labels that name a node's group, by platform: EKS, eksctl, Karpenter, GKE, AKS (twice), kOps, Rancher and
/// Cluster API.
pub const NODE_GROUP_LABELS: &[&str] = &[
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "karpenter.sh/nodepool",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "agentpool",
    "kops.k8s.io/instancegroup",
    "rke.cattle.io/rke-machine-pool-name",
    "cluster.x-k8s.io/deployment-name",
];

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
    }
}

impl Node {
    /// Whether a taint keeps it for particular pods, and not just for a while.
    pub fn is_set_aside(&self) -> bool {
        self.spec.taints.iter().any(|taint| taint.is_hard() && taint.is_lasting())
    }

    pub fn name(&self) -> &Name {
        &self.metadata.name
    }

    pub fn group(&self) -> Option<&Name> {
        NODE_GROUP_LABELS.iter().find_map(|key| self.metadata.labels.get(key))
    }

    pub fn zone(&self) -> Option<&Name> {
        self.metadata.labels.get(label::ZONE).or_else(|| self.metadata.labels.get(label::ZONE_BETA))
    }

    /// Whether the node says that it is not ready. The scheduler does not look: it goes by taints.
    pub fn is_unready(&self) -> bool {
        self.status.conditions.iter().any(|condition| condition.kind == Condition::READY && !condition.is_true())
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
