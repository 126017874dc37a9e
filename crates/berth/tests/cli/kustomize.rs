//! Folders with kustomizations: each overlay is judged with its patches applied.

use std::fs;

use berth_lab::text;
use serde_json::{Value, json};

use crate::support::folders::{berth_in, folder};
use crate::support::objects::{budget, declared, merged, workload};
use crate::support::{berth, repository};

const ROOT: &str = "crates/berth/tests/kustomize";

/// Each finding's rule and file, and the file of the field that it disagrees with.
fn places(report: &Value, root: &str) -> Vec<String> {
    let place = |finding| ["/rule", "/file", "/related/0/file"].map(|key| text(finding, key).trim_start_matches(root));
    report["findings"].as_array().unwrap().iter().map(|finding| place(finding).join(" ")).collect()
}

#[test]
fn each_overlay_is_judged_as_it_would_be_deployed() {
    let expected = [
        "budget-blocks-eviction /overlays/components/budget.yaml /base/api.yaml",
        "budget-blocks-eviction /overlays/image/budget.yaml /base/api.yaml",
        "budget-blocks-eviction /overlays/json/budget.yaml /base/api.yaml",
    ];
    let run = berth(&["check", "-f", ROOT, "-o", "json"]);
    assert_eq!(places(&run.json(), ROOT), expected);
    assert_eq!((run.status, run.stderr.as_str(), &run.json()["objects"]), (1, "", &json!(5)));
    for (overlay, status) in [("image", 1), ("scaled", 0)] {
        assert_eq!(berth(&["check", "-f", &format!("{ROOT}/overlays/{overlay}")]).status, status);
    }
}

fn overlay(kustomization: &Value, patch: &str) -> tempfile::TempDir {
    let web = workload("Deployment", "web", json!({"replicas": 3}), declared());
    folder(&[
        ("base/kustomization.yaml", json!({"resources": ["web.json"], "namePrefix": "shop-"}).to_string()),
        ("base/web.json", web.to_string()),
        ("prod/budget.json", budget("web", json!({"minAvailable": 1})).to_string()),
        (
            "prod/kustomization.yaml",
            merged(json!({"resources": ["../base", "budget.json"]}), kustomization.clone()).to_string(),
        ),
        ("prod/patch.yaml", patch.into()),
    ])
}

#[test]
fn a_patched_field_is_shown_in_its_patch() {
    let patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: 1\n";
    let report = berth_in(&overlay(&json!({"patches": ["patch.yaml"]}), patch), &["check", "-o", "json"]).json();
    assert_eq!(places(&report, "./"), ["budget-blocks-eviction prod/budget.json prod/patch.yaml"]);
}

#[test]
fn what_cannot_be_applied_is_named() {
    let by_target = json!({"patches": [{"path": "patch.yaml", "target": {"name": "shop-w.*"}}]});
    let by_name = json!({"patches": [{"path": "patch.yaml"}]});
    let named =
        |name: &str, rest: &str| format!("apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}}}\n{rest}");
    let doubling =
        (0..40).map(|n| format!("- {{op: copy, from: /spec, path: /spec/a{n}}}\n")).collect::<Vec<_>>().concat();
    for (kustomization, patch, status, words) in [
        (&by_target, "- {op: remove, path: /spec/nothing}".into(), 2, "a patch does not fit Deployment web"),
        (&by_target, doubling, 2, "larger than any object"),
        (&by_name, named("shop-web", "spec: {template: null}"), 2, "would refuse Deployment web"),
        (&by_name, named("web", "spec: {replicas: '${COUNT}'}"), 0, "an unrendered template"),
        (&by_name, named("api", "spec: {replicas: 1}"), 0, "a patch for an object that is not in the input"),
        (&by_name, named("web", "spec:\u{a0}{}\nstatus: {}"), 2, "patch.yaml:4: invalid YAML: a no-break space"),
        (&json!({"replicas": [{"name": "wbe", "count": 1}]}), String::new(), 0, "its `replicas` for a workload"),
        (&json!({"replicas": [{"name": "web", "count": "1"}]}), String::new(), 2, "kustomization, replicas[0].count"),
        (&json!({"patches": ["gone.yaml"]}), String::new(), 2, "its patch gone.yaml cannot be read"),
        (&json!({"components": ["../gone"]}), String::new(), 0, "a remote or missing resource"),
    ] {
        let run = berth_in(&overlay(kustomization, &patch), &["check"]);
        assert!(run.status == status && run.stderr.contains(words), "{words}: {} {}", run.status, run.stderr);
    }
}

#[test]
fn a_base_is_fixed_only_where_no_patch_has_a_part() {
    let drifting = fs::read_to_string(repository().join("examples/rancher.yaml")).unwrap();
    for (path, status) in [("/spec/template/spec/containers/0/image", 0), ("/spec/template/spec/priorityClassName", 1)]
    {
        let patch = json!([{"op": "add", "path": path, "value": "other"}]).to_string();
        let kustomization =
            json!({"resources": ["web.yaml"], "patches": [{"patch": patch, "target": {"kind": "Deployment"}}]});
        let files = folder(&[("kustomization.yaml", kustomization.to_string()), ("web.yaml", drifting.clone())]);
        let run = berth_in(&files, &["fix"]);
        let is_unchanged = fs::read_to_string(files.path().join("web.yaml")).unwrap() == drifting;
        assert_eq!((run.status, is_unchanged), (status, status == 1), "{}", run.stderr);
    }
}
