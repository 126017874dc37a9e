//! A live `berth fix` whose patches fail or get no answer.

use serde_json::json;

use super::api_server::{Reply, Request};
use super::stage::{Stage, WEB, assert_says};
use crate::support::objects::workload;

const FIX: &str = "fix -A --unsafe --yes --rule=tolerates-drain --undo-file=undo.json";
const UNDO: &str = "fix --yes --undo=undo.json";
const API: &str = "/apis/apps/v1/namespaces/default/deployments/api";

fn stage_with(names: &[&str]) -> Stage {
    let faulty =
        |name: &&str| workload("Deployment", name, json!({}), json!({"tolerations": [{"operator": "Exists"}]}));
    Stage::new(names.iter().map(faulty).collect())
}

fn patches_web(request: &Request) -> bool {
    request.patches(WEB)
}

#[test]
fn a_patch_without_an_answer_is_read_back_and_sent_again_only_if_it_has_not_arrived() {
    let cases: [(fn() -> Reply, usize); 3] =
        [(|| Reply::LoseAnswer, 1), (|| Reply::LoseRequest, 2), (|| Reply::Refuse(504, "timeout"), 2)];
    for (reply, patches) in cases {
        let stage = stage_with(&["web"]);
        let before = stage.get(WEB);
        stage.server.script_first(1, patches_web, reply);
        assert_says(&stage.run(FIX, 0), "Deployment/default/web patched and verified");
        assert_eq!(stage.server.requests(patches_web).len(), patches);
        assert_ne!(stage.get(WEB)["spec"], before["spec"]);

        stage.server.script_first(1, patches_web, reply);
        stage.run(UNDO, 0);
        assert_eq!(stage.get(WEB)["spec"], before["spec"]);
    }
}

#[test]
fn a_patch_that_cannot_be_read_back_is_not_called_unmade() {
    let stage = stage_with(&["web"]);
    let (store, before) = (std::sync::Arc::downgrade(&stage.server.store), stage.get(WEB));
    stage.server.script(move |request| {
        if store.upgrade().unwrap().lock().unwrap().get(WEB) != before {
            return Reply::Refuse(401, "Unauthorized");
        }
        if patches_web(request) { Reply::LoseAnswer } else { Reply::Usual }
    });
    let log = stage.run(FIX, 2);
    assert_says(&log, "tolerates-drain may be fixed: it cannot be read back");
    assert!(!log.contains("is not fixed"), "{log}");
}

#[test]
fn an_undo_says_nothing_of_an_object_whose_patch_was_refused() {
    let stage = stage_with(&["api", "web"]);
    let before = stage.get(API);
    stage.server.script_first(1, patches_web, || Reply::Refuse(422, "the server rejected our request"));
    assert_says(
        &stage.run(&format!("{FIX} --as=operator"), 2),
        "--undo undo.json --kubeconfig=kubeconfig --as=operator",
    );
    stage.server.store().delete(WEB);
    assert!(!stage.run(UNDO, 0).contains("default/web"));
    assert_eq!(stage.get(API)["spec"], before["spec"]);
}

#[test]
fn an_undo_passes_over_what_a_killed_fix_never_reached() {
    let stage = stage_with(&["api", "web"]);
    let before = stage.get(API);
    stage.server.script_first(1, patches_web, || Reply::Hang);
    let fix = stage.spawn(FIX);
    stage.wait_for_request(patches_web);
    drop(fix);
    assert_ne!(stage.get(API)["spec"], before["spec"]);
    assert_says(&stage.run(UNDO, 0), "Deployment/default/web is already as it was before the fix");
    assert_eq!(stage.get(API)["spec"], before["spec"]);
}

#[test]
fn an_undo_whose_dry_run_fails_does_not_blame_a_later_change() {
    let stage = stage_with(&["web"]);
    stage.run(FIX, 0);
    stage.server.script_first(1, |request| request.method == "PATCH", || Reply::Refuse(403, "forbidden"));
    assert_says(&stage.run(UNDO, 2), "is not restored: the dry run failed");
}
