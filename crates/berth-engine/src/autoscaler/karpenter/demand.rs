//! What a pod asks of a new node, and what Karpenter gives up of that, step by step.

use std::cmp::Reverse;
use std::sync::Arc;

use berth_model::api::{
    NodePool, NodeSelectorTerm, PersistentVolume, PersistentVolumeClaim, Pod, PodSpec, StorageClass, WhenUnsatisfiable,
    label,
};
use berth_model::{Cluster, Name};

use super::requirements::{Requirements, Values, stable_key};
use crate::autoscaler::decision::Refusal;

/// A pod at one step of its relaxation. Karpenter takes what is left of its preferences as requirements.
#[derive(Clone)]
pub(super) struct Relaxed {
    pub pod: Pod,
    pub tolerates_soft_taints: bool,
}

/// The steps, from the pod as it is. Only the last tolerates taints of the effect `PreferNoSchedule`.
pub(super) fn relaxations(pod: &Pod, ignores_preferences: bool, has_soft_taints: bool) -> Vec<Relaxed> {
    let mut spec = PodSpec::clone(&pod.spec);
    let affinity = &mut spec.affinity;
    affinity.node_affinity.preferred.sort_by_key(|term| Reverse(term.weight));
    affinity.pod_affinity.preferred.sort_by_key(|term| Reverse(term.weight));
    affinity.pod_anti_affinity.preferred.sort_by_key(|term| Reverse(term.weight));
    while ignores_preferences && drop_preference(&mut spec) {}
    let step = |spec: &PodSpec| Relaxed {
        pod: Pod { spec: Arc::new(spec.clone()), ..pod.clone() },
        tolerates_soft_taints: false,
    };
    let mut steps = vec![step(&spec)];
    while drop_term(&mut spec) || drop_preference(&mut spec) {
        steps.push(step(&spec));
    }
    if has_soft_taints {
        steps.push(Relaxed { tolerates_soft_taints: true, ..step(&spec) });
    }
    steps
}

fn drop_first<T>(items: &mut Vec<T>) -> bool {
    items.drain(..items.len().min(1)).count() > 0
}

fn drop_term(spec: &mut PodSpec) -> bool {
    let terms = spec.affinity.node_affinity.required.as_mut().map(|selector| &mut selector.node_selector_terms);
    terms.is_some_and(|terms| terms.len() > 1 && drop_first(terms))
}

fn drop_preference(spec: &mut PodSpec) -> bool {
    let affinity = &mut spec.affinity;
    if drop_first(&mut affinity.pod_affinity.preferred)
        || drop_first(&mut affinity.pod_anti_affinity.preferred)
        || drop_first(&mut affinity.node_affinity.preferred)
    {
        return true;
    }
    let soft = spec.topology_spread_constraints.iter().position(|constraint| !constraint.is_hard());
    soft.map(|position| spec.topology_spread_constraints.remove(position)).is_some()
}

pub(super) fn required_terms(spec: &PodSpec) -> &[NodeSelectorTerm] {
    spec.affinity.node_affinity.required.as_ref().map_or(&[], |selector| &selector.node_selector_terms)
}

impl Relaxed {
    /// Those of its node selector and of its first required term.
    pub fn strict_requirements(&self) -> Requirements {
        let mut all = Requirements::of_labels(&self.pod.spec.node_selector);
        required_terms(&self.pod.spec).iter().take(1).for_each(|term| all.add_term(&term.match_expressions));
        all
    }

    /// The same, with those of its heaviest preferred term.
    pub fn requirements(&self) -> Requirements {
        let mut all = self.strict_requirements();
        let preferred = self.pod.spec.affinity.node_affinity.preferred.iter().take(1);
        preferred.for_each(|term| all.add_term(&term.preference.match_expressions));
        all
    }

