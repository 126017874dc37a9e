//! Signals and `--timeout`, which must get through whatever a drain is waiting for.

use std::process::Command;

use berth_lab::{Process, wait_until};

use super::api_server::{Reply, Request};
use super::stage::{Stage, assert_says, finish, wait_for_line, web};

/// A drain that has evicted a pod, and waits for its replacement.
fn waiting_drain() -> (Stage, Process) {
    let stage = Stage::new(web("Deployment", &["node-a", "node-b"]));
    let mut drain = stage.spawn("drain node-a --yes");
    wait_for_line(&mut drain, "to be ready");
    (stage, drain)
}

#[test]
fn each_signal_has_the_drain_tidy_up() {
    for signal in ["INT", "TERM"] {
        let (stage, drain) = waiting_drain();
        drain.signal(signal).unwrap();
        assert_says(&finish(drain, 1), "interrupted, while waiting for default/web-0-next to be ready");
        stage.assert_tidy(&[]);
    }
}

#[test]
fn a_hangup_ends_the_drain_unless_it_was_ignored() {
    // The tests may themselves run under nohup, so `env` sets the signal either way.
    for (setting, status, cordoned) in [("--default-signal=HUP", 1, &[][..]), ("--ignore-signal=HUP", 0, &["node-a"])] {
        let stage = Stage::new(web("Deployment", &["node-a", "node-b"]));
        let mut launcher = Command::new("env");
        launcher.args([setting, "--ignore-environment", env!("CARGO_BIN_EXE_berth")]);
        let mut drain = stage.spawn_with(launcher, "drain node-a --yes");
        wait_for_line(&mut drain, "to be ready");
        drain.signal("HUP").unwrap();
        if status == 0 {
            let count_patches = || stage.server.requests(|request| request.patches("/nodes/")).len();
            let before = count_patches();
            wait_until("the next pulse", || Ok(count_patches() > before)).unwrap();
            stage.make_ready("web-0-next");
        }
        finish(drain, status);
        stage.assert_tidy(cordoned);
    }
}

#[test]
fn a_signal_cuts_through_a_hung_eviction() {
    let stage = Stage::new(web("Deployment", &["node-a", "node-b"]));
    stage.server.script(|request| if request.is_eviction() { Reply::Hang } else { Reply::Usual });
    let drain = stage.spawn("drain node-a --yes");
    stage.wait_for_request(Request::is_eviction);
    drain.signal("TERM").unwrap();
    // Had it waited for the request to fail, it would name that failure.
    assert_says(&finish(drain, 1), "Stopped: interrupted.");
    stage.assert_tidy(&[]);
}

#[test]
fn the_timeout_cuts_through_retries() {
    let stage = Stage::new(vec![]);
    let is_confirmation = |request: &Request| request.query.starts_with("fieldSelector");
    stage.server.script_first(usize::MAX, is_confirmation, || Reply::Refuse(503, "unavailable"));
    assert_says(&stage.run("drain node-a --yes --timeout=4s", 1), "timed out after 4 seconds");
    stage.assert_tidy(&[]);
}

#[test]
fn the_timeout_cuts_through_the_first_reading() {
    let stage = Stage::new(vec![]);
    stage.server.script(|request| if request.path.ends_with("/pods") { Reply::Hang } else { Reply::Usual });
    assert_says(&stage.run("drain node-a --yes --timeout=1s", 2), "nothing was changed: timed out after 1 second");
}

#[test]
fn a_cordon_that_was_cut_off_cannot_arrive_after_the_drain_has_ended() {
    let stage = Stage::new(vec![]);
    let is_patch = |request: &Request| request.patches("/nodes/");
    stage.server.script_first(1, is_patch, || Reply::Hang);
    let drain = stage.spawn("drain node-a --yes");
    stage.wait_for_request(is_patch);
    drain.signal("TERM").unwrap();
    finish(drain, 1);
    let late = &stage.server.requests(is_patch)[0];
    assert_eq!(stage.server.store().answer(late).0, 409);
    stage.assert_tidy(&[]);
}

#[test]
fn tidying_up_is_given_up_when_the_server_hangs() {
    let (stage, drain) = waiting_drain();
    stage.server.script(|_| Reply::Hang);
    drain.signal("TERM").unwrap();
    let log = finish(drain, 2);
    assert_says(&log, "not everything could be taken back: tidying up made no progress");
    assert_says(&log, "berth drain --undo node-a");
}

#[test]
fn a_second_interrupt_ends_it_without_tidying_up() {
    let (stage, mut drain) = waiting_drain();
    stage.server.script(|_| Reply::Hang);
    wait_until("the end", || Ok(drain.check().is_err() || drain.signal("INT").is_err())).unwrap();
    assert_says(&finish(drain, 2), "ended without tidying up");
}
