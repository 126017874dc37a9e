//! What stops a pod whatever the node.

use std::sync::Arc;

use berth_model::Name;
use berth_model::admission::AdmissionRefusal;
use berth_model::api::PersistentVolumeClaim;

use super::Plugin;
use super::devices::DeviceBlocker;

/// A rejection of the whole pod: by the API server, by the scheduler's queue, or by a PreFilter.
#[derive(Clone, Debug)]
pub enum Blocker {
    /// The API server would not create it.
    Refused(AdmissionRefusal),
    /// Its `schedulerName` is another scheduler's.
    ForeignScheduler,
    /// It has scheduling gates.
    Gated,
    /// Its node affinity needs a node with two names.
    ConflictingNodeNames,
    /// The claim of this name does not exist.
    ClaimNotFound(Name),
    /// The ephemeral claim of this name has not been created.
    EphemeralClaimNotFound(Name),
    /// An ephemeral claim's name is taken by a claim that the pod does not own.
    ClaimNotOwned(Arc<PersistentVolumeClaim>),
    /// A claim has lost its volume.
    ClaimLost(Arc<PersistentVolumeClaim>),
    /// A claim is being deleted.
    ClaimTerminating(Arc<PersistentVolumeClaim>),
    /// A claim should have been bound without a pod, and is not.
    ClaimUnbound(Arc<PersistentVolumeClaim>),
    /// A bound claim's volume does not exist.
    VolumeNotFound(Arc<PersistentVolumeClaim>),
    /// The pod names its node, so no scheduler will ever bind this waiting claim.
    ClaimBypassed(Arc<PersistentVolumeClaim>),
    /// One of its device claims cannot be used on any node.
    Devices(DeviceBlocker),
}

impl Blocker {
    /// The filter whose PreFilter finds it, if the pod gets as far as a filter.
    pub fn plugin(&self) -> Option<Plugin> {
        match self {
            Self::Refused(_) | Self::ForeignScheduler | Self::Gated | Self::ClaimBypassed(_) => None,
            Self::Devices(blocker) => {
                if blocker.is_of_pre_filter() {
                    Some(Plugin::DynamicResources)
                } else {
                    None
                }
            }
            Self::ConflictingNodeNames => Some(Plugin::NodeAffinity),
            Self::ClaimNotFound(_) => Some(Plugin::VolumeRestrictions),
            Self::VolumeNotFound(_) => Some(Plugin::VolumeZone),
            Self::EphemeralClaimNotFound(_)
            | Self::ClaimNotOwned(_)
            | Self::ClaimLost(_)
            | Self::ClaimTerminating(_)
            | Self::ClaimUnbound(_) => Some(Plugin::VolumeBinding),
        }
    }
}
