//! A snapshot keeps every answer, and nothing secret.

use serde_json::json;

use crate::support::objects::{list, local_volume, merged, object, stored_pod, workload};
use crate::support::{berth, berth_on, cases};

#[test]
fn a_snapshot_gives_the_same_answers_in_either_format() {
    for dump in cases("why").into_iter().map(|case| case.dump).chain(["examples/cluster.yaml".into()]) {
        let expected = berth(&["why", "-f", &dump, "-o", "json"]).json();
        for format in ["json", "yaml"] {
            let snapshot = berth(&["snapshot", "-f", &dump, "-o", format]).stdout;
            assert_eq!(berth_on(&snapshot, &["why", "-o", "json"]).json(), expected, "{dump} as {format}");
            assert_eq!(berth_on(&snapshot, &["snapshot", "-o", format]).stdout, snapshot, "{dump} as {format}");
        }
    }
}

#[test]
fn a_snapshot_holds_no_secret_wherever_it_was() {
    const SECRET: &str = "hunter2";
    let container = json!({
        "name": "main", "image": "web:1", "command": [SECRET], "args": [SECRET], "env": [{"name": "A", "value": SECRET}],
        "lifecycle": {"preStop": {"exec": {"command": [SECRET]}}},
        "readinessProbe": {"httpGet": {"httpHeaders": [{"name": "Authorization", "value": SECRET}]}},
    });
    let volumes = json!([{"name": "v", "flexVolume": {"options": {"password": SECRET}}}]);
    let spec = json!({"containers": [container], "initContainers": [container], "ephemeralContainers": [container], "volumes": volumes});
    let state = json!({"waiting": {"reason": "RunContainerError", "message": format!("exec: {SECRET}: not found")}});
    let status = json!({"message": SECRET, "containerStatuses": [{"name": "main", "state": state, "lastState": {"terminated": {"message": SECRET}}}]});
    let web = workload("Deployment", "web", json!({}), spec.clone());
    let annotations =
        json!({"kubectl.kubernetes.io/last-applied-configuration": web.to_string(), "vault.example.com/token": SECRET});
    let objects = [
        object("v1", "Secret", "password", json!({"stringData": {"password": SECRET}})),
        object("v1", "ConfigMap", "settings", json!({"data": {"password": SECRET}})),
        object("storage.k8s.io/v1", "StorageClass", "gluster", json!({"parameters": {"restuserkey": SECRET}})),
        local_volume("disk", "node-a", json!({"mountOptions": [SECRET], "csi": {"volumeAttributes": {"key": SECRET}}})),
        stored_pod("web", spec, status),
        web,
    ];
    let input = list(&objects.map(|object| merged(object, json!({"metadata": {"annotations": annotations}}))));
    let run = berth_on(&input, &["snapshot"]);
    assert!(!run.stdout.contains(SECRET), "{}", run.stdout);
    assert_eq!((run.json()["kind"].as_str(), run.json()["items"].as_array().unwrap().len()), (Some("List"), 5));
}
