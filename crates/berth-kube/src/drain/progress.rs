//! What a drain tells its user and the cluster. The JSON is a public interface: add keys, never change them.

use berth_model::Name;
use berth_model::api::Pod;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

/// A kind of thing that happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Event {
    /// The node is the drain's own now, and cordoned.
    Cordoned,
    /// Its turn has come.
    Draining,
    /// What it waits for has changed.
    Waiting,
    /// A Deployment has been given one more replica.
    Surged,
    /// The Eviction API has accepted a pod.
    Evicted,
    /// A count is as it was, or has been left as someone else set it.
    Restored,
    /// A new listing shows it empty.
    Drained,
    /// The drain has given it up.
    Released,
}

/// One thing that has happened.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Progress {
    /// When.
    #[schemars(with = "String")]
    pub time: Timestamp,
    /// What sort of thing.
    pub event: Event,
    /// To which node.
    pub node: Name,
    /// To which pod, as `namespace/name`.
    pub pod: Option<String>,
    /// In words.
    pub message: String,
}

impl Progress {
    pub(super) fn new(event: Event, node: &Name, message: impl Into<String>) -> Self {
        Self { time: Timestamp::now(), event, node: node.clone(), pod: None, message: message.into() }
    }

    pub(super) fn evicted(pod: &Pod) -> Self {
        let name = pod.metadata.qualified_name();
        Self { pod: Some(name.clone()), ..Self::new(Event::Evicted, &pod.node_name, format!("evicted {name}")) }
    }

    /// The same as a Kubernetes Event on the node.
    pub(super) fn to_event(&self) -> Value {
        let (node, time) = (&self.node, self.time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string());
        json!({
            "metadata": {"generateName": format!("{node}.berth-")},
            // As the kubelet does, and `kubectl describe node` expects, the name stands in for the uid.
            "involvedObject": {"apiVersion": "v1", "kind": "Node", "name": node, "uid": node},
            "type": if self.event == Event::Released { "Warning" } else { "Normal" },
            "reason": format!("Berth{:?}", self.event),
            "message": self.message,
            "source": {"component": "berth"},
            "firstTimestamp": time, "lastTimestamp": time, "count": 1,
        })
    }
}
