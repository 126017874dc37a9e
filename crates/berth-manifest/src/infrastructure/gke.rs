//! `google_container_node_pool`, and the pools that are written inside a `google_container_cluster`.

use berth_model::infrastructure::{
    ApplyRefusal, GroupAction, GroupChange, GroupName, GroupSpec, RollSettings, Service,
};
use itertools::Itertools;
use serde_json::Value;

use super::resource::{Planned, Resource, at, count, items, labels, number, taints, text, texts};

const LIVE: &[&str] = &["/node_config/0/labels", "/node_config/0/taint"];
const SIZE: &[&str] = &["/node_count", "/node_locations"];
/// Of a node's configuration, only these change without a new node.
const WITHOUT_ROLL: &[&str] = &["labels", "taint", "effective_taints", "tags"];
const NEEDED: &[&str] = &["/node_config/0/taint", "/node_config/0/machine_type"];
const DEFAULT_MACHINE: &str = "e2-medium";

pub(super) fn pool(resource: &Resource) -> GroupChange {
    let keys =
        [&resource.before, &resource.after].into_iter().filter_map(|side| at(side, "/node_config/0").as_object());
    let keys = keys.flat_map(serde_json::Map::keys).unique().filter(|key| !WITHOUT_ROLL.contains(&key.as_str()));
    let rolling = keys.map(|key| format!("/node_config/0/{key}")).collect_vec();
    let rolling = ["/version"].into_iter().chain(rolling.iter().map(String::as_str)).collect_vec();

    // For a new pool, the provider computes what is not given.
    let needed = if resource.planned == Planned::Update { &[NEEDED, LIVE, SIZE].concat() } else { NEEDED };
    let effects = [(GroupAction::Roll, &rolling[..]), (GroupAction::Update, LIVE), (GroupAction::Resize, SIZE)];
    let mut change = resource.group(Service::Gke, &effects, needed, spec);
    change.cluster =
        resource.either("/cluster").and_then(|id| id.rsplit('/').next().map(Into::into)).unwrap_or_default();
    if matches!(change.action, GroupAction::Delete | GroupAction::Replace(_)) {
        match resource.before["deletion_policy"].as_str() {
            Some("PREVENT") => change.refusal = Some(ApplyRefusal::DeletionPrevented),
            Some("ABANDON") if change.action == GroupAction::Delete => change.action = GroupAction::None,
            _ => {}
        }
    }
    change
}

/// The pools inside a cluster that is updated.
pub(super) fn inline_pools(cluster: &Resource) -> Vec<GroupChange> {
    let pools = (0..items(&cluster.before["node_pool"]).count())
        .map(|position| pool(&cluster.part(&format!("/node_pool/{position}"))));
    pools.map(|pool| GroupChange { cluster: cluster.either("/name").unwrap_or_default(), ..pool }).collect()
}

fn spec(side: &Value) -> GroupSpec {
    let prefix = || GroupName::Prefix(text(&side["name_prefix"]).unwrap_or_else(|| "terraform-".into()));
    let (node, upgrade) = (at(side, "/node_config/0"), at(side, "/upgrade_settings/0"));
    let scaling = at(side, "/autoscaling/0");
    GroupSpec {
        machines: vec![text(&node["machine_type"]).unwrap_or_else(|| DEFAULT_MACHINE.into())],
        is_windows: node["image_type"].as_str().is_some_and(|image| image.to_ascii_uppercase().starts_with("WINDOWS")),
        is_spot: node["spot"] == true,
        labels: labels(&node["labels"]),
        taints: taints(&node["taint"]),
        size: number(&side["node_count"]).or(number(&side["initial_node_count"])),
        zones: texts(&side["node_locations"]),
        max_size: if number(&scaling["total_max_node_count"]).is_some_and(|total| total > 0) {
            None
        } else {
            number(&scaling["max_node_count"])
        },
        max_pods: number(&side["max_pods_per_node"]).filter(|pods| *pods > 0),
        roll: RollSettings {
            max_surge: count(&upgrade["max_surge"]),
            max_unavailable: count(&upgrade["max_unavailable"]),
            is_blue_green: upgrade["strategy"] == "BLUE_GREEN",
            is_forced: true,
            ..RollSettings::default()
        },
        ..GroupSpec::named(text(&side["name"]).map_or_else(prefix, GroupName::Fixed))
    }
}
