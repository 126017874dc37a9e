//! Random nodes, and random ways of choosing among them.

use serde_json::{Value, json};

use super::world::{BETA_ZONE, DRIVERS, EBS_ZONE, HOSTNAME, REGION, World, ZONE, ZONES};

const TAINT_KEYS: [&str; 3] = ["dedicated", "gpu", "node.kubernetes.io/unschedulable"];
const EFFECTS: [&str; 3] = ["NoSchedule", "NoExecute", "PreferNoSchedule"];
const DISKS: [&str; 2] = ["ssd", "hdd"];

pub(super) fn all(world: &World) -> Vec<Value> {
    world.nodes.iter().flat_map(|name| [Some(node(world, name)), csi_node(world, name)]).flatten().collect()
}

fn node(world: &World, name: &str) -> Value {
    let dice = &world.dice;
    let (zone, has_zone) = (dice.pick(&ZONES), dice.chance(88));
    let taints = TAINT_KEYS.map(|key| {
        dice.maybe(10, || json!({"key": key, "value": dice.pick(&["", "a", "b"]), "effect": dice.pick(&EFFECTS)}))
    });
    json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": name, "labels": {
            HOSTNAME: dice.maybe(95, || if dice.chance(95) { name } else { "shared" }),
            ZONE: if has_zone { Some(zone) } else { None },
            BETA_ZONE: dice.maybe(if has_zone { 30 } else { 10 }, || zone),
            REGION: dice.maybe(if has_zone { 90 } else { 10 }, || "north"),
            EBS_ZONE: dice.maybe(70, || zone),
            "disk": dice.maybe(75, || dice.pick(&DISKS)),
            "rank": dice.maybe(80, || dice.pick(&["1", "2", "5", "10", "high"])),
            "sandbox": dice.maybe(60, || "true"),
            "eks.amazonaws.com/nodegroup": dice.pick(&["general", "batch"]),
        }},
        "spec": {"unschedulable": dice.chance(8), "taints": taints},
        "status": {"capacity": {
            "cpu": dice.pick(&["2", "3500m", "4", "8"]),
            "memory": dice.pick(&["4Gi", "8G", "8Gi", "16Gi"]),
            "pods": if dice.chance(20) { dice.number(1..=4) } else { 110 },
            "ephemeral-storage": dice.maybe(85, || "10Gi"),
            "example.com/gpu": dice.maybe(40, || dice.number(0..=3)),
            "hugepages-2Mi": dice.maybe(40, || "64Mi"),
        }},
    })
}

fn csi_node(world: &World, name: &str) -> Option<Value> {
    let dice = &world.dice;
    let drivers = DRIVERS.map(|driver| {
        dice.maybe(85, || json!({"name": driver, "nodeID": name, "allocatable": dice.maybe(80, || json!({"count": dice.number(0..=3)}))}))
    });
    let migrated = dice.maybe(70, || "kubernetes.io/gce-pd,kubernetes.io/aws-ebs");
    if !dice.chance(85) {
        return None;
    }
    Some(json!({
        "apiVersion": "storage.k8s.io/v1", "kind": "CSINode",
        "metadata": {"name": name, "annotations": {"storage.alpha.kubernetes.io/migrated-plugins": migrated}},
        "spec": {"drivers": drivers},
    }))
}

pub(super) fn toleration(world: &World) -> Value {
    let dice = &world.dice;
    let effect = dice.maybe(50, || dice.pick(&EFFECTS));
    match dice.number(1..=5) {
        1 => json!({"operator": "Exists", "effect": effect}),
        2 | 3 => json!({"key": dice.pick(&TAINT_KEYS), "operator": "Exists", "effect": effect}),
        _ => json!({"key": dice.pick(&TAINT_KEYS), "value": dice.pick(&["", "a", "b"]), "effect": effect}),
    }
}

pub(super) fn node_selector(world: &World) -> Value {
    let dice = &world.dice;
    json!({"disk": dice.maybe(70, || dice.pick(&DISKS)), ZONE: dice.maybe(40, || dice.pick(&ZONES))})
}

/// Required terms, for a pod or for a volume.
pub(super) fn terms(world: &World) -> Value {
    let dice = &world.dice;
    let by_name = dice.chance(25);
    let field = |_| {
        let name = if dice.chance(90) { world.node() } else { "node-gone".into() };
        json!({"key": "metadata.name", "operator": if dice.chance(80) { "In" } else { "NotIn" }, "values": [name]})
    };
    let terms = dice.several(1..=2, |_| {
        json!({
            "matchExpressions": dice.maybe(if by_name { 30 } else { 95 }, || dice.several(1..=2, |_| requirement(world))),
            "matchFields": dice.maybe(if by_name { 95 } else { 8 }, || dice.several(1..=2, field)),
        })
    });
    json!({"nodeSelectorTerms": terms})
}

fn requirement(world: &World) -> Value {
    let dice = &world.dice;
    let set = dice.pick(&["In", "In", "NotIn"]);
    match dice.number(1..=5) {
        1 => json!({"key": ZONE, "operator": set, "values": dice.several(1..=2, |_| dice.pick(&ZONES))}),
        2 => json!({"key": "disk", "operator": set, "values": [dice.pick(&DISKS)]}),
        3 => {
            json!({"key": dice.pick(&["disk", "sandbox", "unknown"]), "operator": dice.pick(&["Exists", "DoesNotExist"])})
        }
        4 => json!({"key": "rank", "operator": dice.pick(&["Gt", "Lt"]), "values": [dice.pick(&["1", "2", "6"])]}),
        _ => json!({"key": HOSTNAME, "operator": set, "values": dice.several(1..=3, |_| world.node())}),
    }
}
