//! Nodes that are launched and replaced alike.

use std::collections::BTreeMap;

use berth_model::api::{Taint, resource};
use berth_model::{Name, digest};
use itertools::Itertools;

use super::{NodeTemplate, Zone};
use crate::platform::{self, Platform, Strategy, Surge};
use crate::schedule::{NodeInfo, State};

/// A node group. It need not have any nodes.
#[derive(Clone, Debug)]
pub struct NodeGroup {
    /// Its name.
    pub name: Name,
    /// Whose procedure replaces its nodes.
    pub platform: Platform,
    /// Its nodes.
    pub members: Vec<NodeInfo>,
    /// What a further node would be like in each zone: as the smallest there, since any of its sizes may come.
    pub templates: BTreeMap<Zone, NodeTemplate>,
    /// What its new nodes will lack.
    pub strays: Strays,
}

/// What was put on nodes by hand, so that new nodes lack it: whatever only some of a group have, and the labels that
/// `managedFields` gives to kubectl.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Strays {
    /// The keys of labels.
    pub labels: Vec<Name>,
    /// The taints.
    pub taints: Vec<Taint>,
}

impl NodeGroup {
    /// Every group, by name. `label` holds a node's group instead of the platforms' own, and `platform` is followed
    /// instead of the one that a node's labels show.
    pub fn all(state: &State, label: Option<&str>, platform: Option<Platform>) -> Vec<Self> {
        // Two platforms can each have a group of one name.
        let mut groups: BTreeMap<(Name, Platform), Vec<NodeInfo>> = BTreeMap::new();
        for node in state.nodes() {
            let Some(name) = node.group_by(label) else { continue };
            let platform = platform.unwrap_or_else(|| Platform::of(node.labels()));
            groups.entry((name.clone(), platform)).or_default().push(node.clone());
        }
        groups.into_iter().map(|((name, platform), members)| Self::of(state, name, platform, members)).collect()
    }

    /// The group with these nodes.
    pub fn of(state: &State, name: Name, platform: Platform, members: Vec<NodeInfo>) -> Self {
        let strays = Strays::among(&members.iter().collect_vec());
        let size = |node: &NodeInfo| [resource::CPU, resource::MEMORY].map(|name| node.allocatable.get(name));
        let mut templates = BTreeMap::new();
        for node in members.iter().sorted_by_key(|node| size(node)) {
            let zone = node.node.zone().cloned().unwrap_or_default();
            templates.entry(zone).or_insert_with(|| strays.left_out_of(state, node));
        }
        Self { name, platform, members, templates, strays }
    }

    /// The node that would replace one of its members.
    pub fn template_like(&self, state: &State, member: &NodeInfo) -> NodeTemplate {
        self.strays.left_out_of(state, member)
    }

    /// The same for any node, whose group is found by the platforms' own labels.
    pub fn template_for(state: &State, node: &NodeInfo) -> NodeTemplate {
        if node.group.is_none() {
            return NodeTemplate::copy_of(state, node);
        }
        let platform = Platform::of(node.labels());
        let members =
            state.nodes().filter(|other| other.group == node.group && Platform::of(other.labels()) == platform);
        Strays::among(&members.collect_vec()).left_out_of(state, node)
    }

    /// The zone of each node that is added before a roll of `batch` nodes at a time, and removed after it.
    pub fn surge_zones(&self, strategy: Strategy, batch: usize) -> Vec<Zone> {
        let (Strategy::Default, Surge::PerZone(each)) = (strategy, self.platform.procedure().surge) else {
            return vec![];
        };
        let zones = self.templates.keys();
        let count = batch.max(each * zones.len());
        zones.cycle().take(count).cloned().collect()
    }

    /// The names of its nodes.
    pub fn member_names(&self) -> Vec<Name> {
        self.members.iter().map(|node| node.name().clone()).collect()
    }
}

impl Strays {
    fn among(nodes: &[&NodeInfo]) -> Self {
        let mut strays = Self::default();
        // The nodes of a group have few distinct sets of keys, and mostly one.
        let distinct = nodes.iter().dedup_by(|a, b| a.labels().keys().eq(b.labels().keys())).collect_vec();
        for (count, key) in distinct.iter().flat_map(|node| node.labels().keys()).sorted().dedup_with_count() {
            // A driver or a cloud controller sets topology labels on every node, and is merely late on some.
            if count < distinct.len() && !key.starts_with("topology.") {
                strays.labels.push(key.clone());
            }
        }
        // However many nodes have it.
        let by_hand = nodes.iter().filter_map(|node| digest::hand_labels(&node.node)).flatten();
        strays.labels.extend(by_hand.filter(|key| platform::is_users_label(key)));
        strays.labels.sort();
        strays.labels.dedup();
        let taints = nodes.iter().flat_map(|node| &node.node.spec.taints).filter(|taint| platform::is_lasting(taint));
        for (count, taint) in taints.sorted().dedup_with_count() {
            if count < nodes.len() {
                strays.taints.push(taint.clone());
            }
        }
        strays
    }

    fn left_out_of(&self, state: &State, node: &NodeInfo) -> NodeTemplate {
        let mut template = NodeTemplate::copy_of(state, node);
        for key in &self.labels {
            template.labels.remove(key);
        }
        template.taints.retain(|taint| !self.taints.contains(taint));
        template
    }
}
