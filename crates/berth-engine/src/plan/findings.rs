//! What a rehearsal does to pods. Its JSON is a public interface: add keys, never change them.

use std::sync::Arc;

use berth_model::{Name, ObjectRef, api::Pod};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    remedy::Remedy,
    schedule::State,
    words::{list, list_all},
};

/// The part that the answers for a drain and for an upgrade share.
///
/// A pod is always named as it is today, `namespace/name`, also where it is its replacement that meets the trouble.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    /// The pods that keep a node from being emptied.
    pub blocking_pods: Vec<String>,
    /// The pods whose replacements find no node.
    pub stranded: Vec<String>,
    /// Why each blocking pod blocks.
    pub blockers: Vec<Blocking>,
    /// Why each stranded pod is stranded.
    pub strandings: Vec<Stranded>,
    /// The pods whose replacements find a node.
    pub moves: Vec<Move>,
    /// Pods and data that do not come back.
    pub lost: Vec<Loss>,
    /// The workloads that have no ready replica for a while.
    pub outages: Vec<Outage>,
    /// Pods on other nodes that are preempted to make room.
    pub preempted: Vec<String>,
    /// The Deployments that get one more replica for a while.
    pub surged: Vec<ObjectRef>,
    /// How long it takes, if every pod uses its whole grace period.
    pub seconds: u64,
    /// What would keep every pod from blocking or being stranded, the least invasive first.
    pub remedies: Vec<Remedy>,
    /// The cluster at the end, if a pod is stranded in it.
    #[serde(skip)]
    pub(crate) end: Option<State>,
}

/// A pod that keeps a node from being emptied.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Blocking {
    /// The pod.
    pub pod: String,
    /// The workload that its author edits.
    pub owner: Option<ObjectRef>,
    /// The node.
    pub node: Name,
    /// How it blocks.
    pub kind: BlockingKind,
    /// The budgets that refuse it.
    pub budgets: Vec<ObjectRef>,
    /// Why, as a clause.
    pub message: String,
}

/// How a pod blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum BlockingKind {
    /// The Eviction API refuses it.
    Refused,
    /// Its replacement goes back to the node.
    Returns,
    /// Its replacement can go back to the node, but another scores at least as well.
    MayReturn,
    /// It is evicted, and does not end in time or at all.
    Lingers,
}

/// A pod whose replacement finds no node.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Stranded {
    /// The pod.
    pub pod: String,
    /// The workload that its author edits.
    pub owner: Option<ObjectRef>,
    /// Its node today.
    pub node: Name,
    /// Why, as `berth why` would put it.
    pub message: String,
    /// The pod that finds no node, unless it has not been made.
    #[serde(skip)]
    pub(crate) replacement: Option<Arc<Pod>>,
}

/// A pod whose replacement finds a node.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Move {
    /// The pod.
    pub pod: String,
    /// Its node today.
    pub from: Name,
    /// The likeliest node of its last replacement.
    pub to: Name,
}

/// A pod or its data that does not come back.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Loss {
    /// The pod.
    pub pod: String,
    /// Its node today.
    pub node: Name,
    /// Whether the pod itself is not replaced.
    pub whole: bool,
    /// What is lost, as a clause.
    pub message: String,
}

/// A workload without a ready replica.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Outage {
    /// The workload.
    pub object: ObjectRef,
    /// How many replicas are ready today.
    pub replicas: usize,
    /// For how long in all, or null if it does not recover.
    pub seconds: Option<u64>,
}

impl Findings {
    /// Whether a pod blocks or is stranded.
    pub fn is_bad_news(&self) -> bool {
        !self.blocking_pods.is_empty() || !self.stranded.is_empty()
    }

    /// What more goes wrong in a run in which pods that are unready today never get ready, if anything does.
    pub(super) fn risk_from_unready(&self, pessimistic: &Self) -> Option<String> {
        let further = |own: &[String], worse: &[String]| list(worse.iter().filter(|pod| !own.contains(pod)));
        let harms = [
            (further(&self.blocking_pods, &pessimistic.blocking_pods), "block"),
            (further(&self.stranded, &pessimistic.stranded), "be stranded"),
        ];
        let harms = list_all(
            harms.iter().filter(|(pods, _)| !pods.is_empty()).map(|(pods, fate)| format!("{pods} will {fate}")),
        );
        (!harms.is_empty()).then(|| format!("If the replacements of unready pods do not get ready either, {harms}."))
    }

    /// The kind of news: higher if a pod blocks, and then if one is stranded.
    pub(super) fn gravity(&self) -> (bool, bool) {
        (!self.blocking_pods.is_empty(), !self.stranded.is_empty())
    }

    /// Higher for worse news, by which one of several rehearsals is chosen to be told.
    pub(super) fn badness(&self) -> (bool, usize) {
        (!self.blocking_pods.is_empty(), self.blocking_pods.len() + self.stranded.len())
    }
}
