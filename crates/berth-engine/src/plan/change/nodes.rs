//! The nodes that a change asks for.

use std::sync::Arc;

use berth_model::api::{Effect, Taint, label};
use berth_model::infrastructure::{GroupAction, GroupChange, GroupName, GroupSpec, Service};
use berth_model::{Labels, Name};
use itertools::Itertools;

use super::matching::{Matched, group_label};
use crate::platform::{self, Platform};
use crate::schedule::State;
use crate::supply::{NewMachine, NodeGroup, NodeTemplate, Shape, Zone};

const AKS_SPOT: &str = "kubernetes.azure.com/scalesetpriority";

/// No group is made larger than this, whatever the change says. It is the most that Kubernetes supports.
const MOST_NODES: usize = 5000;

/// The labels and taints that the change sets or removes. Those from other sources stay.
pub(super) fn live_edits(change: &GroupChange) -> Shape {
    let (blank, Some(after)) = (GroupSpec::named(GroupName::Fixed(Name::default())), &change.after) else {
        return Shape::default();
    };
    let before = change.before.as_ref().unwrap_or(&blank);

    let removed = before.labels.keys().filter(|key| !after.labels.contains(key)).map(|key| (key.clone(), None));
    let set = after.labels.iter().filter(|(key, value)| before.labels.get(key) != Some(value));
    Shape {
        labels: removed.chain(set.map(|(key, value)| (key.clone(), Some(value.clone())))).collect(),
        removed_taints: before.taints.iter().filter(|taint| !after.taints.contains(taint)).cloned().collect(),
        taints: after.taints.iter().filter(|taint| !before.taints.contains(taint)).cloned().collect(),
        ..Shape::default()
    }
}

/// Whether a roll comes before the new labels and taints are sent. GKE sends them first.
pub(super) fn is_edited_after_roll(change: &GroupChange) -> bool {
    change.action == GroupAction::Roll && change.service != Service::Gke
}

/// How the group's new nodes differ from its old ones.
pub(super) fn shape(state: &State, change: &GroupChange) -> Shape {
    let Some(after) = &change.after else { return Shape::default() };
    let before = change.before.as_ref();
    let mut shape = if is_edited_after_roll(change) { Shape::default() } else { live_edits(change) };

    // A spot group may get any of its types, so the smallest counts.
    let size = |name: &&Name| crate::machine::named(name).map(|machine| (machine.cpus, machine.memory));
    let machine = if after.is_spot { after.machines.iter().min_by_key(size) } else { after.machines.first() };
    if before.is_none_or(|before| before.machines != after.machines) {
        shape.machine = machine.map(|name| NewMachine::new(state, name));
    }
    if before.is_none_or(|before| before.max_pods != after.max_pods) {
        shape.max_pods = after.max_pods;
    }

    shape.labels.extend(after.arch.clone().map(|arch| (label::ARCH.into(), Some(arch))));
    if before.is_none_or(|before| before.is_windows != after.is_windows) {
        shape.labels.push((label::OS.into(), Some(if after.is_windows { "windows" } else { "linux" }.into())));
    }
    if before.is_none_or(|before| before.is_spot != after.is_spot) {
        mark_spot(&mut shape, change.service, after.is_spot);
    }
    shape
}

fn mark_spot(shape: &mut Shape, service: Service, is_spot: bool) {
    let (key, spot, other) = match service {
        Service::Eks => ("eks.amazonaws.com/capacityType", "SPOT", Some("ON_DEMAND")),
        Service::Gke => ("cloud.google.com/gke-spot", "true", None),
        Service::Aks => (AKS_SPOT, "spot", None),
    };
    shape.labels.push((key.into(), if is_spot { Some(spot) } else { other }.map(Name::from)));
    if service == Service::Aks {
        let taints = if is_spot { &mut shape.taints } else { &mut shape.removed_taints };
        taints.push(Taint { key: AKS_SPOT.into(), value: spot.into(), effect: Effect::NoSchedule });
    }
}

/// The name that the nodes' label gets.
pub(super) fn new_name(spec: &GroupSpec) -> Name {
    match &spec.name {
        GroupName::Fixed(name) => name.clone(),
        GroupName::Prefix(prefix) => format!("{prefix}generated").into(),
    }
}

/// The zone of each node that the group has after the change.
pub(super) fn zones(state: &State, group: &Matched<'_>) -> Vec<Zone> {
    let Some(after) = &group.change.after else { return vec![] };
    let region = state.nodes().find_map(|node| node.labels().get(label::REGION)).cloned().unwrap_or_default();
    let named = after.zones.iter().map(|zone| {
        if group.change.service == Service::Aks { format!("{region}-{zone}").into() } else { zone.clone() }
    });

    let mut zones = named.collect_vec();
    if zones.is_empty() {
        let present =
            if group.members.is_empty() { state.nodes().collect_vec() } else { group.members.iter().collect() };
        zones = present.iter().map(|node| node.node.zone().cloned().unwrap_or_default()).sorted().dedup().collect();
    }
    let each = if group.change.service == Service::Gke { zones.len() } else { 1 };
    let size = after.size.map_or(group.members.len().max(each), |size| size.saturating_mul(each));
    zones.into_iter().cycle().take(size.min(MOST_NODES)).collect()
}

/// New nodes of the group in these zones, under the group name `name`.
pub(super) fn launches(
    state: &State,
    group: &Matched<'_>,
    name: &Name,
    zones: &[Zone],
) -> Vec<(Name, Arc<NodeTemplate>)> {
    let mut shape = shape(state, group.change);
    shape.labels.push((group_label(group.change.service).into(), Some(name.clone())));

    let models = models(state, group);
    let numbered = zones.iter().zip(1..).filter_map(|(zone, number)| {
        let model = models.iter().find(|model| model.zone() == *zone).or(models.first())?;
        let template = shape.apply(state, moved_to(model.clone(), zone).upgraded());
        Some((format!("added-{name}-{number}").into(), Arc::new(template)))
    });
    numbered.collect()
}

/// The group's own nodes, or for a new group other nodes without what their groups gave them.
fn models(state: &State, group: &Matched<'_>) -> Vec<NodeTemplate> {
    if let Some(first) = group.members.first() {
        let own = NodeGroup::of(state, group.name.clone(), Platform::of(first.labels()), group.members.clone());
        return own.templates.into_values().collect();
    }
    let others = state.nodes().sorted_by_key(|node| !node.labels().contains(group_label(group.change.service)));
    let bare = others.unique_by(|node| node.node.zone()).map(|node| {
        let template = NodeTemplate::copy_of(state, node);
        let is_of_any_node = |key: &str| !platform::is_users_label(key) && !platform::is_group_label(key);
        let labels: Labels = template
            .labels
            .iter()
            .filter(|(key, _)| is_of_any_node(key))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        let mut bare = NodeTemplate { labels, taints: vec![], agents: vec![], ..template };
        bare.labels.insert(group_label(group.change.service), group.name.clone());
        bare
    });
    bare.collect()
}

fn moved_to(mut template: NodeTemplate, zone: &Zone) -> NodeTemplate {
    let old = template.zone();
    let keys = template
        .labels
        .iter()
        .filter(|(key, value)| key.ends_with("/zone") && **value == old)
        .map(|(key, _)| key.clone());
    for key in keys.collect_vec() {
        template.labels.insert(key, zone.clone());
    }
    template
}
