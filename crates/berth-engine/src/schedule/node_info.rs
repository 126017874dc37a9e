//! A node with its pods.

use std::sync::Arc;

use berth_model::api::{CsiNode, Node, Pod, Taint, VolumeAttachment, resource};
use berth_model::{Features, Labels, Name};

use super::{Amounts, NodeId};
use crate::platform;

/// A node, and the sums over its pods that the filters need.
#[derive(Clone, Debug)]
pub struct NodeInfo {
    /// Its position in the [`State`](super::State).
    pub id: NodeId,
    /// The object.
    pub node: Arc<Node>,
    /// Its node group, if it is labelled with one.
    pub group: Option<Name>,
    /// Its attach limits, if it publishes any.
    pub csi: Option<Arc<CsiNode>>,
    /// The volumes that are attached to it, with or without a pod.
    pub attachments: Vec<Arc<VolumeAttachment>>,
    /// Its pods, terminating ones included and finished ones not.
    pub pods: Vec<Arc<Pod>>,
    /// Pods that have preempted others here and wait for the room.
    pub nominated: Vec<Arc<Pod>>,
    /// What it offers.
    pub allocatable: Amounts,
    /// How many pods it takes.
    pub slots: usize,
    /// What its pods hold.
    pub requested: Amounts,
    /// The same, as scoring counts it.
    pub scored: Amounts,
    /// How many volumes its pods have, of any sort.
    pub volume_count: usize,
    /// No pod on it has a lower priority.
    pub lowest_priority: i32,
    /// The pods that hold host ports.
    pub port_holders: Vec<Arc<Pod>>,
    /// That of each of its pods, in their order.
    shares: Vec<Share>,
    features: Features,
}

/// What one pod adds to its node's sums. It is kept, since preemption takes pods off and puts them back very often.
#[derive(Clone, Debug)]
pub(super) struct Share {
    held: Amounts,
    scored: Amounts,
}

impl NodeInfo {
    pub(super) fn new(id: NodeId, node: Arc<Node>, csi: Option<Arc<CsiNode>>, features: Features) -> Self {
        let allocatable = Amounts::from(&node.status.allocatable);
        Self {
            id,
            group: platform::group_of(&node.metadata.labels)
                .cloned()
                .or_else(|| platform::group_by_owner(&node.metadata.annotations)),
            slots: usize::try_from(allocatable.get(resource::PODS)).unwrap_or_default(),
            allocatable,
            node,
            csi,
            attachments: vec![],
            pods: vec![],
            nominated: vec![],
            requested: Amounts::default(),
            scored: Amounts::default(),
            volume_count: 0,
            lowest_priority: i32::MAX,
            port_holders: vec![],
            shares: vec![],
            features,
        }
    }

    /// Takes over another version of its node.
    pub(super) fn set_node(&mut self, node: Arc<Node>) {
        Self { node: self.node, group: self.group, allocatable: self.allocatable, slots: self.slots, .. } =
            Self::new(self.id, node, None, self.features);
    }

    /// The node's name.
    pub fn name(&self) -> &Name {
        self.node.name()
    }

    /// The node's labels.
    pub fn labels(&self) -> &Labels {
        &self.node.metadata.labels
    }

    /// Its group by the value of `label`, or without one by its platform's own.
    pub fn group_by(&self, label: Option<&str>) -> Option<&Name> {
        label.map_or(self.group.as_ref(), |key| self.labels().get(key))
    }

    /// Whether a taint keeps it for particular pods, and not just for a while.
    pub fn is_set_aside(&self) -> bool {
        self.node.spec.taints.iter().any(|taint| taint.is_hard() && platform::is_lasting(taint))
    }

    /// How much of a resource no pod holds. Negative on an overcommitted node.
    pub fn free(&self, resource: &str) -> i64 {
        self.allocatable.get(resource).saturating_sub(self.requested.get(resource))
    }

    /// What one of its pods holds.
    pub fn held_by(&self, pod: &Pod) -> Amounts {
        Amounts::held_by(pod, self.features)
    }

    /// The taints that keep a pod off.
    pub fn untolerated_taints(&self, pod: &Pod) -> impl Iterator<Item = &Taint> {
        self.node.spec.taints.iter().filter(|taint| taint.is_hard() && !pod.spec.tolerates(taint))
    }

    /// The nominated pods whose room `pod` may not take.
    pub fn nominated_ahead_of(&self, pod: &Pod) -> impl Iterator<Item = &Arc<Pod>> {
        self.nominated.iter().filter(|other| other.priority() >= pod.priority() && other.key() != pod.key())
    }

    /// What the pods below a priority hold of a resource.
    pub fn held_below(&self, priority: i32, resource: &str) -> i64 {
        let lower = self.pods.iter().zip(&self.shares).filter(|(pod, _)| pod.priority() < priority);
        lower.map(|(_, share)| share.held.get(resource)).fold(0, i64::saturating_add)
    }

    pub(super) fn share_of(&self, pod: &Pod) -> Share {
        Share { held: self.held_by(pod), scored: Amounts::scored_for(pod) }
    }

    pub(super) fn add_pod(&mut self, pod: &Arc<Pod>, share: Share) {
        self.requested.add(&share.held, 1);
        self.scored.add(&share.scored, 1);
        self.lowest_priority = self.lowest_priority.min(pod.priority());
        self.volume_count += pod.spec.volumes.len();
        if pod.spec.host_ports().next().is_some() {
            self.port_holders.push(pod.clone());
        }
        self.pods.push(pod.clone());
        self.shares.push(share);
    }

    /// `None` if the pod is not on it.
    pub(super) fn remove_pod(&mut self, pod: &Arc<Pod>) -> Option<Share> {
        let position = self.pods.iter().position(|other| Arc::ptr_eq(other, pod))?;
        self.pods.remove(position);
        let share = self.shares.remove(position);
        self.requested.add(&share.held, -1);
        self.scored.add(&share.scored, -1);
        self.volume_count -= pod.spec.volumes.len();
        self.port_holders.retain(|holder| !Arc::ptr_eq(holder, pod));
        Some(share)
    }
}
