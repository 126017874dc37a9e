//! The custom resources on which it rests whether an operator lets a pod go.

use super::{Condition, ObjectMeta};
use crate::Name;

api_enums! {
    pub enum EvictionStrategy {
        /// The machine is shut down.
        None,
        LiveMigrate,
        LiveMigrateIfPossible,
        #[serde(other)]
        External,
    }
}

api_structs! {
    pub struct LonghornReplica {
        pub metadata: ObjectMeta,
        pub spec: LonghornReplicaSpec,
        pub status: LonghornReplicaStatus,
    }

    pub struct LonghornReplicaSpec {
        pub volume_name: Name,
        #[serde(rename = "nodeID")]
        pub node_id: Name,
        pub healthy_at: Name,
        pub failed_at: Name,
    }

    pub struct LonghornReplicaStatus {
        pub current_state: Name,
    }

    pub struct LonghornVolume {
        pub metadata: ObjectMeta,
        pub status: LonghornVolumeStatus,
    }

    pub struct LonghornVolumeStatus {
        #[serde(rename = "currentNodeID")]
        pub current_node_id: Name,
    }

    pub struct LonghornSetting {
        pub metadata: ObjectMeta,
        /// Kept only for the settings that berth reads, since others can hold a URL with credentials.
        pub value: Name,
    }

    pub struct KubeVirt {
        pub metadata: ObjectMeta,
        pub spec: KubeVirtSpec,
    }

    pub struct KubeVirtSpec {
        pub configuration: EvictionChoice,
    }

    pub struct EvictionChoice {
        pub eviction_strategy: Option<EvictionStrategy>,
    }

    pub struct VirtualMachineInstance {
        pub metadata: ObjectMeta,
        pub spec: EvictionChoice,
        pub status: VirtualMachineInstanceStatus,
    }

    pub struct VirtualMachineInstanceStatus {
        pub conditions: Vec<Condition>,
    }

    /// A cluster of Zalando's operator.
    pub struct Postgresql {
        pub metadata: ObjectMeta,
        pub spec: PostgresqlSpec,
    }

    pub struct PostgresqlSpec {
        pub maintenance_windows: Vec<Name>,
    }
}

impl LonghornReplica {
    pub fn is_healthy(&self) -> bool {
        !self.spec.healthy_at.is_empty() && self.spec.failed_at.is_empty()
    }
}

impl LonghornSetting {
    pub const DRAIN_POLICY: &str = "node-drain-policy";
    pub const DETACH_WHEN_CORDONED: &str = "detach-manually-attached-volumes-when-cordoned";

    pub(crate) fn normalize(&mut self) {
        if ![Self::DRAIN_POLICY, Self::DETACH_WHEN_CORDONED].contains(&self.metadata.name.as_str()) {
            self.value = Name::default();
        }
    }
}

impl VirtualMachineInstance {
    const MIGRATABLE: &str = "LiveMigratable";

    /// The condition that says whether it can move while it runs.
    pub fn migratable(&self) -> Option<&Condition> {
        self.status.conditions.first()
    }

    pub(crate) fn normalize(&mut self) {
        self.status.conditions.retain_mut(|condition| {
            condition.message = Name::default();
            condition.kind == Self::MIGRATABLE
        });
    }
}
