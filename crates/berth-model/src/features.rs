//! What differs between the versions of Kubernetes, as one table.

use crate::Version;

/// A minor version of Kubernetes 1, and a patch version.
type Release = (u32, u32);

/// Something that a version of Kubernetes does by default, and an earlier one does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// VolumeAttachments count towards a node's attach limit.
    AttachmentsCount,
    /// The scheduler's message counts the nodes that it has not looked at.
    SkippedNodesReported,
    /// Its message says that a node did not match a volume's affinity, and not that there was a conflict.
    VolumeAffinityReworded,
    /// A pod that is being resized holds what its containers' statuses say, if that is more.
    InPlaceResize,
    /// The host ports of sidecars count.
    SidecarPorts,
    /// A pod can have `resources` of its own.
    PodLevelResources,
    /// Pods can claim devices.
    DeviceClaims,
    /// Preemption is not tried on a node that is too small even when it is empty.
    OversizeIsUnresolvable,
    /// The message about a `ReadWriteOncePod` claim speaks of nodes that are unavailable.
    ClaimInUseReworded,
    /// The message does not name an untolerated taint.
    TaintsUnnamed,
    /// An incomplete or invalid pool of devices is passed over.
    BrokenPoolsSkipped,
    /// A node must declare the features that a pod needs.
    DeclaredFeatures,
    /// Devices can serve a request for an extended resource.
    ExtendedResourceDevices,
    /// A pod that is being resized holds the largest of its totals, and not the sum of its containers' largest.
    ResizeByTotals,
    /// A CSI driver can keep pods off the nodes that lack it.
    MissingDriverFilter,
    /// The message about a selector that fails names the device.
    SelectorErrorNamesDevice,
}

impl Feature {
    fn since(self) -> Release {
        match self {
            Self::AttachmentsCount | Self::SkippedNodesReported => (32, 0),
            Self::VolumeAffinityReworded | Self::InPlaceResize => (33, 0),
            Self::SidecarPorts
            | Self::PodLevelResources
            | Self::DeviceClaims
            | Self::OversizeIsUnresolvable
            | Self::ClaimInUseReworded => (34, 0),
            Self::TaintsUnnamed => (34, 1),
            Self::BrokenPoolsSkipped => (35, 0),
            Self::DeclaredFeatures | Self::ExtendedResourceDevices => (36, 0),
            Self::ResizeByTotals | Self::MissingDriverFilter | Self::SelectorErrorNamesDevice => (37, 0),
        }
    }
}

/// The features of one cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    release: Release,
    /// A stored pod has `resources` of its own, so that feature is on whatever the version.
    pub(crate) shows_pod_level_resources: bool,
}

impl Default for Features {
    /// Those that are assumed where nothing tells the version.
    fn default() -> Self {
        Self { release: (34, u32::MAX), shows_pod_level_resources: false }
    }
}

impl Features {
    /// The oldest minor version that the table covers.
    pub const OLDEST: u32 = 31;
    /// The newest.
    pub const NEWEST: u32 = 37;

    /// Those of a version. Without a patch number, it is the latest patch.
    pub fn of(version: &Version) -> Self {
        Self { release: (version.minor, version.patch.unwrap_or(u32::MAX)), ..Self::default() }
    }

    /// Whether the cluster has a feature.
    pub fn has(self, feature: Feature) -> bool {
        self.release >= feature.since() || (feature == Feature::PodLevelResources && self.shows_pod_level_resources)
    }

    /// The 34 of 1.34.
    pub fn minor(self) -> u32 {
        self.release.0
    }
}
