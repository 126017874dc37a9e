//! What CSI drivers publish.

use super::{LabelSelector, MigratedPlugin, ObjectMeta, annotation};
use crate::{Name, Quantity};

api_structs! {
    pub struct CsiNode {
        pub metadata: ObjectMeta,
        pub spec: CsiNodeSpec,
    }

    pub struct CsiNodeSpec {
        pub drivers: Vec<CsiNodeDriver>,
    }

    pub struct CsiNodeDriver {
        pub name: Name,
        pub allocatable: CsiAllocatable,
        pub topology_keys: Vec<Name>,
    }

    pub struct CsiAllocatable {
        pub count: Option<usize>,
    }

    pub struct CsiDriver {
        pub metadata: ObjectMeta,
        pub spec: CsiDriverSpec,
    }

    pub struct CsiDriverSpec {
        pub storage_capacity: bool,
        pub attach_required: Option<bool>,
        pub prevent_pod_scheduling_if_missing: bool,
    }

    pub struct CsiStorageCapacity {
        pub metadata: ObjectMeta,
        pub storage_class_name: Name,
        pub node_topology: Option<LabelSelector>,
        pub capacity: Option<Quantity>,
        pub maximum_volume_size: Option<Quantity>,
    }

    pub struct VolumeAttachment {
        pub metadata: ObjectMeta,
        pub spec: VolumeAttachmentSpec,
    }

    pub struct VolumeAttachmentSpec {
        pub attacher: Name,
        pub node_name: Name,
        pub source: VolumeAttachmentSource,
    }

    pub struct VolumeAttachmentSource {
        pub persistent_volume_name: Name,
    }
}

impl CsiNode {
    /// How many volumes of a driver the node can attach, if there is a limit.
    pub fn limit(&self, driver: &str) -> Option<usize> {
        self.spec.drivers.iter().find(|known| known.name == driver)?.allocatable.count
    }

    /// Whether the node's kubelet hands an in-tree plugin's volumes to the CSI driver.
    pub fn has_migrated(&self, plugin: &MigratedPlugin) -> bool {
        let plugins = self.metadata.annotations.get(annotation::MIGRATED_PLUGINS);
        plugins.is_some_and(|plugins| plugins.split(',').any(|name| name == plugin.name))
    }
}

impl CsiStorageCapacity {
    /// The largest volume that can be made.
    pub fn largest_volume(&self) -> Option<Quantity> {
        self.maximum_volume_size.or(self.capacity)
    }
}
