//! `berth plan outage`.

use serde_json::{Value, json};

use crate::support::autoscalers::{pool, requirement};
use crate::support::berth_on;
use crate::support::objects::{
    REQUIRED, ZONE, app, budget, claim, list, merged, mounting, node, object, one_per_node, requesting, stored_pod,
    workload,
};

fn zoned(nodes: &[(&str, &str)]) -> Vec<Value> {
    nodes.iter().map(|(name, zone)| node(name, json!({"metadata": {"labels": {ZONE: zone}}}))).collect()
}

fn two_zones() -> Vec<Value> {
    zoned(&[("a", "one"), ("b", "two")])
}

/// What the API server gives every pod that does not say otherwise.
fn patient(seconds: Option<u64>, spec: Value) -> Value {
    let toleration = json!({"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": seconds});
    merged(spec, json!({"tolerations": [toleration]}))
}

fn usual(kind: &str, spec: Value, nodes: &[&str]) -> Vec<Value> {
    app(kind, "web", json!({}), &patient(Some(300), spec), nodes)
}

fn ask(objects: &[Vec<Value>], what: &str) -> (i32, Value) {
    let arguments: Vec<_> = ["plan", "outage", "-o", "json"].into_iter().chain(what.split(' ')).collect();
    let run = berth_on(&list(&objects.concat()), &arguments);
    (run.status, run.json())
}

#[test]
fn no_budget_is_asked_and_a_pod_goes_after_its_toleration() {
    let strict = vec![budget("web", json!({"maxUnavailable": 0}))];
    let (status, answer) = ask(&[two_zones(), usual("Deployment", json!({}), &["a", "b"]), strict], "a");
    assert_eq!(json!([status, answer["survives"], answer["moves"][0]["to"]]), json!([0, true, "b"]));

    for (seconds, down) in [(Some(300), Some(365)), (Some(10), Some(75)), (None, None)] {
        let (status, answer) =
            ask(&[two_zones(), app("Deployment", "web", json!({}), &patient(seconds, json!({})), &["a"])], "a");
        assert_eq!(json!([status, answer["outages"][0]["seconds"]]), json!([1, down]));
    }
}

#[test]
fn a_stateful_pod_and_an_attached_disk_stay_stuck() {
    let (_, answer) = ask(&[two_zones(), usual("StatefulSet", json!({}), &["a", "b"])], "a");
    assert_eq!(json!([answer["stranded"], answer["outages"]]), json!([["default/web-0"], []]));

    let volume = json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "5Gi"}, "csi": {"driver": "disks", "volumeHandle": "one"}});
    let disk = vec![
        object("v1", "PersistentVolume", "disk", json!({"spec": volume})),
        object("storage.k8s.io/v1", "CSIDriver", "disks", json!({"metadata": {"namespace": null}})),
        merged(
            claim("data", json!({"volumeName": "disk"})),
            json!({"metadata": {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}}),
        ),
    ];
    let (_, answer) = ask(&[two_zones(), usual("Deployment", mounting("data"), &["a"]), disk], "a");
    assert_eq!(json!([answer["neverReady"], answer["outages"][0]["seconds"]]), json!([["default/web-0"], null]));
}

