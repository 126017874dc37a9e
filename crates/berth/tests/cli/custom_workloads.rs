//! Rollouts, OpenKruise's workloads, and the kinds that the configuration declares.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::support::objects::{budget, list, merged, nodes, object, one_per_node, running, workload};
use crate::support::{Run, berth, berth_on};

const ARGO: &str = "argoproj.io/v1alpha1";
const KRUISE: &str = "apps.kruise.io/v1alpha1";

fn custom(api_version: &str, kind: &str, spec: Value, pod: Value) -> Value {
    merged(workload(kind, "web", spec, pod), json!({"apiVersion": api_version}))
}

fn with_config(config: &str, objects: &[Value], arguments: &[&str]) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, config).unwrap();
    berth_on(&list(objects), &[arguments, &["--config", file.path().to_str().unwrap()]].concat())
}

fn findings(objects: &[Value]) -> BTreeSet<String> {
    let answer = berth_on(&list(objects), &["check", "-o", "json"]).json();
    let findings = answer["findings"].as_array().unwrap().iter();
    findings.map(|finding| json!([finding["rule"], finding["severity"], finding["fix"]]).to_string()).collect()
}

#[test]
fn each_gets_the_findings_of_the_built_in_kind_that_it_is_like() {
    let faulty = json!({"nodeSelector": {"role": "genral"}, "tolerations": [{"operator": "Exists"}]});
    let in_cluster =
        |workload: Value| [nodes(&["a"]), vec![workload, budget("web", json!({"minAvailable": 1}))]].concat();
    for (api_version, kind, like) in [
        (ARGO, "Rollout", "Deployment"),
        (KRUISE, "CloneSet", "Deployment"),
        (KRUISE, "StatefulSet", "StatefulSet"),
        (KRUISE, "DaemonSet", "DaemonSet"),
    ] {
        let expected = findings(&in_cluster(workload(like, "web", json!({}), faulty.clone())));
        assert!(like == "DaemonSet" || expected.len() >= 3);
        assert_eq!(findings(&in_cluster(custom(api_version, kind, json!({}), faulty.clone()))), expected, "{kind}");
    }
}

#[test]
fn a_fix_edits_a_rollout_in_its_file() {
    let file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    fs::write(&file, custom(ARGO, "Rollout", json!({}), json!({"tolerations": [{"operator": "Exists"}]})).to_string())
        .unwrap();
    let run = berth(&["fix", "--unsafe", "--rule=tolerates-drain", "-f", file.path().to_str().unwrap()]);
    assert!(
        run.status == 0 && !fs::read_to_string(&file).unwrap().contains("tolerations"),
        "{}{}",
        run.stdout,
        run.stderr
    );
}

