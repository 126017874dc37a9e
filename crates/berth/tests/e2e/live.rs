//! Reading a real API server: the same answers by every route, and with fewer rights, no false all-clear.

use berth_lab::{ControlPlane, Options, random, wait_until};
use berth_model::Kind;
use serde_json::json;

use crate::berth_live;
use crate::support::berth_on;
use crate::support::objects::{claim, local_class, local_volume, merged, mounting, node, object, pod};

fn api_server() -> ControlPlane {
    ControlPlane::start(&Options { api_server_only: true, ..Options::default() }).unwrap()
}

#[test]
fn live_snapshot_and_kubectl_dumps_agree() {
    let plane = api_server();
    random::install_fixtures(&plane.api).unwrap();
    // More pods than one page holds.
    random::Scenario::new(3, 520).install(&plane.api).unwrap();
    let live = berth_live(&plane, &["why", "-A", "-o", "json"], "").json();
    assert_eq!(live["pods"].as_array().unwrap().len(), 520);

    let kinds = Kind::required().chain(Kind::optional()).map(Kind::short_name).collect::<Vec<_>>().join(",");
    for format in ["json", "yaml"] {
        let snapshot = berth_live(&plane, &["snapshot", "-o", format], "").stdout;
        assert!(berth_on(&snapshot, &["why", "-o", "json"]).json() == live, "a snapshot in {format} differs");
        let dump = plane.kubectl(&["get", &kinds, "-A", "--show-managed-fields", "-o", format]).unwrap();
        // It cannot show that there are none of an optional kind, so those count as not checked.
        let dumped = berth_on(&dump, &["why", "-o", "json"]).json();
        assert!(["pods", "incomplete"].iter().all(|key| dumped[key] == live[key]), "kubectl's {format} differs");
        let file = plane.workspace.write("snapshot", snapshot).unwrap();
        let names = plane.kubectl(&["get", "-f", file.to_str().unwrap(), "-o", "name"]).unwrap();
        assert!(names.lines().count() > 520, "kubectl cannot read a snapshot in {format}");
    }
}

/// Lets a user list every kind but these, in every namespace.
fn grant_all_but(plane: &ControlPlane, user: &str, withheld: &[&str]) {
    let allowed: Vec<_> = Kind::all().map(Kind::plural).filter(|plural| !withheld.contains(plural)).collect();
    let rbac = "rbac.authorization.k8s.io/v1";
    let rules = json!({"rules": [{"apiGroups": ["*"], "resources": allowed, "verbs": ["list"]}]});
    let binding =
        json!({"roleRef": {"kind": "ClusterRole", "name": user}, "subjects": [{"kind": "User", "name": user}]});
    plane.api.create(&object(rbac, "ClusterRole", user, rules)).unwrap();
    plane.api.create(&object(rbac, "ClusterRoleBinding", user, binding)).unwrap();
    wait_until("the binding", || Ok(plane.kubectl(&["get", "namespaces", "--as", user]).is_ok())).unwrap();
}

#[test]
fn a_forbidden_kind_marks_only_the_answers_that_depend_on_it() {
    let plane = api_server();
    let volume = merged(local_volume("disk", "node-a", json!({})), json!({"status": {"phase": "Available"}}));
    let objects =
        [node("node-a", json!({})), local_class(), volume, claim("data", json!({"storageClassName": "local"}))];
    for object in objects.iter().chain(&[pod("db", mounting("data")), pod("web", json!({}))]) {
        plane.api.install(object).unwrap();
    }
    grant_all_but(&plane, "storage-blind", &["persistentvolumes"]);
    let run = berth_live(&plane, &["why", "--as", "storage-blind", "-o", "json"], "");
    assert!(run.stderr.contains("RBAC forbids listing persistentvolumes"), "{}", run.stderr);
    let answer = run.json();
    assert_eq!((&answer["incomplete"], &answer["unreadableKinds"]), (&json!(true), &json!(["PersistentVolume"])));
    assert_eq!((&answer["pods"][0]["incomplete"], &answer["pods"][1]["incomplete"]), (&json!(true), &json!(false)));
    let snapshot = berth_live(&plane, &["snapshot", "--as", "storage-blind"], "").stdout;
    assert_eq!(berth_on(&snapshot, &["why", "-o", "json"]).json(), answer);

    grant_all_but(&plane, "developer", &["pods"]);
    let blind = berth_live(&plane, &["why", "--as", "developer"], "");
    assert!(blind.status == 2 && blind.stdout.starts_with("Incomplete"), "{}", blind.stdout);
    plane.kubectl(&["create", "rolebinding", "developer", "--clusterrole=storage-blind", "--user=developer"]).unwrap();
    wait_until("the binding", || Ok(plane.kubectl(&["get", "pods", "--as", "developer"]).is_ok())).unwrap();
    let partial = berth_live(&plane, &["why", "web", "--as", "developer"], "");
    assert!(
        partial.status == 2 && partial.stdout.contains("Incomplete: This answer depends on pods"),
        "{}",
        partial.stdout
    );

    grant_all_but(&plane, "node-blind", &["nodes"]);
    let run = berth_live(&plane, &["why", "--as", "node-blind"], "");
    assert!(run.status == 2 && run.stderr.contains("nodes could not be listed"), "{}", run.stderr);
}
