//! What a dry run has shown of a new pod.

use std::sync::Arc;

use berth_model::api::Pod;
use berth_model::{Cluster, OwnerRef, ProbeRefusal};

/// The answer about the pod's controller, unless its template has changed since.
pub fn probe_of<'a>(cluster: &'a Cluster, pod: &Pod) -> Option<&'a Result<Arc<Pod>, ProbeRefusal>> {
    let probes = &cluster.probes().creations;
    if probes.is_empty() {
        return None;
    }
    let controller = OwnerRef::new(pod.namespace(), pod.metadata.controller()?);
    let probe = probes.get(&controller)?;
    let template =
        controller.workload().and_then(|workload| cluster.workload(&workload)).map(|workload| workload.template());
    if template == probe.template.as_ref() { Some(&probe.answer) } else { None }
}

/// Makes a pod what the webhooks made of the one that was sent. It keeps what is its own: its claims, and its pin.
pub fn apply_mutations(cluster: &Cluster, pod: &mut Pod) {
    let Some(Ok(mutated)) = probe_of(cluster, pod) else { return };
    let mut spec = Arc::unwrap_or_clone(mutated.spec.clone());
    for volume in &mut spec.volumes {
        if let Some(written) = pod.spec.volumes.iter().find(|written| written.name == volume.name) {
            volume.persistent_volume_claim.clone_from(&written.persistent_volume_claim);
        }
    }
    if pod.is_from_daemon_set() {
        spec.affinity.node_affinity.required.clone_from(&pod.spec.affinity.node_affinity.required);
    }
    // The API server has filled these in from the labels of the pod that was sent, such as its template's hash.
    if !pod.spec.topology_spread_constraints.is_empty() {
        spec.topology_spread_constraints.clone_from(&pod.spec.topology_spread_constraints);
    }
    for (terms, written) in [
        (&mut spec.affinity.pod_affinity, &pod.spec.affinity.pod_affinity),
        (&mut spec.affinity.pod_anti_affinity, &pod.spec.affinity.pod_anti_affinity),
    ] {
        if terms.terms_mut().any(|term| !term.match_label_keys.is_empty() || !term.mismatch_label_keys.is_empty()) {
            terms.clone_from(written);
        }
    }
    pod.spec = Arc::new(spec);
    pod.metadata.labels.fill_from(&mutated.metadata.labels);
    pod.metadata.annotations.fill_from(&mutated.metadata.annotations);
}
