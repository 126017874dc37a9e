//! Pods that are not created or do not start, where the recorded cases do not reach.

use serde_json::{Value, json};

use crate::support::objects::{
    app, budget, claim, list, merged, mounting, node, object, readiness, requesting, stored_pod, workload,
};
use crate::support::{Run, berth_on};

const A: &str = "node-a";
const B: &str = "node-b";
const DRAIN: &[&str] = &["plan", "drain", A];

fn stored(object: Value) -> Value {
    let uid = object["metadata"]["name"].clone();
    merged(object, json!({"metadata": {"uid": uid}}))
}

fn core(kind: &str, name: &str, patch: Value) -> Value {
    stored(object("v1", kind, name, patch))
}

fn on_two_nodes(objects: &[Value], arguments: &[&str]) -> Run {
    let base = [
        stored(node(A, json!({}))),
        stored(node(B, json!({}))),
        core("Namespace", "default", json!({})),
        budget("other", json!({"minAvailable": 1})),
        stored_pod("bystander", json!({"nodeName": B}), readiness(true)),
    ];
    berth_on(&list(&[&base, objects].concat()), arguments)
}

#[track_caller]
fn assert_says(objects: &[Value], arguments: &[&str], status: i32, said: &str) {
    let run = on_two_nodes(objects, arguments);
    assert!(run.status == status && run.stdout.contains(said), "status {}:\n{}{}", run.status, run.stdout, run.stderr);
}

fn web(pod: &Value, nodes: &[&str]) -> Vec<Value> {
    app("Deployment", "web", json!({}), pod, nodes)
}

fn quota(spec: &Value) -> Value {
    core("ResourceQuota", "cap", json!({"spec": spec}))
}

/// A Deployment without pods, whose controller has reported a refusal.
fn refused(pod: Value, message: &str) -> Value {
    let message = format!("pods \"web-1\" is forbidden: {message}");
    let condition = json!({"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate", "message": message});
    merged(stored(workload("Deployment", "web", json!({}), pod)), json!({"status": {"conditions": [condition]}}))
}

fn webhook(resource: &str, patch: Value) -> Value {
    let rule = json!({"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": [resource]});
    let service = json!({"service": {"namespace": "default", "name": "gate"}});
    let hook = merged(json!({"name": "gate.example.com", "clientConfig": service, "rules": [rule]}), patch);
    let configuration = object(
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
        "gate",
        json!({"webhooks": [hook]}),
    );
    stored(configuration)
}

fn gate(nodes: &[&str]) -> Vec<Value> {
    let service = core("Service", "gate", json!({"spec": {"selector": {"app": "gate"}}}));
    [app("Deployment", "gate", json!({}), &json!({}), nodes), vec![service]].concat()
}

fn disk(reclaim: &str, claim_metadata: &Value) -> Vec<Value> {
    let spec = json!({
        "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "5Gi"}, "csi": {"driver": "disk", "volumeHandle": "1"},
        "persistentVolumeReclaimPolicy": reclaim, "claimRef": {"namespace": "default", "name": claim_metadata["name"]},
    });
    let bound = json!({"metadata": claim_metadata, "status": {"phase": "Bound"}});
    let annotations = json!({"metadata": {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}});
    vec![
        core("PersistentVolume", "disk", json!({"spec": spec, "status": {"phase": "Bound"}})),
        stored(merged(merged(claim("data", json!({"volumeName": "disk"})), bound), annotations)),
        stored(object("storage.k8s.io/v1", "CSIDriver", "disk", json!({"spec": {"attachRequired": true}}))),
    ]
}

#[test]
fn a_terminating_pod_holds_its_share_until_it_has_ended() {
    let answer = |hard: u32| {
        let objects = [web(&json!({}), &[A]), vec![quota(&json!({"hard": {"pods": hard}}))]].concat();
        let answer = on_two_nodes(&objects, &[DRAIN, &["-o", "json"]].concat()).json();
        (answer["neverCreated"].clone(), answer["outages"][0]["seconds"].clone())
    };
    assert_eq!(answer(3), (json!([]), json!(15)));
    assert_eq!(answer(2), (json!([]), json!(45)));
    assert_eq!(answer(1), (json!(["default/web-0"]), Value::Null));
}

