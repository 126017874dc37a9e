//! Whether a namespace's quotas have room.

use berth_model::admission::{AdmissionRefusal, Shortfall, claim_usage, pod_usage};
use berth_model::api::{PersistentVolumeClaim, Pod, ResourceQuota};
use berth_model::{Cluster, Name, Quantity};

use crate::schedule::State;

pub(super) fn check_pod(state: &State, pod: &Pod) -> Result<(), AdmissionRefusal> {
    let covering = || state.cluster().all_in::<ResourceQuota>(pod.namespace()).filter(|quota| quota.covers(pod));
    for quota in covering() {
        let undeclared = quota.undeclared_by(pod);
        if !undeclared.is_empty() {
            return Err(AdmissionRefusal::QuotaUndeclared { quota: quota.metadata.name.clone(), undeclared });
        }
    }
    for quota in covering() {
        check_room(quota, None, |key| pod_usage(pod, key), |key| state.quota_used(quota, key))?;
    }
    Ok(())
}

pub(super) fn check_claim(cluster: &Cluster, claim: &PersistentVolumeClaim) -> Result<(), AdmissionRefusal> {
    let namespace = &claim.metadata.namespace;
    for quota in cluster.all_in::<ResourceQuota>(namespace).filter(|quota| quota.covers_claim(claim)) {
        let used = |key: &Name| {
            let others =
                cluster.all_in::<PersistentVolumeClaim>(namespace).filter(|other| other.name() != claim.name());
            others.filter(|other| quota.covers_claim(other)).filter_map(|other| claim_usage(other, key)).sum()
        };
        check_room(quota, Some(claim.name()), |key| claim_usage(claim, key), used)?;
    }
    Ok(())
}

/// A key of which nothing is requested refuses nothing, however far it is overdrawn.
fn check_room(
    quota: &ResourceQuota,
    claim: Option<&Name>,
    requested_of: impl Fn(&Name) -> Option<Quantity>,
    used_of: impl Fn(&Name) -> Quantity,
) -> Result<(), AdmissionRefusal> {
    let mut shortfalls = Vec::new();
    for (key, &hard) in quota.spec.hard.iter() {
        let requested = requested_of(key).unwrap_or_default();
        if requested.is_zero() {
            continue;
        }
        let used = used_of(key);
        if used + requested > hard {
            shortfalls.push(Shortfall { key: key.clone(), requested, used, hard });
        }
    }
    if shortfalls.is_empty() {
        return Ok(());
    }
    Err(AdmissionRefusal::QuotaExceeded { quota: quota.metadata.name.clone(), claim: claim.cloned(), shortfalls })
}
