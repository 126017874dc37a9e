//! What Cluster Autoscaler reports in its ConfigMap, and the objects of Cluster API that are its node groups.

use jiff::Timestamp;

use super::{Message, ObjectMeta};
use crate::Name;

api_enums! {
    pub enum AutoscalerPhase {
        /// The status cannot be parsed.
        #[serde(rename = "")]
        Unset,
        Running,
        Initializing,
    }

    pub enum Health {
        #[serde(rename = "")]
        Unset,
        Healthy,
        Unhealthy,
    }

    pub enum ScaleUpPhase {
        NoActivity,
        InProgress,
        Backoff,
        #[serde(other)]
        Unknown,
    }
}

api_structs! {
    pub struct AutoscalerStatus {
        /// As Go prints it.
        pub time: Name,
        pub autoscaler_status: AutoscalerPhase,
        pub cluster_wide: GroupStatus,
        pub node_groups: Vec<GroupStatus>,
    }

    pub struct GroupStatus {
        pub name: Name,
        pub health: GroupHealth,
        pub scale_up: GroupScaleUp,
    }

    pub struct GroupHealth {
        pub status: Health,
        pub node_counts: NodeCounts,
        pub cloud_provider_target: usize,
        pub min_size: usize,
        pub max_size: Option<usize>,
    }

    pub struct NodeCounts {
        pub registered: RegisteredNodes,
    }

    pub struct RegisteredNodes {
        pub total: usize,
        pub ready: usize,
    }

    pub struct GroupScaleUp {
        pub status: ScaleUpPhase,
        pub backoff_info: Backoff,
    }

    pub struct Backoff {
        pub error_message: Message,
    }

    pub struct MachineDeployment {
        pub metadata: ObjectMeta,
    }

    pub struct MachineSet {
        pub metadata: ObjectMeta,
    }

    pub struct MachinePool {
        pub metadata: ObjectMeta,
    }
}

impl AutoscalerStatus {
    /// When it was written.
    pub fn written(&self) -> Option<Timestamp> {
        let mut words = self.time.split(' ');
        format!("{}T{}{}", words.next()?, words.next()?, words.next()?).parse().ok()
    }
}
