//! What users see once routing is installed.

use std::thread;
use std::time::Duration;

use berth_lab::tools::helm;
use berth_lab::webhook::{Webhook, registration};
use berth_lab::{ControlPlane, Kubelet, Options, run, wait_until};
use serde_json::{Value, json};

use crate::berth_live;
use crate::rights::bind;
use crate::routing::wait_until_routing;
use crate::support::objects::{budget, declared, merged, node, pod, pool_node, workload};
use crate::support::{self, repository};

fn install(plane: &ControlPlane, values: &str) {
    let mut helm = helm(&plane.workspace).unwrap();
    helm.current_dir(repository()).args(["upgrade", "--install", "berth", "deploy/chart", "--set", values]);
    run(helm.args(["-n=routing", "--create-namespace"])).unwrap();
}

fn preview(plane: &ControlPlane, flags: &[&str]) -> support::Run {
    berth_live(plane, &[&["plan", "route", "-n=default", "--as=berth-read"], flags].concat(), "")
}

#[test]
fn the_preview_follows_what_is_installed() {
    let plane = ControlPlane::start(&Options::default().with_native_policies()).unwrap();
    let _kubelet = Kubelet::start(&plane.api);
    plane.apply(&repository().join("deploy/rbac/read.yaml")).unwrap();
    bind(&plane, "berth-read");
    for object in [node("shared", json!({})), pool_node("pool"), pod("older", json!({}))] {
        plane.api.create(&object).unwrap();
    }
    let answer = || preview(&plane, &["-o=json"]).json();
    assert_eq!(answer()["installed"], Value::Null);

    install(&plane, "admission=policy,routing.mode=prefer");
    wait_until_routing(&plane, true);
    plane.api.create(&pod("routed", json!({}))).unwrap();
    assert_eq!(plane.kubectl(&["get", "pods", "-l=berth/routed=prefer", "-o=name"]).unwrap(), "pod/routed\n");
    let told = answer();
    let already: Vec<_> = told["workloads"].as_array().unwrap().iter().map(|entry| &entry["routedPods"]).collect();
    assert_eq!(
        json!([told["mode"], told["installed"]["router"], already, told["slipped"]]),
        json!(["prefer", "policy", [0, 1], []])
    );
    let audit = plane.workspace.write("audit.yaml", "routing: {mode: audit}").unwrap();
    let text = preview(&plane, &["--config", audit.to_str().unwrap()]).stdout;
    assert!(text.contains("policy berth is in prefer mode") && text.contains("That file's mode is audit"), "{text}");
    let other = plane.workspace.write("other.yaml", "accept: []").unwrap();
    assert_eq!(preview(&plane, &["-o=json", "--config", other.to_str().unwrap()]).json()["mode"], "prefer");

    // No pod of this webhook serves, so it is down.
    install(&plane, "admission=webhook,timeoutSeconds=1");
    wait_until_routing(&plane, false);
    // Times in the API are whole seconds.
    thread::sleep(Duration::from_secs(1));
    plane.api.create(&pod("slipped", json!({}))).unwrap();
    plane.api.create(&pod("declared", declared())).unwrap();
    let told = answer();
    assert_eq!(json!([told["installed"]["router"], told["slipped"]]), json!(["webhook", ["default/slipped"]]));

    plane.kubectl(&["-n=routing", "delete", "configmap", "berth"]).unwrap();
    assert!(preview(&plane, &[]).stderr.contains("ConfigMap routing/berth cannot be read"));
}

#[test]
fn the_warning_catches_a_budget_that_needs_every_replica() {
    let plane = ControlPlane::start(&Options { api_server_only: true, ..Options::default() }).unwrap();
    install(&plane, "warnings.enabled=true,warnings.lookUpReplicas=true");
    plane.kubectl(&["delete", "validatingwebhookconfiguration", "berth"]).unwrap();
    let kubeconfig = format!("--kubeconfig={}", plane.kubeconfig.display());
    let flags = ["--look-up-replicas", &kubeconfig, "--as=system:serviceaccount:routing:berth"];
    let webhook = Webhook::with_files(support::command(), &plane.workspace, "", &flags).unwrap();
    let mut configuration = registration("warn", webhook.client.address, &webhook.client.bundle);
    configuration["kind"] = "ValidatingWebhookConfiguration".into();
    let resources = ["deployments", "poddisruptionbudgets"];
    let rule =
        json!({"apiGroups": ["*"], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"], "resources": resources});
    let client = json!({"url": format!("https://{}/validate", webhook.client.address)});
    let edit = json!({"reinvocationPolicy": null, "rules": [rule], "clientConfig": client});
    configuration["webhooks"][0] = merged(configuration["webhooks"][0].take(), edit);
    plane.api.create(&configuration).unwrap();

    let app = |name, replicas: u32| workload("Deployment", name, json!({"replicas": replicas}), declared());
    let warning = |object: &Value| {
        let file = plane.workspace.write("object.json", object.to_string()).unwrap();
        plane
            .kubectl(&["apply", "--warnings-as-errors", "-f", file.to_str().unwrap()])
            .err()
            .map(|error| error.to_string())
    };
    assert_eq!(warning(&app("web", 2)), None);
    let mut attempt = 0;
    wait_until("a warning", || {
        attempt += 1;
        let strict = merged(
            budget("web", json!({"minAvailable": 2})),
            json!({"metadata": {"labels": {"try": attempt.to_string()}}}),
        );
        Ok(warning(&strict).is_some_and(|text| text.contains("budget-blocks-eviction: even with every pod ready")))
    })
    .unwrap();
    assert_eq!((warning(&app("other", 1)), warning(&app("web", 3))), (None, None));
    assert!(warning(&app("web", 1)).unwrap().contains("budget-blocks-eviction: pdb/web: "));

    plane.kubectl(&["delete", "clusterrolebinding", "berth-replicas"]).unwrap();
    wait_until("a look-up to fail", || {
        plane.api.dry_run(&app("unseen", 1))?;
        Ok(webhook.metric(r#"lookups_total{result="failure"}"#)? > 0)
    })
    .unwrap();
    assert!(warning(&budget("web", json!({"maxUnavailable": 0}))).unwrap().contains("never allows an eviction"));
}
