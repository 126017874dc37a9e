//! `azurerm_kubernetes_cluster_node_pool`, and the default pool of an `azurerm_kubernetes_cluster`.

use berth_model::api::Taint;
use berth_model::infrastructure::{
    ApplyRefusal, GroupAction, GroupChange, GroupName, GroupSpec, Order, RollSettings, Service,
};
use serde_json::Value;

use super::resource::{Effects, Planned, Resource, at, count, labels, number, text, texts};

const ROTATE: GroupAction = GroupAction::Replace(Order::Rotate);

/// The provider plans each of these as an update.
const EFFECTS: Effects<'_> = &[
    (
        ROTATE,
        &[
            "/vm_size",
            "/zones",
            "/max_pods",
            "/os_disk_size_gb",
            "/os_disk_type",
            "/kubelet_config",
            "/kubelet_disk_type",
            "/linux_os_config",
            "/vnet_subnet_id",
            "/pod_subnet_id",
            "/snapshot_id",
            "/fips_enabled",
            "/host_encryption_enabled",
            "/node_public_ip_enabled",
            "/ultra_ssd_enabled",
            "/name",
            "/only_critical_addons_enabled",
        ],
    ),
    (GroupAction::Roll, &["/orchestrator_version", "/os_sku"]),
    (GroupAction::Update, &["/node_labels", "/node_taints"]),
    (GroupAction::Resize, &["/node_count"]),
];
const NEEDED: &[&str] = &["/node_taints", "/vm_size", "/zones"];
const CRITICAL_ONLY: &str = "CriticalAddonsOnly=true:NoSchedule";

pub(super) fn pool(resource: &Resource) -> GroupChange {
    // For a new pool, the provider computes what is not given.
    let is_computed = resource.planned != Planned::Update;
    let needed = if is_computed { NEEDED } else { &[NEEDED, &["/node_labels", "/node_count"]].concat() };
    let mut change = resource.group(Service::Aks, EFFECTS, needed, spec);
    let id = resource.either("/kubernetes_cluster_id");
    change.cluster = id.and_then(|id| id.rsplit('/').next().map(Into::into)).unwrap_or_default();
    if change.action == ROTATE && change.after.as_ref().is_some_and(|after| after.temporary_name.is_none()) {
        change.refusal = Some(ApplyRefusal::NoTemporaryName);
    }
    change
}

pub(super) fn default_pool(cluster: &Resource) -> GroupChange {
    GroupChange { cluster: cluster.either("/name").unwrap_or_default(), ..pool(&cluster.part("/default_node_pool/0")) }
}

fn spec(side: &Value) -> GroupSpec {
    let upgrade = at(side, "/upgrade_settings/0");
    let mut taints = texts(&side["node_taints"]);
    taints.extend((side["only_critical_addons_enabled"] == true).then(|| CRITICAL_ONLY.into()));
    GroupSpec {
        machines: text(&side["vm_size"]).into_iter().collect(),
        is_windows: side["os_type"] == "Windows",
        is_spot: side["priority"] == "Spot",
        labels: labels(&side["node_labels"]),
        taints: taints.iter().filter_map(|taint| taint.parse::<Taint>().ok()).collect(),
        size: number(&side["node_count"]).or(number(&side["min_count"])),
        zones: texts(&side["zones"]),
        max_size: number(&side["max_count"]).filter(|most| *most > 0),
        max_pods: number(&side["max_pods"]).filter(|pods| *pods > 0),
        roll: RollSettings {
            max_surge: count(&upgrade["max_surge"]),
            max_unavailable: count(&upgrade["max_unavailable"]),
            drain_seconds: number(&upgrade["drain_timeout_in_minutes"])
                .filter(|minutes| *minutes > 0)
                .map(|minutes| minutes as u64 * 60),
            ..RollSettings::default()
        },
        temporary_name: text(&side["temporary_name_for_rotation"]),
        ..GroupSpec::named(GroupName::Fixed(text(&side["name"]).unwrap_or_default()))
    }
}
