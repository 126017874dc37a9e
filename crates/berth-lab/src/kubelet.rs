//! A stand-in for every node's kubelet.

use std::collections::HashMap;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use crate::{Api, attacher, text};

const INTERVAL: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_secs(3);
/// A pod without an address is no endpoint of its Service. Nothing connects to this one.
const POD_ADDRESS: &str = "192.0.2.1";
const CREATING: &str = "ContainerCreating";

/// Starts each bound pod at once, and ends each terminating one, until it is dropped.
///
/// A pod's first image says how it behaves: one that contains `unready` runs but is never ready, one with `missing`
/// cannot be pulled, and one with `finishes` succeeds. One with `slow` takes a second to start. On a node whose name
/// contains `broken`, no pod is ever ready. A pod waits while it lacks a ConfigMap, or the attachment of a disk.
pub struct Kubelet {
    running: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Kubelet {
    /// The annotation of a node that has failed, and of its pods.
    pub const DOWN: &str = "lab.invalid/down";

    /// Reports for every node that is not down, until it is dropped.
    pub fn heartbeats(api: &Api) -> Self {
        let (api, (stop, stopped)) = (api.clone(), mpsc::channel());
        let thread = thread::spawn(move || {
            // The controller looks only at whether the time has changed.
            for beat in (0..3600).take_while(|_| stopped.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout)) {
                let time = format!("2026-01-01T00:{:02}:{:02}Z", beat / 60, beat % 60);
                let status =
                    json!({"status": {"conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": time}]}});
                for node in api.list_in("", "v1", "Node").unwrap_or_default().iter().filter(|node| !is_down(node)) {
                    let _ = api.patch(&format!("{}/status", Api::path_of(node)), &status);
                }
            }
        });
        Self { running: Some((stop, thread)) }
    }

    /// Starts it.
    pub fn start(api: &Api) -> Self {
        let (api, (stop, stopped)) = (api.clone(), mpsc::channel());
        let thread = thread::spawn(move || {
            let mut first_seen = HashMap::new();
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                // Like a real kubelet, it just tries again after a conflict or an outage.
                for pod in api.pods().unwrap_or_default() {
                    if !text(&pod, "/spec/nodeName").is_empty() && !is_down(&pod) {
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
        if text(pod, "/spec/nodeName").is_empty() || is_down(pod) {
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

fn is_down(object: &Value) -> bool {
    object["metadata"]["annotations"].get(Kubelet::DOWN).is_some()
}

fn is_unstarted(pod: &Value) -> bool {
    pod["status"].get("containerStatuses").is_none() && text(pod, "/status/phase") == "Pending"
}

fn items<'a>(object: &'a Value, pointer: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    object.pointer(pointer).and_then(Value::as_array).into_iter().flatten()
}

fn has_config_maps(api: &Api, pod: &Value) -> Result<bool> {
    let mounted = items(pod, "/spec/volumes").filter_map(|volume| volume.get("configMap"));
    let sources = items(pod, "/spec/containers").flat_map(|container| items(container, "/envFrom"));
    let references = mounted.chain(sources.filter_map(|source| source.get("configMapRef")));
    for reference in references.filter(|reference| reference["optional"] != true) {
        let path =
            format!("/api/v1/namespaces/{}/configmaps/{}", text(pod, "/metadata/namespace"), text(reference, "/name"));
        if api.send("GET", &path, &Value::Null)?.0 == 404 {
            return Ok(false);
        }
    }
    Ok(true)
}

fn has_disks(api: &Api, pod: &Value) -> Result<bool> {
    for claim in items(pod, "/spec/volumes").filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str())
    {
        if !attacher::attach(api, pod, claim)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn tend(api: &Api, pod: &Value, age: Duration) -> Result<()> {
    let path = Api::path_of(pod);
    if pod["metadata"].get("deletionTimestamp").is_some() {
        let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}});
        return api.send("DELETE", &path, &options).map(drop);
    }
    let is_waiting = text(pod, "/status/containerStatuses/0/state/waiting/reason") == CREATING;
    if !is_unstarted(pod) && !is_waiting {
        return Ok(());
    }
    let can_start = has_config_maps(api, pod)? && has_disks(api, pod)?;
    if is_waiting && !can_start {
        return Ok(());
    }
    let image = text(pod, "/spec/containers/0/image");
    let (phase, state) = match image {
        _ if !can_start => ("Pending", json!({"waiting": {"reason": CREATING}})),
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
        "phase": phase, "startTime": started, "podIP": POD_ADDRESS, "podIPs": [{"ip": POD_ADDRESS}],
        "containerStatuses": containers.collect::<Vec<_>>(),
        "conditions": [
            {"type": "PodScheduled", "status": "True"},
            {"type": "Ready", "status": if ready { "True" } else { "False" }, "lastTransitionTime": started},
        ],
    });
    let patch = json!({"metadata": {"resourceVersion": pod["metadata"]["resourceVersion"]}, "status": status});
    api.patch(&format!("{path}/status"), &patch).map(drop)
}
