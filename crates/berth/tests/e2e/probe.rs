//! `--probe` against a real admission chain, and the answers that the released role still gets.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use berth_lab::tls::Certificate;
use berth_lab::webhook::registration;
use berth_lab::{ControlPlane, Kubelet, Options, Server, wait_until};
use serde_json::{Value, json};

use crate::berth_live;
use crate::support::objects::{merged, node, object, requesting, workload};
use crate::support::{Run, repository};

/// One Deployment in each of these namespaces, all on `node-a`.
const NAMESPACES: [&str; 5] = ["denied", "injected", "controllers-only", "full", "guarded"];

fn in_namespace(namespace: &str, object: Value) -> Value {
    merged(object, json!({"metadata": {"namespace": namespace}}))
}

/// A webhook for one namespace, whose answer to each request is merged into a plain consent.
fn hook(
    plane: &ControlPlane,
    namespace: &str,
    resource: &str,
    answer: impl Fn(&Value) -> Value + Send + Sync + 'static,
) -> Server {
    let certificate = Certificate::new().unwrap();
    let server = Server::start(Some(&certificate), move |_, review| {
        let request = &review["request"];
        let response = merged(json!({"uid": request["uid"], "allowed": true}), answer(request));
        (200, json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}).to_string())
    })
    .unwrap();
    let mut configuration = registration(namespace, server.address, &certificate.certificate);
    configuration["webhooks"][0]["rules"][0]["resources"] = json!([resource]);
    configuration["webhooks"][0]["namespaceSelector"] =
        json!({"matchLabels": {"kubernetes.io/metadata.name": namespace}});
    plane.api.create(&configuration).unwrap();
    server
}

fn denial(message: &str) -> Value {
    json!({"allowed": false, "status": {"code": 403, "message": message}})
}

fn add_hazards(plane: &ControlPlane) -> [Server; 4] {
    let quota = json!({"spec": {"hard": {"pods": "1"}}, "status": {"hard": {"pods": "1"}, "used": {"pods": "1"}}});
    plane.api.install(&in_namespace("full", object("v1", "ResourceQuota", "cap", quota))).unwrap();
    [
        hook(plane, "denied", "pods", |_| denial("no team label")),
        hook(plane, "injected", "pods", |_| {
            let proxy = json!({"name": "proxy", "image": "proxy", "resources": {"requests": {"cpu": "64"}}});
            let patch = json!([{"op": "add", "path": "/spec/containers/-", "value": proxy}]);
            json!({"patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch.to_string())})
        }),
        hook(plane, "controllers-only", "pods", |request| {
            let user = request["userInfo"]["username"].as_str().unwrap();
            if user.starts_with("system:") { json!({}) } else { denial(&format!("{user} is no controller")) }
        }),
        hook(plane, "guarded", "pods/eviction", |_| denial("not during the freeze")),
    ]
}

/// The namespaces of the pods under each key.
fn troubles(run: &Run) -> Value {
    let namespaces = |key: &str| -> Value {
        let pods = run.json()[key].take();
        pods.as_array().unwrap().iter().map(|pod| pod.as_str().unwrap().split('/').next().unwrap()).collect()
    };
    json!({"blocking": namespaces("blockingPods"), "stranded": namespaces("stranded"), "neverCreated": namespaces("neverCreated")})
}

fn grant(plane: &ControlPlane, role: &str, user: &str) {
    plane
        .kubectl(&["create", "clusterrolebinding", &format!("{role}-{user}"), "--clusterrole", role, "--user", user])
        .unwrap();
}

#[test]
fn a_probe_shows_what_no_object_does_and_the_released_role_does_without() {
    let plane = ControlPlane::start(&Options::default()).unwrap();
    let _kubelet = Kubelet::start(&plane.api);
    plane.api.install(&node("node-a", json!({}))).unwrap();
    for namespace in NAMESPACES {
        plane.api.create(&object("v1", "Namespace", namespace, json!({}))).unwrap();
        plane
            .api
            .create(&in_namespace(namespace, workload("Deployment", "web", json!({}), requesting("100m"))))
            .unwrap();
    }
    let running = || {
        plane
            .api
            .pods()
            .map(|pods| pods.into_iter().filter(|pod| pod["status"]["phase"] == "Running").collect::<Vec<_>>())
    };
    wait_until("the pods", || Ok(running()?.len() == NAMESPACES.len())).unwrap();
    plane.api.install(&node("node-b", json!({}))).unwrap();
    let (before, _webhooks) = (running().unwrap(), add_hazards(&plane));

    let plan = |flags: &[&str]| berth_live(&plane, &[&["plan", "drain", "node-a", "-o", "json"], flags].concat(), "");
    let expected = json!({"blocking": ["guarded"], "stranded": ["denied", "injected"], "neverCreated": ["denied"]});
    wait_until("the webhooks", || Ok(troubles(&plan(&["--probe"])) == expected)).unwrap();
    let unasked = plan(&[]);
    assert_eq!((unasked.status, troubles(&unasked)), (2, json!({"blocking": [], "stranded": [], "neverCreated": []})));
    let why = berth_live(&plane, &["check", "-A", "--probe", "--rule", "pod-refused", "-o", "json"], "").json();
    assert!(why["findings"].as_array().unwrap().len() == 1 && why.to_string().contains("no team label"), "{why:#}");

    for file in ["crates/berth/tests/released/0.1/read.yaml", "deploy/rbac/drain.yaml"] {
        plane.apply(&repository().join(file)).unwrap();
    }
    plane
        .kubectl(&[
            "create",
            "clusterrole",
            "prober",
            "--verb=create,list",
            "--resource=pods,mutatingwebhookconfigurations",
        ])
        .unwrap();
    for (role, user) in [
        ("berth-read", "released"),
        ("berth-drain", "released"),
        ("berth-read", "prober"),
        ("berth-drain", "prober"),
        ("prober", "prober"),
    ] {
        grant(&plane, role, user);
    }
    wait_until("the bindings", || Ok(plane.kubectl(&["get", "mutatingwebhookconfigurations", "--as=prober"]).is_ok()))
        .unwrap();
    let as_user = plan(&["--probe", "--as=prober"]);
    assert_eq!(troubles(&as_user), expected);
    assert!(
        as_user.stdout.contains("was made in your name") && as_user.stdout.contains("No dry run tells"),
        "{}",
        as_user.stdout
    );

    let released = plan(&["--as=released"]);
    assert_eq!(
        (released.status, released.stderr.as_str(), released.json()["notChecked"].as_array().unwrap().len()),
        (0, "", 6)
    );
    assert!(plan(&["--probe", "--as=released"]).stderr.contains("--probe needs the right to create pods"));
    let rehearsed = berth_live(&plane, &["drain", "node-a", "--dry-run=server", "--as=released"], "");
    assert!(rehearsed.stdout.contains("since that needs the right to create pods"), "{}", rehearsed.stdout);

    let drain = berth_live(&plane, &["drain", "node-a", "--yes"], "");
    assert!(drain.status == 1 && drain.stdout.contains("no team label"), "{}{}", drain.stdout, drain.stderr);
    assert_eq!(running().unwrap(), before);
    assert_eq!(plane.api.get("/api/v1/nodes/node-a").unwrap()["spec"]["unschedulable"], Value::Null);
}
