//! The devices that drivers publish, and the classes by which they are asked for.

use std::sync::Arc;

use super::{NodeSelector, ObjectMeta};
use crate::{Kind, Map, Name, Quantity};

pub const DEVICE_GROUP: &str = "resource.k8s.io";

api_structs! {
    pub struct DeviceClass {
        pub metadata: ObjectMeta,
        pub spec: DeviceClassSpec,
    }

    /// Without its `config`, which a driver can fill with anything.
    pub struct DeviceClassSpec {
        pub selectors: Vec<DeviceSelector>,
        pub extended_resource_name: Name,
    }

    pub struct DeviceSelector {
        pub cel: CelSelector,
    }

    pub struct CelSelector {
        pub expression: Name,
    }

    pub struct ResourceSlice {
        pub metadata: ObjectMeta,
        pub spec: ResourceSliceSpec,
    }

    pub struct ResourceSliceSpec {
        pub driver: Name,
        pub pool: ResourcePool,
        pub node_name: Name,
        pub node_selector: Option<NodeSelector>,
        pub all_nodes: bool,
        pub per_device_node_selection: bool,
        /// A new node shares these with its model.
        pub devices: Arc<Vec<Device>>,
        pub shared_counters: Vec<CounterSet>,
    }

    pub struct ResourcePool {
        pub name: Name,
        pub generation: i64,
        pub resource_slice_count: usize,
    }

    pub struct Device {
        pub name: Name,
        pub attributes: Map<DeviceAttribute>,
        pub capacity: Map<Counter>,
        pub consumes_counters: Vec<CounterConsumption>,
        pub taints: Vec<DeviceTaint>,
        pub allow_multiple_allocations: bool,
        /// These three are set only under `perDeviceNodeSelection`.
        pub node_name: Name,
        pub node_selector: Option<NodeSelector>,
        pub all_nodes: bool,
    }

    /// One of its fields is set.
    pub struct DeviceAttribute {
        pub int: Option<i64>,
        pub bool: Option<bool>,
        pub string: Option<Name>,
        pub version: Option<Name>,
    }

    pub struct Counter {
        pub value: Quantity,
    }

    pub struct CounterSet {
        pub name: Name,
        pub counters: Map<Counter>,
    }

    pub struct CounterConsumption {
        pub counter_set: Name,
        pub counters: Map<Counter>,
    }

    /// Unlike a node's, it can have any effect, and most are ignored.
    pub struct DeviceTaint {
        pub key: Name,
        pub value: Name,
        pub effect: Name,
    }

    pub struct DeviceTaintRule {
        pub metadata: ObjectMeta,
        pub spec: DeviceTaintRuleSpec,
    }

    pub struct DeviceTaintRuleSpec {
        pub device_selector: Option<DeviceId>,
        pub taint: DeviceTaint,
    }

    /// What tells a device from every other.
    pub struct DeviceId {
        pub driver: Name,
        pub pool: Name,
        pub device: Name,
    }
}

/// Whether an API version keeps the fields of devices or of requests in other places than `v1` does.
pub(crate) fn has_older_device_layout(kind: Kind, api_version: &str) -> bool {
    let is_older = api_version.contains("alpha") || api_version.ends_with("/v1beta1");
    is_older && !matches!(kind, Kind::DeviceClass | Kind::DeviceTaintRule)
}

impl DeviceClass {
    /// With a class's name after it, an extended resource that the class serves in any case.
    pub const RESOURCE_PREFIX: &str = "deviceclass.resource.kubernetes.io/";

    /// Whether its devices can serve a request for an extended resource.
    pub fn serves(&self, resource: &str) -> bool {
        self.spec.extended_resource_name == resource
            || resource.strip_prefix(Self::RESOURCE_PREFIX) == Some(&self.metadata.name)
    }
}

impl ResourceSlice {
    pub fn id_of(&self, device: &Device) -> DeviceId {
        DeviceId { driver: self.spec.driver.clone(), pool: self.spec.pool.name.clone(), device: device.name.clone() }
    }
}

impl Device {
    /// An attribute by its full name. Those in the driver's own domain can be published without it.
    pub fn attribute(&self, driver: &str, name: &str) -> Option<&DeviceAttribute> {
        self.attributes.get(name).or_else(|| self.attributes.get(name.strip_prefix(driver)?.strip_prefix('/')?))
    }
}

impl DeviceTaint {
    /// Whether it keeps the device from being allocated.
    pub fn is_hard(&self) -> bool {
        self.effect == "NoSchedule" || self.effect == "NoExecute"
    }
}

impl DeviceTaintRule {
    pub fn selects(&self, id: &DeviceId) -> bool {
        let is_like = |wanted: &Name, name: &Name| wanted.is_empty() || wanted == name;
        self.spec.device_selector.as_ref().is_none_or(|wanted| {
            is_like(&wanted.driver, &id.driver)
                && is_like(&wanted.pool, &id.pool)
                && is_like(&wanted.device, &id.device)
        })
    }
}
