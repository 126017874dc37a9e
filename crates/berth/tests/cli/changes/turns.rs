//! Drains of different nodes that hold replicas of the same owner.

use std::sync::{Arc, Barrier, Mutex};

use berth_lab::{Process, wait_for, wait_until};
use serde_json::{Value, json};

use super::api_server::{Reply, Request};
use super::stage::{NODE_A, Stage, WEB, assert_says, finish, pod_path, wait_for_line, web};
use crate::support::objects::{app, merged};

const WAITS_FOR_A: &str = "for the drain of node-a to finish with";

/// The same pods under a kind that berth does not know.
fn under_operator(mut objects: Vec<Value>) -> Vec<Value> {
    objects.retain(|object| object["kind"] == "Pod");
    for pod in &mut objects {
        pod["metadata"]["ownerReferences"] =
            json!([{"apiVersion": "example.com/v1", "kind": "Database", "name": "web", "controller": true}]);
    }
    objects
}

/// The drain of `node-a` has evicted `web-0`, and that of `node-b` waits for it.
fn one_waits_for_the_other(flags: &str) -> (Stage, Process, Process) {
    let stage = Stage::new(web("StatefulSet", &["node-a", "node-b"]));
    let mut first = stage.spawn("drain node-a --yes");
    wait_for_line(&mut first, "to be ready");
    let mut second = stage.spawn(&format!("drain node-b {flags}"));
    wait_for_line(&mut second, WAITS_FOR_A);
    (stage, first, second)
}

#[test]
fn drains_that_ask_in_the_same_moment_take_turns() {
    let both = ["node-a", "node-b"];
    for (objects, flags) in [
        (web("Deployment", &both), "--surge"),
        (web("Deployment", &both), "--ignore-plan"),
        (web("StatefulSet", &both), "--surge"),
        (under_operator(web("StatefulSet", &both)), "--ignore-plan"),
    ] {
        let stage = Stage::new(objects);
        // Neither may list the records until both have asked.
        let (barrier, asks, store) = (Barrier::new(2), Mutex::new(0..2), Arc::downgrade(&stage.server.store));
        stage.server.script(move |request| {
            if !request.body.to_string().contains("awaits") || asks.lock().unwrap().next().is_none() {
                return Reply::Usual;
            }
            let (_, node) = store.upgrade().unwrap().lock().unwrap().answer(request);
            barrier.wait();
            Reply::Body(node)
        });
        let drains = both.map(|node| stage.spawn(&format!("drain {node} --yes {flags}")));
        let first = wait_for("an eviction", || Ok(stage.evictions().pop())).unwrap();
        wait_until("one to wait", || Ok(drains.iter().any(|drain| drain.log().contains("for the drain of")))).unwrap();
        wait_until("the other", || Ok(drains.iter().any(|drain| drain.log().contains("to be ready")))).unwrap();
        assert_eq!(stage.evictions().len(), 1);
        stage.make_ready(&format!("{first}-next"));
        stage.make_ready(if first == "web-0" { "web-1-next" } else { "web-0-next" });
        for drain in drains {
            finish(drain, 0);
        }
        stage.assert_tidy(&both);
    }
}

#[test]
fn pods_are_listed_afresh_once_the_turn_has_come() {
    let (stage, first, second) = one_waits_for_the_other("--yes");
    let is_listing = |request: &Request| request.path == "/api/v1/pods" && request.query.contains("limit");
    let before = stage.server.requests(is_listing).len();
    stage.make_ready("web-0-next");
    finish(first, 0);
    stage.make_ready("web-1-next");
    finish(second, 0);
    let listings = stage.server.requests(is_listing);
    assert!(listings.len() > before && listings.iter().all(|request| !request.query.contains("resourceVersion")));
}

#[test]
fn drains_of_different_owners_do_not_wait_for_each_other() {
    let other = app("Deployment", "api", json!({}), &json!({}), &["node-b", "new"]);
    let stage = Stage::new([web("Deployment", &["node-a", "new"]), other].concat());
    let mut first = stage.spawn("drain node-a --yes");
    wait_for_line(&mut first, "to be ready");
    let second = stage.spawn("drain node-b --yes");
    stage.make_ready("api-0-next");
    assert!(!finish(second, 0).contains(WAITS_FOR_A));
}