#[test]
fn what_the_cluster_said_is_quoted_until_its_cause_is_mended() {
    let denial = "admission webhook \"gate.example.com\" denied the request: no team label";
    let denied = [vec![refused(json!({}), denial), webhook("pods", json!({}))], gate(&[B])].concat();
    assert_says(&denied, &["why"], 1, "and says \"admission webhook \"gate.example.com\" denied the request: no team");

    let exceeded = "exceeded quota: cap, requested: requests.cpu=1500m, used: requests.cpu=0, limited: requests.cpu=1";
    // A sidecar makes the real pod larger than its template.
    let with_quota = |cpu| [refused(requesting("500m"), exceeded), quota(&json!({"hard": {"requests.cpu": cpu}}))];
    assert_says(&with_quota("1"), &["why", "deploy/web"], 1, exceeded);
    assert_says(&with_quota("2"), &["why", "deploy/web"], 0, "That has been mended since");
    assert_says(&with_quota("2"), &["why"], 0, "Deployment/default/web has too few pods");

    let lookup = "error looking up service account default/viewer: serviceaccount \"viewer\" not found";
    let viewer = refused(json!({"serviceAccountName": "viewer"}), lookup);
    assert_says(std::slice::from_ref(&viewer), &["why"], 1, lookup);
    assert_says(&[viewer, core("ServiceAccount", "viewer", json!({}))], &["why"], 0, "No pod is waiting");
}

#[test]
fn an_event_counts_only_while_its_controller_is_short_of_pods() {
    let about = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db", "uid": "db"});
    let message =
        "create Pod db-1 failed error: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: hunter2";
    let event = core("Event", "db.1", json!({"involvedObject": about, "reason": "FailedCreate", "message": message}));
    let db = |replicas: u32| {
        [app("StatefulSet", "db", json!({"replicas": replicas}), &json!({}), &[A]), vec![event.clone()]].concat()
    };
    assert_says(&db(2), &["why"], 1, "denied request: hunter2");
    assert_says(&db(1), DRAIN, 0, "would drain");
    let snapshot = on_two_nodes(&db(2), &["snapshot"]).stdout;
    assert!(!snapshot.contains("hunter2") && berth_on(&snapshot, &["why"]).status == 1, "{snapshot}");
}

#[test]
fn a_webhook_counts_only_if_it_fails_closed_matches_and_is_down() {
    let with = |hook: Value, nodes: &[&str]| [web(&json!({}), &[A]), gate(nodes), vec![hook]].concat();
    let exempt =
        json!({"objectSelector": {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["gate"]}]}});
    assert_says(
        &with(webhook("pods", json!({})), &[A]),
        DRAIN,
        1,
        "fails closed, and its Service default/gate has no ready",
    );
    assert_says(&with(webhook("pods", json!({})), &[A, B]), DRAIN, 0, "would drain");
    assert_says(&with(webhook("pods", exempt), &[A]), DRAIN, 0, "would drain");
    assert_says(&with(webhook("pods", json!({"failurePolicy": "Ignore"})), &[A]), DRAIN, 0, "would drain");
    assert_says(&with(webhook("configmaps", json!({})), &[A]), DRAIN, 0, "would drain");
    assert_says(
        &with(webhook("pods", json!({"matchConditions": [{"name": "c"}]})), &[A]),
        DRAIN,
        2,
        "cannot tell whether",
    );
    assert_says(&with(webhook("pods/eviction", json!({})), &[]), DRAIN, 1, "must allow its eviction");
    assert_says(
        &with(webhook("*/*", json!({})), &[B]),
        DRAIN,
        0,
        "Note: Webhook gate.example.com intercepts evictions",
    );
}

