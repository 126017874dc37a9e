//! The groups in Cluster Autoscaler's status, and their nodes. The status names no node, so names are matched.

use berth_model::Name;
use berth_model::api::{GroupStatus, Node, annotation};
use itertools::Itertools;

use super::cluster_api;
use crate::autoscaler::decision::{Autoscaler, LAUNCHED_FOR, NewNode, ScalingGroup};
use crate::platform::{self, EKSCTL_GROUP, KOPS_GROUP, Platform};
use crate::schedule::{NodeInfo, State};
use crate::supply::{NodeGroup, NodeTemplate};

const UUID_LENGTH: usize = 36;

pub(super) struct Group {
    pub name: ScalingGroup,
    pub status: GroupStatus,
    /// Its nodes in the cluster as it was read.
    pub members: Vec<Name>,
    /// The nodes that it may take as its template: one for each zone. None if it has no nodes.
    pub nodes: Vec<NewNode>,
}

impl Group {
    pub fn new(state: &State, status: &GroupStatus) -> Self {
        let (cluster, id) = (state.cluster(), &status.name);
        let members = state.nodes().filter(|node| is_member(id, &node.node)).cloned().collect_vec();
        let names = members.iter().map(|node| node.name().clone()).collect();
        let by_label = members.iter().find_map(|node| node.group.clone());
        let name = by_label.or_else(|| own_name(id).map(Name::from)).unwrap_or_else(|| id.clone());

        let mut nodes = copies(state, &name, members).map(|template| (template, false)).collect_vec();
        if nodes.is_empty() {
            nodes.extend(cluster_api::template(cluster, id).map(|template| (template, true)));
        }
        let nodes = nodes.into_iter().map(|(mut template, is_estimate)| {
            template.labels.insert(LAUNCHED_FOR, id.clone());
            NewNode { template, is_estimate, under_way: None }
        });
        Self {
            name: ScalingGroup { autoscaler: Autoscaler::ClusterAutoscaler, name, id: id.clone() },
            status: status.clone(),
            members: names,
            nodes: nodes.collect(),
        }
    }

    /// How many nodes it has asked for that have not joined.
    pub fn upcoming(&self) -> usize {
        let health = &self.status.health;
        health.cloud_provider_target.saturating_sub(health.node_counts.registered.total.max(self.members.len()))
    }
}

fn copies(state: &State, name: &Name, mut members: Vec<NodeInfo>) -> impl Iterator<Item = NodeTemplate> {
    let is_good = |node: &NodeInfo| !node.node.is_unready() && !node.node.spec.unschedulable;
    if members.iter().any(is_good) {
        members.retain(is_good);
    }
    let platform = members.first().map(|node| Platform::of(node.labels()));
    let group = platform.map(|platform| NodeGroup::of(state, name.clone(), platform, members));
    group.into_iter().flat_map(|group| group.templates.into_values())
}

/// The name that users know a group by, where its id holds that whole.
fn own_name(id: &str) -> Option<&str> {
    let of_aks = || id.strip_prefix("aks-")?.strip_suffix("-vmss")?.rsplit_once('-').map(|(pool, _)| pool);
    eks_name(id).or_else(of_aks).or_else(|| id.rsplit_once('/').map(|(_, last)| last))
}

fn eks_name(id: &str) -> Option<&str> {
    let rest = id.strip_prefix("eks-")?;
    let (name, uuid) = rest.split_at_checked(rest.len().checked_sub(UUID_LENGTH)?)?;
    if uuid.chars().all(|letter| letter == '-' || letter.is_ascii_hexdigit()) { name.strip_suffix('-') } else { None }
}

fn is_member(id: &str, node: &Node) -> bool {
    let (name, labels, annotations) = (&node.metadata.name, &node.metadata.labels, &node.metadata.annotations);
    if labels.contains(platform::KARPENTER_POOL) || labels.contains(LAUNCHED_FOR) {
        return false;
    }
    if let Some(group) = eks_name(id) {
        return labels.get(platform::EKS_GROUP).is_some_and(|own| own == group);
    }
    if let Some((_, instance_group)) = id.split_once("/instanceGroups/") {
        let suffix = instance_group.strip_suffix("grp").and_then(|start| name.strip_prefix(start));
        return suffix.is_some_and(|suffix| !suffix.contains('-'));
    }
    if let Some(owner) = annotations.get(annotation::MACHINE_OWNER) {
        return cluster_api::owns(id, annotations.get(annotation::MACHINE_NAMESPACE), owner);
    }

    let is_of_eksctl = |own: &Name| id.contains(&format!("-nodegroup-{own}-NodeGroup-"));
    let is_of_kops = |own: &Name| id.split_once('.').is_some_and(|(first, _)| first == own);
    (id.ends_with("-vmss") && name.starts_with(id))
        || labels.get(EKSCTL_GROUP).is_some_and(is_of_eksctl)
        || labels.get(KOPS_GROUP).is_some_and(is_of_kops)
        || platform::group_of(labels).is_some_and(|own| own == id)
}
