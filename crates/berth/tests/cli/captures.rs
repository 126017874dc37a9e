//! Captures as people make them: joined, with kubectl's messages in them, or of only a part of the cluster.

use berth_lab::text;
use serde_json::{Value, json};

use crate::support::folders::{berth_in, folder};
use crate::support::objects::{app, budget, declared, list, merged, nodes, workload};
use crate::support::{Run, berth_on, command, run};

const DRAIN: [&str; 3] = ["plan", "drain", "a"];
const FORBIDDEN: &str =
    "Error from server (Forbidden): poddisruptionbudgets.policy is forbidden: User \"bob\" cannot list";

/// Node `a` drains, unless [`blocker`] is added.
fn cluster() -> Vec<Value> {
    [nodes(&["a", "b"]), app("Deployment", "web", json!({}), &declared(), &["a"])].concat()
}

fn blocker() -> Value {
    merged(budget("web", json!({"minAvailable": 1})), json!({"metadata": {"uid": "1"}}))
}

fn yaml(value: &Value) -> String {
    let mut written = Vec::new();
    berth_manifest::write_yaml(&mut written, value).unwrap();
    String::from_utf8(written).unwrap()
}

fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}

fn as_list(objects: &[Value]) -> Value {
    serde_json::from_str(&list(objects)).unwrap()
}

#[track_caller]
fn assert_says(run: &Run, status: i32, words: &str) {
    assert!(run.status == status && run.stderr.contains(words), "{}\n{}{}", run.status, run.stdout, run.stderr);
}

#[test]
fn captures_that_are_joined_without_a_separator_are_all_read() {
    let (whole, budgets) = (as_list(&cluster()), as_list(&[blocker()]));
    let expected = berth_on(&format!("{whole}{budgets}"), &DRAIN);
    assert_eq!(expected.status, 1);
    for parts in [
        [yaml(&whole), yaml(&blocker())],
        [yaml(&blocker()), yaml(&whole)],
        [yaml(&whole), yaml(&budgets)],
        [yaml(&budgets), yaml(&whole)],
        [yaml(&as_list(&[])), yaml(&whole) + &yaml(&budget("web", json!({"minAvailable": 1})))],
        [pretty(&whole), yaml(&blocker())],
    ] {
        let run = berth_on(&parts.concat(), &DRAIN);
        assert_eq!((run.stdout, run.stderr), (expected.stdout.clone(), String::new()));
    }
}

#[test]
fn manifests_that_are_joined_without_a_separator_are_refused() {
    let first = yaml(&budget("web", json!({"minAvailable": 1})));
    let web = workload("Deployment", "web", json!({}), declared());
    let words = format!(":{}: another object starts here, and the line `---` is missing", first.lines().count() + 1);
    for second in [yaml(&web), pretty(&web), yaml(&as_list(&cluster()))] {
        assert_says(&berth_on(&format!("{first}{second}"), &["check"]), 2, &words);
    }
    // kubectl takes the last of two equal keys, and no object is lost by that.
    assert_eq!(berth_on(&format!("kind: Deployment\napiVersion: apps/v1\n{}", yaml(&web)), &["check"]).status, 0);
}

#[test]
fn kubectls_messages_count_wherever_they_stand() {
    let objects = cluster();
    let (first, second) = (as_list(&objects[..2]), as_list(&objects[2..]));
    for (message, status, words) in [
        (FORBIDDEN, 2, "poddisruptionbudgets are missing"),
        ("Error from server (NotFound): poddisruptionbudgets.policy \"web\" not found", 2, "berth snapshot"),
        ("Error from server (Forbidden): secrets is forbidden: User \"bob\" cannot list", 0, "stray text"),
        ("Error from server (ServiceUnavailable): the server is currently unable", 2, "objects may be missing"),
        ("error: You must be logged in to the server (Unauthorized)", 2, "objects may be missing"),
        ("Unable to connect to the server: dial tcp: i/o timeout", 2, "objects may be missing"),
        ("The connection to the server localhost:8080 was refused", 2, "objects may be missing"),
        ("Warning: v1 ComponentStatus is deprecated in v1.19+", 0, "stray text"),
        ("W1225 21:57:10.310803   18715 warnings.go:70] a warning", 0, "stray text"),
        ("No resources found in default namespace.", 0, "stray text"),
        ("$ kubectl get pods -A -o yaml", 2, "not part of any object"),
        ("Some other tool: failed", 2, "not part of any object"),
    ] {
        for write in [yaml, pretty] {
            for position in 0..3 {
                let mut parts = vec![write(&first), write(&second)];
                parts.insert(position, format!("{message}\n"));
                let run = berth_on(&parts.concat(), &DRAIN);
                assert_says(&run, status, words);
                assert_says(&run, status, message);
                assert_says(&run, status, &format!("<stdin>:{}: ", parts[..position].concat().lines().count() + 1));
            }
        }
    }
}

#[test]
fn a_file_with_only_an_error_is_not_passed_over() {
    let status = json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "message": "pods is forbidden"});
    let page = json!({"apiVersion": "v1", "kind": "PodList", "metadata": {"continue": "abc"}, "items": []});
    for (content, status, words) in [
        (format!("{FORBIDDEN}\n"), 2, "poddisruptionbudgets are missing"),
        ("error: the server doesn't have a resource type \"pbd\"\n".into(), 2, "objects may be missing"),
        (status.to_string(), 2, "pods is forbidden"),
        (page.to_string(), 2, "only the first page of pods"),
        ("error: the page cannot be found\ntitle: Home\n".into(), 0, "not Kubernetes objects"),
    ] {
        let files = folder(&[("cluster.json", list(&cluster())), ("more.yaml", content)]);
        assert_says(&berth_in(&files, &DRAIN), status, words);
    }
}

