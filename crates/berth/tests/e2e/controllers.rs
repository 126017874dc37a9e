//! What berth predicts from a manifest, against what the real controllers, admission and scheduler then do.

use berth_lab::{ControlPlane, Kubelet, Options, text, wait_until};
use serde_json::{Value, json};

use crate::berth_live;
use crate::support::objects::{
    HOSTNAME, REQUIRED, ZONE, claim_spec, local_class, local_volume, merged, node, object, one_per_node, requesting,
    workload,
};

/// Asks berth, applies the manifest, and waits until the cluster shows the predicted numbers and message.
/// `expected` is how many replicas fit and how many are stuck, so that a scenario cannot go trivial unnoticed.
fn predict_and_apply(plane: &ControlPlane, manifest: &Value, expected: (usize, usize)) {
    let (kind, name) = (text(manifest, "/kind"), text(manifest, "/metadata/name"));
    let argument = format!("{kind}/{name}");
    let summarise = |answer: &Value| {
        let stuck = answer["pods"].as_array().unwrap().iter().filter(|pod| pod["schedulable"] == false);
        let mut messages: Vec<_> = stuck.map(|pod| text(pod, "/schedulerMessage").to_owned()).collect();
        messages.sort();
        (usize::try_from(answer["workloads"][0]["fit"].as_u64().unwrap()).unwrap(), messages)
    };
    let predicted = summarise(
        &berth_live(plane, &["why", &argument, "--live", "-f", "-", "-o", "json"], &manifest.to_string()).json(),
    );
    assert_eq!((predicted.0, predicted.1.len()), expected, "{argument}: {predicted:?}");

    plane.apply(&plane.workspace.write("manifest.json", manifest.to_string()).unwrap()).unwrap();
    let image = &manifest["spec"]["template"]["spec"]["containers"][0]["image"];
    let mut actual = (0, vec![]);
    let settled = wait_until("the predicted outcome", || {
        let mut pods = plane.api.pods()?;
        pods.retain(|pod| pod["metadata"]["labels"]["app"] == name && pod["spec"]["containers"][0]["image"] == *image);
        let (placed, stuck): (Vec<_>, Vec<_>) = pods.iter().partition(|pod| text(pod, "/status/phase") == "Running");
        let sentence =
            |pod: &&Value| format!("{}.", text(pod, "/status/conditions/0/message").split(". ").next().unwrap());
        actual = (placed.len(), stuck.iter().map(sentence).collect());
        actual.1.sort();
        Ok(actual == predicted)
    });
    assert!(settled.is_ok(), "{argument}: predicted {predicted:?}, but the cluster has {actual:?}");
    assert_eq!(
        summarise(&berth_live(plane, &["why", &argument, "-o", "json"], "").json()),
        predicted,
        "{argument} once applied"
    );
}

fn remove(plane: &ControlPlane, argument: &str) {
    plane.kubectl(&["delete", argument]).unwrap();
    wait_until("its pods to go", || Ok(plane.api.pods()?.is_empty())).unwrap();
}

fn updated(manifest: &Value, spec: Value) -> Value {
    let mut manifest = manifest.clone();
    manifest["spec"] = merged(manifest["spec"].take(), spec);
    let image = &mut manifest["spec"]["template"]["spec"]["containers"][0]["image"];
    *image = format!("{}-next", image.as_str().unwrap()).into();
    manifest
}

