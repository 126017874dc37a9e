//! Reading a live cluster that misbehaves in ways that a real one cannot be made to.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use berth_lab::Server;
use berth_lab::tls::Certificate;
use serde_json::{Value, json};

use crate::support::objects::{node, pod};
use crate::support::{self, Run, berth};

fn why_against(server: &str) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, support::mock_cluster::kubeconfig(&[("staging", server.into())])).unwrap();
    berth(&["why", "-o", "json", "--kubeconfig", file.path().to_str().unwrap()])
}

fn page(items: &[Value], next: &str) -> (u16, String) {
    (200, json!({"metadata": {"continue": next}, "items": items}).to_string())
}

/// A relay that drops a connection where an answer says `CUT`.
fn cutting_relay(server: SocketAddr) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let ends = Arc::new((client, TcpStream::connect(server).unwrap()));
            let same = ends.clone();
            thread::spawn(move || io::copy(&mut &same.0, &mut &same.1));
            thread::spawn(move || {
                let (mut client, mut server, mut buffer) = (&ends.0, &ends.1, [0; 4096]);
                while let length @ 1.. = server.read(&mut buffer)? {
                    let cut = buffer[..length].windows(3).position(|bytes| bytes == b"CUT");
                    client.write_all(&buffer[..cut.unwrap_or(length)])?;
                    if cut.is_some() {
                        break;
                    }
                }
                client.shutdown(Shutdown::Both)
            });
        }
    });
    address
}

/// Runs against a server with one node that answers each request for pods from a script, and returns those requests.
fn why_with_pod_answers(script: Vec<(u16, String)>) -> (Run, Vec<String>) {
    let (script, (asked, requests)) = (Mutex::new(script.into_iter()), mpsc::channel());
    let server = Server::start(None, move |target, _| match target.split_once('?') {
        Some(("/api/v1/pods", query)) => {
            asked.send(query.trim_start_matches('&').to_owned()).unwrap();
            script.lock().unwrap().next().unwrap_or((400, String::new()))
        }
        Some(("/api/v1/nodes", _)) => page(&[node("node-a", json!({}))], ""),
        _ => page(&[], ""),
    })
    .unwrap();
    (why_against(&format!("http://{}", cutting_relay(server.address))), requests.try_iter().collect())
}

#[test]
fn a_listing_outlasts_throttling_an_expired_token_and_a_dropped_connection() {
    let named = |name| [pod(name, json!({}))];
    let (run, requests) = why_with_pod_answers(vec![
        page(&named("deleted"), "one"),
        (429, String::new()),
        (410, String::new()),
        page(&named("first"), "two"),
        (503, String::new()),
        page(&[named("half"), named("CUT")].concat(), ""),
        page(&named("second"), ""),
    ]);
    let tokens: Vec<_> = requests.iter().map(|query| query.trim_start_matches("limit=500")).collect();
    assert_eq!(tokens, ["", "&continue=one", "&continue=one", "", "&continue=two", "&continue=two", "&continue=two"]);
    let pods: Vec<_> = run.json()["pods"].as_array().unwrap().iter().map(|pod| pod["pod"].clone()).collect();
    assert_eq!(pods, ["default/first", "default/second"]);
}

#[test]
fn part_of_a_list_is_never_taken_for_the_whole() {
    for (failure, cause) in
        [((200, "{\"items\": [".into()), "cannot list pods"), ((401, String::new()), "rejects the credentials")]
    {
        let (run, _) = why_with_pod_answers(vec![page(&[], "one"), failure]);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""));
        assert!(run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn a_list_that_keeps_breaking_off_gives_no_answer() {
    let (run, requests) = why_with_pod_answers(vec![page(&[pod("CUT", json!({}))], ""); 9]);
    assert_eq!((run.status, run.stdout.as_str(), requests.len()), (2, "", 5));
    assert!(run.stderr.contains("cannot reach"), "{}", run.stderr);
}

#[test]
fn an_unreachable_cluster_is_named_with_its_context() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let closed = berth_lab::free_port().unwrap();
    for (port, cause) in
        [(closed, "Connection refused"), (silent.local_addr().unwrap().port(), "no answer within 10 seconds")]
    {
        let run = why_against(&format!("http://127.0.0.1:{port}"));
        assert_eq!(run.status, 2);
        assert!(
            run.stderr.starts_with(&format!("error: cannot reach context staging at http://127.0.0.1:{port}: ")),
            "{}",
            run.stderr
        );
        assert!(run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn a_missing_kubeconfig_is_named() {
    let run = berth(&["why"]);
    assert_eq!(run.status, 2);
    assert!(run.stderr.contains("/nonexistent/kubeconfig"), "{}", run.stderr);
}

/// Runs against a TLS server that gives a 401 where it is told to, with a plugin that prints this status.
/// Returns how often the plugin has run.
fn why_with_plugin(status: &Value, refused: impl Fn(&str) -> bool + Send + Sync + 'static) -> (Run, usize) {
    let (certificate, folder) = (Certificate::new().unwrap(), tempfile::tempdir().unwrap());
    let server = Server::start(Some(&certificate), move |target, _| match target {
        _ if refused(target) => (401, String::new()),
        _ if target.starts_with("/api/v1/nodes") => page(&[node("node-a", json!({}))], ""),
        _ => page(&[], ""),
    })
    .unwrap();
    let script = format!("echo >> runs; echo '{}'", json!({"kind": "ExecCredential", "status": status}));
    let kubeconfig =
        json!({"users": [{"name": "me", "user": {"exec": {"command": "/bin/sh", "args": ["-c", script]}}}]});
    std::fs::write(folder.path().join("config"), kubeconfig.to_string()).unwrap();
    let mut berth = support::command();
    berth.current_dir(&folder).args(["why", "--kubeconfig=config", "--user=me", "--insecure-skip-tls-verify"]);
    let run = support::run(berth.arg(format!("--server=https://{}", server.address)), "");
    (run, std::fs::read(folder.path().join("runs")).unwrap().len())
}

#[test]
fn a_token_is_renewed_when_it_expires_or_is_refused() {
    let lasting = json!({"token": "secret", "expirationTimestamp": "2999-01-01T00:00:00Z"});
    let (run, runs) = why_with_plugin(&lasting, |_| false);
    assert_eq!((run.status, runs), (0, 1), "{}", run.stderr);

    let is_first = AtomicBool::new(true);
    let once = move |target: &str| target.starts_with("/api/v1/pods") && is_first.swap(false, Ordering::Relaxed);
    let (run, runs) = why_with_plugin(&lasting, once);
    assert_eq!((run.status, runs), (0, 2), "{}", run.stderr);

    // Once for the version, and at least once more for the lists.
    let (run, runs) =
        why_with_plugin(&json!({"token": "secret", "expirationTimestamp": "2001-01-01T00:00:00Z"}), |_| false);
    assert!(run.status == 0 && runs > 1, "{runs}: {}", run.stderr);
}

#[test]
fn renewed_credentials_that_are_refused_too_end_the_run() {
    // The lists are sent together, and share one renewal.
    let (run, runs) = why_with_plugin(&json!({"token": "secret"}), |target| target != "/version");
    assert_eq!((run.status, runs), (2, 2));
    assert!(run.stderr.ends_with("rejects the credentials; log in again\n"), "{}", run.stderr);
}
