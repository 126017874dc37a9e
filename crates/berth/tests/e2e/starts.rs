//! Pods that get a node and do not start, on a real kubelet.

use berth_lab::real_node::{NODE, SLEEPER, with_real_node};
use berth_lab::{ControlPlane, Kubelet, text, wait_for, wait_until};
use serde_json::{Value, json};

use crate::berth_live;
use crate::support::objects::{merged, object, pod, workload};

fn sleeping(container: Value) -> Value {
    let container = merged(json!({"name": "main", "image": SLEEPER, "imagePullPolicy": "Never"}), container);
    json!({"terminationGracePeriodSeconds": 0, "containers": [container]})
}

/// The first pod whose name starts so, once its status shows `value` at `pointer`.
fn await_pod(plane: &ControlPlane, prefix: &str, pointer: &str, value: &str) -> String {
    let is_wanted =
        |pod: &&Value| text(pod, "/metadata/name").starts_with(prefix) && text(&pod["status"], pointer) == value;
    let find = || Ok(plane.api.pods()?.iter().find(is_wanted).map(|pod| text(pod, "/metadata/name").to_owned()));
    wait_for(&format!("{prefix} to be {value}"), find).unwrap()
}

fn await_waiting(plane: &ControlPlane, prefix: &str, reason: &str) -> String {
    await_pod(plane, prefix, "/containerStatuses/0/state/waiting/reason", reason)
}

/// Rehearses a drain while there is a second node, which has no kubelet.
fn plan_drain(plane: &ControlPlane) -> (i32, Value) {
    let spare = plane.api.create(&Kubelet::node("spare", "4", "8Gi")).unwrap();
    wait_until("the spare node", || Ok(plane.api.get("/api/v1/nodes/spare")?["spec"].get("taints").is_none())).unwrap();
    let run = berth_live(plane, &["plan", "drain", NODE, "-o", "json"], "");
    plane.api.purge(&spare).unwrap();
    (run.status, run.json())
}

#[test]
fn on_a_real_kubelet_pods_fail_to_start_as_foretold() {
    with_real_node(|plane| {
        let (api, kubectl) = (&plane.api, |arguments: &[&str]| plane.kubectl(arguments).unwrap());
        let settings = api.create(&object("v1", "ConfigMap", "settings", json!({}))).unwrap();
        let reading = |optional: bool| {
            sleeping(json!({"envFrom": [{"configMapRef": {"name": "settings", "optional": optional}}]}))
        };
        api.create(&workload("Deployment", "needy", json!({}), reading(false))).unwrap();
        api.create(&workload("Deployment", "modest", json!({}), reading(true))).unwrap();
        let replicas = json!({"replicas": 2, "podManagementPolicy": "Parallel"});
        api.create(&workload("StatefulSet", "store", replicas, sleeping(json!({})))).unwrap();
        kubectl(&["rollout", "status", "deploy/needy", "deploy/modest", "statefulset/store", "--timeout=90s"]);
        let (status, plan) = plan_drain(plane);
        assert_eq!((status, &plan["neverReady"]), (0, &json!([])), "{plan}");

        api.purge(&settings).unwrap();
        kubectl(&["set", "image", "statefulset/store", "main=lab.invalid/absent:1"]);
        await_waiting(plane, "store-1", "ErrImageNeverPull");
        let [needy, modest] = ["needy", "modest"].map(|app| await_pod(plane, app, "/phase", "Running"));
        let (status, plan) = plan_drain(plane);
        let doomed = json!([format!("default/{needy}"), "default/store-0"]);
        assert_eq!((status, &plan["drains"], &plan["neverReady"]), (1, &json!(true), &doomed), "{plan}");

        kubectl(&["delete", "pod", &needy, &modest, "store-0"]);
        await_pod(plane, "modest", "/phase", "Running");
        let why = |name: &str| berth_live(plane, &["why", name, "-o", "json"], "").json()["pods"][0].take();
        let answer = why(&await_waiting(plane, "needy", "CreateContainerConfigError"));
        assert_eq!(answer["startFailure"]["cause"], "noConfigMap", "{answer}");
        let answer = why(&await_waiting(plane, "store-0", "ErrImageNeverPull"));
        assert!(text(&answer, "/summary").contains("ErrImageNeverPull"), "{answer}");

        // The scheduler does not look at `spec.os`, and the kubelet does.
        let foreign = pod("foreign", merged(sleeping(json!({})), json!({"os": {"name": "windows"}})));
        let run = berth_live(plane, &["why", "--live", "-f", "-", "-o", "json"], &foreign.to_string());
        assert_eq!(
            (run.status, &run.json()["pods"][0]["startFailure"]["cause"]),
            (1, &json!("otherOs")),
            "{}",
            run.stdout
        );
        api.create(&foreign).unwrap();
        await_pod(plane, "foreign", "/reason", "PodOSNotSupported");
    })
    .unwrap();
}
