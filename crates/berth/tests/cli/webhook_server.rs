//! The webhook as a server: its protocols, files, limits and end. It is given no cluster.

use std::io::{Read, Write};
use std::net::TcpStream;

use berth_lab::webhook::{Webhook, write_certificate};
use berth_lab::{Workspace, wait_until};
use serde_json::{Value, json};

use crate::support::berth;
use crate::support::objects::{merged, pod};

const MEBI: usize = 1 << 20;

/// A review of a bare pod that holds `padding` in an annotation.
fn review(padding: &str) -> String {
    let pod = merged(pod("web", json!({})), json!({"metadata": {"annotations": {"padding": padding}}}));
    let request = json!({"uid": "1", "operation": "CREATE", "namespace": "default", "object": pod});
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).to_string()
}

fn patches(webhook: &Webhook, body: String, http2: bool) -> bool {
    let (status, answer) = webhook.client.post("/mutate?timeout=10s", body, http2).unwrap();
    assert_eq!(status, 200, "{answer}");
    serde_json::from_str::<Value>(&answer).unwrap()["response"].get("patch").is_some()
}

fn head(length: usize) -> String {
    format!("POST /mutate HTTP/1.1\r\nhost: berth\r\ncontent-length: {length}\r\n\r\n")
}

/// Whatever arrives until the other side closes, however it does so.
fn rest_of(mut stream: impl Read) -> String {
    let mut text = String::new();
    let _ = stream.read_to_string(&mut text);
    text
}

