//! The value that `berth why` renders. Its JSON is a public interface: add keys, never change them.

use std::fmt;
use std::sync::Arc;

use berth_engine::autoscaler::ScaleUp;
use berth_engine::gates::StartFailure;
use berth_engine::schedule::{NodeId, NodeIndex, NodeSet, Plugin, State};
use berth_model::api::Pod;
use berth_model::{Kind, Name, ObjectRef, PodRef};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::{GroupAnswer, NodeAnswer, Trouble};
use crate::caveat::Remark;
use crate::explain::{NearMiss, start_failure};
use crate::launched::Launched;
use crate::remedy::Remedy;
use crate::{CauseAnswer, CauseKind};

/// The whole answer.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The pods that were asked about, and the workloads' replicas that had no node yet or do not start.
    pub pods: Vec<PodAnswer>,
    /// The stuck ones among them by what has to change, the cause with the most pods first.
    pub causes: Vec<CauseAnswer>,
    /// Whether the search for remedies used up its work before it came to every pod.
    pub search_cut_short: bool,
    /// The workloads that were asked about.
    pub workloads: Vec<WorkloadAnswer>,
    /// The nodes that were asked about.
    pub nodes: Vec<NodeAnswer>,
    /// Without names, the pods in scope that have a node and fail there, by a crash or for lack of an image or a setting.
    pub failing: Vec<Failing>,
    /// Whether any part of the answer rests on something that berth could not see.
    pub incomplete: bool,
    /// The kinds that the API server would not list.
    pub unreadable_kinds: Vec<Kind>,
    /// The kinds that could not be read or are not in the input, and without which the answer still stands.
    pub not_checked: Vec<Kind>,
    /// What the question left out.
    pub caveats: Vec<Remark>,
}

impl Report {
    /// Whether some pod cannot be created or scheduled, or cannot start where it is, or an autoscaler keeps some node.
    pub fn is_bad_news(&self) -> bool {
        self.pods.iter().any(|pod| pod.diagnosis.is_stuck()) || self.nodes.iter().any(|node| node.is_kept)
    }
}

/// A pod that has a node and fails there, for a reason that is not one of placement.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Failing {
    /// The pod.
    pub pod: PodRef,
    /// The kubelet's reason, such as `CrashLoopBackOff`.
    pub reason: Name,
    /// What else is known, as a clause. It may be empty.
    pub message: String,
}

/// Why a pod does not start on the node that it has or would get.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StartAnswer {
    /// What kind of reason it is.
    pub cause: StartCause,
    /// Whether the reason is where the pod is, and does not pass by itself. The exit status is then 1.
    pub of_placement: bool,
    /// The reason, as a clause.
    pub message: String,
}

/// A kind of reason why a pod does not start.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum StartCause {
    /// A `ReadWriteOnce` disk is attached to another node.
    DiskInUse,
    /// The node has another operating system.
    OtherOs,
    /// A ConfigMap does not exist.
    NoConfigMap,
    /// No pod of its template gets ready.
    BrokenRevision,
    /// Its node is down. If it is terminating there, it is replaced only once it has ended.
    NodeNotReady,
}

impl StartAnswer {
    pub(super) fn new(failure: &StartFailure) -> Self {
        let cause = match failure {
            StartFailure::DiskInUse(_) => StartCause::DiskInUse,
            StartFailure::OtherOs { .. } => StartCause::OtherOs,
            StartFailure::NodeNotReady(_) => StartCause::NodeNotReady,
            StartFailure::NoConfigMap(_) => StartCause::NoConfigMap,
            StartFailure::BrokenRevision(_) => StartCause::BrokenRevision,
        };
        Self {
            cause,
            of_placement: failure.is_of_placement() && !failure.is_passing(),
            message: start_failure(failure),
        }
    }
}

impl Diagnosis {
    /// Whether it is bad news.
    pub fn is_stuck(&self) -> bool {
        !self.schedulable || self.start_failure.as_ref().is_some_and(|failure| failure.of_placement)
    }

    /// The gate at which it is stuck, if it is.
    pub fn cause_kind(&self) -> CauseKind {
        match self.verdict {
            PodVerdict::Refused => CauseKind::NotCreated,
            PodVerdict::Unschedulable | PodVerdict::Gated | PodVerdict::OtherScheduler => CauseKind::NotPlaced,
            PodVerdict::Fits | PodVerdict::Assigned => CauseKind::NotStarted,
        }
    }

    /// Whether nothing that berth can see keeps it from running.
    pub fn runs(&self) -> bool {
        self.schedulable && self.start_failure.is_none()
    }
}

/// How many of a workload's replicas fit.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadAnswer {
    /// The workload.
    pub object: ObjectRef,
    /// How many replicas it wants.
    pub replicas: usize,
    /// How many have or would get a node.
    pub fit: usize,
    /// How many of those have one already.
    pub assigned: usize,
    /// The nodes that an autoscaler would try to launch for the replicas that do not fit.
    pub launched: Vec<Launched>,
    /// The answer in one sentence, after the workload's name.
    pub summary: String,
    /// Whether the answer rests on something that berth could not see.
    pub incomplete: bool,
    /// What else bears on the answer.
    pub caveats: Vec<Remark>,
    /// The positions of its replicas in [`Report::pods`].
    #[serde(skip)]
    pub pods: std::ops::Range<usize>,
}

