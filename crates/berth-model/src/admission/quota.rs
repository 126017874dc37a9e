//! Which pods and claims a ResourceQuota counts, and how much of it each takes.

use super::totals::total;
use crate::api::{
    Operator, PersistentVolumeClaim, Pod, PodSpec, QuotaScope, Requirement, ResourceQuota, ScopeRequirement, Side,
    resource,
};
use crate::{Name, Quantity};

const OF_CLASS: &str = ".storageclass.storage.k8s.io/";

/// A request or a limit that a quota makes mandatory, and that a container lacks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Undeclared {
    /// The container.
    pub container: Name,
    /// Which of the two.
    pub side: Side,
    /// CPU or memory.
    pub resource: Name,
}

/// The side and the resource that a key such as `limits.cpu` counts of a pod.
fn compute_resource(key: &str) -> Option<(Side, &str)> {
    let is_basic = |name| [resource::CPU, resource::MEMORY, resource::EPHEMERAL_STORAGE].contains(&name);
    if let Some(name) = key.strip_prefix("limits.") {
        return if is_basic(name) { Some((Side::Limits, name)) } else { None };
    }
    let name = key.strip_prefix("requests.").unwrap_or(key);
    let is_extended = name != key && resource::is_extended(name);
    if is_basic(name) || is_extended || name.starts_with("hugepages-") { Some((Side::Requests, name)) } else { None }
}

impl ResourceQuota {
    fn scopes(&self) -> impl Iterator<Item = ScopeRequirement> {
        let plain =
            self.spec.scopes.iter().map(|scope| ScopeRequirement { scope_name: *scope, ..ScopeRequirement::default() });
        plain.chain(self.spec.scope_selector.match_expressions.iter().cloned())
    }

    /// Whether a pod is in all of its scopes.
    pub fn covers(&self, pod: &Pod) -> bool {
        let spec = &*pod.spec;
        self.scopes().all(|scope| match scope.scope_name {
            QuotaScope::Terminating => spec.active_deadline_seconds.is_some(),
            QuotaScope::NotTerminating => spec.active_deadline_seconds.is_none(),
            QuotaScope::BestEffort => is_best_effort(spec),
            QuotaScope::NotBestEffort => !is_best_effort(spec),
            QuotaScope::PriorityClass => accepts(&scope, &spec.priority_class_name),
            QuotaScope::CrossNamespacePodAffinity => looks_across_namespaces(spec),
            QuotaScope::VolumeAttributesClass | QuotaScope::Unset | QuotaScope::Unknown => false,
        })
    }

    /// The same for a claim.
    pub fn covers_claim(&self, claim: &PersistentVolumeClaim) -> bool {
        self.scopes().all(|scope| {
            scope.scope_name == QuotaScope::VolumeAttributesClass
                && accepts(&scope, &claim.spec.volume_attributes_class_name)
        })
    }

    /// What a pod that it covers would have to declare. A pod with resources of its own need not.
    pub fn undeclared_by(&self, pod: &Pod) -> Vec<Undeclared> {
        let resources = &pod.spec.resources;
        if resources.requests.keys().chain(resources.limits.keys()).any(|name| resource::is_pod_level(name)) {
            return vec![];
        }
        let mut undeclared = Vec::new();
        let counted = self.spec.hard.keys().filter_map(|key| compute_resource(key));
        for (side, name) in counted.filter(|(_, name)| [resource::CPU, resource::MEMORY].contains(name)) {
            for container in pod.spec.all_containers().filter(|container| !container.resources.of(side).contains(name))
            {
                let gap = Undeclared { container: container.name.clone(), side, resource: name.into() };
                // `cpu` and `requests.cpu` are two names of one thing.
                if !undeclared.contains(&gap) {
                    undeclared.push(gap);
                }
            }
        }
        undeclared
    }
}

/// How much a pod takes of a quota's key. `None` if the key does not count pods.
pub fn pod_usage(pod: &Pod, key: &str) -> Option<Quantity> {
    let amount = match key {
        "count/pods" => return Some(Quantity::from_value(1)),
        resource::PODS => Quantity::from_value(1),
        _ => {
            let (side, name) = compute_resource(key)?;
            let amount = total(&pod.spec, side, name).unwrap_or_default();
            let overhead = pod.spec.overhead.get(name).copied().unwrap_or_default();
            // What has no limit gets none from its overhead.
            if side == Side::Limits && amount.is_zero() { amount } else { amount + overhead }
        }
    };
    Some(if pod.is_finished() { Quantity::default() } else { amount })
}

/// The same for a claim.
pub fn claim_usage(claim: &PersistentVolumeClaim, key: &str) -> Option<Quantity> {
    let (class, counted) = key.split_once(OF_CLASS).map_or((None, key), |(class, counted)| (Some(class), counted));
    let amount = match counted {
        "persistentvolumeclaims" | "count/persistentvolumeclaims" => Quantity::from_value(1),
        "requests.storage" => Quantity::from_value(claim.size().value()),
        _ => return None,
    };
    Some(if class.is_none_or(|class| claim.class_name() == class) { amount } else { Quantity::default() })
}

fn accepts(scope: &ScopeRequirement, class: &Name) -> bool {
    let wanted = Requirement {
        key: Name::default(),
        operator: scope.operator.unwrap_or(Operator::Exists),
        values: scope.values.clone(),
    };
    wanted.accepts(if class.is_empty() { None } else { Some(class) })
}

fn is_best_effort(spec: &PodSpec) -> bool {
    let amounts = [Side::Requests, Side::Limits]
        .map(|side| [resource::CPU, resource::MEMORY].map(|name| total(spec, side, name)));
    amounts.into_iter().flatten().flatten().all(Quantity::is_zero)
}

fn looks_across_namespaces(spec: &PodSpec) -> bool {
    let affinity = &spec.affinity;
    let required = affinity.pod_affinity.required.iter().chain(&affinity.pod_anti_affinity.required);
    let mut terms = required.chain(affinity.preferences().map(|(_, term)| term));
    terms.any(|term| !term.namespaces.is_empty() || term.namespace_selector.is_some())
}
