//! Random pods, and how they relate to each other.

use serde_json::{Value, json};

use super::world::{APPS, HOSTNAME, NAMESPACES, World, ZONE};
use super::{nodes, resources, storage};

const TOPOLOGY_KEYS: [&str; 5] = [HOSTNAME, HOSTNAME, ZONE, ZONE, "disk"];
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// A pod that has a node, whether or not it would fit there.
pub(super) fn placed(world: &World, number: usize) -> Value {
    let dice = &world.dice;
    let mut pod = pod(world, &format!("placed-{number}"), 10, 25);
    pod["spec"]["nodeName"] = if dice.chance(97) { world.node() } else { "node-gone".into() }.into();
    pod["spec"]["priorityClassName"] = dice.maybe(60, || dice.pick(&["low", "low", "high"]));
    pod["spec"]["affinity"] = dice.maybe(10, || json!({"podAntiAffinity": {REQUIRED: [affinity_term(world)]}}));
    // Start times differ, because preemption leaves ties between equal ones to chance.
    let started = format!("2025-01-01T00:{:02}:{:02}Z", dice.number(0..=59), number % 60);
    let mut status = json!({"phase": dice.pick(&["Running"; 6].iter().chain(&["Pending", "Succeeded", "Failed"]).collect::<Vec<_>>()), "startTime": started});
    if dice.chance(15) {
        resources::resizing(dice, &pod["spec"], &mut status);
    }
    if status["phase"] == "Running" {
        pod["metadata"]["deletionTimestamp"] = dice.maybe(12, || "2025-01-02T00:00:00Z");
    }
    pod["status"] = status;
    pod
}

/// A pod to be judged. Each has only a few constraints, so that the later filters are reached too.
pub(super) fn probe(world: &World, number: usize, may_be_nominated: bool) -> Value {
    let dice = &world.dice;
    let mut pod = pod(world, &format!("probe-{number}"), dice.pick(&[4, 4, 20, 60]), 40);
    let spec = &mut pod["spec"];
    spec["priorityClassName"] =
        dice.maybe(60, || dice.pick(&["low", "high", "high", "high", "patient", "system-node-critical"]));
    spec["tolerations"] = dice.maybe(50, || dice.several(1..=3, |_| nodes::toleration(world)));
    spec["nodeSelector"] = dice.maybe(12, || nodes::node_selector(world));
    spec["runtimeClassName"] = dice.maybe(6, || "sandbox");
    spec["affinity"] = json!({
        "nodeAffinity": dice.maybe(22, || json!({REQUIRED: nodes::terms(world)})),
        "podAffinity": dice.maybe(15, || json!({REQUIRED: dice.several(1..=2, |_| affinity_term(world))})),
        "podAntiAffinity": dice.maybe(18, || json!({REQUIRED: dice.several(1..=2, |_| affinity_term(world))})),
    });
    let first_key = dice.number(0..=2);
    let constraint = |position: usize| spread(world, [HOSTNAME, ZONE, "disk"][(first_key + position) % 3]);
    spec["topologySpreadConstraints"] = dice.maybe(28, || dice.several(1..=2, constraint));
    if dice.chance(4) {
        spec["volumes"] = json!([storage::ephemeral_volume()]);
    // Not both: the scheduler could never have nominated a pod whose ephemeral claim is another's.
    } else if may_be_nominated && dice.chance(8) {
        pod["status"] = json!({"nominatedNodeName": world.node()});
    } else if dice.chance(1) {
        pod["spec"]["schedulingGates"] = json!([{"name": "example.com/quota"}]);
    }
    pod
}

fn pod(world: &World, name: &str, appetite: usize, volume_chance: usize) -> Value {
    let dice = &world.dice;
    let mut spec = json!({"volumes": dice.maybe(volume_chance, || dice.several(1..=2, |position| storage::pod_volume(world, position)))});
    resources::fill(dice, &mut spec, appetite);
    let labels = json!({"app": dice.maybe(92, || dice.pick(&APPS)), "track": dice.maybe(60, || dice.pick(&["stable", "canary"]))});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": world.namespace(), "labels": labels}, "spec": spec})
}

fn selector(world: &World) -> Value {
    let dice = &world.dice;
    match dice.number(1..=20) {
        1 => Value::Null,
        2 => json!({}),
        3 => json!({"matchExpressions": [{"key": "app", "operator": dice.pick(&["Exists", "DoesNotExist"])}]}),
        4..=7 => {
            let values = dice.several(1..=2, |_| dice.pick(&APPS));
            json!({"matchExpressions": [{"key": "app", "operator": dice.pick(&["In", "NotIn"]), "values": values}]})
        }
        _ => json!({"matchLabels": {"app": dice.pick(&APPS)}}),
    }
}

fn affinity_term(world: &World) -> Value {
    let dice = &world.dice;
    let namespaces =
        || if dice.chance(40) { json!({}) } else { json!({"matchLabels": {"team": dice.pick(&["a", "b"])}}) };
    let mut term = json!({
        "labelSelector": selector(world),
        "topologyKey": dice.pick(&TOPOLOGY_KEYS),
        "namespaces": dice.maybe(20, || vec![dice.pick(&NAMESPACES)]),
        "namespaceSelector": dice.maybe(20, namespaces),
    });
    if !term["labelSelector"].is_null() {
        term[dice.pick(&["matchLabelKeys", "mismatchLabelKeys"])] = dice.maybe(20, || vec!["track"]);
    }
    term
}

fn spread(world: &World, key: &str) -> Value {
    let dice = &world.dice;
    let (selector, is_hard) = (selector(world), dice.chance(90));
    let policy = || dice.maybe(40, || dice.pick(&["Honor", "Ignore"]));
    json!({
        "topologyKey": key, "maxSkew": dice.pick(&[1, 1, 1, 2]),
        "whenUnsatisfiable": if is_hard { "DoNotSchedule" } else { "ScheduleAnyway" },
        "minDomains": dice.maybe(if is_hard { 20 } else { 0 }, || dice.number(2..=5)),
        "nodeAffinityPolicy": policy(), "nodeTaintsPolicy": policy(),
        "matchLabelKeys": dice.maybe(if selector.is_null() { 0 } else { 20 }, || vec!["track"]),
        "labelSelector": selector,
    })
}

pub(super) fn budget(world: &World, number: usize) -> Value {
    json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget",
        "metadata": {"name": format!("budget-{number}"), "namespace": world.namespace()},
        "spec": {"selector": selector(world), "minAvailable": 1},
        "status": {"disruptionsAllowed": world.dice.number(0..=1), "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 1},
    })
}
