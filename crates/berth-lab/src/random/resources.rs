//! Random containers, with their requests and ports.

use serde_json::{Value, json};

use super::dice::Dice;

/// Sets a pod spec's containers, pod-level resources and networking. `appetite` scales the requests.
pub(super) fn fill(dice: &Dice, spec: &mut Value, appetite: usize) {
    let pod_level = dice.chance(10);
    let host_network = dice.chance(5);
    // No two ports of a pod may clash, so each container takes its number from its position.
    let first_port = dice.number(0..=2);
    let container = |name: String, position: usize| {
        let resources = if pod_level {
            json!({"requests": {"cpu": dice.pick(&["0", "300m"]), "memory": "100Mi"}})
        } else {
            resources(dice, appetite)
        };
        let port = dice
            .maybe(if host_network { 70 } else { 12 }, || port(dice, 8000 + (first_port + position) % 5, host_network));
        json!({"name": name, "image": "main", "resources": resources, "ports": [port]})
    };
    spec["containers"] = dice.several(1..=2, |position| container(format!("main-{position}"), position)).into();
    spec["initContainers"] = dice.maybe(30, || {
        dice.several(1..=3, |position| {
            let mut init = container(format!("init-{position}"), position + 2);
            init["restartPolicy"] = dice.maybe(45, || "Always");
            init
        })
    });
    spec["hostNetwork"] = host_network.into();
    if pod_level {
        spec["resources"] = match dice.number(1..=3) {
            1 => json!({"requests": {"cpu": "4", "memory": dice.maybe(50, || "6Gi")}}),
            2 => json!({"limits": {"cpu": "4", "memory": dice.maybe(50, || "6Gi")}}),
            _ => json!({"requests": {"memory": "5Gi"}, "limits": {"cpu": "6"}}),
        };
    }
}

fn resources(dice: &Dice, appetite: usize) -> Value {
    let amounts = json!({
        "cpu": dice.maybe(75, || format!("{}m", 50 * dice.number(0..=appetite))),
        "memory": dice.maybe(60, || format!("{}{}", 100 * dice.number(0..=appetite), dice.pick(&["Mi", "M"]))),
        "ephemeral-storage": dice.maybe(8, || format!("{}Gi", dice.number(1..=8))),
    });
    let mut resources = json!({"requests": {}, "limits": {}});
    resources[if dice.chance(25) { "limits" } else { "requests" }] = amounts;
    resources["limits"]["example.com/gpu"] = dice.maybe(6, || dice.number(0..=2));
    if dice.chance(3) {
        resources["limits"]["hugepages-2Mi"] = "40Mi".into();
        (resources["limits"]["memory"], resources["requests"]["memory"]) = ("2Gi".into(), "1Gi".into());
    }
    resources
}

fn port(dice: &Dice, number: usize, host_network: bool) -> Value {
    json!({
        "containerPort": number,
        "hostPort": if host_network { None } else { Some(number) },
        "protocol": dice.maybe(25, || dice.pick(&["TCP", "UDP", "SCTP"])),
        "hostIP": dice.maybe(30, || dice.pick(&["0.0.0.0", "192.0.2.1", "192.0.2.2", "::"])),
    })
}

/// The status of a pod that is being resized in place.
pub(super) fn resizing(dice: &Dice, spec: &Value, status: &mut Value) {
    let amounts = || json!({"cpu": format!("{}m", 100 * dice.number(1..=20)), "memory": dice.maybe(50, || "2Gi")});
    for (list, statuses) in [("containers", "containerStatuses"), ("initContainers", "initContainerStatuses")] {
        let containers = spec[list].as_array().into_iter().flatten().map(|container| {
            json!({
                "name": container["name"], "image": "main", "imageID": "", "ready": true, "restartCount": 0,
                "resources": dice.maybe(85, || json!({"requests": amounts()})),
                "allocatedResources": dice.maybe(70, amounts),
            })
        });
        status[statuses] = containers.collect();
    }
    let pending =
        || json!([{"type": "PodResizePending", "status": "True", "reason": dice.pick(&["Infeasible", "Deferred"])}]);
    status["conditions"] = dice.maybe(60, pending);
}
