//! Words for the other pods that a pod must be near, away from, or spread against.

use berth_engine::schedule::{NodeInfo, PodMatcher, Skew};
use berth_model::Name;
use berth_model::api::{LabelSelector, Pod, PodAffinityTerm, SpreadConstraint};
use itertools::Itertools;

use super::Explainer;
use crate::words::{count, list};

fn matching(selector: Option<&LabelSelector>) -> String {
    selector.filter(|selector| !selector.is_empty()).map(|selector| format!(" with {selector}")).unwrap_or_default()
}

impl<'a> Explainer<'a> {
    pub(super) fn skew(self, skew: &Skew, node: &NodeInfo) -> String {
        let constraint = &self.pod.spec.topology_spread_constraints[skew.constraint];
        let key = &constraint.topology_key;
        let pods = count(usize::try_from(skew.count).unwrap_or_default(), "pod");
        let here = format!("{pods}{} {}", matching(constraint.label_selector.as_ref()), Self::place(key, node));
        let against = match &skew.emptiest {
            Some(value) => {
                format!("{} {}{}", skew.minimum, Self::domain(key, value), self.closed_domain(constraint, value))
            }
            None => format!(
                "0, because minDomains is {} and {key} has {}",
                constraint.min_domains.unwrap_or(1),
                count(skew.domains, "value")
            ),
        };
        format!(
            "its spread would reach a skew of {}, over maxSkew {}: {here} against {against}",
            skew.skew, constraint.max_skew
        )
    }

    /// The usual surprise: the emptiest domain is one that the pod cannot enter.
    fn closed_domain(self, constraint: &SpreadConstraint, value: &Name) -> &'static str {
        let index = self.state.index();
        let members = index.topology(&constraint.topology_key).members(value);
        let all = |is_closed: &dyn Fn(&NodeInfo) -> bool| members.iter().all(|id| is_closed(self.state.node(*id)));
        let selected = index.selected_by(&self.pod.spec);
        if all(&|node| node.node.spec.unschedulable) {
            ", which is cordoned but still counts"
        } else if all(&|node| node.node.spec.unschedulable || node.untolerated_taints(self.pod).next().is_some()) {
            ", which is tainted but counts unless nodeTaintsPolicy is Honor"
        } else if all(&|node| !selected.contains(node.id)) {
            ", which it does not select but which counts because nodeAffinityPolicy is Ignore"
        } else {
            ""
        }
    }

    pub(super) fn pod_affinity(self, position: usize, node: &NodeInfo) -> String {
        let terms = &self.pod.spec.affinity.pod_affinity.required;
        let (term, key) = (&terms[position], &terms[position].topology_key);
        let Some(selector) = &term.label_selector else {
            return "a term of its pod affinity has no labelSelector, and so matches no pod".into();
        };
        let wanted = format!("a pod{}", matching(Some(selector)));
        if !node.labels().contains(key) {
            return format!("it must share {key} with {wanted}; {}", self.lacks_label(key, node));
        }
        let needs = format!("its pod affinity needs {wanted} {}", Self::place(key, node));
        let matcher = self.matcher(term);
        let found = self.state.pods().matching(&matcher).collect_vec();
        let meets_all = |other: &Pod| terms.iter().all(|term| self.matcher(term).matches(other));
        let homes = found.iter().filter(|placed| meets_all(&placed.pod)).map(|placed| self.state.node(placed.node));
        let homes = list(homes.map(|home| Self::place(key, home)).sorted().dedup());
        if !homes.is_empty() {
            return format!("{needs}; such pods run only {homes}");
        }
        if !found.is_empty() {
            return format!("{needs}; one pod must match all of its {} terms, and none does", terms.len());
        }
        match self.state.pods().select_anywhere(selector).next() {
            Some(outside) => {
                format!(
                    "{needs}; {} has those labels, but the term looks only in {}",
                    self.other(&outside.pod),
                    self.namespaces(term)
                )
            }
            None => format!("{needs}; no such pod is on any node"),
        }
    }

    pub(super) fn anti_affinity(self, position: usize, other: &Pod, node: &NodeInfo) -> String {
        let term = &self.pod.spec.affinity.pod_anti_affinity.required[position];
        let cluster = self.state.cluster();
        let is_sibling = cluster.top_owner(other).is_some_and(|owner| Some(owner) == cluster.top_owner(self.pod));
        let hash = |pod: &Pod| pod.revision().cloned();
        let relation = match (is_sibling, hash(other) == hash(self.pod)) {
            (true, true) => ", another replica,",
            (true, false) => ", a replica of another revision,",
            _ => "",
        };
        let place = Self::place(&term.topology_key, node);
        format!(
            "its anti-affinity avoids pods{}; {}{relation} is {place}",
            matching(term.label_selector.as_ref()),
            self.other(other)
        )
    }

    fn matcher(self, term: &'a PodAffinityTerm) -> PodMatcher<'a> {
        PodMatcher { term, home: self.pod.namespace(), cluster: self.state.cluster() }
    }

    fn namespaces(self, term: &PodAffinityTerm) -> String {
        let named =
            if term.namespaces.is_empty() { None } else { Some(format!("namespace {}", list(&term.namespaces))) };
        let selected = term.namespace_selector.as_ref().map(|selector| format!("namespaces with {selector}"));
        let stated = named.into_iter().chain(selected).join(" and ");
        if stated.is_empty() { format!("its own namespace, {}", self.pod.namespace()) } else { stated }
    }
}
