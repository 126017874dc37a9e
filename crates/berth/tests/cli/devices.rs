//! Device claims in `why` and in the plans. The real scheduler judges the allocation itself, in the recorded samples.

use serde_json::{Value, json};

use crate::support::berth_on;
use crate::support::objects::{app, budget, list, merged, node, object, pod, workload};

const API: &str = "resource.k8s.io/v1";

fn slice(node: &str, devices: &Value) -> Value {
    let spec = json!({"driver": "gpu.example.com", "nodeName": node, "pool": {"name": node, "resourceSliceCount": 1}, "devices": devices});
    object(API, "ResourceSlice", node, json!({"spec": spec}))
}

/// Nodes with so many devices each, their class, and the template `gpu` for one of them.
fn cluster(nodes: &[(&str, usize)]) -> Vec<Value> {
    let mut objects = vec![
        template(&json!({})),
        object(API, "DeviceClass", "gpu", json!({"spec": {"extendedResourceName": "example.com/gpu"}})),
    ];
    for (name, count) in nodes {
        objects.push(node(name, json!({"metadata": {"labels": {"eks.amazonaws.com/nodegroup": "gpus"}}})));
        objects.push(slice(name, &(0..*count).map(|number| json!({"name": format!("gpu-{number}")})).collect()));
    }
    objects
}

fn template(exactly: &Value) -> Value {
    let request = json!({"name": "main", "exactly": merged(json!({"deviceClassName": "gpu"}), exactly.clone())});
    object(API, "ResourceClaimTemplate", "gpu", json!({"spec": {"spec": {"devices": {"requests": [request]}}}}))
}