#[test]
fn a_drain_that_is_killed_or_gives_up_loses_its_turn_but_its_replacement_is_waited_for() {
    for signal in ["KILL", "TERM"] {
        let (stage, first, mut second) = one_waits_for_the_other("--yes --ignore-plan");
        // Until a StatefulSet's pod has ended, it has no replacement.
        let replacement = stage.server.store().delete(&pod_path("web-0-next")).unwrap();
        first.signal(signal).unwrap();
        wait_for_line(&mut second, "for a replacement of");
        assert_eq!(stage.evictions(), ["web-0"]);
        stage.server.store().put(replacement);
        stage.make_ready("web-0-next");
        stage.make_ready("web-1-next");
        finish(second, 0);
    }
}

#[test]
fn a_drain_that_was_taken_for_dead_asks_for_the_turn_again() {
    let stage = Stage::new(web("StatefulSet", &["node-a", "node-b"]));
    stage.server.script(|request| if request.is_eviction() { Reply::Refuse(429, "not now") } else { Reply::Usual });
    let mut first = stage.spawn("drain node-a --yes");
    wait_for_line(&mut first, "not now");
    first.signal("STOP").unwrap();
    let mut second = stage.spawn("drain node-b --yes");
    wait_for_line(&mut second, WAITS_FOR_A);
    stage.server.script(|_| Reply::Usual);
    wait_for_line(&mut second, "to be ready");
    first.signal("CONT").unwrap();
    wait_for_line(&mut first, "for the drain of node-b");
    assert!(!stage.get(&pod_path("web-0")).is_null());
    stage.make_ready("web-1-next");
    stage.make_ready("web-0-next");
    finish(first, 0);
    finish(second, 0);
    stage.assert_tidy(&["node-a", "node-b"]);
}

#[test]
fn a_record_of_the_first_release_is_a_turn_and_its_surge_is_restored_by_the_next_drain() {
    let stage = Stage::new(web("Deployment", &["node-a", "node-b"]));
    let record = r#"{"version":1,"holder":"00ff","pulse":7,"since":"2026-01-02T03:04:05Z","cordoned":true,"awaits":[[["default","Deployment","web"],2]]}"#;
    let labels = json!({"berth/surged": "2-to-3", "berth/surged-for": stage.get(NODE_A)["metadata"]["uid"]});
    stage.server.store().edit(WEB, json!({"metadata": {"labels": labels}, "spec": {"replicas": 3}}));
    let held = json!({"metadata": {"annotations": {"berth/drain": record}}, "spec": {"unschedulable": true}});
    stage.server.store().edit(NODE_A, held);

    let drain = stage.spawn("drain node-b --yes --surge");
    stage.make_ready("web-1-next");
    let log = finish(drain, 0);
    assert_says(&log, WAITS_FOR_A);
    assert_says(&log, "restored replicas of Deployment/default/web to 2");
    let parse = |record: &str| serde_json::from_str::<Value>(record).unwrap();
    let kept = parse(stage.get(NODE_A)["metadata"]["annotations"]["berth/drain"].as_str().unwrap());
    assert_eq!(kept, merged(parse(record), json!({"yields": true})));
}

#[test]
fn a_pod_that_arrives_after_the_plan_gets_a_turn_of_its_own() {
    let stage = Stage::new(web("StatefulSet", &["new", "node-b"]));
    let store = Arc::downgrade(&stage.server.store);
    stage.server.script(move |request| {
        if request.body["spec"]["unschedulable"] == true {
            store.upgrade().unwrap().lock().unwrap().edit(&pod_path("web-0"), json!({"spec": {"nodeName": "node-a"}}));
        }
        Reply::Usual
    });
    let drain = stage.spawn("drain node-a --yes");
    stage.make_ready("web-0-next");
    finish(drain, 0);
    let asks_or_evicts =
        stage.server.requests(|request| request.is_eviction() || request.body.to_string().contains("awaits"));
    assert!(!asks_or_evicts[0].is_eviction());
}
