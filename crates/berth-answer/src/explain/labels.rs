//! Words for node labels that do not match.

use berth_engine::schedule::{NodeInfo, State};
use berth_model::Name;
use berth_model::api::{NODE_NAME_FIELD, Operator, Requirement, label};
use itertools::Itertools;

use super::Explainer;
use crate::words::{list, near};

impl Explainer<'_> {
    /// The nodes to which the pod's affinity pins it by name.
    pub(super) fn pinned(self) -> String {
        let terms =
            self.pod.spec.affinity.node_affinity.required.iter().flat_map(|required| &required.node_selector_terms);
        let fields = terms.flat_map(|term| &term.match_fields).filter(|field| field.operator == Operator::In);
        let nodes = list(fields.flat_map(|field| &field.values).unique().map(|name| self.node_or_missing(name)));
        format!("its {} pins it to {nodes}", if self.pod.is_from_daemon_set() { "DaemonSet" } else { "node affinity" })
    }

    pub(super) fn label_unmet(self, source: &str, wanted: &Requirement, node: &NodeInfo) -> String {
        if wanted.key == NODE_NAME_FIELD {
            return format!("{source} needs {wanted}, which rules out {}", node.name());
        }
        match matched_by_no_node(self.state, wanted) {
            Some(why) => format!("{source} needs {wanted}, {why}"),
            None => format!("{source} needs {wanted}; {}", label_of(&wanted.key, node)),
        }
    }

    pub(super) fn lacks_label(self, key: &Name, node: &NodeInfo) -> String {
        if self.state.index().topology(key).domains.is_empty() {
            format!("no node has that label{}", near_keys(self.state, key))
        } else {
            format!("{} lacks that label", node.name())
        }
    }

    /// A node's topology domain as a place: `on node-a`, or `in zone-a`.
    pub(super) fn place(key: &Name, node: &NodeInfo) -> String {
        match node.labels().get(key) {
            Some(value) if key != label::HOSTNAME => Self::domain(key, value),
            _ => format!("on {}", node.name()),
        }
    }

    pub(super) fn domain(key: &Name, value: &Name) -> String {
        match key.as_str() {
            label::HOSTNAME => format!("on {value}"),
            label::ZONE | label::ZONE_BETA | label::REGION | label::REGION_BETA => format!("in {value}"),
            _ => format!("on nodes with {key}={value}"),
        }
    }
}

/// If no node meets a requirement: that, and what the nodes have instead.
pub(super) fn matched_by_no_node(state: &State, wanted: &Requirement) -> Option<String> {
    let index = state.index();
    if !index.matching(wanted).is_clear() {
        return None;
    }
    let key = &wanted.key;
    let named = wanted.values.iter().find_map(|name| state.node_named(name));
    let values = || index.topology(key).domains.iter().map(|(value, _)| value.as_str());
    let instead = match named {
        Some(node) if key == label::HOSTNAME => format!(": that is a node's name, but {}", label_of(key, node)),
        _ if values().next().is_none() => near_keys(state, key),
        _ if key == label::HOSTNAME => String::new(),
        _ => {
            let closest = wanted.values.iter().flat_map(|value| near(value, values()));
            format!(" (nodes have {})", list(closest.chain(values()).unique().map(|value| format!("{key}={value}"))))
        }
    };
    Some(format!("which no node has{instead}"))
}

fn near_keys(state: &State, key: &str) -> String {
    let keys = near(key, state.index().label_keys().map(Name::as_str).filter(|other| *other != key));
    keys.first().map(|key| format!(" (the nearest label is {key})")).unwrap_or_default()
}

pub(super) fn label_of(key: &str, node: &NodeInfo) -> String {
    match node.labels().get(key) {
        Some(value) => format!("{} has {key}={value}", node.name()),
        None => format!("{} has no label {key}", node.name()),
    }
}
