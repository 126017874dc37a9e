//! Words for node labels that do not match.

use berth_model::{
    Name,
    api::{NODE_NAME_FIELD, Operator, Requirement, label},
};
use itertools::Itertools;

use super::Explainer;
use crate::{
    schedule::NodeInfo,
    words::{list, near},
};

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
        match self.matched_by_no_node(wanted) {
            Some(why) => format!("{source} needs {wanted}, {why}"),
            None => format!("{source} needs {wanted}; {}", Self::label_of(&wanted.key, node)),
        }
    }

    /// If no node meets a requirement: that, and what the nodes have instead.
    pub(super) fn matched_by_no_node(self, wanted: &Requirement) -> Option<String> {
        let index = self.state.index();
        if !index.matching(wanted).is_clear() {
            return None;
        }
        let key = &wanted.key;
        let misnamed =
            wanted.values.iter().filter(|_| key == label::HOSTNAME).find_map(|name| self.state.node_named(name));
        let values = || index.topology(key).domains.iter().map(|(value, _)| value.as_str());
        let instead = match misnamed {
            Some(node) => format!(": that is a node's name, but {}", Self::label_of(key, node)),
            None if values().next().is_none() => self.near_keys(key),
            None if key == label::HOSTNAME => String::new(),
            None => {
                let closest = wanted.values.iter().flat_map(|value| near(value, values()));
                format!(
                    " (nodes have {})",
                    list(closest.chain(values()).unique().map(|value| format!("{key}={value}")))
                )
            }
        };
        Some(format!("which no node has{instead}"))
    }

    pub(super) fn lacks_label(self, key: &Name, node: &NodeInfo) -> String {
        if self.state.index().topology(key).domains.is_empty() {
            format!("no node has that label{}", self.near_keys(key))
        } else {
            format!("{} lacks that label", node.name())
        }
    }

    fn near_keys(self, key: &str) -> String {
        let keys = near(key, self.state.index().label_keys().map(Name::as_str));
        keys.first().map(|key| format!(" (the nearest label is {key})")).unwrap_or_default()
    }

    pub(super) fn label_of(key: &str, node: &NodeInfo) -> String {
        match node.labels().get(key) {
            Some(value) => format!("{} has {key}={value}", node.name()),
            None => format!("{} has no label {key}", node.name()),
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
