//! Keeps a pod to the nodes that its `nodeSelector` and required node affinity allow.

use std::sync::Arc;

use berth_model::api::{NODE_NAME_FIELD, NodeSelectorTerm, Operator, Pod, Requirement};
use itertools::Itertools;

use super::{Blocker, Filter, NodeInfo, Reason, State};
use crate::schedule::NodeSet;

/// Requirements that must all hold, each with the nodes that meet it.
type Conjunction = Vec<(Arc<Requirement>, NodeSet)>;

pub struct NodeAffinity {
    selector: Conjunction,
    /// The terms that are not empty, if there is a required affinity.
    terms: Option<Vec<Conjunction>>,
}

impl NodeAffinity {
    pub fn pre_filter(state: &State, pod: &Pod) -> Option<Self> {
        let index = state.index();
        let on_label = |requirement: &Requirement| (Arc::new(requirement.clone()), index.matching(requirement));
        let on_field = |requirement: &Requirement| (Arc::new(requirement.clone()), index.matching_field(requirement));
        let selector: Conjunction = (pod.spec.node_selector.iter())
            .map(|(key, value)| on_label(&Requirement::new(key.clone(), Operator::In, value.clone())))
            .collect();
        let terms = pod.spec.affinity.node_affinity.required.as_ref().map(|required| {
            (required.node_selector_terms.iter())
                .filter(|term| !term.is_empty())
                .map(|term| {
                    term.match_expressions.iter().map(on_label).chain(term.match_fields.iter().map(on_field)).collect()
                })
                .collect()
        });
        if !selector.is_empty() || terms.is_some() { Some(Self { selector, terms }) } else { None }
    }
}

impl Filter for NodeAffinity {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        reasons.extend(unmet(&self.selector, node).cloned().map(Reason::NodeSelector));
        match self.terms.as_ref().map(|terms| terms.iter().min_by_key(|term| unmet(term, node).count())) {
            Some(Some(closest)) => reasons.extend(unmet(closest, node).cloned().map(Some).map(Reason::NodeAffinity)),
            Some(None) => reasons.push(Reason::NodeAffinity(None)),
            None => {}
        }
    }
}

fn unmet<'a>(requirements: &'a Conjunction, node: &'a NodeInfo) -> impl Iterator<Item = &'a Arc<Requirement>> {
    requirements.iter().filter(|(_, nodes)| !nodes.contains(node.id)).map(|(requirement, _)| requirement)
}

/// If every term names its node, as a DaemonSet's pods do, the scheduler looks at those nodes only.
pub fn named_nodes(state: &State, pod: &Pod, blockers: &mut Vec<Blocker>) -> Option<NodeSet> {
    let terms = &pod.spec.affinity.node_affinity.required.as_ref()?.node_selector_terms;
    if terms.is_empty() || terms.iter().any(|term| naming(term).next().is_none()) {
        return None;
    }
    let names = terms.iter().filter_map(|term| naming(term).flat_map(|field| &field.values).all_equal_value().ok());
    let names = names.collect_vec();
    if names.is_empty() {
        blockers.push(Blocker::ConflictingNodeNames);
        return None;
    }
    Some(state.index().set_of(names.into_iter().filter_map(|name| state.index().id(name))))
}

fn naming(term: &NodeSelectorTerm) -> impl Iterator<Item = &Requirement> {
    term.match_fields.iter().filter(|field| field.key == NODE_NAME_FIELD && field.operator == Operator::In)
}
