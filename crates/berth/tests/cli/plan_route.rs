//! What `berth plan route` previews.

use serde_json::{Value, json};

use crate::support::berth_on;
use crate::support::objects::{
    ZONE, claim, declared, list, local_class, local_volume, merged, mounting, node, pod, pool_node, requesting,
    workload,
};

/// Two shared nodes, and workloads that meet every fate.
fn cluster(pool: &[Value]) -> String {
    let in_zone = |name, zone| node(name, json!({"metadata": {"labels": {ZONE: zone}}}));
    let deployment = |name, replicas: u32, pod| workload("Deployment", name, json!({"replicas": replicas}), pod);
    let tolerant = json!({"tolerations": [{"operator": "Exists"}]});
    let objects = [
        in_zone("node-a", "zone-a"),
        in_zone("node-b", "zone-b"),
        local_class(),
        local_volume("disk", "node-a", json!({})),
        claim("data", json!({"volumeName": "disk"})),
        deployment("bare", 2, json!({})),
        deployment("declared", 2, declared()),
        deployment("hungry", 5, requesting("1500m")),
        deployment("on-disk", 1, mounting("data")),
        deployment("on-gpu", 1, json!({"nodeSelector": {"pool-type": "gpu"}})),
        deployment("roaming", 1, merged(declared(), tolerant.clone())),
        workload("DaemonSet", "logs", json!({}), declared()),
        workload("DaemonSet", "network", json!({}), tolerant),
        merged(pod("dns", json!({})), json!({"metadata": {"namespace": "kube-system"}})),
    ];
    list(&[&objects, pool].concat())
}

#[test]
fn a_pool_that_is_too_small_and_half_marked() {
    let half_marked = merged(pool_node("pool-b"), json!({"metadata": {"labels": {"pool-type": null}}}));
    let input = cluster(&[pool_node("pool-a"), half_marked]);
    let run = berth_on(&input, &["plan", "route", "-o", "json"]);
    let (answer, name) = (run.json(), |name| format!("Deployment/default/{name}"));
    assert_eq!(run.status, 1);
    assert_eq!(answer["routed"], json!(["bare", "hungry", "on-disk"].map(name)));
    assert_eq!(answer["stranded"], json!(["hungry", "on-disk"].map(name)));
    assert_eq!(answer["exempt"], json!(["DaemonSet/default/network", name("on-gpu"), "Pod/kube-system/dns"]));
    assert_eq!(
        (&answer["missingDaemonSets"], &answer["strays"]),
        (&json!(["DaemonSet/default/logs"]), &json!([name("roaming")]))
    );
    assert_eq!((&answer["pool"]["nodesNeeded"], &answer["pool"]["unlabelled"]), (&json!(3), &json!(["pool-b"])));
    insta::assert_snapshot!(berth_on(&input, &["plan", "route"]).stdout);
}

#[test]
fn no_pool_yet() {
    insta::assert_snapshot!(berth_on(&cluster(&[]), &["plan", "route", "-n", "default"]).stdout);
}

#[test]
fn an_untainted_pool_is_open_to_every_declared_pod() {
    let answer =
        berth_on(&cluster(&[merged(pool_node("pool-a"), json!({"spec": null}))]), &["plan", "route", "-o", "json"])
            .json();
    assert_eq!(answer["pool"]["untainted"], json!(["pool-a"]));
    assert_eq!(answer["strays"], json!(["Deployment/default/declared", "Deployment/default/roaming"]));
}

#[test]
fn the_configuration_changes_the_preview() {
    let config = tempfile::NamedTempFile::new().unwrap();
    let preview = |text: &str| {
        std::fs::write(&config, text).unwrap();
        let run = berth_on(
            &cluster(&[pool_node("pool-a")]),
            &["plan", "route", "-o", "json", "--config", config.path().to_str().unwrap()],
        );
        let count = |key| run.json()[key].as_array().unwrap().len();
        (run.status, count("routed"), count("stranded"))
    };
    assert_eq!(preview("routing: {mode: audit}"), (1, 3, 2));
    assert_eq!(preview("routing: {mode: prefer}"), (0, 3, 0));
    assert_eq!(preview("routing: {require: {requests: [cpu], limits: []}}"), (1, 2, 1));
    assert_eq!(
        preview(
            "routing: {exempt: {selectors: [{}, {matchExpressions: [{key: app, operator: NotIn, values: [bare]}]}]}}"
        ),
        (0, 1, 0)
    );
}

#[test]
fn without_nodes_the_preview_is_incomplete() {
    let run = berth_on(&list(&[pod("web", json!({}))]), &["plan", "route", "-o", "json"]);
    assert_eq!(
        (run.status, &run.json()["routed"], &run.json()["incomplete"]),
        (2, &json!(["Pod/default/web"]), &json!(true))
    );
}

#[test]
fn a_routed_pod_with_a_device_claim_is_in_doubt() {
    let trainer = workload("Deployment", "trainer", json!({}), json!({"resourceClaims": [{"name": "gpu"}]}));
    let run = berth_on(&list(&[node("node-a", json!({})), pool_node("pool-a"), trainer]), &["plan", "route"]);
    assert!(run.status == 2 && run.stdout.contains("It needs devices"), "{}", run.stdout);
}

#[test]
fn where_limits_cause_most_routing_it_says_what_requests_alone_would_give() {
    let requests = json!({"containers": [{"name": "main", "image": "main", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}]});
    let preview = |bare: usize, output| {
        let web = workload("Deployment", "web", json!({"replicas": 2}), requests.clone());
        let input = [pool_node("pool"), web, workload("Deployment", "old", json!({"replicas": bare}), json!({}))];
        berth_on(&list(&input), &["plan", "route", "-o", output])
    };
    assert_eq!(preview(1, "json").json()["requestsOnly"], json!({"workloads": 1, "pods": 1, "stranded": 0}));
    assert!(preview(1, "text").stdout.contains("requires only requests, 1 workload (1 pod) would be routed"));
    assert_eq!(preview(2, "json").json()["requestsOnly"], json!(null));
}