#[test]
fn a_config_map_is_missing_only_where_the_input_shows_the_others() {
    let needing = |optional| {
        web(&json!({"volumes": [{"name": "v", "configMap": {"name": "settings", "optional": optional}}]}), &[A])
    };
    let with = |optional, name| [needing(optional), vec![core("ConfigMap", name, json!({}))]].concat();
    assert_says(
        &with(false, "other"),
        DRAIN,
        1,
        "default/web-0 is placed, but never ready: configmap/settings does not exist",
    );
    assert_says(&with(false, "other"), DRAIN, 1, "Create ConfigMap settings in namespace default; then it drains");
    assert_says(&with(true, "other"), DRAIN, 0, "would drain");
    assert_says(&with(false, "settings"), DRAIN, 0, "would drain");
    assert_says(&needing(false), DRAIN, 0, "Not checked: serviceaccounts, configmaps");
}

#[test]
fn another_system_fails_and_another_architecture_is_a_risk() {
    let machine = |name, os, arch| {
        stored(node(name, json!({"metadata": {"labels": {"kubernetes.io/os": os, "kubernetes.io/arch": arch}}})))
    };
    let moving_to =
        |os, arch| [web(&json!({}), &[A]), vec![machine(A, "linux", "amd64"), machine(B, os, arch)]].concat();
    assert_says(&moving_to("windows", "amd64"), DRAIN, 1, "it is made for linux, and node-b runs windows");
    assert_says(&moving_to("linux", "arm64"), DRAIN, 0, "Pods of Deployment web would move to arm64 nodes");
    assert!(!on_two_nodes(&moving_to("linux", "amd64"), DRAIN).stdout.contains("would move to"));
}

