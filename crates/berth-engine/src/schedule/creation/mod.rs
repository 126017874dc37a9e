//! Whether the API server would create a pod now. This is the first gate, which comes before the scheduler.

mod quota;
mod reported;
pub mod webhooks;

use berth_model::admission::{self, AdmissionRefusal};
use berth_model::api::{PersistentVolumeClaim, Pod, ResourceQuota};
pub use reported::standing_report;
use webhooks::Request;

use super::State;
pub use super::probed::{apply_mutations, probe_of};

/// Judges a pod that does not exist yet. Any claims that are made for it must be in the state already.
pub fn check(state: &State, pod: &Pod) -> Result<(), AdmissionRefusal> {
    let (cluster, mut pod) = (state.cluster(), pod.clone());
    check_name(state, &pod)?;
    let admitted = admission::admit_pod(cluster, &mut pod);
    for name in pod.claim_names() {
        if let Some(claim) = cluster.get_in::<PersistentVolumeClaim>(pod.namespace(), &name)
            && !claim.metadata.is_stored()
        {
            admission::check_claim(cluster, claim).map_err(AdmissionRefusal::OutsideLimitRange)?;
            quota::check_claim(cluster, claim)?;
        }
    }
    // The API server may have exemptions that no object shows.
    if !matches!(probe_of(cluster, &pod), Some(Ok(_))) {
        admitted?;
    }
    if let Some(down) = webhooks::refusal(state, &pod, Request::Creation) {
        return Err(AdmissionRefusal::WebhookDown(down));
    }
    quota::check_pod(state, &pod)?;
    match standing_report(state, &pod) {
        Some(message) => Err(AdmissionRefusal::Reported(message.clone())),
        None => Ok(()),
    }
}

/// Whether the objects show that a pod is refused, whatever room its quotas have.
pub fn is_refused_by_objects(state: &State, pod: &Pod) -> bool {
    let (cluster, mut pod) = (state.cluster(), pod.clone());
    admission::admit_pod(cluster, &mut pod).is_err()
        || webhooks::refusal(state, &pod, Request::Creation).is_some()
        || cluster
            .all_in::<ResourceQuota>(pod.namespace())
            .any(|quota| quota.covers(&pod) && !quota.undeclared_by(&pod).is_empty())
}

/// A StatefulSet's replica keeps its name, which is not free until a kubelet has confirmed the end of the old pod.
fn check_name(state: &State, pod: &Pod) -> Result<(), AdmissionRefusal> {
    match state.cluster().pod(&pod.reference()) {
        Some(old) if state.is_held_by_node(old) => Err(AdmissionRefusal::PredecessorOnDeadNode(old.node_name.clone())),
        _ => Ok(()),
    }
}
