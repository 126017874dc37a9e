//! What a new pod has of the one that it replaces.

use std::sync::Arc;

use berth_model::admission::{self, AdmissionRefusal};
use berth_model::api::{LimitRange, Phase, Pod, PodStatus, ResourceQuota, Resources, annotation};
use berth_model::{Cluster, Name};

use crate::schedule::State;
use crate::schedule::creation::webhooks;

/// The same pod before it was scheduled, under today's admission. A manifest's `nodeName` is its author's, and stays.
pub fn recreated(state: &State, pod: &Pod) -> Pod {
    let node_name = if pod.is_manifest() { pod.node_name.clone() } else { Name::default() };
    let status = Arc::new(PodStatus { phase: Phase::Pending, ..PodStatus::default() });
    let mut new = Pod { node_name, status, start_time: None, ..pod.clone() };
    // It was admitted once; whether it would be again is not the question here.
    let _ = admission::admit_pod(state.cluster(), &mut new);
    new
}

/// Gives a new pod the containers that webhooks injected into an earlier one of its workload.
pub fn inherit_sidecars(new: &mut Pod, old: &Pod) {
    let known: Vec<_> = new.spec.all_containers().map(|container| container.name.clone()).collect();
    // If the template has none of the pod's containers, it was rewritten, and nothing was injected.
    if old.spec.all_containers().any(|container| known.contains(&container.name)) {
        let spec = Arc::make_mut(&mut new.spec);
        for (containers, earlier) in
            [(&mut spec.containers, &old.spec.containers), (&mut spec.init_containers, &old.spec.init_containers)]
        {
            containers.extend(earlier.iter().filter(|container| !known.contains(&container.name)).cloned());
        }
    }
}

/// What admission webhooks added to a pod, they will add to its successor: sidecars, and berth's own routing.
pub fn inherit_admission(new: &mut Pod, old: &Pod) {
    inherit_sidecars(new, old);
    let spec = Arc::make_mut(&mut new.spec);
    if old.metadata.annotations.contains(annotation::ROUTED_ADDED) {
        spec.affinity.node_affinity.clone_from(&old.spec.affinity.node_affinity);
        spec.tolerations.clone_from(&old.spec.tolerations);
        new.metadata.annotations.fill_from(&old.metadata.annotations);
    }
}

/// What a pod of the very same template has beyond that template, admission has filled in: a webhook, a policy or
/// the platform itself. Without that, a new pod would seem to be refused.
pub fn inherit_defaults(cluster: &Cluster, new: &mut Pod, twin: &Pod) {
    if !twin.metadata.is_stored() || cluster.is_first_format() {
        return;
    }
    // They may also be the defaults of a LimitRange that is gone, so only a need for them counts.
    let mut quotas = cluster.all_in::<ResourceQuota>(new.namespace());
    let is_outside_range = || {
        cluster.all_in::<LimitRange>(new.namespace()).next().is_some()
            && matches!(
                admission::admit_pod(cluster, &mut new.clone()),
                Err(AdmissionRefusal::OutsideLimitRange(breach)) if breach.amount.is_none()
            )
    };
    let needs_resources = (quotas.any(|quota| !quota.undeclared_by(new).is_empty()) || is_outside_range())
        && webhooks::may_mutate(cluster, new);
    let keeps_raise = has_raised_request(twin, new) && webhooks::may_mutate(cluster, new);
    let spec = Arc::make_mut(&mut new.spec);
    spec.security_context.clone_from(&twin.spec.security_context);
    for container in spec.all_containers_mut() {
        let Some(earlier) = twin.spec.all_containers().find(|earlier| earlier.name == container.name) else { continue };
        container.security_context.clone_from(&earlier.security_context);
        if keeps_raise {
            raise(&mut container.resources, &earlier.resources);
        }
        if needs_resources {
            container.resources.requests.fill_from(&earlier.resources.requests);
            container.resources.limits.fill_from(&earlier.resources.limits);
        }
    }
}

/// A webhook that has raised a request, as that of the Vertical Pod Autoscaler does, will do so again.
fn has_raised_request(twin: &Pod, new: &Pod) -> bool {
    new.spec.all_containers().any(|container| {
        let earlier = twin.spec.all_containers().find(|earlier| earlier.name == container.name);
        earlier.is_some_and(|earlier| {
            container.resources.requests.iter().any(|(name, asked)| earlier.request(name) > *asked)
        })
    })
}

/// Each request that was higher in `earlier`, with its limit. A lower one may be of an older template.
fn raise(resources: &mut Resources, earlier: &Resources) {
    for (name, raised) in earlier.requests.iter() {
        if resources.requests.get(name).is_some_and(|asked| raised > asked) {
            resources.requests.insert(name.clone(), *raised);
            match earlier.limits.get(name) {
                Some(limit) => resources.limits.insert(name.clone(), *limit),
                None => resources.limits.remove(name),
            }
        }
    }
}