    /// A pod that the scheduler's filters judge as Karpenter judges this one on the nodes that exist.
    pub fn hardened(&self) -> Pod {
        let mut pod = self.pod.clone();
        let spec = Arc::make_mut(&mut pod.spec);
        let mut term = required_terms(spec).first().cloned().unwrap_or_default();
        let affinity = &mut spec.affinity;
        let preferred = affinity.node_affinity.preferred.iter().take(1);
        term.match_expressions.extend(preferred.flat_map(|term| term.preference.match_expressions.clone()));
        if !term.is_empty() {
            affinity.node_affinity.required.get_or_insert_default().node_selector_terms = vec![term];
        }
        for side in [&mut affinity.pod_affinity, &mut affinity.pod_anti_affinity] {
            side.required.extend(side.preferred.drain(..).map(|preferred| preferred.pod_affinity_term));
        }
        for constraint in &mut spec.topology_spread_constraints {
            constraint.when_unsatisfiable = Some(WhenUnsatisfiable::DoNotSchedule);
        }
        pod
    }
}

/// Why Karpenter would not even try.
pub(super) fn outright_refusal(pod: &Pod) -> Option<Refusal> {
    let terms = required_terms(&pod.spec);
    if let Some(field) = terms.iter().flat_map(|term| &term.match_fields).next() {
        return Some(Refusal::Restricted(field.key.clone()));
    }
    let expressions = || terms.iter().flat_map(|term| &term.match_expressions);
    let mut keys = pod.spec.node_selector.keys().chain(expressions().map(|requirement| &requirement.key));
    if let Some(key) = keys.find(|key| *key == label::HOSTNAME) {
        return Some(Refusal::Restricted(key.clone()));
    }
    if expressions().any(|requirement| requirement.key == NodePool::LABEL && Values::from(requirement).is_empty()) {
        return Some(Refusal::Restricted(NodePool::LABEL.into()));
    }
    if pod.spec.resource_claims.is_empty() { None } else { Some(Refusal::Devices) }
}

/// The key of which the pod asks for values that exclude each other.
pub(super) fn contradiction(pod: &Pod, requirements: &Requirements) -> Option<Name> {
    let expressions = || required_terms(&pod.spec).iter().take(1).flat_map(|term| &term.match_expressions);
    let needs_value = |key: &Name| {
        pod.spec.node_selector.keys().any(|selected| stable_key(selected) == *key)
            || expressions().any(|requirement| stable_key(&requirement.key) == *key && !requirement.accepts(None))
    };
    requirements.iter().find(|(key, values)| values.is_empty() && needs_value(key)).map(|(key, _)| key.clone())
}

/// Where each of the pod's claims can be used. Claims that can be used anywhere are left out.
pub(super) fn volume_places(cluster: &Cluster, pod: &Pod) -> Vec<(Name, Vec<Requirements>)> {
    let of_claim = |name: Name| {
        let places = places_of(cluster, cluster.get_in::<PersistentVolumeClaim>(pod.namespace(), &name)?)?;
        if places.is_empty() { None } else { Some((name, places)) }
    };
    pod.claim_names().filter_map(of_claim).collect()
}

fn places_of(cluster: &Cluster, claim: &PersistentVolumeClaim) -> Option<Vec<Requirements>> {
    let mut places = Vec::new();
    if claim.spec.volume_name.is_empty() {
        for term in &cluster.get::<StorageClass>(&claim.class_name())?.allowed_topologies {
            let mut place = Requirements::default();
            term.match_label_expressions
                .iter()
                .for_each(|found| place.add(&found.key, Values::only(found.values.clone())));
            places.push(place);
        }
        return Some(places);
    }
    let volume = &cluster.get::<PersistentVolume>(&claim.spec.volume_name)?.spec;
    // Karpenter overlooks the node of a local volume, and launches a node that is of no use.
    let is_local = volume.local.is_some() || volume.host_path.is_some();
    for term in &volume.node_affinity.required.as_ref()?.node_selector_terms {
        let mut place = Requirements::default();
        let kept = term.match_expressions.iter().filter(|found| !is_local || found.key != label::HOSTNAME);
        kept.for_each(|found| place.add(&found.key, found.into()));
        places.push(place);
    }
    Some(places)
}
