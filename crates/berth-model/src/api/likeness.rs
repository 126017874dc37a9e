//! Whether a pod was made from a spec, where no controller's record says so.

use super::{
    Container, LabelSelector, PodAffinityTerm, PodSpec, Requirement, SpreadConstraint, Toleration, TolerationOperator,
};
use crate::ResourceList;

impl PodSpec {
    /// Whether a pod with `admitted` could have been made from this spec: admission and webhooks add, and seldom
    /// change. Only what bears on placement is compared.
    pub fn could_become(&self, admitted: &Self) -> bool {
        let within = |written: &ResourceList, other: &ResourceList| {
            written.iter().all(|(name, amount)| other.get(name) == Some(amount))
        };
        let has_container = |written: &Container| {
            admitted.all_containers().any(|other| {
                other.name == written.name
                    && within(&written.resources.requests, &other.resources.requests)
                    && within(&written.resources.limits, &other.resources.limits)
            })
        };
        let has_toleration = |written: &Toleration| {
            let timeless = |one: &Toleration| Toleration { toleration_seconds: None, ..one.clone() };
            let is_wider =
                |other: &Toleration| other.operator == TolerationOperator::Exists && other.key == written.key;
            admitted.tolerations.iter().any(|other| timeless(other) == timeless(written) || is_wider(other))
        };
        self.all_containers().all(has_container)
            && within(&self.resources.requests, &admitted.resources.requests)
            && self.node_selector.iter().all(|(key, value)| admitted.node_selector.get(key) == Some(value))
            && self.tolerations.iter().all(has_toleration)
            && self.host_ports().all(|written| admitted.host_ports().any(|other| other.clashes_with(written)))
            && self
                .volumes
                .iter()
                .filter(|written| written.persistent_volume_claim.is_some())
                .all(|written| admitted.volumes.contains(written))
            && self.has_its_rules_in(admitted)
            && self
                .required_labels()
                .all(|written| admitted.required_labels().any(|other| other == written) || admitted.is_pinned())
    }

    /// Admission adds to a selector what its `matchLabelKeys` stand for.
    fn has_its_rules_in(&self, admitted: &Self) -> bool {
        let narrows = |written: &Option<LabelSelector>, other: &Option<LabelSelector>| {
            let requirements = |selector: &Option<LabelSelector>| {
                selector.iter().flat_map(LabelSelector::requirements).collect::<Vec<_>>()
            };
            requirements(written).iter().all(|wanted| requirements(other).contains(wanted))
        };
        let has_terms = |written: &[PodAffinityTerm], others: &[PodAffinityTerm]| {
            let rest = |term: &PodAffinityTerm| PodAffinityTerm { label_selector: None, ..term.clone() };
            written.iter().all(|written| {
                others.iter().any(|other| {
                    rest(written) == rest(other) && narrows(&written.label_selector, &other.label_selector)
                })
            })
        };
        let has_spread = |written: &SpreadConstraint| {
            let rest = |spread: &SpreadConstraint| SpreadConstraint { label_selector: None, ..spread.clone() };
            let mut others = admitted.topology_spread_constraints.iter();
            others.any(|other| rest(written) == rest(other) && narrows(&written.label_selector, &other.label_selector))
        };
        let (written, other) = (&self.affinity, &admitted.affinity);
        (written.node_affinity.required.is_none() || other.node_affinity.required.is_some())
            && has_terms(&written.pod_affinity.required, &other.pod_affinity.required)
            && has_terms(&written.pod_anti_affinity.required, &other.pod_anti_affinity.required)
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
