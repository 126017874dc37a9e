//! Whether a pod was made from a spec, where no controller's record says so.

use super::{
    Container, LabelSelector, PodAffinityTerm, PodSpec, Requirement, SpreadConstraint, Toleration, TolerationOperator,
};
use crate::ResourceList;

impl PodSpec {
    /// Whether a pod with `admitted` could have been made from this spec: admission and webhooks add, and seldom
    /// change. Only what bears on placement is compared.
    pub fn could_become(&self, admitted: &Self) -> bool {
        let within =
            |own: &ResourceList, other: &ResourceList| own.iter().all(|(name, amount)| other.get(name) == Some(amount));
        let has_container = |own: &Container| {
            admitted.all_containers().any(|other| {
                other.name == own.name
                    && within(&own.resources.requests, &other.resources.requests)
                    && within(&own.resources.limits, &other.resources.limits)
            })
        };
        let has_toleration = |own: &Toleration| {
            let timeless = |one: &Toleration| Toleration { toleration_seconds: None, ..one.clone() };
            let is_wider = |other: &Toleration| other.operator == TolerationOperator::Exists && other.key == own.key;
            admitted.tolerations.iter().any(|other| timeless(other) == timeless(own) || is_wider(other))
        };
        self.all_containers().all(has_container)
            && within(&self.resources.requests, &admitted.resources.requests)
            && self.node_selector.iter().all(|(key, value)| admitted.node_selector.get(key) == Some(value))
            && self.tolerations.iter().all(has_toleration)
            && self.host_ports().all(|own| admitted.host_ports().any(|other| other.clashes_with(own)))
            && self
                .volumes
                .iter()
                .filter(|own| own.persistent_volume_claim.is_some())
                .all(|own| admitted.volumes.contains(own))
            && self.has_its_rules_in(admitted)
            && self
                .required_labels()
                .all(|own| admitted.required_labels().any(|other| other == own) || admitted.is_pinned())
    }

    /// Admission adds to a selector what its `matchLabelKeys` stand for.
    fn has_its_rules_in(&self, admitted: &Self) -> bool {
        let narrows = |own: &Option<LabelSelector>, other: &Option<LabelSelector>| {
            let requirements = |selector: &Option<LabelSelector>| {
                selector.iter().flat_map(LabelSelector::requirements).collect::<Vec<_>>()
            };
            requirements(own).iter().all(|wanted| requirements(other).contains(wanted))
        };
        let has_terms = |own: &[PodAffinityTerm], others: &[PodAffinityTerm]| {
            let rest = |term: &PodAffinityTerm| PodAffinityTerm { label_selector: None, ..term.clone() };
            own.iter().all(|own| {
                others
                    .iter()
                    .any(|other| rest(own) == rest(other) && narrows(&own.label_selector, &other.label_selector))
            })
        };
        let has_spread = |own: &SpreadConstraint| {
            let rest = |spread: &SpreadConstraint| SpreadConstraint { label_selector: None, ..spread.clone() };
            let mut others = admitted.topology_spread_constraints.iter();
            others.any(|other| rest(own) == rest(other) && narrows(&own.label_selector, &other.label_selector))
        };
        let (own, other) = (&self.affinity, &admitted.affinity);
        (own.node_affinity.required.is_none() || other.node_affinity.required.is_some())
            && has_terms(&own.pod_affinity.required, &other.pod_affinity.required)
            && has_terms(&own.pod_anti_affinity.required, &other.pod_anti_affinity.required)
            && self.topology_spread_constraints.iter().all(has_spread)
    }

    fn required_labels(&self) -> impl Iterator<Item = &Requirement> {
        let terms = self.affinity.node_affinity.required.iter().flat_map(|required| &required.node_selector_terms);
        terms.flat_map(|term| &term.match_expressions)
    }

    /// Whether the node affinity is only a DaemonSet's pin, which replaces the template's terms.
    fn is_pinned(&self) -> bool {
        self.affinity.node_affinity.required.is_some() && self.required_labels().next().is_none()
    }
}