#[test]
fn a_crash_is_said_first_and_keeps_the_status() {
    let mut objects = web(&json!({}), &[A]);
    let waiting =
        json!({"containerStatuses": [{"name": "main", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]});
    objects[0] = merged(objects[0].clone(), json!({"status": merged(readiness(false), waiting)}));
    assert_says(&objects, &["why"], 0, "for a node, but 1 pod has a node and fails: default/web-0 (CrashLoopBackOff).");
    assert_says(
        &objects,
        &["why", "deploy/web"],
        0,
        "its 1 replica, but container main of web-0 is in CrashLoopBackOff",
    );
    assert_says(&objects, DRAIN, 0, "would drain");
}

#[test]
fn a_dead_node_holds_a_stateful_sets_pod() {
    let mut objects = app("StatefulSet", "db", json!({}), &json!({}), &[A]);
    objects[0]["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z".into();
    assert_says(&objects, &["why"], 0, "No pod is waiting");
    let dead =
        json!({"spec": {"unschedulable": true}, "status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}});
    objects.push(stored(node(A, dead)));
    for question in [&["why"][..], &["why", "sts/db"], &["why", "db-0"]] {
        assert_says(&objects, question, 1, "is not ready and will not confirm its end");
        assert_says(&objects, question, 1, "node.kubernetes.io/out-of-service");
    }
}

#[test]
fn a_disk_is_waited_for_until_its_last_user_has_ended() {
    let objects = [web(&mounting("data"), &[A]), disk("Retain", &json!({"name": "data"}))].concat();
    let answer = on_two_nodes(&objects, &[DRAIN, &["-o", "json"]].concat()).json();
    assert_eq!((&answer["neverReady"], &answer["outages"][0]["seconds"]), (&json!([]), &json!(45)));
}

#[test]
fn a_deleted_claim_goes_with_its_pod() {
    let deleted = |name| disk("Delete", &json!({"name": name, "deletionTimestamp": "2026-01-01T00:00:00Z"}));
    let of_deployment = [web(&mounting("data"), &[A]), deleted("data")].concat();
    assert_says(&of_deployment, DRAIN, 1, "ALL ITS DATA on volume disk is deleted with it");
    assert_says(&of_deployment, DRAIN, 1, "FIRST set volume disk to Retain, or its data is deleted; then stop web-0");

    let template =
        json!({"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "storageClassName": "disk"}});
    let class = stored(object("storage.k8s.io/v1", "StorageClass", "disk", json!({"provisioner": "disk"})));
    let mut db = app("StatefulSet", "db", json!({"volumeClaimTemplates": [template]}), &json!({}), &[A]);
    db[0]["spec"]["volumes"] = mounting("data-db-0")["volumes"].take();
    assert_says(&[db, deleted("data-db-0"), vec![class]].concat(), DRAIN, 0, "but pvc/data-db-0 would be deleted");
}

#[test]
fn a_template_that_its_controller_holds_back_is_let_roll() {
    let stuck = |spec: Value| {
        let mut objects = app("StatefulSet", "db", spec, &json!({"nodeSelector": {"pool": "gone"}}), &[""]);
        objects[0]["metadata"]["labels"] = json!({"app": "db", "controller-revision-hash": "old"});
        objects[1]["spec"]["template"]["spec"]["nodeSelector"] = json!({});
        objects[1]["status"] = json!({"updateRevision": "new"});
        objects
    };
    let partitioned = stuck(json!({"updateStrategy": {"rollingUpdate": {"partition": 1}}}));
    assert_says(&partitioned, &["why"], 1, "1. Lower the partition of StatefulSet db to 0, and delete pod db-0");
    assert_says(&stuck(json!({"updateStrategy": {"type": "OnDelete"}})), &["why"], 1, "Delete pod db-0");
}

#[test]
fn a_label_that_kubectl_set_is_not_on_a_new_node() {
    let upgrade = |manager: &str| {
        let fields = json!([{"manager": manager, "fieldsV1": {"f:metadata": {"f:labels": {"f:role": {}}}}}]);
        let only = stored(node(
            A,
            json!({"metadata": {"labels": {"agentpool": "main", "role": "edge"}, "managedFields": fields}}),
        ));
        let objects = [web(&json!({"nodeSelector": {"role": "edge"}}), &[A]), vec![only]].concat();
        on_two_nodes(&objects, &["plan", "upgrade", "-o", "json"]).json()["groups"][0]["stranded"].take()
    };
    assert_eq!([upgrade("kubectl-label"), upgrade("kubelet")], [json!(["default/web-0"]), json!([])]);
}

#[test]
fn a_snapshot_in_the_first_format_keeps_its_answer_and_says_what_it_lacks() {
    let restricted = core(
        "Namespace",
        "default",
        json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}),
    );
    let mut snapshot = on_two_nodes(&[web(&json!({}), &[A]), vec![restricted]].concat(), &["snapshot"]).json();
    assert_eq!(berth_on(&snapshot.to_string(), DRAIN).status, 1);
    snapshot["metadata"]["annotations"] = json!({});
    for snapshot in [snapshot.to_string(), berth_on(&snapshot.to_string(), &["snapshot"]).stdout] {
        for question in [DRAIN, &["why"], &["check"]] {
            let run = berth_on(&snapshot, question);
            assert!(
                run.status == 0 && run.stdout.contains("Not checked: quotas, Pod Security, serviceaccounts"),
                "{}",
                run.stdout
            );
        }
    }
}

#[test]
fn a_probe_needs_a_cluster() {
    let run = on_two_nodes(&[], &["why", "--probe"]);
    assert!(run.status == 2 && run.stderr.contains("--probe asks the cluster"), "{}", run.stderr);
}

#[test]
fn a_report_is_judged_with_what_a_webhook_injects_and_outlasts_a_snapshot() {
    let injector = merged(webhook("pods", json!({})), json!({"kind": "MutatingWebhookConfiguration"}));
    let with = |message: &str, other: Value| {
        [vec![refused(requesting("100m"), message), injector.clone(), other], gate(&[B])].concat()
    };
    let range = |key: &str, cpu: &str| {
        let bounds = json!({"type": "Container", key: {"cpu": cpu}});
        core("LimitRange", "bounds", json!({"spec": {"limits": [bounds]}}))
    };
    let undeclared = "failed quota: cap: must specify requests.cpu for: proxy";
    let mandatory = with(undeclared, quota(&json!({"hard": {"requests.cpu": "8"}})));
    let too_small = "minimum cpu usage per Container is 50m, but request is 10m";
    let class = stored(object("scheduling.k8s.io/v1", "PriorityClass", "high", json!({"value": 1})));
    for (objects, status) in [
        (mandatory.clone(), 1),
        ([mandatory, vec![range("defaultRequest", "10m")]].concat(), 0),
        (with(too_small, range("min", "50m")), 1),
        (with(too_small, range("min", "5m")), 0),
        (with("no PriorityClass with name high was found", class.clone()), 0),
        (with("unable to validate against any security context constraint", class), 1),
    ] {
        let snapshot = on_two_nodes(&objects, &["snapshot"]).stdout;
        for run in [on_two_nodes(&objects, &["why", "deploy/web"]), berth_on(&snapshot, &["why", "deploy/web"])] {
            assert_eq!(run.status, status, "{}", run.stdout);
        }
    }
}

fn warning(kind: &str, name: &str, reason: &str, message: &str) -> Value {
    let version = match kind {
        "Pod" => "v1",
        "CronJob" => "batch/v1",
        _ => "apps/v1",
    };
    let about = json!({"apiVersion": version, "kind": kind, "name": name});
    let event =
        json!({"involvedObject": about, "reason": reason, "message": message, "lastTimestamp": "2026-01-01T12:00:00Z"});
    core("Event", "warning", event)
}

#[test]
fn a_refused_connection_stands_unless_the_webhook_is_new_or_no_longer_asked() {
    let message = "failed calling webhook \"gate.example.com\": dial tcp: connection refused";
    let with = |started: &str, patch: Value| {
        let mut pods = gate(&[B]);
        pods[0]["status"]["startTime"] = format!("2026-01-01T{started}:00Z").into();
        let event = warning("Deployment", "web", "FailedCreate", message);
        [pods, vec![refused(json!({}), message), event, webhook("pods", patch)]].concat()
    };
    assert_says(&with("11:00", json!({})), &["why", "deploy/web"], 1, "connection refused");
    assert_says(&with("12:01", json!({})), &["why", "deploy/web"], 0, "mended since");
    let elsewhere = json!({"objectSelector": {"matchLabels": {"checked": "yes"}}});
    assert_says(&with("11:00", elsewhere), &["why", "deploy/web"], 0, "mended since");
}

#[test]
fn a_pod_that_the_kubelet_cannot_set_up_is_told_without_being_named() {
    let with = |reason: &str, message: &str| {
        let mut objects = web(&json!({}), &[A, B]);
        for (pod, created) in objects.iter_mut().zip(["10:00", "11:00"]) {
            pod["metadata"]["creationTimestamp"] = format!("2026-01-01T{created}:00Z").into();
        }
        objects[1]["status"] = json!({"phase": "Pending"});
        [objects, vec![warning("Pod", "web-1", reason, message)]].concat()
    };
    let no_secret = with("FailedMount", "MountVolume.SetUp failed for volume \"tls\" : secret \"tls\" not found");
    for question in [&["why"][..], &["why", "deploy/web"]] {
        assert_says(&with("FailedCreatePodSandBox", "no free address"), question, 0, "no free address");
        assert_says(&no_secret, question, 0, "secret \"tls\" not found");
    }
    assert_says(&no_secret, DRAIN, 2, "Replacements may not start");
}

#[test]
fn a_job_that_its_cron_job_cannot_create_is_told() {
    let spec = json!({"schedule": "@daily", "jobTemplate": workload("Job", "nightly", json!({}), json!({}))});
    let nightly = stored(object("batch/v1", "CronJob", "nightly", json!({"spec": spec})));
    let event = warning("CronJob", "nightly", "FailedCreate", "jobs.batch \"nightly-1\" is forbidden: not today");
    assert_says(&[nightly, event], &["why"], 1, "not today");
}

#[test]
fn a_daemon_set_that_is_refused_on_new_nodes_fails_an_upgrade() {
    let with = |level: &str| {
        let labels = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": level}}});
        let only = stored(node(A, json!({"metadata": {"labels": {"agentpool": "main"}}})));
        let agent = app("DaemonSet", "agent", json!({}), &json!({"hostNetwork": true}), &[A]);
        [agent, vec![only, core("Namespace", "default", labels)]].concat()
    };
    assert_says(
        &with("baseline"),
        &["plan", "upgrade", "main"],
        1,
        "default/agent-0 is stranded: the API server would refuse",
    );
    assert_says(&with("baseline"), &["plan", "upgrade", "main"], 1, "enforce the level privileged");
    assert_says(&with("privileged"), &["plan", "upgrade", "main"], 0, "would succeed");
}