/// The answer for one pod.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PodAnswer {
    /// `namespace/name`.
    pub pod: PodRef,
    /// The workload that its author edits, if it has one.
    pub owner: Option<ObjectRef>,
    /// Shared by replicas that are alike.
    #[serde(flatten)]
    pub diagnosis: Arc<Diagnosis>,
}

impl PodAnswer {
    pub(super) fn new(state: &State, pod: &Pod, diagnosis: Arc<Diagnosis>) -> Self {
        Self { pod: pod.reference(), owner: state.cluster().top_owner(pod), diagnosis }
    }

    /// The object that has to change.
    pub fn owner_or_itself(&self) -> ObjectRef {
        let PodRef { namespace, name } = self.pod.clone();
        self.owner.clone().unwrap_or(ObjectRef { kind: Kind::Pod, namespace, name })
    }
}

/// Where a pod stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum PodVerdict {
    /// Some node would take it.
    Fits,
    /// It has, or had, a node.
    Assigned,
    /// No node would take it.
    Unschedulable,
    /// Scheduling gates hold it back.
    Gated,
    /// Another scheduler is responsible for it.
    OtherScheduler,
    /// The API server would not create it.
    Refused,
}

/// Everything that is known about a pod's placement.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    /// Where it stands.
    pub verdict: PodVerdict,
    /// Whether it has a node or would get one now.
    pub schedulable: bool,
    /// The answer in one sentence, after the pod's name.
    pub summary: String,
    /// The node that it has, or, for a workload's replica, that it would get.
    pub node: Option<Name>,
    /// The nodes that would take it.
    pub feasible_nodes: NodeNames,
    /// The scheduler's own sentence, without its remarks on preemption.
    pub scheduler_message: Option<String>,
    /// What stops it on every node.
    pub obstacles: Vec<Detail>,
    /// Every node that would not take it, nearest miss first.
    pub rejections: Vec<Rejection>,
    /// For a pod that fits nowhere, what preemption would do.
    pub preemption: Option<PreemptionAnswer>,
    /// The pools or groups that would try to launch a node for it. It is null if that cannot be told, or if the cluster has no autoscaler.
    pub scale_up: Option<Vec<Name>>,
    /// What each pool or group does for it, the nearest to a launch first.
    pub node_groups: Vec<GroupAnswer>,
    /// The same as facts.
    #[serde(skip)]
    pub scaling: Arc<ScaleUp>,
    /// For a pod that has or would get a node, why it does not start there.
    pub start_failure: Option<StartAnswer>,
    /// What would let it run, the least invasive first.
    pub remedies: Vec<Remedy>,
    /// For a pod that fits nowhere, what it has in common with replicas that have the same trouble.
    #[serde(skip)]
    pub trouble: Option<Trouble>,
    /// Whether the answer rests on something that berth could not see or does not model.
    pub incomplete: bool,
    /// Those things, and whatever else bears on the answer.
    pub caveats: Vec<Remark>,
}

/// Nodes of one group that refuse a pod for the same reasons.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rejection {
    /// The nodes.
    pub nodes: NodeNames,
    /// Their node group, if they are labelled with one.
    pub group: Option<Name>,
    /// All of their reasons and the pod's blockers, in the scheduler's words.
    pub reasons: Vec<String>,
    /// The one of them that comes closest to fitting, whose names and numbers the details give.
    pub nearest: Name,
    /// The nodes' own reasons, in berth's words.
    pub details: Vec<Detail>,
}

/// One reason in words.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Detail {
    /// The scheduler plugin that objects, if one does.
    pub filter: Option<Plugin>,
    /// What is wrong, with names and numbers.
    pub message: String,
    /// Why each of the nearest volumes does not serve a claim.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub volumes: Vec<NearMiss>,
}

/// What preemption would do.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PreemptionAnswer {
    /// Whether it would make room, or already is making it.
    pub helps: bool,
    /// Why or why not.
    pub message: String,
    /// The nodes on which it would work, the scheduler's choice first.
    pub candidates: Vec<PreemptionCandidate>,
}

/// A node on which preemption would work.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PreemptionCandidate {
    /// The node.
    pub node: Name,
    /// The pods that would be evicted, as `namespace/name`.
    pub victims: Vec<String>,
}

/// Node names, held as a set of bits: every replica of a large workload has thousands.
#[derive(Clone, JsonSchema)]
#[schemars(with = "Vec<Name>", description = "Node names, sorted.")]
pub struct NodeNames {
    set: NodeSet,
    index: Arc<NodeIndex>,
}

impl NodeNames {
    pub(super) fn new(state: &State, ids: impl IntoIterator<Item = NodeId>) -> Self {
        Self { set: state.index().set_of(ids), index: state.index().clone() }
    }

    /// The names, sorted.
    pub fn sorted(&self) -> Vec<&Name> {
        self.set.ones().map(|id| self.index.name(id)).sorted().collect()
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.set.count_ones(..)
    }
}

impl Serialize for NodeNames {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.sorted().serialize(serializer)
    }
}

impl fmt::Debug for NodeNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sorted().fmt(f)
    }
}
