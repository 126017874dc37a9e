//! What stops a pod whatever the node.

use std::sync::Arc;

use berth_model::{
    Name,
    admission::Refusal,
    api::{PersistentVolumeClaim, Pod},
};

use super::Plugin;

/// A rejection of the whole pod: by the API server, by the scheduler's queue, or by a PreFilter.
#[derive(Clone, Debug)]
pub enum Blocker {
    /// The API server would not create it.
    Refused(Refusal),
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
}

impl Blocker {
    /// The filter whose PreFilter finds it, if the pod gets as far as a filter.
    pub fn plugin(&self) -> Option<Plugin> {
        match self {
            Self::Refused(_) | Self::ForeignScheduler | Self::Gated | Self::ClaimBypassed(_) => None,
            Self::ConflictingNodeNames => Some(Plugin::NodeAffinity),
            Self::ClaimNotFound(_) => Some(Plugin::VolumeRestrictions),
            Self::VolumeNotFound(_) => Some(Plugin::VolumeZone),
            _ => Some(Plugin::VolumeBinding),
        }
    }

    /// The scheduler's words for it, if the scheduler ever sees the pod.
    pub fn message(&self, pod: &Pod) -> Option<String> {
        Some(match self {
            Self::Refused(_) | Self::ForeignScheduler | Self::ClaimBypassed(_) => return None,
            Self::Gated => "Scheduling is blocked due to non-empty scheduling gates".into(),
            Self::ConflictingNodeNames => "pod affinity terms conflict".into(),
            Self::ClaimNotFound(name) => format!("persistentvolumeclaim \"{name}\" not found"),
            Self::EphemeralClaimNotFound(name) => {
                format!("waiting for ephemeral volume controller to create the persistentvolumeclaim \"{name}\"")
            }
            Self::ClaimNotOwned(claim) => format!(
                "PVC {} was not created for pod {} (pod is not owner)",
                claim.metadata.qualified_name(),
                pod.metadata.qualified_name()
            ),
            Self::ClaimLost(claim) => format!(
                "persistentvolumeclaim \"{}\" bound to non-existent persistentvolume \"{}\"",
                claim.name(),
                claim.spec.volume_name
            ),
            Self::ClaimTerminating(claim) => format!("persistentvolumeclaim \"{}\" is being deleted", claim.name()),
            Self::ClaimUnbound(_) => "pod has unbound immediate PersistentVolumeClaims".into(),
            Self::VolumeNotFound(claim) => format!("persistentvolume \"{}\" not found", claim.spec.volume_name),
        })
    }
}
