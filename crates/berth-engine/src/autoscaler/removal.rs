//! Why an autoscaler does not remove a node.

use std::sync::Arc;

use berth_model::Name;
use berth_model::api::{Event, NodeBudget, Pod, PodDisruptionBudget};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::decision::{Doubt, Launch, Refusal, ScaleUp, ScalingGroup};
use crate::schedule::State;

/// Everything that keeps a node, where the autoscalers stop at the first thing.
#[derive(Clone, Default)]
pub struct Removal {
    /// The group that the node belongs to, if an autoscaler is known to manage it.
    pub group: Option<ScalingGroup>,
    /// The way in which the node would go.
    pub method: Option<Method>,
    /// What keeps the node, apart from its pods.
    pub holds: Vec<Hold>,
    /// The pods that keep it. A pod can do so in several ways.
    pub pods: Vec<(Arc<Pod>, PodHold)>,
    /// The nodes that would be launched for its pods first.
    pub replacements: Vec<Launch>,
    /// When Karpenter stops waiting for pods and deletes them.
    pub deadline: Option<Timestamp>,
    /// The pods that only a grace period gets past, against their budget or annotation.
    pub overruled: Vec<(Arc<Pod>, PodHold)>,
    /// What cannot be told.
    pub doubts: Vec<Doubt>,
}

/// The ways in which an autoscaler removes a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Cluster Autoscaler removes a node that is not needed.
    ScaleDown,
    /// Karpenter removes a node that has no pods to move.
    Empty,
    /// Karpenter replaces a node that no longer matches its pool.
    Drifted,
    /// Karpenter moves the pods to other nodes, or to a cheaper one.
    Underutilized,
    /// The node is being deleted already, and its pods are being evicted.
    Deleting,
}

/// Something about the node, its group or the autoscaler that keeps the node.
#[derive(Clone)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Hold {
    /// It belongs to no group of the cluster's autoscalers.
    Unmanaged,
    /// The autoscaler's Deployment has no healthy pod.
    NotRunning,
    /// Cluster Autoscaler was started with scale-down off.
    Disabled,
    /// So many nodes are unready that Cluster Autoscaler has stopped.
    ClusterUnhealthy,
    /// The node has this annotation.
    Annotated(&'static str),
    /// Its group is at this least size.
    AtMinimum(usize),
    /// Its pods ask for more of a resource than the threshold, which is a share of the allocatable amount.
    Utilized { resource: Name, requested: i64, allocatable: i64, threshold: f64 },
    /// Karpenter has not seen the node start fully.
    Uninitialized,
    /// Its pool has a fixed number of nodes.
    Static,
    /// Its pool has a fixed number of nodes, and cannot launch one more to take its place.
    NoReplacement(Refusal),
    /// Its pool removes only empty nodes.
    OnlyWhenEmpty,
    /// Its pool has `consolidateAfter: Never`.
    Never,
    /// A pod came or went within `consolidateAfter`, which ends at this time.
    Settling(Option<Timestamp>),
    /// The pool's budget allows no more nodes to go.
    Budget(Box<Allowance>),
    /// Its pods need this many new nodes, and consolidation launches one at most.
    Replacements(usize),
    /// Karpenter says that it found no cheaper node.
    NothingCheaper(Arc<Event>),
}

/// How a pod keeps its node.
#[derive(Clone)]
pub enum PodHold {
    /// It has Karpenter's `do-not-disrupt`, for good or until this time.
    DoNotDisrupt(Option<Timestamp>),
    /// It has `safe-to-evict: "false"`.
    NotSafeToEvict,
    /// It has `safe-to-evict: on-completion`, and still runs.
    OnCompletion,
    /// Nothing would make it again.
    NoController,
    /// Its controller is gone.
    ControllerMissing,
    /// Its controller is of this kind, which Cluster Autoscaler does not know.
    CustomController(Name),
    /// Its controller has fewer replicas than this `min-replica-count`.
    TooFewReplicas(usize),
    /// It is in kube-system with no budget, for good or until this time.
    System(Option<Timestamp>),
    /// It has this volume on the node's disk.
    LocalStorage(Name),
    /// Its budget allows no disruption.
    Budget(Arc<PodDisruptionBudget>),
    /// Several budgets select it.
    Overlap(Vec<Arc<PodDisruptionBudget>>),
    /// It fits only on this node, to which Karpenter does not move pods yet.
    Unsettled(Name),
    /// It has no other place.
    NoPlace(Box<Homeless>),
}

/// A pod's successor that fits on no node.
#[derive(Clone)]
pub struct Homeless {
    /// The cluster without the pod's node.
    pub state: State,
    /// The pod that its controller would make.
    pub successor: Arc<Pod>,
    /// Why no node is launched for it.
    pub scale_up: Arc<ScaleUp>,
}

/// How many nodes of a pool Karpenter may disrupt for one reason.
#[derive(Debug, Clone)]
pub struct Allowance {
    /// The strictest of the budgets that are active.
    pub budget: NodeBudget,
    /// Its place in the pool's list.
    pub position: usize,
    /// How many nodes it allows.
    pub allowed: usize,
    /// The nodes that count against it, since they are not ready or are being deleted.
    pub disrupted: Vec<Name>,
    /// When the schedules next allow more than that, if they do within five weeks.
    pub opens: Option<Timestamp>,
}

impl Allowance {
    /// How many more nodes may go now.
    pub fn left(&self) -> usize {
        self.allowed.saturating_sub(self.disrupted.len())
    }
}

impl Removal {
    /// Whether the autoscaler would remove the node. `None` if that cannot be told.
    pub fn is_removable(&self) -> Option<bool> {
        if !self.holds.is_empty() || !self.pods.is_empty() {
            return Some(false);
        }
        if self.method.is_some() && self.doubts.is_empty() { Some(true) } else { None }
    }
}
