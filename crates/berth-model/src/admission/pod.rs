//! The API server's default admission plugins that judge a pod without a look at other pods.

use std::sync::Arc;

use super::{AdmissionRefusal, SecurityPolicy, limit_range};
use crate::api::{Effect, Operator, Pod, PodSpec, PriorityClass, Resources, RuntimeClass, Taint, Toleration};
use crate::{Cluster, Coverage, Feature, Kind, Labels, Name};

/// Priority classes that every cluster has.
const SYSTEM_PRIORITIES: [(&str, i32); 2] =
    [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];
const DEFAULT_TOLERATION_SECONDS: i64 = 300;

/// Makes a pod what the API server would store. Doing it twice changes nothing.
///
/// A refused pod is still completed as far as it can be, so that its other troubles can be found.
pub fn admit_pod(cluster: &Cluster, pod: &mut Pod) -> Result<(), AdmissionRefusal> {
    let spec = Arc::make_mut(&mut pod.spec);
    if !cluster.features().has(Feature::PodLevelResources) {
        spec.resources = Resources::default();
    }
    spec.apply_pod_defaults();
    limit_range::apply_defaults(cluster, &pod.metadata.namespace, spec);
    let priority = resolve_priority(cluster, spec);
    add_default_tolerations(spec);
    let runtime = apply_runtime_class(cluster, spec);
    merge_label_keys(spec, &pod.metadata.labels);

    // In the order in which the API server finds them.
    check_service_account(cluster, pod)?;
    priority.and(runtime)?;
    validate(cluster, pod)?;
    limit_range::check_pod(cluster, pod.namespace(), &pod.spec).map_err(AdmissionRefusal::OutsideLimitRange)?;
    check_security(cluster, pod)
}

/// `default` is never missing for long, since a controller makes it.
fn check_service_account(cluster: &Cluster, pod: &Pod) -> Result<(), AdmissionRefusal> {
    let name = &pod.spec.service_account_name;
    if !name.is_empty() && cluster.lacks(Kind::ServiceAccount, pod.namespace(), name) {
        return Err(AdmissionRefusal::NoServiceAccount(name.clone()));
    }
    Ok(())
}

fn check_security(cluster: &Cluster, pod: &Pod) -> Result<(), AdmissionRefusal> {
    let Some(policy) = SecurityPolicy::of(cluster, pod.namespace()) else { return Ok(()) };
    let violations = policy.violations(pod);
    if violations.is_empty() || cluster.is_first_format() {
        return Ok(());
    }
    Err(AdmissionRefusal::PodSecurity { policy, violations })
}

/// A class that is missing from an input without any of its kind may well exist in the cluster.
fn unknown_class(cluster: &Cluster, kind: Kind, name: &Name) -> Result<(), AdmissionRefusal> {
    if cluster.coverage(kind) == Coverage::Present {
        Err(AdmissionRefusal::UnknownClass { kind, name: name.clone() })
    } else {
        Ok(())
    }
}

fn resolve_priority(cluster: &Cluster, spec: &mut PodSpec) -> Result<(), AdmissionRefusal> {
    let name = spec.priority_class_name.clone();
    let class = if name.is_empty() {
        cluster.all::<PriorityClass>().filter(|class| class.global_default).min_by_key(|class| class.value)
    } else {
        cluster.get::<PriorityClass>(&name)
    };
    if let Some(class) = class {
        spec.priority_class_name = class.metadata.name.clone();
        spec.priority = Some(class.value);
        spec.preemption_policy = class.preemption_policy;
    } else if let Some((_, value)) = SYSTEM_PRIORITIES.iter().find(|(known, _)| name == *known) {
        spec.priority = Some(*value);
    } else if name.is_empty() {
        spec.priority.get_or_insert(0);
    } else {
        return unknown_class(cluster, Kind::PriorityClass, &name);
    }
    Ok(())
}