fn start() -> (ControlPlane, Kubelet) {
    let plane = ControlPlane::start(&Options::default()).unwrap();
    let in_zone = |name, zone| node(name, json!({"metadata": {"labels": {ZONE: zone}}}));
    let cordoned = merged(
        in_zone("node-c", "zone-c"),
        json!({"spec": {"unschedulable": true}, "status": {"capacity": {"cpu": "1"}}}),
    );
    let runtime = json!({"handler": "kata", "overhead": {"podFixed": {"cpu": "500m"}}});
    let objects = [
        in_zone("node-a", "zone-a"),
        in_zone("node-b", "zone-b"),
        cordoned,
        local_class(),
        local_volume("a", "node-a", json!({})),
        local_volume("b", "node-b", json!({})),
        local_volume("c", "node-b", json!({})),
        object("node.k8s.io/v1", "RuntimeClass", "kata", runtime),
        object(
            "v1",
            "LimitRange",
            "limits",
            json!({"spec": {"limits": [{"type": "Container", "max": {"memory": "2Gi"}}]}}),
        ),
    ];
    objects.iter().for_each(|object| _ = plane.api.create(object).unwrap());
    let kubelet = Kubelet::start(&plane.api);
    (plane, kubelet)
}

#[test]
fn new_workloads_get_as_many_replicas_as_predicted() {
    let (plane, _kubelet) = start();
    let replicas = |count: u32| json!({"replicas": count});
    let spread = json!({"topologySpreadConstraints": [{
        "topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {"matchLabels": {"app": "spread"}},
    }]});
    let on_host = json!({"hostNetwork": true, "containers": [{"name": "main", "image": "main", "ports": [{"containerPort": 80}]}]});
    let claims =
        json!({"replicas": 5, "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim_spec(json!({}))}]});
    for (manifest, expected) in [
        // The LimitRange's maximum becomes the limit, and so the request: four pods to a node.
        (workload("Deployment", "defaulted", replicas(10), json!({})), (8, 2)),
        (
            workload(
                "Deployment",
                "sandboxed",
                replicas(5),
                merged(requesting("1"), json!({"runtimeClassName": "kata"})),
            ),
            (4, 1),
        ),
        (workload("Deployment", "spread", replicas(4), spread), (2, 2)),
        (workload("ReplicaSet", "edge", replicas(3), on_host), (2, 1)),
        (workload("Job", "batch", json!({"parallelism": 3}), requesting("3")), (2, 1)),
        (workload("DaemonSet", "agent", json!({}), requesting("2")), (2, 1)),
        (workload("StatefulSet", "db", claims, json!({})), (3, 1)),
    ] {
        predict_and_apply(&plane, &manifest, expected);
        remove(&plane, &format!("{}/{}", text(&manifest, "/kind"), text(&manifest, "/metadata/name")));
    }
}

#[test]
fn rolling_updates_get_as_far_as_predicted() {
    let (plane, _kubelet) = start();
    let exclusive = workload("Deployment", "web", json!({"replicas": 2}), one_per_node("web"));
    predict_and_apply(&plane, &exclusive, (2, 0));
    let deadlocked = updated(&exclusive, json!({}));
    predict_and_apply(&plane, &deadlocked, (0, 1));
    predict_and_apply(
        &plane,
        &updated(&deadlocked, json!({"strategy": {"rollingUpdate": {"maxUnavailable": 1}}})),
        (2, 0),
    );
    remove(&plane, "deploy/web");

    let mut per_revision = exclusive;
    let term = json!({"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": "web"}}, "matchLabelKeys": ["pod-template-hash"]});
    per_revision["spec"]["template"]["spec"]["affinity"]["podAntiAffinity"] = json!({REQUIRED: [term]});
    predict_and_apply(&plane, &per_revision, (2, 0));
    predict_and_apply(&plane, &updated(&per_revision, json!({})), (2, 0));
    remove(&plane, "deploy/web");

    for (kind, spec, before, after) in
        [("StatefulSet", json!({"replicas": 3}), (3, 0), (0, 1)), ("DaemonSet", json!({}), (3, 0), (2, 1))]
    {
        let small = workload(kind, "grown", spec, requesting("1"));
        predict_and_apply(&plane, &small, before);
        let cpu = if kind == "DaemonSet" { "2" } else { "5" };
        let grown = updated(
            &small,
            json!({"template": {"spec": requesting(cpu)}, "updateStrategy": {"rollingUpdate": {"maxUnavailable": 3}}}),
        );
        predict_and_apply(&plane, &grown, after);
        remove(&plane, &format!("{kind}/grown"));
    }
}
