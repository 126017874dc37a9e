//! Whether the scheduler would put a pod on a node that an autoscaler makes for it.

use berth_model::Name;
use berth_model::api::{NodeSelectorTerm, Operator, Pod, Requirement, SpreadConstraint, Taint};

use super::decision::{Misfit, Mismatch};
use crate::schedule::{Cycle, State};
use crate::supply::NodeTemplate;

/// The name of a node that is only tried, as it reads in a reason.
static TRIAL: Name = Name::new_static("that node");

/// Whether labels, taints and amounts alone decide where the pod can go.
fn is_plain(pod: &Pod) -> bool {
    let spec = &pod.spec;
    pod.claim_names().next().is_none()
        && spec.resource_claims.is_empty()
        && spec.affinity.pod_affinity.required.is_empty()
        && !spec.topology_spread_constraints.iter().any(SpreadConstraint::is_hard)
}

/// Why the scheduler would keep the pod off a node whose labels, taints and size suit it.
pub(super) fn misfit(state: &State, template: &NodeTemplate, pod: &Pod) -> Option<Misfit> {
    if is_plain(pod) { None } else { try_on(state, template, pod) }
}

/// Launches the node on a copy of the cluster, and asks the scheduler.
pub(super) fn try_on(state: &State, template: &NodeTemplate, pod: &Pod) -> Option<Misfit> {
    let mut state = state.clone();
    let node = template.launch(&mut state, &TRIAL).id;
    let reasons = Cycle::new(&state, pod).reasons(state.node(node));
    if reasons.is_empty() { None } else { Some(Misfit { state, node, reasons }) }
}

/// The first taint that keeps the pod off the node.
pub(super) fn untolerated<'a>(template: &'a NodeTemplate, pod: &Pod) -> Option<&'a Taint> {
    template.taints.iter().find(|taint| taint.is_hard() && !pod.spec.tolerates(taint))
}

/// The first label that the pod asks for in vain. Of several terms of node affinity, the first speaks for all.
pub(super) fn foreign_label(template: &NodeTemplate, pod: &Pod) -> Option<Mismatch> {
    let value_of =
        |key: &Name| if template.name_labels.contains(key) { Some(&TRIAL) } else { template.labels.get(key) };
    let is_unmet = |requirement: &Requirement| !requirement.accepts(value_of(&requirement.key));
    let unmet_in = |term: &NodeSelectorTerm| {
        let by_name = term.match_fields.iter().find(|field| !field.accepts(Some(&TRIAL)));
        by_name.or_else(|| term.match_expressions.iter().find(|found| is_unmet(found))).cloned()
    };

    let selected =
        pod.spec.node_selector.iter().map(|(key, value)| Requirement::new(key.clone(), Operator::In, value.clone()));
    let terms = pod.spec.affinity.node_affinity.required.iter().flat_map(|selector| &selector.node_selector_terms);
    let of_terms = || terms.map(unmet_in).collect::<Option<Vec<_>>>()?.into_iter().next();
    let wanted = selected.into_iter().find(is_unmet).or_else(of_terms)?;

    let key = wanted.key.clone();
    let offered = if template.name_labels.contains(&key) { None } else { template.labels.get(&key) };
    let offered = offered.map(|value| Requirement::new(key.clone(), Operator::In, value.clone()));
    Some(Mismatch { key, wanted: vec![wanted], offered: offered.into_iter().collect(), claim: None })
}

/// Whether nothing but room can keep `mate` from joining `pod` on the node.
pub(super) fn shares_node(template: &NodeTemplate, pod: &Pod, mate: &Pod) -> bool {
    let is_sociable =
        |pod: &Pod| pod.spec.affinity.pod_anti_affinity.required.is_empty() && pod.spec.host_ports().next().is_none();
    is_plain(mate)
        && is_sociable(mate)
        && is_sociable(pod)
        && untolerated(template, mate).is_none()
        && foreign_label(template, mate).is_none()
}