#[test]
fn why_follows_each_kinds_own_way_of_rolling() {
    // Two replicas fill both nodes, and the template changes.
    let rolls = |api_version: &str, kind: &str, strategy: Value| {
        let before = custom(api_version, kind, merged(json!({"replicas": 2}), strategy), one_per_node("web"));
        let after = merged(
            before.clone(),
            json!({"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "next"}]}}}}),
        );
        let objects = [nodes(&["a", "b"]), running(&before, &one_per_node("web"), &["a", "b"]), vec![after]].concat();
        berth_on(&list(&objects), &["why", &format!("{}/web", kind.to_lowercase())])
    };
    let stuck = rolls(ARGO, "Rollout", json!({"strategy": {"canary": {}}}));
    assert!(
        stuck.status == 1
            && stuck.stdout.contains("patch rollout.argoproj.io/web")
            && stuck.stdout.contains("/spec/strategy/canary/maxUnavailable"),
        "{}",
        stuck.stdout
    );
    assert_eq!(rolls(ARGO, "Rollout", json!({"strategy": {"canary": {"maxUnavailable": 1}}})).status, 0);
    let stuck = rolls(ARGO, "Rollout", json!({"strategy": {"blueGreen": {"activeService": "web"}}}));
    assert!(stuck.status == 1 && !stuck.stdout.contains("take an old pod away"), "{}", stuck.stdout);
    assert_eq!(rolls(KRUISE, "CloneSet", json!({})).status, 0);
    assert_eq!(rolls(KRUISE, "CloneSet", json!({"updateStrategy": {"maxSurge": 1, "maxUnavailable": 0}})).status, 1);
}

#[test]
fn a_rollout_can_take_its_template_from_a_deployment() {
    let source = workload("Deployment", "source", json!({"replicas": 0}), json!({"nodeSelector": {"role": "none"}}));
    let rollout = object(
        ARGO,
        "Rollout",
        "web",
        json!({"spec": {"replicas": 2, "workloadRef": {"kind": "Deployment", "name": "source"}}}),
    );
    let run = berth_on(&list(&[nodes(&["a"]), vec![source, rollout]].concat()), &["why", "rollout/web"]);
    assert!(
        run.status == 1 && run.stdout.contains("In Deployment source, ") && !run.stdout.contains("kubectl"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_clone_set_is_surged_and_reserved_ordinals_are_skipped() {
    let clones = running(&custom(KRUISE, "CloneSet", json!({"replicas": 1}), json!({})), &json!({}), &["a"]);
    let objects = [nodes(&["a", "b"]), clones, vec![budget("web", json!({"minAvailable": 1}))]].concat();
    let run = berth_on(&list(&objects), &["plan", "drain", "a", "--surge", "-o", "json"]);
    assert_eq!((run.status, &run.json()["surged"]), (0, &json!(["CloneSet/default/web"])));

    let set = custom(KRUISE, "StatefulSet", json!({"replicas": 2, "reserveOrdinals": [1]}), json!({}));
    let answer = berth_on(&list(&[nodes(&["a"]), vec![set]].concat()), &["why", "asts/web", "-o", "json"]).json();
    assert_eq!([&answer["pods"][0]["pod"], &answer["pods"][1]["pod"]], ["default/web-0", "default/web-2"]);
}

#[test]
fn a_declared_kind_is_read_and_edited_where_the_configuration_says() {
    let config =
        "workloads: [{apiVersion: example.com/v1, kind: Worker, template: spec.pool.pod, replicas: spec.pool.size}]";
    let template = &workload("Deployment", "web", json!({}), one_per_node("web"))["spec"]["template"];
    let worker = object(
        "example.com/v1",
        "Worker",
        "web",
        json!({"spec": {"pool": {"pod": template, "size": 3}, "token": "secret"}}),
    );
    let objects = [nodes(&["a", "b"]), vec![worker]].concat();
    let run = with_config(config, &objects, &["why", "worker/web"]);
    assert!(run.status == 1 && run.stdout.contains("has room for 2 of 3 replicas"), "{}{}", run.stdout, run.stderr);
    assert!(
        run.stdout.contains("patch worker.example.com/web") && run.stdout.contains("/spec/pool/pod/spec/affinity"),
        "{}",
        run.stdout
    );

    let snapshot = with_config(config, &objects, &["snapshot"]);
    assert!(!snapshot.stdout.contains("secret"));
    assert_eq!(
        with_config(config, snapshot.json()["items"].as_array().unwrap(), &["why", "worker/web"]).stdout,
        run.stdout
    );

    for (config, fault) in [
        ("workloads: [{apiVersion: apps/v1, kind: Deployment}]", "must be a custom group"),
        ("workloads: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout}]", "reads that kind already"),
        ("workloads: [{apiVersion: example.com/v1, kind: Worker, template: .spec.pod}]", "must be fields under spec"),
        ("workloads: [{apiVersion: example.com/v1, kind: Worker}]", "the declared pod template is not there"),
    ] {
        let run = with_config(config, &objects, &["why", "worker/web"]);
        assert!(run.status == 2 && run.stderr.contains(fault), "{}", run.stderr);
    }
}

#[test]
fn check_names_what_it_cannot_look_into() {
    let objects = [
        object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "one", json!({})),
        object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "two", json!({})),
        custom("serving.knative.dev/v1", "Service", json!({}), json!({})),
        object("cert-manager.io/v1", "Certificate", "web", json!({})),
    ];
    let run = berth_on(&list(&objects), &["check"]);
    assert!(
        run.status == 0 && run.stdout.contains("Not looked into: HelmRelease (2) and Service (1)."),
        "{}",
        run.stdout
    );
    assert_eq!(
        berth_on(&list(&objects), &["check", "-o", "json"]).json()["notLookedInto"],
        json!({"HelmRelease": 2, "Service": 1})
    );
}

#[test]
fn a_controller_without_scale_is_named() {
    let mut pods = running(&custom("example.com/v1", "Cache", json!({}), json!({})), &json!({}), &["a"]);
    pods.pop();
    let failed = json!({"status": {"conditions": [{"type": "DisruptionAllowed", "reason": "SyncFailed", "message": "caches does not implement the scale subresource"}]}});
    let objects = [nodes(&["a"]), pods, vec![merged(budget("web", json!({"maxUnavailable": 1})), failed)]].concat();
    let run = berth_on(&list(&objects), &["check", "--rule=budget-blocks-eviction"]);
    assert!(run.status == 1 && run.stdout.contains("cannot get the scale of web"), "{}", run.stdout);
}
