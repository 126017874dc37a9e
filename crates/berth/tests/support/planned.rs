//! Terraform plans for tests, and the answers that those of the real tools must get.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::berth_on;
use super::objects::{ZONE, app, budget, list, merged, node, requesting};

/// An entry of `resource_changes`, whose `after` is `before` with `edit` merged in.
pub fn resource(kind: &str, actions: &Value, before: &Value, edit: &Value) -> Value {
    let side = |action: &str, side: Value| if *actions == json!([action]) { Value::Null } else { side };
    let change = json!({"actions": actions, "before": side("create", before.clone()), "after": side("delete", merged(before.clone(), edit.clone()))});
    json!({"address": format!("{kind}.own"), "mode": "managed", "type": kind, "change": change})
}

pub fn plan(resources: &[Value]) -> Value {
    json!({"format_version": "1.2", "resource_changes": resources})
}

/// Three nodes in a group `general` under `label`, and two replicas that need that group's role.
pub fn cluster(label: &str) -> Vec<Value> {
    let nodes = [("a", "zone-a"), ("b", "zone-b"), ("c", "zone-a")].map(|(name, zone)| {
        let labels = json!({label: "general", "role": "general", ZONE: zone, "kubernetes.io/arch": "amd64"});
        node(name, json!({"metadata": {"labels": labels}}))
    });
    let web = app(
        "Deployment",
        "web",
        json!({}),
        &merged(requesting("1"), json!({"nodeSelector": {"role": "general"}})),
        &["a", "b"],
    );
    [nodes.into(), web, vec![budget("web", json!({"maxUnavailable": 1}))]].concat()
}

/// Checks the plans and templates that `tests/planned/make` writes.
pub fn assert_answers(path_of: impl Fn(&str) -> PathBuf) {
    for (files, expected) in [
        (&["unchanged.json"][..], json!(["none", 0])),
        (&["instance-type.json"], json!(["replace", 1])),
        (&["template-edit.json"], json!(["roll", 0])),
        (&["label-removed.json"], json!(["update", 1])),
        (&["before.template.json", "instance-type.template.json"], json!(["replace", 1])),
        (&["before.template.json", "template-edit.template.json"], json!(["roll", 0])),
    ] {
        let paths: Vec<_> = files.iter().map(|name| path_of(name).display().to_string()).collect();
        let flag = if files.len() == 1 { "--terraform" } else { "--cloudformation" };
        let arguments: Vec<_> =
            ["plan", "change", "-o", "json", flag].into_iter().chain(paths.iter().map(String::as_str)).collect();
        let run = berth_on(&list(&cluster("eks.amazonaws.com/nodegroup")), &arguments);
        assert_eq!(json!([run.json()["groups"][0]["action"], run.status]), expected, "{files:?}: {}", run.stdout);
        assert!(!run.stdout.contains("hush") && run.stderr.is_empty(), "{files:?}");
    }
}
