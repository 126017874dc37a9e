//! Claims on devices.

use super::{DeviceId, DeviceSelector, DeviceTaint, NodeSelector, ObjectMeta};
use crate::{Name, ResourceList};

api_enums! {
    pub enum AllocationMode {
        #[serde(alias = "")]
        ExactCount,
        All,
    }
}

api_structs! {
    /// In a pod's spec, it names a claim or a template. In its status, it names the claim that the template has yielded.
    pub struct PodResourceClaim {
        pub name: Name,
        pub resource_claim_name: Name,
        pub resource_claim_template_name: Name,
    }

    pub struct ResourceClaim {
        pub metadata: ObjectMeta,
        pub spec: ResourceClaimSpec,
        pub status: ResourceClaimStatus,
    }

    pub struct ResourceClaimTemplate {
        pub metadata: ObjectMeta,
        pub spec: ResourceClaimTemplateSpec,
    }

    pub struct ResourceClaimTemplateSpec {
        pub spec: ResourceClaimSpec,
    }

    pub struct ResourceClaimSpec {
        pub devices: DeviceClaim,
    }

    /// Without its `config`, which a driver can fill with anything.
    pub struct DeviceClaim {
        pub requests: Vec<DeviceRequest>,
        pub constraints: Vec<DeviceConstraint>,
    }

    pub struct DeviceRequest {
        pub name: Name,
        pub exactly: Option<DeviceDemand>,
        pub first_available: Vec<DeviceDemand>,
    }

    /// An exact request, or one alternative of a request. Only the latter has a name.
    pub struct DeviceDemand {
        pub name: Name,
        pub device_class_name: Name,
        pub selectors: Vec<DeviceSelector>,
        pub allocation_mode: AllocationMode,
        pub count: usize,
        pub admin_access: bool,
        pub tolerations: Vec<DeviceToleration>,
        pub capacity: CapacityRequirements,
    }

    pub struct CapacityRequirements {
        pub requests: ResourceList,
    }

    pub struct DeviceToleration {
        pub key: Name,
        pub operator: Name,
        pub value: Name,
        pub effect: Name,
    }

    pub struct DeviceConstraint {
        /// Empty for all.
        pub requests: Vec<Name>,
        pub match_attribute: Name,
        pub distinct_attribute: Name,
    }

    pub struct ResourceClaimStatus {
        pub allocation: Option<Allocation>,
        pub reserved_for: Vec<Consumer>,
    }

    pub struct Allocation {
        pub devices: AllocatedDevices,
        pub node_selector: Option<NodeSelector>,
    }

    pub struct AllocatedDevices {
        pub results: Vec<AllocatedDevice>,
    }

    pub struct AllocatedDevice {
        pub driver: Name,
        pub pool: Name,
        pub device: Name,
        pub admin_access: bool,
    }

    /// Nearly always a pod.
    pub struct Consumer {
        pub name: Name,
        pub uid: Name,
    }
}

impl ResourceClaim {
    /// The most pods that can share one.
    pub const MAX_CONSUMERS: usize = 256;
    /// The most devices that one can have.
    pub const MAX_DEVICES: usize = 32;

    /// The devices that no other claim can have.
    pub fn held_devices(&self) -> impl Iterator<Item = DeviceId> {
        let results = self.status.allocation.iter().flat_map(|allocation| &allocation.devices.results);
        results.filter(|result| !result.admin_access).map(|result| DeviceId {
            driver: result.driver.clone(),
            pool: result.pool.clone(),
            device: result.device.clone(),
        })
    }
}

impl DeviceRequest {
    /// What would serve it, the best first.
    pub fn alternatives(&self) -> impl Iterator<Item = &DeviceDemand> {
        self.exactly.iter().chain(&self.first_available)
    }
}

impl DeviceDemand {
    /// How many devices it asks for. `None` stands for all that match.
    pub fn count(&self) -> Option<usize> {
        match self.allocation_mode {
            AllocationMode::ExactCount => Some(self.count.max(1)),
            AllocationMode::All => None,
        }
    }

    pub fn tolerates(&self, taint: &DeviceTaint) -> bool {
        self.tolerations.iter().any(|toleration| {
            (toleration.effect.is_empty() || toleration.effect == taint.effect)
                && (toleration.key.is_empty() || toleration.key == taint.key)
                && (toleration.operator == "Exists" || toleration.value == taint.value)
        })
    }
}

impl DeviceConstraint {
    /// The full name of the attribute that it compares.
    pub fn attribute(&self) -> &Name {
        if self.match_attribute.is_empty() { &self.distinct_attribute } else { &self.match_attribute }
    }
}