fn from_template() -> Value {
    json!({"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "gpu"}]})
}

/// A claim that has the first device of a node, for these pods.
fn allocated(name: &str, node: &str, pods: &[&str]) -> Value {
    let on_node =
        json!({"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}]});
    let status = json!({
        "allocation": {"devices": {"results": [{"driver": "gpu.example.com", "pool": node, "device": "gpu-0"}]}, "nodeSelector": on_node},
        "reservedFor": pods.iter().map(|pod| json!({"name": pod, "uid": pod})).collect::<Value>(),
    });
    object(
        API,
        "ResourceClaim",
        name,
        json!({"metadata": {"uid": name}, "spec": template(&json!({}))["spec"]["spec"], "status": status}),
    )
}

fn running_on(node: &str) -> Vec<Value> {
    let mut objects = app("Deployment", "train", json!({}), &from_template(), &[node]);
    objects[0]["status"]["resourceClaimStatuses"] = json!([{"name": "gpu", "resourceClaimName": "train-0-gpu"}]);
    objects.push(allocated("train-0-gpu", node, &["train-0"]));
    objects
}

fn feasible(objects: &[Value], version: &str) -> Value {
    berth_on(&list(objects), &["why", "new", "-o", "json", "--kubernetes-version", version]).json()["pods"][0]["feasibleNodes"].clone()
}

#[test]
fn every_recorded_case_gives_its_answer() {
    insta::assert_snapshot!(crate::recorded::answer_why_cases("devices"));
}

#[test]
fn each_replica_takes_a_device_of_its_own() {
    let objects =
        [cluster(&[("a", 2), ("b", 1)]), vec![workload("Deployment", "web", json!({"replicas": 4}), from_template())]]
            .concat();
    let run = berth_on(&list(&objects), &["why", "deploy/web"]);
    assert!(
        run.status == 1 && run.stdout.contains("has room for 3 of 4 replicas") && run.stdout.contains("Add 1 node"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_replacement_needs_a_free_device_and_a_new_node_brings_some() {
    let on = |nodes, plan: &[&str]| berth_on(&list(&[cluster(nodes), running_on("a")].concat()), plan);
    assert_eq!(on(&[("a", 1), ("b", 1)], &["plan", "drain", "a"]).status, 0);
    let run = on(&[("a", 1), ("b", 0)], &["plan", "drain", "a", "-o", "json"]);
    assert_eq!((run.status, &run.json()["stranded"]), (1, &json!(["default/train-0"])));
    assert_eq!(on(&[("a", 1)], &["plan", "upgrade", "gpus"]).status, 0);
}

#[test]
fn a_claim_is_held_until_its_pod_has_gone() {
    let mut objects = [cluster(&[("a", 1), ("b", 0)]), running_on("a")].concat();
    objects[3]["spec"] = merged(objects[3]["spec"].clone(), json!({"nodeName": null, "allNodes": true}));
    objects[8]["status"]["allocation"]["nodeSelector"] = Value::Null;
    let answer = berth_on(&list(&objects), &["plan", "drain", "a", "-o", "json"]).json();
    // The grace period, and then the start.
    assert_eq!((&answer["stranded"], &answer["outages"][0]["seconds"]), (&json!([]), &json!(45)));
    let answer = berth_on(&list(&objects), &["plan", "drain", "a", "--surge", "-o", "json"]).json();
    assert!(answer["blockers"][0]["message"].as_str().unwrap().contains("held by default/train-0"), "{answer}");
}

#[test]
fn replicas_that_share_a_claim_deadlock_under_a_budget() {
    let shared = json!({"resourceClaims": [{"name": "gpu", "resourceClaimName": "shared"}]});
    let mut objects =
        [cluster(&[("a", 1), ("b", 1)]), app("Deployment", "web", json!({}), &shared, &["a", "a"])].concat();
    objects.push(allocated("shared", "a", &["web-0", "web-1"]));
    assert_eq!(berth_on(&list(&objects), &["plan", "drain", "a"]).status, 0);
    objects.push(budget("web", json!({"maxUnavailable": 1})));
    let run = berth_on(&list(&objects), &["plan", "drain", "a"]);
    assert!(run.status == 1 && run.stdout.contains("resourceclaim/shared has its devices already"), "{}", run.stdout);
}

#[test]
fn from_1_36_devices_serve_an_extended_resource_that_a_node_does_not_offer() {
    let wanting = |resource: &str| {
        pod("new", json!({"containers": [{"name": "main", "image": "main", "resources": {"limits": {resource: 1}}}]}))
    };
    let mut objects =
        [cluster(&[("a", 1), ("b", 1), ("c", 0)]), running_on("a"), vec![wanting("example.com/gpu")]].concat();
    objects.push(node("plugin", json!({"status": {"capacity": {"example.com/gpu": 1}}})));
    assert_eq!(feasible(&objects, "1.35"), json!(["plugin"]));
    assert_eq!(feasible(&objects, "1.36"), json!(["b", "plugin"]));
    objects.push(wanting("deviceclass.resource.kubernetes.io/gpu"));
    assert_eq!(feasible(&objects, "1.36"), json!(["b"]));
}

#[test]
fn taints_counters_and_broken_pools_rule_devices_out() {
    let part = |name, memory| json!({"name": name, "consumesCounters": [{"counterSet": "card", "counters": {"memory": {"value": memory}}}]});
    let mut partitioned = slice("a", &json!([part("gpu-0", "30Gi"), part("gpu-1", "20Gi")]));
    partitioned["spec"]["sharedCounters"] = json!([{"name": "card", "counters": {"memory": {"value": "40Gi"}}}]);
    let tainted = slice("b", &json!([{"name": "gpu-0", "taints": [{"key": "hot", "effect": "NoSchedule"}]}]));
    let incomplete =
        merged(slice("c", &json!([{"name": "gpu-0"}])), json!({"spec": {"pool": {"resourceSliceCount": 2}}}));
    let rule = object(
        API,
        "DeviceTaintRule",
        "d",
        json!({"spec": {"deviceSelector": {"pool": "d"}, "taint": {"key": "hot", "effect": "NoExecute"}}}),
    );
    let mut objects = [cluster(&[("a", 0), ("b", 0), ("c", 0), ("d", 1)]), running_on("a")].concat();
    objects.extend([partitioned, tainted, incomplete, rule, pod("new", from_template())]);
    assert_eq!(feasible(&objects, "1.34"), json!(["c"]));
    assert_eq!(feasible(&objects, "1.37"), json!([]));
    objects.push(template(&json!({"tolerations": [{"key": "hot", "operator": "Exists"}]})));
    assert_eq!(feasible(&objects, "1.37"), json!(["b", "d"]));
}

#[test]
fn what_cannot_be_judged_is_a_doubt() {
    let selecting = template(&json!({"selectors": [{"cel": {"expression": "isURL(device.driver)"}}]}));
    let shared = slice(
        "a",
        &json!([{"name": "link", "allowMultipleAllocations": true, "capacity": {"speed": {"value": "10G"}}}]),
    );
    let older = merged(slice("a", &json!([])), json!({"apiVersion": "resource.k8s.io/v1beta1"}));
    for (object, doubt) in [
        (selecting, "cannot evaluate the device selector"),
        (shared, "shared by capacity"),
        (older, "It needs devices"),
    ] {
        let run = berth_on(
            &list(&[cluster(&[("a", 1)]), vec![pod("new", from_template()), object]].concat()),
            &["why", "new"],
        );
        assert!(run.status == 2 && run.stdout.contains(doubt), "{}", run.stdout);
    }
}

#[test]
fn the_search_is_bounded() {
    let request = |number| json!({"name": format!("r{number}"), "exactly": {"deviceClassName": "gpu"}});
    let mut many = template(&json!({}));
    many["spec"]["spec"]["devices"]["requests"] = (0..21).map(request).collect();
    let run =
        berth_on(&list(&[cluster(&[("a", 20)]), vec![pod("new", from_template()), many]].concat()), &["why", "new"]);
    assert!(run.status == 1 && run.stdout.contains("gave up its search for devices"), "{}", run.stdout);
}
