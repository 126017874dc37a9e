//! What the cluster reports about a pod.

use jiff::Timestamp;

use super::{PodResourceClaim, PodSpec, Resources};
use crate::{Name, ResourceList};

/// Waiting reasons whose messages name only images and objects. The others can quote a container's command.
const REASONS_WITH_SAFE_MESSAGES: &[&str] =
    &["CreateContainerConfigError", "ErrImageNeverPull", "ErrImagePull", "ImagePullBackOff", "InvalidImageName"];

api_enums! {
    pub enum Phase {
        /// A manifest has no phase yet.
        #[serde(rename = "")]
        Unset,
        Pending,
        Running,
        Succeeded,
        Failed,
        Unknown,
    }
}

api_structs! {
    pub struct PodStatus {
        pub phase: Phase,
        pub reason: Name,
        pub conditions: Vec<Condition>,
        pub nominated_node_name: Name,
        /// Moved to [`Pod::start_time`](super::Pod) on reading, so that replicas can share one status.
        pub start_time: Option<Timestamp>,
        pub init_container_statuses: Vec<ContainerStatus>,
        pub container_statuses: Vec<ContainerStatus>,
        /// From 1.36, these two tell how far a resize of the whole pod has come.
        pub resources: Option<Box<Resources>>,
        pub allocated_resources: ResourceList,
        /// The device claims that were made for it from templates.
        pub resource_claim_statuses: Vec<PodResourceClaim>,
    }

    pub struct Condition {
        #[serde(rename = "type")]
        pub kind: Name,
        pub status: Name,
        pub reason: Name,
        pub message: Name,
        /// A node's. It only tells when the input was captured, and is dropped once that is noted.
        pub last_heartbeat_time: Option<Timestamp>,
    }

    pub struct ContainerStatus {
        pub name: Name,
        pub state: ContainerState,
        pub resources: Option<Resources>,
        pub allocated_resources: ResourceList,
    }

    pub struct ContainerState {
        pub waiting: Option<Waiting>,
    }

    pub struct Waiting {
        pub reason: Name,
        pub message: Name,
    }
}

impl Condition {
    pub const DISRUPTION_TARGET: &str = "DisruptionTarget";
    pub const READY: &str = "Ready";
    pub const RESIZE_PENDING: &str = "PodResizePending";
    pub const SCHEDULED: &str = "PodScheduled";

    pub fn is_true(&self) -> bool {
        self.status == "True"
    }
}

impl PodStatus {
    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }

    /// Init containers, then the others.
    pub fn containers(&self) -> impl Iterator<Item = &ContainerStatus> + Clone {
        self.init_container_statuses.iter().chain(&self.container_statuses)
    }

    /// Drops what berth does not use, and what only repeats the spec.
    pub(crate) fn normalize(&mut self, spec: &PodSpec) {
        self.conditions.retain_mut(|condition| match condition.kind.as_str() {
            Condition::SCHEDULED => !condition.is_true(),
            Condition::READY | Condition::RESIZE_PENDING | Condition::DISRUPTION_TARGET => {
                condition.message = Name::default();
                true
            }
            _ => false,
        });
        // From 1.36 every running pod has these, and they matter only while a resize is under way.
        let is_resizing = self.resources.as_ref().is_some_and(|actual| actual.requests != self.allocated_resources)
            || self.condition(Condition::RESIZE_PENDING).is_some()
            || spec.resources.requests.iter().any(|(name, amount)| self.allocated_resources.get(name) != Some(amount));
        if !is_resizing {
            (self.resources, self.allocated_resources) = Default::default();
        }
        for statuses in [&mut self.init_container_statuses, &mut self.container_statuses] {
            statuses.retain_mut(|status| {
                if let Some(waiting) = &mut status.state.waiting
                    && !REASONS_WITH_SAFE_MESSAGES.contains(&waiting.reason.as_str())
                {
                    waiting.message = Name::default();
                }
                status.state.waiting.is_some() || status.differs_from(spec)
            });
            statuses.shrink_to_fit();
        }
    }
}

impl ContainerStatus {
    /// Whether an in-place resize has left the container with other resources than its spec asks for.
    fn differs_from(&self, spec: &PodSpec) -> bool {
        let wanted = spec.all_containers().find(|container| container.name == self.name);
        self.resources.as_ref().zip(wanted).is_some_and(|(actual, wanted)| {
            actual.requests != wanted.resources.requests || self.allocated_resources != wanted.resources.requests
        })
    }
}
