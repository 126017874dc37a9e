//! What each pool or group does for a pod that waits. The JSON is a public interface: add keys, never change them.

use berth_engine::autoscaler::{Autoscaler, Decision, Refusal, ScaleUp};
use berth_model::Name;
use berth_model::api::Pod;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::explain::scale_up;
use crate::launched::NewNode;

/// What one of Karpenter's pools, or one of Cluster Autoscaler's groups, does for the pod.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GroupAnswer {
    /// The pool or group.
    pub group: Name,
    /// Its autoscaler.
    pub autoscaler: Autoscaler,
    /// What it does.
    pub verdict: GroupVerdict,
    /// The same with its reason, as a clause.
    pub message: String,
    /// The node that it would launch, or that is on its way.
    pub node: Option<NewNode>,
}

/// What a pool or group does for a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum GroupVerdict {
    /// It would try to launch a node.
    Launches,
    /// A node of it that suits the pod is on its way.
    Coming,
    /// It could launch a node, and another comes first.
    Outranked,
    /// It has tried, and failed.
    Failed,
    /// It would launch a node if its limit were higher.
    AtLimit,
    /// It launches no node for this pod.
    Refuses,
    /// It cannot be judged.
    Unknown,
}

impl GroupAnswer {
    /// The nearest to a launch first.
    pub(super) fn all_of(pod: &Pod, answer: &ScaleUp) -> Vec<Self> {
        let decisions = answer.decisions.iter().sorted_by_key(|(_, decision)| decision.distance());
        let told = decisions.map(|(group, decision)| Self {
            group: group.name.clone(),
            autoscaler: group.autoscaler,
            verdict: match decision {
                Decision::Launches(_) => GroupVerdict::Launches,
                Decision::Coming(_) => GroupVerdict::Coming,
                Decision::Outranked(_) => GroupVerdict::Outranked,
                Decision::Failed(_) => GroupVerdict::Failed,
                Decision::Refuses(Refusal::AtLimit(_)) => GroupVerdict::AtLimit,
                Decision::Refuses(_) => GroupVerdict::Refuses,
                Decision::Unknown(_) => GroupVerdict::Unknown,
            },
            message: scale_up::decision(pod, group, decision),
            node: decision.node().map(NewNode::new),
        });
        told.collect()
    }
}