#[test]
fn bad_news_from_a_part_stands_and_a_snapshot_of_a_part_stays_one() {
    let pods_forbidden = "Error from server (Forbidden): pods is forbidden";
    assert_eq!(berth_on(&format!("{}{}\n{pods_forbidden}", list(&cluster()), blocker()), &DRAIN).status, 1);
    let snapshot = berth_on(&format!("{}\n{FORBIDDEN}", list(&cluster())), &["snapshot"]).stdout;
    assert_eq!(berth_on(&snapshot, &DRAIN).status, 2);
}

/// The files of `kubectl cluster-info dump` for these namespaces, in its order.
fn cluster_info(namespaces: &[&str], write: fn(&Value) -> String) -> Vec<(String, String)> {
    let typed = |api_version: &str, kind: &str, namespace: &str| {
        let mut items = cluster();
        items.retain(|item| item["kind"] == kind && text(item, "/metadata/namespace") == namespace);
        let items: Vec<_> =
            items.into_iter().map(|item| merged(item, json!({"apiVersion": null, "kind": null}))).collect();
        let items = if items.is_empty() { Value::Null } else { items.into() };
        write(&json!({"apiVersion": api_version, "kind": format!("{kind}List"), "items": items}))
    };
    let mut files = vec![("nodes.json".into(), typed("v1", "Node", ""))];
    for namespace in namespaces {
        for kind in ["Event", "ReplicationController", "Service", "Deployment", "Pod"] {
            let api_version = if kind == "Deployment" { "apps/v1" } else { "v1" };
            files.push((format!("{namespace}/{}s.json", kind.to_lowercase()), typed(api_version, kind, namespace)));
        }
        let of = format!("logs for container main of pod {namespace}/web");
        let log = format!("{{\"level\": \"info\"\nerror: this is the pod's\n---\n{} no line break", "x".repeat(8150));
        files.push((format!("{namespace}/web/logs.txt"), format!("==== START {of} ====\n{log}==== END {of} ====\n")));
    }
    files
}

#[test]
fn a_cluster_info_dump_is_never_taken_for_the_whole() {
    let (some, all) = (["kube-system", "default"], ["default", "kube-node-lease", "kube-public", "kube-system"]);
    let budgets = folder(&[("pdb.json", merged(blocker(), json!({"spec": {"minAvailable": 0}})).to_string())]);
    for (namespaces, words, with_budgets) in [(&some[..], "of only some namespaces", 2), (&all, "never holds", 0)] {
        for write in [yaml, pretty] {
            let files = cluster_info(namespaces, write);
            let stream: String = files.iter().map(|(_, content)| content.as_str()).collect();
            let files =
                folder(&files.iter().map(|(name, content)| (name.as_str(), content.clone())).collect::<Vec<_>>());
            let (from_stream, from_folder) = (berth_on(&stream, &DRAIN), berth_in(&files, &DRAIN));
            assert_says(&from_stream, 2, words);
            assert_says(&from_folder, 2, words);
            assert!(from_stream.stdout == from_folder.stdout && from_stream.stdout.contains("web"));
            let arguments = [&DRAIN[..], &["-f", budgets.path().to_str().unwrap()]].concat();
            assert_eq!(berth_on(&stream, &arguments).status, with_budgets);
            assert_says(&berth_on(&stream[..stream.len() - 100], &DRAIN), 2, "it ends inside a container's log");
        }
    }
}

#[test]
fn a_must_gather_is_a_part_as_a_folder_and_as_an_archive() {
    let objects = cluster();
    let files = folder(&[
        ("mg/image/cluster-scoped-resources/core/nodes/a.yaml", yaml(&objects[0])),
        ("mg/image/cluster-scoped-resources/core/nodes/b.yaml", yaml(&objects[1])),
        ("mg/image/etcd_info/member_list.json", json!({"header": {}}).to_string()),
        ("mg/image/namespaces/default/apps/deployments.yaml", yaml(&as_list(&objects[3..]))),
        ("mg/image/namespaces/default/core/pods.yaml", yaml(&as_list(&objects[2..3]))),
    ]);
    let drain = |input: &str| run(command().current_dir(&files).args(DRAIN).args(["-f", input]), "");
    let expected = drain("mg");
    assert_says(&expected, 2, "mg is a must-gather");
    berth_lab::run(std::process::Command::new("tar").args(["-czf", "mg.tgz", "mg"]).current_dir(&files)).unwrap();
    assert_says(&drain("mg.tgz"), 2, "mg.tgz is a must-gather");
    assert_eq!(drain("mg.tgz").stdout, expected.stdout);
}

#[test]
fn helms_report_of_a_release_is_named() {
    let report = format!("NAME: r\nLAST DEPLOYED: Fri Dec 25\nMANIFEST:\n---\n{}\nNOTES:\nThanks.\n", yaml(&blocker()));
    for before in ["", "Release \"r\" does not exist. Installing it now.\n", "install.go:224: [debug] Original chart\n"]
    {
        assert_says(&berth_on(&format!("{before}{report}"), &["check"]), 2, "`helm template`");
    }
}