fn add_default_tolerations(spec: &mut PodSpec) {
    for key in [Taint::NOT_READY, Taint::UNREACHABLE] {
        let covers = |toleration: &Toleration| {
            (toleration.key.is_empty() || toleration.key == key)
                && matches!(toleration.effect, Effect::Any | Effect::NoExecute)
        };
        if !spec.tolerations.iter().any(covers) {
            let toleration_seconds = Some(DEFAULT_TOLERATION_SECONDS);
            spec.tolerations.push(Toleration { toleration_seconds, ..Toleration::exists(key, Effect::NoExecute) });
        }
    }
}

fn apply_runtime_class(cluster: &Cluster, spec: &mut PodSpec) -> Result<(), AdmissionRefusal> {
    if spec.runtime_class_name.is_empty() {
        return Ok(());
    }
    let Some(class) = cluster.get::<RuntimeClass>(&spec.runtime_class_name) else {
        return unknown_class(cluster, Kind::RuntimeClass, &spec.runtime_class_name);
    };
    spec.overhead.fill_from(&class.overhead.pod_fixed);
    spec.node_selector.fill_from(&class.scheduling.node_selector);
    for toleration in &class.scheduling.tolerations {
        if !spec.tolerations.contains(toleration) {
            spec.tolerations.push(toleration.clone());
        }
    }
    for (key, required) in class.scheduling.node_selector.iter() {
        if let Some(selected) = spec.node_selector.get(key)
            && selected != required
        {
            return Err(AdmissionRefusal::RuntimeSelectorConflict {
                class: class.metadata.name.clone(),
                key: key.clone(),
                selected: selected.clone(),
                required: required.clone(),
            });
        }
    }
    Ok(())
}

fn merge_label_keys(spec: &mut PodSpec, labels: &Labels) {
    for term in spec.affinity.pod_affinity.terms_mut().chain(spec.affinity.pod_anti_affinity.terms_mut()) {
        if let Some(selector) = &mut term.label_selector {
            selector.merge_keys(&term.match_label_keys, Operator::In, labels);
            selector.merge_keys(&term.mismatch_label_keys, Operator::NotIn, labels);
        }
    }
    for constraint in &mut spec.topology_spread_constraints {
        if let Some(selector) = &mut constraint.label_selector {
            selector.merge_keys(&constraint.match_label_keys, Operator::In, labels);
        }
    }
}

fn validate(cluster: &Cluster, pod: &Pod) -> Result<(), AdmissionRefusal> {
    let spec = &pod.spec;
    if spec.containers.is_empty() {
        return Err(AdmissionRefusal::NoContainers);
    }
    for (resource, &request) in spec.resources.requests.iter() {
        let (total, _) = spec.peak_request(resource, |container| container.request(resource));
        if total > request {
            return Err(AdmissionRefusal::ContainersAbovePod { resource: resource.clone(), total, request });
        }
    }
    for (resource, &limit) in spec.resources.limits.iter() {
        // The API server does not look at the limits of init containers.
        let limits = spec.containers.iter().map(|container| (Some(&container.name), &container.resources.limits));
        for (container, amounts) in [(None, &spec.resources.requests)].into_iter().chain(limits) {
            if let Some(&amount) = amounts.get(resource)
                && amount > limit
            {
                let (container, resource) = (container.cloned(), resource.clone());
                return Err(AdmissionRefusal::AbovePodLimit { container, resource, amount, limit });
            }
        }
    }
    for container in spec.all_containers() {
        for (resource, &limit) in container.resources.limits.iter() {
            let request = container.request(resource);
            if request > limit {
                let (container, resource) = (container.name.clone(), resource.clone());
                let default_of = limit_range::source_of(cluster, pod.namespace(), &resource, limit);
                return Err(AdmissionRefusal::RequestAboveLimit { container, resource, request, limit, default_of });
            }
        }
    }
    Ok(())
}
