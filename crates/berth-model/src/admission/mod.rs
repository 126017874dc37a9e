//! What the API server and the volume controller do to a manifest before the scheduler sees it.

mod claim;
mod limit_range;
mod pod;
mod pod_security;
mod quota;
mod refusal;
mod template;
mod totals;
mod volume_match;

use std::sync::Arc;

pub use claim::{ASSUMED_VOLUME_PREFIX, bind, create_claim, create_claims_of, follow_up, provision};
pub use limit_range::check_claim;
pub use pod::admit_pod;
pub use pod_security::{Control, SecurityLevel, SecurityPolicy, Violation};
pub use quota::{Undeclared, claim_usage, pod_usage};
pub use refusal::{AdmissionRefusal, Bound, LimitBreach, Limited, Shortfall, WebhookDown};
pub use template::{Replica, instantiate};
pub use volume_match::Mismatch;

use crate::Cluster;
use crate::api::{PersistentVolume, PersistentVolumeClaim, Pod, VolumePhase};

/// Brings every object that did not come from an API server to the state that it would reach in one.
pub(crate) fn admit_manifests(cluster: &mut Cluster) {
    let before = cluster.clone();
    for volume in before.all::<PersistentVolume>() {
        if !volume.metadata.is_stored() && volume.status.phase == VolumePhase::Pending {
            let mut volume = PersistentVolume::clone(volume);
            volume.status.phase = VolumePhase::Available;
            cluster.insert(volume);
        }
    }
    for claim in before.all::<PersistentVolumeClaim>().filter(|claim| !claim.is_bound()) {
        if claim.metadata.is_stored() {
            claim::revisit(cluster, claim);
        } else {
            create_claim(cluster, PersistentVolumeClaim::clone(claim));
        }
    }
    for pod in before.all::<Pod>().filter(|pod| pod.is_manifest()) {
        let mut pod = Arc::unwrap_or_clone(pod.clone());
        // A refusal is not lost: admission is repeatable, and whoever asks about the pod repeats it.
        let _ = admit_pod(cluster, &mut pod);
        create_claims_of(cluster, &pod, None);
        cluster.insert(pod);
    }
}
