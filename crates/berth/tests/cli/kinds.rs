//! What it means when a cluster does not serve a kind, and what a snapshot keeps of the cluster itself.

use berth_lab::Server;
use berth_model::Kind;
use serde_json::{Value, json};

use crate::support::objects::{list, merged, node, object, requesting, workload};
use crate::support::{Run, berth_against, berth_on, repository};

/// Runs against a server with one node, which has the group `policy` only in these versions.
fn against_policy_versions(versions: &'static [&'static str], arguments: &[&str]) -> Run {
    let server = Server::start(None, move |target, _| {
        let path = target.split('?').next().unwrap();
        let answer = match path.strip_prefix("/apis/policy") {
            None if path == "/version" => json!({"gitVersion": "v1.33.4-eks-e386d34"}),
            None if path == "/api/v1/nodes" => json!({"metadata": {}, "items": [node("node-a", json!({}))]}),
            None => json!({"metadata": {}, "items": []}),
            Some("") if !versions.is_empty() => {
                let listed = versions.iter().map(|version| json!({"groupVersion": format!("policy{version}")}));
                json!({"versions": listed.collect::<Value>()})
            }
            Some(version) if versions.contains(&version) => json!({"resources": [{"name": "poddisruptionbudgets"}]}),
            Some(_) => return (404, json!({"message": "the server could not find the resource"}).to_string()),
        };
        (200, answer.to_string())
    })
    .unwrap();
    berth_against(&server, arguments)
}

#[test]
fn a_kind_that_is_not_served_has_no_objects() {
    for command in [&["check"][..], &["plan", "drain", "node-a"], &["plan", "route"]] {
        let run = against_policy_versions(&[], &[command, &["-o", "json"]].concat());
        assert_eq!((run.status, run.stderr.as_str(), &run.json()["unreadableKinds"]), (0, "", &json!([])));
    }
}

#[test]
fn a_kind_that_is_served_in_another_version_may_have_some() {
    let run = against_policy_versions(&["/v1beta1"], &["plan", "drain", "node-a", "-o", "json"]);
    assert_eq!((run.status, &run.json()["unreadableKinds"]), (2, &json!(["PodDisruptionBudget"])));
    assert!(run.stderr.contains("serves only another version of poddisruptionbudgets"), "{}", run.stderr);
}

#[test]
fn a_snapshot_keeps_the_version() {
    let snapshot = against_policy_versions(&[], &["snapshot"]);
    assert_eq!(snapshot.json()["metadata"]["annotations"]["berth/kubernetes-version"], "v1.33.4-eks-e386d34");
    assert_eq!(berth_on(&snapshot.stdout, &["snapshot"]).stdout, snapshot.stdout);
}

#[test]
fn the_read_role_names_every_kind() {
    let role = std::fs::read_to_string(repository().join("deploy/rbac/read.yaml")).unwrap();
    let words: Vec<_> = role.split(|c: char| !c.is_alphanumeric()).collect();
    for kind in Kind::all() {
        assert!(words.contains(&kind.plural()), "{kind}");
    }
}

#[test]
fn an_object_of_an_optional_kind_that_cannot_be_read_is_named() {
    let service = object("v1", "Service", "web", json!({"spec": {"selector": 3}}));
    let run = berth_on(&list(&[node("a", json!({})), service]), &["check"]);
    assert!(run.status == 0 && run.stderr.contains("spec.selector"), "{}", run.stderr);

    let rollout = workload("Rollout", "web", json!({}), requesting("1K"));
    let rollout = merged(rollout, json!({"apiVersion": "argoproj.io/v1alpha1"}));
    assert_eq!(berth_on(&rollout.to_string(), &["check"]).status, 2);
}
