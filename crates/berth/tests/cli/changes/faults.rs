//! Drains whose API server misbehaves, or whose nodes someone else changes.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use berth_lab::wait_until;
use serde_json::json;

use super::api_server::{Reply, Request};
use super::stage::{NODE_A, Stage, WEB, assert_says, finish, pod_path, wait_for_line, web};
use crate::support::objects::node;

#[test]
fn refused_credentials_are_said_at_once_with_a_line_that_undoes_as_the_same_user() {
    let stage = Stage::new(web("Deployment", &["node-a", "node-b"]));
    let mut drain = stage.spawn("drain node-a --yes --as=operator --as-group=ops");
    wait_for_line(&mut drain, "to be ready");
    stage.server.script(|_| Reply::Refuse(401, "Unauthorized"));
    let log = finish(drain, 2);
    assert_says(&log, "rejects the credentials");
    assert_says(&log, "berth drain --undo node-a --kubeconfig=kubeconfig --as=operator --as-group=ops");
}

#[test]
fn tidying_up_outlasts_a_starting_server_that_forbids_everything() {
    let forbidden: [fn(&Request) -> bool; 2] =
        [|request| request.path == "/apis/apps/v1/deployments", |request| request.path == WEB];
    for test in forbidden {
        let stage = Stage::new(web("Deployment", &["node-a"]));
        let mut drain = stage.spawn("drain node-a --yes --surge");
        wait_for_line(&mut drain, "raised");
        stage.server.script_first(2, test, || Reply::Refuse(403, "forbidden"));
        drain.signal("INT").unwrap();
        finish(drain, 1);
        assert_eq!(stage.get(WEB)["spec"]["replicas"], 1);
        stage.assert_tidy(&[]);
    }
}

/// One after another, the writes of a large batch would take so long that the drain could never act.
#[test]
fn the_nodes_of_a_batch_get_their_pulse_together() {
    const NODES: usize = 20;
    let member = |number| node(&format!("old-{number}"), json!({"metadata": {"labels": {"pool": "old"}}}));
    let stage = Stage::new((0..NODES).map(member).chain(web("Deployment", &["old-0", "node-b"])).collect());
    let mut drain = stage.spawn("drain -l pool=old --max-unavailable=20 --yes");
    wait_for_line(&mut drain, "to be ready");
    // How many writes are being held, and the most that have been.
    let held = Arc::new((Mutex::new((0, 0)), Condvar::new()));
    let shared = held.clone();
    stage.server.script(move |request| {
        if request.patches("/nodes/") {
            let mut counts = shared.0.lock().unwrap();
            *counts = (counts.0 + 1, counts.1.max(counts.0 + 1));
            shared.1.notify_all();
            shared.1.wait_timeout_while(counts, Duration::from_secs(3), |counts| counts.1 < NODES).unwrap().0.0 -= 1;
        }
        Reply::Usual
    });
    wait_until("a whole pulse at once", || Ok(held.0.lock().unwrap().1 >= NODES)).unwrap();
    stage.make_ready("web-0-next");
    finish(drain, 0);
}

#[test]
fn a_node_that_someone_has_uncordoned_is_not_listed_as_cordoned() {
    for is_interrupted in [false, true] {
        let stage = Stage::new(web("Deployment", &["node-b", "new"]));
        let mut drain = stage.spawn("drain node-a node-b --yes -o json");
        wait_for_line(&mut drain, "to be ready");
        stage.server.store().edit(NODE_A, json!({"spec": {"unschedulable": null}}));
        if is_interrupted {
            drain.signal("INT").unwrap();
            assert_says(&finish(drain, 1), r#""emptied":[]"#);
        } else {
            stage.make_ready("web-0-next");
            assert_says(&finish(drain, 2), r#""emptied":["node-b"],"message":"someone has uncordoned node-a""#);
        }
    }
}

#[test]
fn a_watched_pod_that_cannot_be_read_stops_the_drain() {
    let stage = Stage::new(web("Deployment", &["node-a", "node-b"]));
    let mut drain = stage.spawn("drain node-a --yes");
    wait_for_line(&mut drain, "to be ready");
    stage.server.store().edit(&pod_path("web-1"), json!({"spec": {"priority": "high"}}));
    assert_says(&finish(drain, 2), "cannot read pod default/web-1");
    stage.assert_tidy(&[]);
}

#[test]
fn a_pod_that_cannot_be_read_is_not_left_out_of_the_second_rehearsal() {
    let stage = Stage::new(web("Deployment", &["node-a", "node-b"]));
    let store = Arc::downgrade(&stage.server.store);
    stage.server.script(move |request| {
        if request.patches("/nodes/") {
            store.upgrade().unwrap().lock().unwrap().edit(&pod_path("web-1"), json!({"spec": {"priority": "high"}}));
        }
        Reply::Usual
    });
    assert_says(&stage.run("drain node-a --yes", 2), "cannot read pod default/web-1");
    assert!(stage.evictions().is_empty());
}

#[test]
fn a_watch_that_fails_is_made_anew() {
    let stage = Stage::new(web("Deployment", &["node-a", "node-b"]));
    stage.server.script_first(2, Request::is_watch, || Reply::Refuse(500, "etcd is away"));
    let drain = stage.spawn("drain node-a --yes");
    wait_until("the third watch", || Ok(stage.server.requests(Request::is_watch).len() > 2)).unwrap();
    stage.make_ready("web-0-next");
    finish(drain, 0);
}

#[test]
fn conflicts_are_tried_again_but_not_for_ever() {
    for (conflicts, status, cordoned) in [(2, 0, &["node-a"][..]), (usize::MAX, 2, &[])] {
        let stage = Stage::new(vec![]);
        let is_cordon = |request: &Request| request.body["spec"]["unschedulable"] == true;
        stage.server.script_first(conflicts, is_cordon, || Reply::Refuse(409, "the object has been modified"));
        stage.run("drain node-a --yes", status);
        assert_eq!(stage.server.requests(is_cordon).len(), conflicts.min(6) + 1);
        stage.assert_tidy(cordoned);
    }
}

#[test]
fn a_surge_without_an_answer_is_made_once() {
    let stage = Stage::new(web("Deployment", &["node-a"]));
    stage.server.script_first(1, |request| request.patches(WEB), || Reply::LoseAnswer);
    let mut drain = stage.spawn("drain node-a --yes --surge");
    wait_for_line(&mut drain, "raised Deployment/default/web to 2 replicas");
    assert_eq!(stage.get(WEB)["spec"]["replicas"], 2);
}
