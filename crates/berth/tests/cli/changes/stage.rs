//! A scripted API server with a kubeconfig for it, and berth running against it.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use berth_lab::{Process, Workspace, text, wait_until};
use serde_json::{Value, json};

use super::api_server::{ApiServer, Request};
use crate::support::command;
use crate::support::objects::{app, nodes, readiness};

pub const NODE_A: &str = "/api/v1/nodes/node-a";
pub const WEB: &str = "/apis/apps/v1/namespaces/default/deployments/web";

pub struct Stage {
    pub server: ApiServer,
    pub workspace: Workspace,
    runs: AtomicUsize,
}

pub fn pod_path(name: &str) -> String {
    format!("/api/v1/namespaces/default/pods/{name}")
}

/// The app `web`, with the pods `web-0` and so on, one on each of some nodes.
pub fn web(kind: &str, nodes: &[&str]) -> Vec<Value> {
    // The stand-in does not give a replacement its pod's name, which an ordered StatefulSet would wait for.
    let spec = if kind == "StatefulSet" { json!({"podManagementPolicy": "Parallel"}) } else { json!({}) };
    app(kind, "web", spec, &json!({}), nodes)
}

impl Stage {
    /// With the nodes `node-a`, `node-b` and `new`.
    pub fn new(objects: Vec<Value>) -> Self {
        let server = ApiServer::start(nodes(&["node-a", "node-b", "new"]).into_iter().chain(objects));
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "stage",
            "clusters": [{"name": "stage", "cluster": {"server": format!("http://{}", server.address)}}],
            "users": [{"name": "stage", "user": {}}],
            "contexts": [{"name": "stage", "context": {"cluster": "stage", "user": "stage"}}],
        });
        let workspace = Workspace::new().unwrap();
        workspace.write("kubeconfig", kubeconfig.to_string()).unwrap();
        Self { server, workspace, runs: AtomicUsize::new(0) }
    }

    pub fn spawn_with(&self, mut program: Command, arguments: &str) -> Process {
        program.args(arguments.split(' ')).arg("--kubeconfig=kubeconfig");
        let name = format!("berth-{}", self.runs.fetch_add(1, Ordering::Relaxed));
        self.workspace.spawn(&name, &mut program).unwrap()
    }

    pub fn spawn(&self, arguments: &str) -> Process {
        self.spawn_with(command(), arguments)
    }

    /// Runs berth to its end, and demands an exit status. Returns all that it has printed.
    pub fn run(&self, arguments: &str, status: i32) -> String {
        finish(self.spawn(arguments), status)
    }

    pub fn get(&self, path: &str) -> Value {
        self.server.store().get(path)
    }

    pub fn make_ready(&self, pod: &str) {
        wait_until(pod, || Ok(!self.get(&pod_path(pod)).is_null())).unwrap();
        self.server.store().edit(&pod_path(pod), json!({"status": readiness(true)}));
    }

    /// The pod of each request for an eviction.
    pub fn evictions(&self) -> Vec<String> {
        let requests = self.server.requests(Request::is_eviction);
        requests.iter().map(|request| text(&request.body, "/metadata/name").into()).collect()
    }

    pub fn wait_for_request(&self, test: impl Fn(&Request) -> bool) {
        wait_until("a request", || Ok(!self.server.requests(&test).is_empty())).unwrap();
    }

    /// Demands that no record is left, and that only these nodes are cordoned.
    pub fn assert_tidy(&self, cordoned: &[&str]) {
        let objects: Vec<_> = self.server.store().all().cloned().collect();
        let marked: Vec<_> =
            objects.iter().filter(|object| object["metadata"].to_string().contains("berth/")).collect();
        assert!(marked.is_empty(), "{marked:?}");
        let closed = objects.iter().filter(|object| object["spec"]["unschedulable"] == true);
        assert_eq!(closed.map(|node| text(node, "/metadata/name")).collect::<Vec<_>>(), cordoned);
    }
}

pub fn wait_for_line(berth: &mut Process, line: &str) {
    let found = wait_until(line, || {
        let is_running = berth.check();
        if berth.log().contains(line) { Ok(true) } else { is_running.map(|()| false) }
    });
    assert!(found.is_ok(), "{found:?}\n{}", berth.log());
}

/// Fails if berth outlasts the lab's patience, which is shorter than berth's own with a failing server.
pub fn finish(mut berth: Process, status: i32) -> String {
    let ended = wait_until("berth to end", || Ok(berth.check().is_err()));
    assert!(ended.is_ok(), "{}", berth.log());
    assert_eq!(berth.wait().unwrap().code(), Some(status), "{}", berth.log());
    berth.log()
}

#[track_caller]
pub fn assert_says(log: &str, words: &str) {
    let unwrapped = log.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(unwrapped.contains(words), "no `{words}` in:\n{log}");
}
