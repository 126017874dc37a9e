//! The routing that is in force in a cluster.

use berth_model::Name;
use berth_model::api::Pod;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::decision::Decision;
use super::patch::routed_in;
use super::settings::Routing;

/// A webhook or a policy of berth's, with its settings.
#[derive(Clone, Debug)]
pub struct Installation {
    /// Which of the two it is.
    pub router: Router,
    /// The name of the webhook configuration or of the policy.
    pub name: Name,
    /// The settings.
    pub routing: Routing,
    /// When it was installed, or its settings last changed.
    pub since: Option<Timestamp>,
}

/// What routes pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Router {
    /// berth's admission webhook.
    Webhook,
    /// A `MutatingAdmissionPolicy`.
    Policy,
}

impl Installation {
    /// Whether it should have routed a pod and did not. `named_node` is the one that the pod's author named, if any.
    pub fn has_missed(&self, pod: &Pod, named_node: &Name) -> bool {
        let is_younger =
            self.since.zip(pod.metadata.creation_timestamp).is_some_and(|(since, created)| created > since);
        if !is_younger || routed_in(pod).is_some() {
            return false;
        }
        matches!(self.routing.decide(&Pod { node_name: named_node.clone(), ..pod.clone() }), Decision::Route(_))
    }
}
