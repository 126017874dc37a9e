//! What a plan must notice about the pods that replace today's, and about the nodes that they get.

use serde_json::{Value, json};

use crate::support::autoscalers::{claimed_node, group_node, pool};
use crate::support::objects::{app, budget, list, merged, nodes, object, readiness, requesting};
use crate::support::{Run, berth_on};

fn plan(objects: &[Vec<Value>], arguments: &str) -> Run {
    berth_on(&list(&objects.concat()), &["plan"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>())
}

fn web(spec: &Value, nodes: &[&str]) -> Vec<Value> {
    app("Deployment", "web", json!({}), spec, nodes)
}

fn karpenter_pool() -> Vec<Value> {
    [claimed_node("a", "p", json!({})).into(), vec![pool("p", &[], json!({}))]].concat()
}

#[test]
fn a_daemon_set_without_room_on_the_new_nodes_is_stranded() {
    let objects = [vec![group_node("a", "g")], app("DaemonSet", "agent", json!({}), &requesting("3"), &["a"])];
    let run = plan(&objects, "upgrade g --instance-type m5.large");
    assert!(run.status == 1 && run.stdout.contains("agent"), "{}", run.stdout);
    assert_eq!(plan(&objects, "upgrade g --instance-type m5.2xlarge").status, 0);
}

#[test]
fn a_daemon_of_an_older_template_lowers_no_request() {
    let asking = |cpu: &str, memory: &str| json!({"containers": [{"name": "main", "image": "main", "resources": {"requests": {"cpu": cpu, "memory": memory}}}]});
    let mut agent = app("DaemonSet", "agent", json!({}), &asking("100m", "9Gi"), &["a"]);
    agent[0] = merged(agent[0].clone(), json!({"spec": asking("200m", "1Gi")}));
    let run = plan(&[vec![group_node("a", "g")], agent], "upgrade g");
    assert!(run.status == 1 && run.stdout.contains("agent"), "{}", run.stdout);
}

#[test]
fn an_accepted_pod_does_not_hide_its_neighbours_from_karpenter() {
    let mut kept = app("Deployment", "kept", json!({}), &json!({}), &["a"]);
    kept[0]["metadata"]["annotations"] = json!({"karpenter.sh/do-not-disrupt": "true"});
    let mut cluster = karpenter_pool();
    cluster[0]["metadata"]["labels"]["disk"] = "fast".into();
    let objects = [cluster, kept, web(&json!({"nodeSelector": {"disk": "fast"}}), &["a"])];
    let run = plan(&objects, "upgrade p --accept deploy/default/kept");
    assert!(run.status == 1 && run.stdout.contains("web-0"), "{}", run.stdout);
}

#[test]
fn no_autoscaler_rescues_a_pod_with_a_node_of_the_old_kind() {
    let run = plan(&[karpenter_pool(), web(&json!({}), &["a"])], "upgrade p --node-taint a=b:NoSchedule");
    assert!(run.status == 1 && run.stdout.contains("web-0"), "{}", run.stdout);
}

#[test]
fn karpenter_minds_a_spent_budget_even_for_an_unready_pod() {
    let mut replicas = web(&json!({}), &["a", "other"]);
    replicas[0] = merged(replicas[0].clone(), json!({"status": readiness(false)}));
    let objects = [karpenter_pool(), nodes(&["other"]), replicas, vec![budget("web", json!({"minAvailable": 1}))]];
    let run = plan(&objects, "upgrade p");
    assert!(run.status == 1 && run.stdout.contains("pdb/web") && !run.stdout.contains("grace"), "{}", run.stdout);
}

#[test]
fn a_replica_that_fails_to_start_is_a_doubt_whatever_its_name() {
    for failing in [0, 1] {
        let mut replicas = web(&json!({}), &["a", "a"]);
        replicas[1 - failing]["metadata"]["creationTimestamp"] = "2026-01-01T00:00:00Z".into();
        replicas[failing]["metadata"]["creationTimestamp"] = "2026-02-01T00:00:00Z".into();
        let waiting = json!({"name": "main", "state": {"waiting": {"reason": "ImagePullBackOff"}}});
        replicas[failing]["status"] = json!({"phase": "Pending", "containerStatuses": [waiting]});
        assert_eq!(plan(&[nodes(&["a", "b"]), replicas], "drain a").status, 2, "{failing}");
    }
}

#[test]
fn a_request_that_a_webhook_has_raised_is_raised_again() {
    let mut replicas = app("ReplicaSet", "web", json!({}), &requesting("100m"), &["a"]);
    replicas[0] = merged(replicas[0].clone(), json!({"spec": requesting("3")}));
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]});
    let webhook = json!({"name": "vpa.k8s.io", "failurePolicy": "Ignore", "rules": [rule]});
    let webhooks = json!({"metadata": {"namespace": null}, "webhooks": [webhook]});
    let webhooks = vec![object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "vpa", webhooks)];
    let filler = app("Deployment", "filler", json!({}), &requesting("3"), &["b"]);
    let run = plan(&[nodes(&["a", "b"]), replicas, filler, webhooks], "drain a");
    assert!(run.status == 1 && run.stdout.contains("web-0"), "{}", run.stdout);
}

#[test]
fn the_longest_grace_period_does_not_overflow_the_clock() {
    let patient = web(&json!({"terminationGracePeriodSeconds": i64::MAX}), &["a", "b", "c"]);
    let job = app("Job", "task", json!({}), &json!({}), &["d"]);
    let run = plan(&[nodes(&["a", "b", "c", "d", "e"]), patient, job], "drain a b c d");
    assert!(run.status < 2 && run.stderr.is_empty(), "{}", run.stderr);
}
