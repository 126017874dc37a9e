//! `berth watch` against a mock that can fail, forbid and hang.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use berth_lab::{Server, Watch, Workspace};
use serde_json::{Value, json};

use crate::support::objects::{ZONE, app, budget, declared, merged, node, nodes, requesting};
use crate::support::{self, berth, mock_cluster};

const READY: &str = r#"berth_upgrade_ready{group="good"}"#;
const BLOCKER: &str = r#"berth_upgrade_blockers{group="bad",namespace="default",object="pdb/queue",cause="budget"}"#;

fn troubled_cluster() -> Vec<Value> {
    let node = |name, group, zone| {
        node(name, json!({"metadata": {"labels": {"eks.amazonaws.com/nodegroup": group, ZONE: zone}}}))
    };
    let in_zone = merged(declared(), json!({"nodeSelector": {ZONE: "b"}}));
    [
        vec![node("good-1", "good", "a"), node("bad-1", "bad", "b"), budget("queue", json!({"minAvailable": 1}))],
        app("StatefulSet", "queue", json!({}), &in_zone, &["bad-1"]),
        app("Deployment", "huge", json!({}), &requesting("64"), &["", ""]),
    ]
    .concat()
}

fn watch(server: &Server, workspace: &Workspace) -> Watch {
    let kubeconfig = mock_cluster::kubeconfig(&[("mock", mock_cluster::url_of(server))]);
    let mut berth = support::command();
    berth.arg("--kubeconfig").arg(workspace.write("kubeconfig", kubeconfig).unwrap());
    Watch::start(berth, workspace, &[]).unwrap()
}

#[test]
fn the_metrics_name_what_is_in_the_way() {
    let (server, workspace) = (mock_cluster::serve(troubled_cluster()), Workspace::new().unwrap());
    let mut watch = watch(&server, &workspace);
    watch.wait_for_metric(READY, Some(1)).unwrap();
    let metrics = watch.get("/metrics");
    let varies = |line: &str| ["_seconds ", "rounds_total"].iter().any(|part| line.contains(part));
    let is_empty_count = |line: &str| line.starts_with("berth_findings") && line.ends_with(" 0");
    let series = metrics.lines().filter(|line| line.starts_with("berth_") && !varies(line) && !is_empty_count(line));
    insta::assert_snapshot!(series.collect::<Vec<_>>().join("\n"));

    let manual = std::fs::read_to_string(support::repository().join("docs/watch.md")).unwrap();
    for name in metrics.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()) {
        assert!(manual.contains(&format!("| `{name}")), "the manual lacks {name}");
    }
    for (path, words) in [("/", "pdb/queue"), ("/outage", "for good"), ("/why", "huge"), ("/check", "budget-blocks")] {
        assert!(watch.status(path) == Some(200) && watch.get(path).contains(words), "{path}");
    }
    assert_eq!([watch.status("/readyz"), watch.status("/other")], [Some(200), Some(404)]);
    watch.process.signal("TERM").unwrap();
    assert!(watch.process.wait().unwrap().success());
}

#[derive(Clone, Copy, PartialEq)]
enum Mood {
    Answers,
    Forbids(&'static str),
    Hangs,
}

#[test]
fn a_failed_or_stale_read_keeps_the_bad_news_and_drops_the_good() {
    let (mood, objects) = (Arc::new(Mutex::new(Mood::Forbids("poddisruptionbudgets"))), troubled_cluster());
    let shared = mood.clone();
    let server = Server::start(None, move |target, _| {
        let mood = || *shared.lock().unwrap();
        while mood() == Mood::Hangs && target.contains("/pods") {
            thread::sleep(Duration::from_millis(20));
        }
        if matches!(mood(), Mood::Forbids(kind) if target.contains(kind)) {
            return (403, "{}".into());
        }
        mock_cluster::answer(target, &objects)
    });
    let (server, workspace) = (server.unwrap(), Workspace::new().unwrap());
    let watch = watch(&server, &workspace);
    watch.wait_for_metric("berth_watch_failed", Some(1)).unwrap();
    assert_eq!((watch.metric(READY), watch.metric("berth_watch_stale"), watch.status("/")), (None, Some(1), Some(503)));
    assert!(watch.get("/readyz").contains("poddisruptionbudgets could not be listed"));

    for (trouble, series) in [
        (Mood::Forbids("poddisruptionbudgets"), "berth_watch_failed"),
        (Mood::Forbids("mutatingwebhook"), "berth_watch_failed"),
        (Mood::Hangs, "berth_watch_stale"),
    ] {
        *mood.lock().unwrap() = Mood::Answers;
        watch.wait_for_metric(READY, Some(1)).unwrap();
        *mood.lock().unwrap() = trouble;
        watch.wait_for_metric(series, Some(1)).unwrap();
        let (news, report) = ([watch.metric(READY), watch.metric(BLOCKER)], watch.get("/"));
        let statuses = ["/", "/readyz", "/healthz"].map(|path| watch.status(path).unwrap());
        *mood.lock().unwrap() = Mood::Answers;
        assert_eq!((news, statuses), ([None, Some(1)], [503, 503, 200]));
        assert!(report.contains("<title>This report of ") && report.contains("pdb/queue"));
    }
}

#[test]
fn a_cluster_without_groups_is_not_called_ready() {
    let (server, workspace) = (mock_cluster::serve(nodes(&["a", "b"])), Workspace::new().unwrap());
    let watch = watch(&server, &workspace);
    watch.wait_for_metric("berth_upgrade_groups", Some(0)).unwrap();
    assert_eq!(watch.metric("berth_upgrade_ungrouped_nodes"), Some(2));
    assert!(!watch.get("/metrics").contains("\nberth_upgrade_ready") && watch.get("/").contains("--group-label"));
}

#[test]
fn a_slip_in_the_flags_ends_it_at_once() {
    for (flag, cause) in [("--interval=0", "between a second"), ("--listen=8080", "a port"), ("--context=a", "no file")]
    {
        let run = berth(&["watch", flag]);
        assert!(run.status == 2 && run.stderr.contains(cause), "{}", run.stderr);
    }
    assert!(berth(&["watch", "--help"]).stdout.contains("[default: 127.0.0.1:8080]"));
}
