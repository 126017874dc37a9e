//! What `berth why` says about workloads. The same counts are checked against real controllers in `e2e`.

use berth_lab::text;
use serde_json::{Value, json};

use crate::support::objects::{
    ZONE, claim, claim_spec, list, local_class, local_volume, merged, mounting, node, nodes, object, one_per_node,
    requesting, running, workload,
};
use crate::support::{berth, berth_on, cases};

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

/// The exit status and the text for a cluster with a manifest laid over it.
fn what_if(cluster: &[Value], manifest: &Value) -> (i32, String) {
    let name = format!("{}/{}", text(manifest, "/kind"), text(manifest, "/metadata/name"));
    let run = berth_on(&beside_two_nodes(&[cluster, std::slice::from_ref(manifest)].concat()), &["why", &name]);
    (run.status, run.stdout)
}

#[test]
fn a_what_if_is_never_answered_from_the_old_pods() {
    let make = |kind, spec: Value, pod: Value| workload(kind, "web", spec, pod);
    let (small, huge, two) = (requesting("1"), requesting("64"), json!({"replicas": 2}));
    let both = ["node-a", "node-b"];
    let pods_only = running(&make("Deployment", two.clone(), small.clone()), &small, &both)[..2].to_vec();
    let exclusive = make("Deployment", two.clone(), one_per_node("web"));
    let done = json!({"metadata": {"uid": "u"}, "status": {"conditions": [{"type": "Complete", "status": "True"}]}});
    let set = running(&make("StatefulSet", two.clone(), small.clone()), &small, &both);
    let stuck_set = running(&make("StatefulSet", two.clone(), huge.clone()), &huge, &[""]);
    let crowded = running(
        &make("StatefulSet", json!({"replicas": 4}), requesting("2")),
        &requesting("2"),
        &[both, both].concat(),
    );
    let partitioned = json!({"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": 3}}});
    for (cluster, manifest, status, said) in [
        (pods_only.clone(), make("Deployment", two.clone(), huge.clone()), 1, "room for 0 of 2"),
        (pods_only, make("Deployment", two.clone(), small.clone()), 0, "has a node for all 2"),
        (running(&exclusive, &one_per_node("web"), &both), exclusive.clone(), 2, "a new pod would be stuck"),
        (
            vec![merged(make("Job", json!({}), small.clone()), done)],
            make("Job", json!({}), huge.clone()),
            1,
            "room for 0 of 1",
        ),
        (stuck_set, make("StatefulSet", two.clone(), small), 1, "does not replace it by itself"),
        (
            set.clone(),
            make("StatefulSet", merged(two, json!({"updateStrategy": {"type": "OnDelete"}})), huge.clone()),
            2,
            "not tried for web-0 and web-1",
        ),
        (set, make("StatefulSet", partitioned, huge), 2, "room for 3 of 3"),
        (crowded, make("StatefulSet", json!({"replicas": 1}), requesting("4")), 0, "room for 1 of 1"),
    ] {
        let (actual, text) = what_if(&cluster, &manifest);
        assert!(actual == status && text.contains(said), "expected {status} and {said:?}, got {actual} and:\n{text}");
    }
}

#[test]
fn workloads_named_together_share_the_room() {
    let objects = ["a", "b"].map(|name| workload("Deployment", name, json!({"replicas": 2}), requesting("3")));
    let answer = berth_on(&beside_two_nodes(&objects), &["why", "deploy", "a", "b", "-o", "json"]).json();
    assert_eq!((&answer["workloads"][0]["fit"], &answer["workloads"][1]["fit"]), (&json!(2), &json!(0)));
}

#[test]
fn a_count_that_fits_does_not_hide_what_else_is_wrong() {
    let volume = local_volume("disk", "node-a", json!({"nodeAffinity": null, "local": null}));
    let sharing = workload("Deployment", "web", json!({"replicas": 2}), merged(mounting("data"), requesting("3")));
    let (status, text) = what_if(&[local_class(), volume, claim("data", json!({}))], &sharing);
    assert!(status == 2 && text.contains("Claim data is ReadWriteOnce, and its pods would be on 2 nodes"), "{text}");

    let tainted = node("gpu-a", json!({"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}}));
    let (status, text) = what_if(&[tainted], &workload("DaemonSet", "agent", json!({}), json!({})));
    assert!(
        status == 0 && text.contains("no pod on gpu-a, for it does not tolerate the taint gpu:NoSchedule"),
        "{text}"
    );
}

/// Past some hundred replicas on this many nodes, the rest are dealt out in rounds.
#[test]
fn a_large_rollout_keeps_every_constraint() {
    let zone = |number: usize| if number < 60 { "small" } else { ["a", "b"][number % 2] };
    let mut cluster: Vec<_> = (0..1000)
        .map(|number| node(&format!("n{number}"), json!({"metadata": {"labels": {ZONE: zone(number)}}})))
        .collect();
    let spread = json!({"topologySpreadConstraints": [{"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {"matchLabels": {"app": "web"}}}]});
    for (pod, expected) in
        [(one_per_node("web"), 1000), (requesting("2"), 2000), (merged(requesting("2"), spread), 120 + 2 * 121)]
    {
        cluster.truncate(1000);
        cluster.push(workload("Deployment", "web", json!({"replicas": 1_000_000}), pod));
        assert_eq!(
            berth_on(&list(&cluster), &["why", "deploy/web", "-o", "json"]).json()["workloads"][0]["fit"],
            expected
        );
    }
}

#[test]
fn a_large_rollout_fills_the_nodes_that_it_prefers_first() {
    let pool =
        |number: usize| json!({"metadata": {"labels": {"pool": if number.is_multiple_of(2) { "x" } else { "y" }}}});
    let mut cluster: Vec<_> = (0..1000).map(|number| node(&format!("n{number}"), pool(number))).collect();
    let preference = json!({"weight": 100, "preference": {"matchExpressions": [{"key": "pool", "operator": "In", "values": ["x"]}]}});
    let prefers =
        json!({"affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [preference]}}});
    for (name, wish) in [("prefers", prefers), ("needs", json!({"nodeSelector": {"pool": "x"}}))] {
        cluster.push(workload("Deployment", name, json!({"replicas": 400}), merged(requesting("3"), wish)));
    }
    let answer = berth_on(&list(&cluster), &["why", "deploy/prefers", "deploy/needs", "-o", "json"]).json();
    assert_eq!([&answer["workloads"][0]["fit"], &answer["workloads"][1]["fit"]], [400, 100]);
    assert!(answer["pods"][399]["feasibleNodes"].as_array().unwrap().len() > 600);
}

#[test]
fn a_volume_that_the_api_server_would_refuse_serves_no_claim() {
    let run = berth(&["why", "deploy/registry", "-f", "examples/cluster.yaml", "-f", "examples/registry"]);
    assert!(run.status == 1 && run.stdout.contains("would be refused by the API server"), "{}", run.stdout);
}
