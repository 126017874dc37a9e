//! Random pods for the routing decision: every way to declare resources, and every shape that a patch must fit.

use serde_json::{Value, json};

use super::dice::{Dice, tidy};

/// The namespaces that the pods use.
const NAMESPACES: [&str; 4] = ["default", "default", "legacy", "kube-system"];

/// A valid pod, for a pool with this label and taint.
pub fn routing_pod(dice: &Dice, number: usize, label: (&str, &str), taint: (&str, &str)) -> Value {
    let (thorough, pod_level) = (dice.pick(&[0, 70, 100, 100]), dice.chance(15));
    let amounts = |chance| {
        let amount = |some| dice.maybe(chance, || if dice.chance(96) { some } else { "0" });
        json!({"cpu": amount("100m"), "memory": amount("64Mi")})
    };
    let container = |name: String, is_init: bool| {
        let (mut requests, limits) = (amounts(thorough * 8 / 10), amounts(thorough));
        // A request may not be above its limit.
        ["cpu", "memory"].iter().filter(|name| limits[name] == "0").for_each(|name| requests[name] = Value::Null);
        json!({
            "name": name, "image": "main", "restartPolicy": dice.maybe(if is_init { 50 } else { 0 }, || "Always"),
            "resources": dice.maybe(if thorough > 0 { 100 } else { 50 }, || json!({"requests": requests, "limits": limits})),
        })
    };
    let whole = || json!({"cpu": dice.maybe(75, || "1"), "memory": dice.maybe(75, || "1Gi")});
    let owner = || json!([{"apiVersion": "apps/v1", "kind": dice.pick(&["DaemonSet", "ReplicaSet"]), "name": format!("owner-{number}"), "uid": "u", "controller": dice.chance(85)}]);
    let (on_node, is_mirror) = (dice.chance(6), dice.chance(40));
    let toleration = |_| {
        let (key, effect) =
            (dice.pick(&[taint.0, "other"]), dice.maybe(60, || dice.pick(&["NoSchedule", "NoExecute"])));
        let seconds = dice.maybe(if effect == "NoExecute" { 50 } else { 0 }, || 60);
        match dice.number(1..=4) {
            1 => json!({"operator": "Exists", "effect": effect, "tolerationSeconds": seconds}),
            2 => json!({"key": key, "operator": "Exists", "effect": effect}),
            _ => {
                json!({"key": key, "value": dice.pick(&[taint.1, "no"]), "effect": effect, "tolerationSeconds": seconds})
            }
        }
    };
    tidy(json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {
            "name": format!("pod-{number}"), "namespace": if dice.chance(80) { "default" } else { dice.pick(&NAMESPACES) },
            "labels": dice.maybe(70, || json!({"app": dice.pick(&["web", "db", "old"]), "tier": dice.maybe(40, || dice.pick(&["edge", "core"]))})),
            "annotations": dice.maybe(40, || json!({"note": dice.maybe(70, || "x"), "kubernetes.io/config.mirror": if on_node && is_mirror { Some("hash") } else { None }})),
            "ownerReferences": dice.maybe(15, owner),
        },
        "spec": {
            "containers": dice.several(1..=2, |position| container(format!("main-{position}"), false)),
            "initContainers": dice.maybe(35, || dice.several(1..=2, |position| container(format!("init-{position}"), true))),
            "resources": if pod_level { json!({"requests": dice.maybe(60, whole), "limits": dice.maybe(80, whole)}) } else { Value::Null },
            "nodeName": if on_node { Some("node-a") } else { None },
            "nodeSelector": dice.maybe(15, || json!({dice.pick(&[label.0, "disk"]): dice.pick(&[label.1, "general"])})),
            "tolerations": dice.maybe(35, || dice.several(0..=2, toleration)),
            "affinity": dice.maybe(60, || affinity(dice, label)),
        },
    }))
}

fn affinity(dice: &Dice, (key, value): (&str, &str)) -> Value {
    let requirement = |_| match dice.number(1..=7) {
        1 => json!({"key": key, "operator": dice.pick(&["Exists", "DoesNotExist"])}),
        2 | 3 => {
            json!({"key": key, "operator": dice.pick(&["In", "In", "NotIn"]), "values": dice.several(1..=2, |_| dice.pick(&[value, "general"]))})
        }
        _ => json!({"key": "zone", "operator": "In", "values": ["a"]}),
    };
    let term = |_| {
        json!({
            "matchExpressions": dice.maybe(75, || dice.several(1..=2, requirement)),
            "matchFields": dice.maybe(25, || json!([{"key": "metadata.name", "operator": "NotIn", "values": ["node-b"]}])),
        })
    };
    json!({
        "podAffinity": dice.maybe(30, || json!({})),
        "nodeAffinity": dice.maybe(85, || json!({
            "requiredDuringSchedulingIgnoredDuringExecution": dice.maybe(70, || json!({"nodeSelectorTerms": dice.several(1..=3, term)})),
            "preferredDuringSchedulingIgnoredDuringExecution": dice.maybe(30, || dice.several(0..=2, |position| json!({"weight": dice.pick(&[1, 100]), "preference": term(position)}))),
        })),
    })
}
