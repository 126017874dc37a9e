//! From the names on the command line to nodes and groups.

use berth_engine::schedule::State;
use berth_engine::supply::NodeGroup;
use berth_model::api::LabelSelector;
use berth_model::{Kind, Name};
use itertools::Itertools;

use crate::words;

/// Names that lead to no nodes.
#[derive(Debug, thiserror::Error)]
pub enum SelectionError {
    /// There is no such node or group.
    #[error("no {what} named {name}{hint}")]
    Unknown {
        /// `node` or `node group`.
        what: &'static str,
        /// The name that was asked for.
        name: String,
        /// The near names, in words.
        hint: String,
    },
    /// A selector matches no node.
    #[error("no node has {0}")]
    NothingSelected(LabelSelector),
    /// No node is in any group.
    #[error("no node has {0}; name the label that holds a node's group with --group-label")]
    NoGroups(String),
    /// No node has a zone.
    #[error("no node has the label topology.kubernetes.io/zone")]
    NoZones,
}

impl SelectionError {
    pub(super) fn unknown(what: &'static str, name: &str, known: &[&str]) -> Self {
        let hint = match words::near(name, known.iter().copied()).as_slice() {
            [] if known.is_empty() => "; there are none".into(),
            [] => format!("; there are {}", words::list(known)),
            near => words::suggestion(near),
        };
        Self::Unknown { what, name: name.into(), hint }
    }
}

/// The named nodes in the order given, or with no names, those that the selector matches.
pub fn named(state: &State, arguments: &[String], selector: &LabelSelector) -> Result<Vec<Name>, SelectionError> {
    if arguments.is_empty() {
        let matching = state.nodes().filter(|node| selector.matches(node.labels()));
        let names = matching.map(|node| node.name().clone()).collect_vec();
        return if names.is_empty() { Err(SelectionError::NothingSelected(selector.clone())) } else { Ok(names) };
    }
    let mut names = Vec::new();
    for argument in arguments {
        let name = match argument.split_once('/') {
            Some((kind, name)) if Kind::from_argument(kind) == Some(Kind::Node) => name,
            _ => argument,
        };
        let Some(node) = state.node_named(name) else {
            let known = state.nodes().map(|node| node.name().as_str()).collect_vec();
            return Err(SelectionError::unknown("node", name, &known));
        };
        names.push(node.name().clone());
    }
    Ok(names.into_iter().unique().collect())
}

/// The nodes of a group.
pub fn of_group(state: &State, group: &str, label: Option<&str>) -> Result<Vec<Name>, SelectionError> {
    let members = state.nodes().filter(|node| node.group_by(label).is_some_and(|name| name == group));
    let names = members.map(|node| node.name().clone()).collect_vec();
    if names.is_empty() {
        let known = state.nodes().filter_map(|node| node.group_by(label)).map(Name::as_str).sorted().dedup();
        return Err(SelectionError::unknown("node group", group, &known.collect_vec()));
    }
    Ok(names)
}

/// Those of `groups` that are named, or with no names all. `label` is the one by which they were found.
pub(super) fn groups_named<'a>(
    groups: &'a [NodeGroup],
    names: &[String],
    label: Option<&str>,
) -> Result<Vec<&'a NodeGroup>, SelectionError> {
    if groups.is_empty() {
        let wanted = label.map_or("a label of a known kind of node group".into(), |key| format!("the label {key}"));
        return Err(SelectionError::NoGroups(wanted));
    }
    let known = groups.iter().map(|group| group.name.as_str()).collect_vec();
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(SelectionError::unknown("node group", unknown, &known));
    }
    Ok(groups.iter().filter(|group| names.is_empty() || names.iter().any(|name| *name == group.name)).collect())
}