#[test]
fn it_answers_in_both_protocols_and_logs_nothing_of_a_pod() {
    let workspace = Workspace::new().unwrap();
    let webhook = Webhook::with_files(crate::support::command(), &workspace, "", &[]).unwrap();
    assert!(patches(&webhook, review("hunter2"), false) && patches(&webhook, review("hunter2"), true));
    assert!(!patches(&webhook, review("").replace("\"containers\":[", "\"containers\":[\"hunter2\","), true));
    for (path, body, status, said) in [
        ("/mutate", "hunter2", 400, "the body is not an AdmissionReview: expected value"),
        (
            "/mutate",
            r#"{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}"#,
            400,
            "missing field `request`",
        ),
        ("/other", "", 404, "/mutate"),
    ] {
        let answer = webhook.client.post(path, body, false).unwrap();
        assert!(answer.0 == status && answer.1.contains(said), "{answer:?}");
    }
    let series = [
        r#"reviews_total{outcome="routed"}"#,
        r#"reviews_total{outcome="not_understood"}"#,
        r#"refusals_total{reason="malformed"}"#,
    ];
    assert_eq!(series.map(|series| webhook.metric(series).unwrap()), [2, 1, 2]);
    let log = webhook.process.log();
    assert!(log.contains(r#""outcome":"routed""#) && !log.contains("hunter2"), "{log}");
    assert!(log.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()), "{log}");
}

#[test]
fn changed_files_are_taken_up_and_bad_ones_are_not() {
    let workspace = Workspace::new().unwrap();
    let mut webhook = Webhook::with_files(crate::support::command(), &workspace, "", &[]).unwrap();
    workspace.write("berth.yaml", "routing: {exempt: {namespaces: [default]}}").unwrap();
    wait_until("the new configuration", || Ok(!patches(&webhook, review(""), false))).unwrap();

    workspace.write("berth.yaml", "routing: {mode: [").unwrap();
    workspace.write("tls.key", berth_lab::tls::Certificate::new().unwrap().key).unwrap();
    webhook.wait_for_metric(r#"config_reloads_total{result="failure"}"#, 1).unwrap();
    webhook.wait_for_metric(r#"certificate_updates_total{result="failure"}"#, 1).unwrap();
    assert!(!patches(&webhook, review(""), false));

    webhook.client.bundle = write_certificate(&workspace).unwrap();
    wait_until("the new certificate", || Ok(webhook.client.post("/mutate", review(""), false).is_ok())).unwrap();
}

#[test]
fn a_file_without_settings_does_not_turn_audit_into_enforce() {
    let workspace = Workspace::new().unwrap();
    let webhook = Webhook::with_files(crate::support::command(), &workspace, "routing: {mode: audit}", &[]).unwrap();
    let replace =
        |text: &str| std::fs::rename(workspace.write("next", text).unwrap(), workspace.path().join("berth.yaml"));
    let audits = || webhook.client.post("/mutate", review(""), false).unwrap().1.contains("would be sent");
    for (count, text) in (1..).zip(["# routing: {mode: audit}\n", "\u{feff}---\r\n", "routing:\n  # mode: audit\n", ""])
    {
        replace(text).unwrap();
        webhook.wait_for_metric(r#"config_reloads_total{result="failure"}"#, count).unwrap();
        assert!(audits(), "{text:?}");
    }
    replace("routing: {}").unwrap();
    wait_until("the defaults", || Ok(!audits())).unwrap();
}

#[test]
fn its_own_namespace_is_exempt() {
    let workspace = Workspace::new().unwrap();
    assert!(!patches(
        &Webhook::with_files(crate::support::command(), &workspace, "", &["-n", "default"]).unwrap(),
        review(""),
        false
    ));
}

#[test]
fn bodies_work_up_to_the_limit() {
    let workspace = Workspace::new().unwrap();
    let webhook = Webhook::with_files(crate::support::command(), &workspace, "", &[]).unwrap();
    assert!(patches(&webhook, review(&"x".repeat(20 * MEBI - review("").len())), true));

    let mut announced = webhook.client.connect().unwrap();
    announced.write_all(head(20 * MEBI + 1).as_bytes()).unwrap();
    assert!(rest_of(announced).starts_with("HTTP/1.1 413"));

    let mut endless = webhook.client.connect().unwrap();
    endless.write_all(b"POST /mutate HTTP/1.1\r\nhost: berth\r\ntransfer-encoding: chunked\r\n\r\n").unwrap();
    let chunk = format!("{MEBI:x}\r\n{}\r\n", " ".repeat(MEBI));
    assert!((0..200).any(|_| endless.write_all(chunk.as_bytes()).is_err()));
    assert_eq!(webhook.metric(r#"refusals_total{reason="too_large"}"#).unwrap(), 2);
}

#[test]
fn stalled_clients_and_floods_are_cut_off_while_good_requests_pass() {
    let workspace = Workspace::new().unwrap();
    let webhook = Webhook::with_files(crate::support::command(), &workspace, "", &[]).unwrap();
    let silent: Vec<_> = (0..600).map(|_| TcpStream::connect(webhook.client.address).unwrap()).collect();
    let mut half_headers = webhook.client.connect().unwrap();
    half_headers.write_all(b"POST /mutate HTTP/1.1\r\n").unwrap();
    let hoarders = [(); 4].map(|()| {
        let mut stream = webhook.client.connect().unwrap();
        // The one that exhausts the budget is turned away while it writes.
        let _ = stream.write_all(format!("{}{}", head(20 * MEBI), " ".repeat(17 * MEBI)).as_bytes());
        stream
    });
    webhook.wait_for_metric(r#"refusals_total{reason="overloaded"}"#, 1).unwrap();
    assert!(patches(&webhook, review(""), false));
    assert!(
        webhook.metric("connections").unwrap() <= 512
            && webhook.metric(r#"refusals_total{reason="too_many_connections"}"#).unwrap() >= 88
    );

    assert!(hoarders.into_iter().map(rest_of).any(|answer| answer.starts_with("HTTP/1.1 408")));
    assert!(silent.into_iter().map(rest_of).chain([rest_of(half_headers)]).all(|answer| answer.is_empty()));
}

#[test]
fn sigterm_lets_a_request_in_flight_finish() {
    let workspace = Workspace::new().unwrap();
    let mut webhook = Webhook::with_files(crate::support::command(), &workspace, "", &["--shutdown-delay=0"]).unwrap();
    let (mut stream, body) = (webhook.client.connect().unwrap(), review(""));
    stream.write_all(head(body.len()).replace("host:", "expect: 100-continue\r\nhost:").as_bytes()).unwrap();
    stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();

    webhook.process.signal("TERM").unwrap();
    wait_until("the port to close", || Ok(TcpStream::connect(webhook.client.address).is_err())).unwrap();
    assert!(webhook.get("/readyz").starts_with("HTTP/1.1 503") && webhook.get("/healthz").starts_with("HTTP/1.1 200"));
    stream.write_all(body.as_bytes()).unwrap();
    assert!(rest_of(stream).contains("JSONPatch"));
    assert!(webhook.process.wait().unwrap().success());
}

#[test]
fn it_does_not_start_on_bad_files() {
    let serve = ["webhook", "serve", "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0"];
    for (arguments, said) in [
        (
            &["--tls-cert=README.md", "--tls-key=README.md"][..],
            "cannot use README.md and README.md: there is no certificate",
        ),
        (
            &["--tls-cert=a", "--tls-key=b", "--config=examples/cluster.yaml"],
            "examples/cluster.yaml:2: apiVersion: unknown key",
        ),
        (&[], "cannot use the kubeconfig"),
    ] {
        let run = berth(&[&serve, arguments].concat());
        assert!(run.status == 2 && run.stderr.contains(said), "{}", run.stderr);
    }
}
