//! What `berth why` says about workloads. The same counts are checked against real controllers in `e2e`.

use serde_json::{Value, json};

use crate::support::{
    berth, berth_on, cases,
    objects::{
        claim, claim_spec, list, local_class, local_volume, merged, mounting, node, nodes, object, one_per_node,
        requesting, workload,
    },
};

fn beside_two_nodes(objects: &[Value]) -> String {
    list(&[&nodes(&["node-a", "node-b"]), objects].concat())
}

fn fit(objects: &[Value], name: &str) -> (u64, u64) {
    let run = berth_on(&beside_two_nodes(objects), &["why", name, "-o", "json"]);
    let answer = run.json();
    let (fit, replicas) =
        (answer["workloads"][0]["fit"].as_u64().unwrap(), answer["workloads"][0]["replicas"].as_u64().unwrap());
    assert_eq!(run.status, i32::from(fit < replicas));
    (fit, replicas)
}

#[test]
fn replicas_take_each_others_room() {
    let replicas = |count: u32| json!({"replicas": count});
    let limits_only = json!({"containers": [{"name": "main", "resources": {"limits": {"cpu": "1500m"}}}]});
    let on_host = json!({"hostNetwork": true, "containers": [{"name": "main", "ports": [{"containerPort": 80}]}]});
    for (spec, pod, expected) in [
        (replicas(4), limits_only.clone(), (4, 4)),
        (replicas(9), limits_only, (4, 9)),
        (replicas(3), on_host, (2, 3)),
        (replicas(3), one_per_node("web"), (2, 3)),
        (replicas(3), merged(requesting("2"), json!({"nodeName": "node-b"})), (2, 3)),
        (replicas(2_000_000_000), json!({}), (220, 2_000_000_000)),
        (replicas(0), requesting("99"), (0, 0)),
    ] {
        assert_eq!(fit(&[workload("Deployment", "web", spec, pod.clone())], "deploy/web"), expected, "{pod}");
    }
}

#[test]
fn old_api_versions_and_nested_templates_are_read() {
    let old = merged(
        workload("Deployment", "web", json!({"selector": null}), requesting("5")),
        json!({"apiVersion": "extensions/v1beta1"}),
    );
    assert_eq!(fit(&[old], "deploy/web"), (0, 1));
    let job = workload("Job", "report", json!({"parallelism": 5, "completions": 3}), requesting("3"));
    let cron = object("batch/v1beta1", "CronJob", "report", json!({"spec": {"jobTemplate": {"spec": job["spec"]}}}));
    assert_eq!(fit(&[cron], "cj/report"), (2, 3));
}

#[test]
fn a_daemon_set_passes_a_cordon_and_skips_a_taint() {
    let cordoned = node("node-c", json!({"spec": {"unschedulable": true}, "status": {"capacity": {"cpu": "1"}}}));
    let tainted = node("node-d", json!({"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}}));
    let agent = |cpu| [cordoned.clone(), tainted.clone(), workload("DaemonSet", "agent", json!({}), requesting(cpu))];
    assert_eq!([fit(&agent("1"), "ds/agent"), fit(&agent("2"), "ds/agent")], [(3, 3), (2, 3)]);
}

#[test]
fn a_stateful_set_uses_up_volumes_in_order() {
    let templates = json!([{"metadata": {"name": "data"}, "spec": claim_spec(json!({}))}]);
    let set = workload("StatefulSet", "db", json!({"replicas": 4, "volumeClaimTemplates": templates}), json!({}));
    let small = local_volume("small", "node-b", json!({"capacity": {"storage": "1Gi"}}));
    let objects =
        [local_class(), local_volume("a", "node-a", json!({})), local_volume("b", "node-b", json!({})), small, set];
    insta::assert_snapshot!(berth_on(&beside_two_nodes(&objects), &["why", "sts/db"]).stdout);
}

#[test]
fn replicas_follow_the_volume_that_the_first_one_binds() {
    let web = workload("Deployment", "web", json!({"replicas": 3}), merged(mounting("data"), requesting("2")));
    let volumes = [local_volume("a", "node-a", json!({})), local_volume("b", "node-b", json!({}))];
    assert_eq!(fit(&[&volumes[..], &[local_class(), claim("data", json!({})), web]].concat(), "deploy/web"), (2, 3));
}

#[test]
fn a_rollout_that_deadlocks_is_named() {
    let case = cases("why").into_iter().find(|case| case.name.starts_with("rollout-surge")).unwrap();
    let run = berth(&["why", "deploy/gateway", "-f", &case.dump]);
    assert_eq!(run.status, 1);
    insta::assert_snapshot!(run.stdout);
}

#[test]
fn a_manifest_laid_over_its_own_bound_claim_leaves_it_bound() {
    let stored = |object: Value, status: Value| merged(object, json!({"metadata": {"uid": "u"}, "status": status}));
    let volume = local_volume("a", "node-a", json!({"claimRef": {"namespace": "default", "name": "data", "uid": "u"}}));
    let objects = [
        local_class(),
        stored(volume, json!({"phase": "Bound"})),
        stored(claim("data", json!({"volumeName": "a", "storageClassName": "local"})), json!({"phase": "Bound"})),
        local_volume("a", "node-a", json!({})),
        claim("data", json!({})),
        workload("Deployment", "web", json!({"replicas": 2}), merged(mounting("data"), requesting("3"))),
    ];
    assert_eq!(fit(&objects, "deploy/web"), (1, 2));
}
