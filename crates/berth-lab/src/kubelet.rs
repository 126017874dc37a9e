//! A stand-in for every node's kubelet.

use std::{
    collections::HashMap,
    sync::mpsc::{self, RecvTimeoutError, Sender},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use anyhow::Result;
use serde_json::{Value, json};

use crate::{Api, text};

const INTERVAL: Duration = Duration::from_millis(100);

/// Starts each bound pod at once, and ends each terminating one, until it is dropped.
///
/// A pod's first image says how it behaves: one that contains `unready` runs but is never ready, one with `missing`
/// cannot be pulled, and one with `finishes` succeeds. One with `slow` takes a second to start. On a node whose name
/// contains `broken`, no pod is ever ready.
pub struct Kubelet {
    running: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Kubelet {
    /// Starts it.
    pub fn start(api: &Api) -> Self {
        let (api, (stop, stopped)) = (api.clone(), mpsc::channel());
        let thread = thread::spawn(move || {
            let mut first_seen = HashMap::new();
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                // Like a real kubelet, it just tries again after a conflict or an outage.
                for pod in api.pods().unwrap_or_default() {
                    if !text(&pod, "/spec/nodeName").is_empty() {
                        let since =
                            first_seen.entry(text(&pod, "/metadata/uid").to_owned()).or_insert_with(Instant::now);
                        let _ = tend(&api, &pod, since.elapsed());
                    }
                }
            }
        });
        Self { running: Some((stop, thread)) }
    }

    /// Whether it has yet to start or to end a pod.
    pub(crate) fn has_work_on(pod: &Value) -> bool {
        if text(pod, "/spec/nodeName").is_empty() {
            return false;
        }
        match pod["metadata"]["deletionGracePeriodSeconds"].as_u64() {
            Some(seconds) => seconds > 0,
            None => is_unstarted(pod),
        }
    }

    /// A ready node for the stand-in to serve.
    pub fn node(name: &str, cpu: &str, memory: &str) -> Value {
        json!({
            "apiVersion": "v1", "kind": "Node",
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}},
            "status": {
                "capacity": {"cpu": cpu, "memory": memory, "pods": "110"},
                "conditions": [{"type": "Ready", "status": "True"}],
            },
        })
    }
}

impl Drop for Kubelet {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn is_unstarted(pod: &Value) -> bool {
    pod["status"].get("containerStatuses").is_none() && text(pod, "/status/phase") == "Pending"
}

fn tend(api: &Api, pod: &Value, age: Duration) -> Result<()> {
    let path = Api::path_of(pod);
    if pod["metadata"].get("deletionTimestamp").is_some() {
        let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}});
        return api.send("DELETE", &path, &options).map(drop);
    }
    if !is_unstarted(pod) {
        return Ok(());
    }
    let image = text(pod, "/spec/containers/0/image");
    let (phase, state) = match image {
        _ if image.contains("slow") && age < Duration::from_secs(1) => return Ok(()),
        _ if image.contains("missing") => ("Pending", json!({"waiting": {"reason": "ImagePullBackOff"}})),
        _ if image.contains("finishes") => ("Succeeded", json!({"terminated": {"exitCode": 0}})),
        _ => ("Running", json!({"running": {}})),
    };
    let ready = phase == "Running" && !image.contains("unready") && !text(pod, "/spec/nodeName").contains("broken");
    let containers = pod["spec"]["containers"].as_array().into_iter().flatten().map(|container| {
        json!({"name": container["name"], "image": container["image"], "imageID": "", "restartCount": 0, "ready": ready, "state": state})
    });
    let started = &pod["metadata"]["creationTimestamp"];
    let status = json!({
        "phase": phase, "startTime": started, "containerStatuses": containers.collect::<Vec<_>>(),
        "conditions": [
            {"type": "PodScheduled", "status": "True"},
            {"type": "Ready", "status": if ready { "True" } else { "False" }, "lastTransitionTime": started},
        ],
    });
    let patch = json!({"metadata": {"resourceVersion": pod["metadata"]["resourceVersion"]}, "status": status});
    api.patch(&format!("{path}/status"), &patch).map(drop)
}
