//! What a drain makes of each answer of the Eviction API.

use std::time::Duration;

use serde_json::{Value, json};

use super::api_server::{Reply, Request};
use super::stage::{Stage, assert_says, finish, wait_for_line, web};
use crate::support::objects::{budget, merged, stored_pod};

const DENIAL: &str = r#"admission webhook "freeze.example.com" denied the request: not during the freeze"#;

#[test]
fn a_dry_run_is_one_on_the_url_and_changes_nothing() {
    let stage = Stage::new(web("Deployment", &["node-a", "node-b"]));
    stage.run("drain node-a --dry-run=server", 0);
    let writes = stage.server.requests(|request| request.is_eviction() || request.method == "PATCH");
    assert_eq!(writes.iter().map(|request| &request.query).collect::<Vec<_>>(), ["dryRun=All"]);
}

#[test]
fn a_denial_is_a_refusal_whatever_its_status() {
    for code in [400, 401, 403, 404, 409, 429, 500, 503] {
        let stage = Stage::new(web("Deployment", &["node-a", "node-b"]));
        stage
            .server
            .script(move |request| if request.is_eviction() { Reply::Refuse(code, DENIAL) } else { Reply::Usual });
        assert_says(&stage.run("drain node-a --dry-run=server", 1), "not during the freeze");
        let limit = if code == 429 { "1s" } else { "0" };
        assert_says(&stage.run(&format!("drain node-a --yes --stall-timeout={limit}"), 1), "not during the freeze");
        stage.assert_tidy(&[]);
    }
}

#[test]
fn a_webhook_that_cannot_be_called_gives_no_answer() {
    let stage = Stage::new(web("Deployment", &["node-a", "node-b"]));
    stage.server.script_first(1, Request::is_eviction, || Reply::Refuse(500, "failed calling webhook"));
    assert_says(&stage.run("drain node-a --dry-run=server", 2), "failed calling webhook");
}

#[test]
fn a_denied_cordon_is_a_refusal_too() {
    let stage = Stage::new(vec![]);
    stage.server.script(|request| if request.patches("/nodes/") { Reply::Refuse(500, DENIAL) } else { Reply::Usual });
    assert_says(&stage.run("drain node-a --yes", 1), "not during the freeze");
}

#[test]
fn a_pod_that_strimzi_will_roll_is_waited_for() {
    const ROLLED: &str = r#"admission webhook "strimzi-drain-cleaner.strimzi.io" denied the request: will be rolled"#;
    let stage = Stage::new(web("StatefulSet", &["node-a", "node-b"]));
    stage.server.script(|request| if request.is_eviction() { Reply::Refuse(500, ROLLED) } else { Reply::Usual });
    let mut drain = stage.spawn("drain node-a --yes");
    wait_for_line(&mut drain, "will be rolled");
    let eviction = &stage.server.requests(Request::is_eviction)[0];
    stage.server.store().answer(eviction);
    stage.make_ready("web-0-next");
    finish(drain, 0);
}

#[test]
fn retry_after_is_heeded_for_evictions_and_for_patches() {
    type Case = (fn(&Request) -> bool, fn() -> Reply);
    let cases: [Case; 3] = [
        (Request::is_eviction, || Reply::RetryAfter(429, 1)),
        (Request::is_eviction, || Reply::RetryAfter(503, 1)),
        (|request| request.patches("/nodes/"), || Reply::RetryAfter(429, 1)),
    ];
    for (test, reply) in cases {
        let stage = Stage::new(web("Deployment", &["node-a", "node-b"]));
        stage.server.script_first(1, test, reply);
        let drain = stage.spawn("drain node-a --yes");
        stage.make_ready("web-0-next");
        finish(drain, 0);
        let tries = stage.server.requests(test);
        assert!(tries[1].at - tries[0].at >= Duration::from_secs(1));
    }
}

#[test]
fn an_eviction_without_an_answer_counts_as_made() {
    let stage = Stage::new(web("Deployment", &["node-a", "node-a"]));
    stage.server.script_first(1, Request::is_eviction, || Reply::LoseAnswer);
    let mut drain = stage.spawn("drain node-a --yes");
    wait_for_line(&mut drain, "-next to be ready");
    let evicted = stage.evictions();
    assert!(evicted.iter().all(|pod| *pod == evicted[0]), "{evicted:?}");
    stage.make_ready(&format!("{}-next", evicted[0]));
    stage.make_ready(if evicted[0] == "web-0" { "web-1-next" } else { "web-0-next" });
    finish(drain, 0);
}

fn finished_pod(name: &str, node: &str, metadata: &Value) -> Value {
    merged(stored_pod(name, json!({"nodeName": node}), json!({"phase": "Succeeded"})), json!({"metadata": metadata}))
}

#[test]
fn a_finished_pod_is_evicted_with_the_rest_and_asked_about_in_a_dry_run() {
    let stage = Stage::new(vec![finished_pod("report", "node-a", &json!({}))]);
    stage.run("drain node-a --dry-run=server", 0);
    stage.run("drain node-a --yes", 0);
    assert_eq!(stage.evictions(), ["report", "report"]);
}

#[test]
fn a_finished_pod_that_spoils_a_budget_is_cleared_although_the_server_is_busy() {
    let mut objects = web("Deployment", &["node-a", "node-b"]);
    objects.push(budget("web", json!({"maxUnavailable": 1})));
    objects.push(finished_pod("migration", "node-b", &json!({"labels": {"app": "web"}})));
    let stage = Stage::new(objects);
    stage.server.script_first(1, Request::is_eviction, || Reply::Refuse(429, "too many requests"));
    let drain = stage.spawn("drain node-a --yes --delete-finished");
    stage.make_ready("web-0-next");
    finish(drain, 0);
    assert_eq!(stage.evictions(), ["migration", "migration", "web-0"]);
}

#[test]
fn the_right_to_evict_a_finished_pod_is_checked_before_any_change() {
    let stage = Stage::new(vec![finished_pod("report", "node-a", &json!({"namespace": "batch"}))]);
    stage.server.script(|request| {
        if request.body["spec"]["resourceAttributes"]["namespace"] == "batch" {
            return Reply::Body(json!({"status": {"allowed": false}}));
        }
        Reply::Usual
    });
    assert_says(&stage.run("drain node-a --yes", 2), "you lack the right to create pods/eviction in batch");
    stage.assert_tidy(&[]);
}