#[test]
fn a_dead_zone_still_counts_in_a_spread_and_no_remedy_adds_a_node_to_it() {
    let spread = json!({"topologySpreadConstraints": [{"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {"matchLabels": {"app": "web"}}}]});
    let (status, answer) = ask(&[two_zones(), usual("Deployment", spread, &["a", "b"])], "--zone one");
    assert_eq!(json!([status, answer["stranded"]]), json!([1, ["default/web-0"]]));

    let (_, answer) = ask(&[two_zones(), usual("Deployment", requesting("3"), &["a", "b"])], "--zone one");
    let remedies = answer["remedies"].to_string();
    assert!(remedies.contains("in zone two") && !remedies.contains("in zone one"), "{remedies}");
}

#[test]
fn an_autoscaler_launches_only_outside_the_zone() {
    let karpenter = |zones: &[&str]| vec![pool("general", &[requirement(ZONE, "In", zones)], json!({}))];
    let full = || usual("Deployment", requesting("3"), &["a", "b"]);
    let (status, answer) = ask(&[two_zones(), full(), karpenter(&["one", "two"])], "--zone one");
    assert_eq!(json!([status, answer["launched"][0]["labels"][ZONE]]), json!([0, "two"]));
    assert_eq!(ask(&[two_zones(), full(), karpenter(&["one"])], "--zone one").1["stranded"], json!(["default/web-0"]));
}

#[test]
fn kubernetes_stops_evicting_when_most_of_a_small_zone_is_down() {
    let nodes = || zoned(&[("a", "one"), ("b", "one"), ("c", "one"), ("d", "one"), ("e", "two")]);
    let stranded = |what| ask(&[nodes(), usual("Deployment", json!({}), &["a", "e"])], what).1["stranded"].take();
    assert_eq!(
        [stranded("a b"), stranded("a b c"), stranded("--zone one")],
        [json!([]), json!(["default/web-0"]), json!([])]
    );
}

#[test]
fn each_zone_is_tried_alone_and_a_second_replica_is_the_remedy() {
    let (status, answer) = ask(&[two_zones(), usual("Deployment", json!({}), &["a"])], "--each-zone");
    assert_eq!(
        json!([status, answer["zones"][0]["survives"], answer["zones"][1]["survives"]]),
        json!([1, false, true])
    );
    assert_eq!(answer["zones"][0]["remedies"][0]["outcome"], "then web keeps a ready replica");
}

#[test]
fn an_autoscaler_that_has_lost_its_own_pod_launches_nothing() {
    let container = json!({"name": "main", "image": "images.invalid/karpenter/controller:1", "resources": {"requests": {"cpu": "3"}}});
    let karpenter =
        app("Deployment", "karpenter", json!({}), &patient(Some(300), json!({"containers": [container]})), &["a"]);
    let (_, answer) = ask(
        &[two_zones(), karpenter, usual("Deployment", requesting("3"), &["b"]), vec![pool("general", &[], json!({}))]],
        "a",
    );
    assert_eq!(json!([answer["stranded"], answer["launched"]]), json!([["default/karpenter-0"], []]));
}

/// So many stranded pods back off, and those that can be placed must be all the same.
#[test]
fn in_a_large_outage_every_pod_gets_its_last_try() {
    let mut objects = zoned(&[("lost-0", "a"), ("lost-1", "a"), ("kept", "b")]);
    for number in 0..60 {
        let spec = json!({"affinity": {"podAffinity": {REQUIRED: [{"topologyKey": ZONE, "labelSelector": {"matchLabels": {"app": "anchor"}}}]}}});
        objects.extend(app("Deployment", &format!("follower-{number}"), json!({}), &spec, &["lost-0"]));
    }
    objects.extend(app("Deployment", "anchor", json!({}), &json!({}), &["lost-1"]));
    let answer = berth_on(&list(&objects), &["plan", "outage", "--zone=a", "-o=json", "--no-remedies"]).json();
    assert_eq!((&answer["stranded"], answer["moves"].as_array().unwrap().len()), (&json!([]), 61));
}

#[test]
fn a_replacement_that_lands_on_a_dead_node_has_not_moved() {
    let tolerant = merged(requesting("3"), json!({"tolerations": [{"operator": "Exists", "effect": "NoSchedule"}]}));
    let nodes = zoned(&[("a", "one"), ("b", "two"), ("c", "one")]);
    let (status, answer) = ask(&[nodes, app("Deployment", "web", json!({}), &tolerant, &["a", "b"])], "--zone one");
    assert!(status == 1 && answer.to_string().contains("it is placed on c, which is not ready"), "{answer}");
}

#[test]
fn a_bare_pod_is_lost_unless_it_is_accepted() {
    let objects = [two_zones(), vec![stored_pod("debug", json!({"nodeName": "a"}), json!({}))]];
    assert_eq!((ask(&objects, "a").0, ask(&objects, "a --accept default/debug").0), (1, 0));
}

#[test]
fn a_deployment_from_a_manifest_needs_no_machine_shut_down() {
    let web = workload("Deployment", "web", json!({"replicas": 2}), patient(Some(300), one_per_node("web")));
    let (_, answer) = ask(&[two_zones(), vec![web]], "--zone one");
    assert!(!answer["remedies"][0].is_null() && !answer.to_string().contains("out-of-service"), "{answer}");
}

#[test]
fn a_cause_has_only_its_own_remedies() {
    let big = app("Deployment", "big", json!({}), &requesting("3"), &["a", "b"]);
    let (_, answer) = ask(&[two_zones(), big, usual("Deployment", json!({}), &["a"])], "--zone one");
    assert!(answer["remedies"][0]["summary"].to_string().contains("Deployment web"), "{answer}");
    assert!(!answer["causes"][0]["remedies"].to_string().contains("Deployment web"), "{answer}");
}

#[test]
fn no_node_that_was_ordered_before_joins_the_failed_zone() {
    let in_one = merged(requesting("3"), json!({"nodeSelector": {ZONE: "one"}}));
    let waiting = app("Deployment", "late", json!({}), &in_one, &[""]);
    let pools = vec![pool("p", &[requirement(ZONE, "In", &["one", "two"])], json!({}))];
    let (status, answer) = ask(&[two_zones(), pools, usual("Deployment", in_one, &["a"]), waiting], "--zone one");
    assert_eq!((status, &answer["launched"]), (1, &json!([])), "{answer}");
    assert!(!answer.to_string().contains("contradict"), "{answer}");
}
