//! What a scenario does to pods, as facts.
//!
//! A pod is always given as it is today, also where it is its replacement that meets the trouble.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use berth_model::api::{PersistentVolume, PersistentVolumeClaim, Pod, PodDisruptionBudget, Taint};
use berth_model::{Name, ObjectRef, OwnerRef, PodRef};
use itertools::Itertools;

use super::{JobFailure, Seconds};
use crate::autoscaler::{Doubt, Launch, ScaleUp};
use crate::evict::EvictionRefusal;
use crate::evict::surge::SurgeObstacle;
use crate::gates::StartFailure;
use crate::owner::KnownOperator;
use crate::owner::operators::Obstacle;
use crate::schedule::{NodeInfo, State};

/// What one run of a scenario does.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The pods that keep a node from being emptied.
    pub blocking: Vec<Blocking>,
    /// The pods whose replacements get no node.
    pub stranded: Vec<Stranded>,
    /// The pods that are ready today, and whose replacements get one and do not start there.
    pub never_ready: Vec<NeverReady>,
    /// The pods that have no node while their group is replaced, and get one later.
    pub interrupted: Vec<Stranded>,
    /// The pods that run on, and would be stranded at their next restart.
    pub latent: Vec<Stranded>,
    /// The troubles that the user has accepted. They are in none of the lists above.
    pub accepted: Accepted,
    /// The pods whose replacements wait for their node to be back, as their operators intend.
    pub awaiting_node: Vec<PodRef>,
    /// The pods that are killed because their node is deleted before they have left.
    pub forced: Vec<PodRef>,
    /// The pods whose replacements get a node.
    pub moves: Vec<Move>,
    /// Pods and data that do not come back.
    pub lost: Vec<Lost>,
    /// The owners that have no ready replica for a while.
    pub outages: Vec<Outage>,
    /// Pods on other nodes that are preempted to make room.
    pub preempted: Vec<PodRef>,
    /// The Deployments that get one more replica for a while.
    pub surged: Vec<ObjectRef>,
    /// The owners that come to an architecture on which they are not known to run, each with that architecture.
    pub other_architectures: Vec<(OwnerRef, Name)>,
    /// The drains, in order.
    pub batches: Vec<Batch>,
    /// How long the scenario takes, if every pod uses its whole grace period.
    pub seconds: Seconds,
    /// Whether some pod that is not ready today is assumed to get ready.
    pub relies_on_unready: bool,
    /// Whether the run was given up. This is then bad news, but not all of it.
    pub is_hopeless: bool,
    /// The nodes that autoscalers launch, and that the outcome relies on.
    pub launched: Vec<Launch>,
    /// For each pod that is left waiting, by its own name, why no node is launched.
    pub unserved: BTreeMap<PodRef, Arc<ScaleUp>>,
    /// What could not be told about the autoscalers.
    pub doubts: Vec<Doubt>,
    /// The nodes that the scenario empties, or that fail in it.
    pub leaving: BTreeSet<Name>,
    /// The position of its trial among those of the rehearsal.
    pub trial: usize,
    /// How many pods were moved in all runs of the rehearsal. It stands in for the time that they took.
    pub work: usize,
}

/// The troubles that the user has accepted.
#[derive(Clone, Debug, Default)]
pub struct Accepted {
    /// As in the outcome.
    pub blocking: Vec<Blocking>,
    /// As in the outcome, with the interrupted and the latent ones.
    pub stranded: Vec<Stranded>,
    /// As in the outcome.
    pub never_ready: Vec<NeverReady>,
}

/// A pod that keeps a node from being emptied.
#[derive(Clone, Debug)]
pub struct Blocking {
    /// The pod.
    pub pod: PodRef,
    /// Its owner.
    pub owner: OwnerRef,
    /// The node.
    pub node: Name,
    /// How it blocks.
    pub block: Block,
}

/// How a pod blocks.
#[derive(Clone, Debug)]
pub enum Block {
    /// The Eviction API refuses it.
    Refused {
        /// Why.
        refusal: EvictionRefusal,
        /// Why its budget's other pods are not there to be counted.
        absence: Option<Arc<Absence>>,
        /// Why a drain with surge gives it no further replica.
        no_surge: Option<SurgeObstacle>,
    },
    /// Its operator does not let it go.
    Operator(OperatorHold),
    /// The further replica that is to take over is refused, or finds no node.
    SurgeUnplaced(Unplaced),
    /// It is the last ready replica, and a careful drain waits in vain for another.
    LastReady,
    /// It has Karpenter's `do-not-disrupt`.
    DoNotDisrupt,
    /// Karpenter does not begin with its node, since it finds no place for this successor.
    NoPlace(Unplaced),
    /// Its template names the node.
    NamesNode,
    /// Its replacement gets past the taint that marks the node.
    PassesCordon {
        /// That taint.
        taint: Taint,
        /// Whether that is because it tolerates every taint.
        tolerates_all: bool,
        /// Whether the node scores best, so that the replacement is sure to return.
        is_certain: bool,
    },
    /// It is evicted, and never ends.
    NeverEnds(Stuck),
    /// It is evicted, and has not ended within the limit.
    EndsLate {
        /// Its grace period.
        grace: Seconds,
        /// The time that a drain may take.
        limit: Seconds,
    },
}

/// How an operator keeps a pod on its node.
#[derive(Clone, Debug)]
pub struct OperatorHold {
    /// The operator.
    pub operator: KnownOperator,
    /// The custom resource from which it makes the pod, if that is known.
    pub resource: Option<OwnerRef>,
    /// What it waits for.
    pub obstacle: Obstacle,
    /// The pod's budgets.
    pub budgets: Vec<Arc<PodDisruptionBudget>>,
}

/// Why a pod stays terminating for ever.
#[derive(Clone, Debug)]
pub enum Stuck {
    /// Nothing is known to remove the finalizer of this name.
    Finalizer(Name),
    /// The node of this name is not ready.
    NodeNotReady(Name),
}

/// Why some pods of a budget are not ready. They go by their names of today.
#[derive(Clone, Debug)]
pub enum Absence {
    /// One of them is refused, or finds no node.
    Unplaced {
        /// Its name.
        name: Name,
        /// Whether it is its replacement that waits.
        is_replacement: bool,
        /// The pod that waits.
        waiting: Unplaced,
    },
    /// The replacement of the one of this name does not start.
    Unstarted(Name, StartFailure),
    /// They are being replaced one after another, which takes longer than this limit.
    TooSlow(Seconds),
    /// These were not ready to begin with.
    Unready(Vec<Name>),
}

/// A pod that finds no node, with a fork of the cluster in which that is so.
#[derive(Clone, Debug)]
pub struct Unplaced {
    /// The cluster.
    pub state: Arc<State>,
    /// The pod.
    pub pod: Arc<Pod>,
}

/// A pod whose replacement gets no node.
#[derive(Clone, Debug)]
pub struct Stranded {
    /// The pod.
    pub pod: PodRef,
    /// Its owner.
    pub owner: OwnerRef,
    /// Its node today.
    pub node: Name,
    /// Why.
    pub strand: Strand,
}

/// Why a pod is stranded.
#[derive(Clone, Debug)]
pub enum Strand {
    /// Its replacement finds no node.
    NoNode(Unplaced),
    /// The API server refuses its replacement.
    Refused(Unplaced),
    /// Its controller makes no replacement.
    NotReplaced(Hindrance),
}

/// A pod whose replacement gets a node, and does not start there.
#[derive(Clone, Debug)]
pub struct NeverReady {
    /// The pod.
    pub pod: PodRef,
    /// Its owner.
    pub owner: OwnerRef,
    /// Its node today.
    pub node: Name,
    /// The replacement, with its node.
    pub replacement: Arc<Pod>,
    /// Why.
    pub failure: StartFailure,
}

/// What keeps a controller from replacing a pod.
#[derive(Clone, Debug)]
pub enum Hindrance {
    /// The pod has not ended.
    NotEnded,
    /// Its StatefulSet starts replicas in order, and the one of this name is not ready.
    EarlierReplica(Name),
    /// It is preempted, and belongs to its node.
    BelongsToNode,
    /// Its node is down, so its end is never confirmed, and its controller waits for that.
    NodeDown,
    /// It tolerates an unreachable node for ever, and so is never deleted.
    ToleratesFailure,
    /// So many nodes are down that Kubernetes has stopped deleting their pods.
    EvictionsPaused,
}

/// A pod whose replacement gets a node.
#[derive(Clone, Debug)]
pub struct Move {
    /// The pod.
    pub pod: PodRef,
    /// Its node today.
    pub from: Name,
    /// The likeliest node of its last replacement.
    pub to: Name,
}

/// A pod, or its data, that does not come back.
#[derive(Clone, Debug)]
pub struct Lost {
    /// The pod.
    pub pod: PodRef,
    /// Its node today.
    pub node: Name,
    /// What is lost.
    pub loss: Loss,
}

/// What is lost with a pod.
#[derive(Clone, Debug)]
pub enum Loss {
    /// The pod, since it has no controller.
    NoController,
    /// Its DaemonSet no longer has a pod on the node.
    Daemon,
    /// The pod, since its eviction fails its Job.
    JobFails(JobFailure),
    /// A claim that has been deleted, and that only the pod has kept.
    Claim(Arc<PersistentVolumeClaim>, Option<Arc<PersistentVolume>>),
    /// Only what it keeps in these places.
    Data(Vec<LocalData>),
}

/// A place on a node in which a pod keeps data.
#[derive(Clone, Debug)]
pub enum LocalData {
    /// The emptyDir of this name.
    EmptyDir(Name),
    /// This path on the host.
    HostPath(Name),
    /// The local volume of this name.
    Volume(Name),
}

/// An owner without a ready replica.
#[derive(Clone, Debug)]
pub struct Outage {
    /// The owner.
    pub owner: OwnerRef,
    /// How many replicas are ready today.
    pub replicas: usize,
    /// For how long in all. `None` if it does not recover.
    pub seconds: Option<Seconds>,
}

/// Nodes that are emptied together.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The nodes.
    pub nodes: Vec<Name>,
    /// When their drain starts.
    pub start: Seconds,
    /// When it ends, or is given up.
    pub end: Seconds,
    /// How many pods they hold at the start, without DaemonSet and mirror pods.
    pub pods: usize,
    /// Whether they end up empty.
    pub drains: bool,
}

impl Outcome {
    /// Of the pods that waited in a gap, keeps those that got a node in the end.
    pub(super) fn add_interrupted(&mut self, waited: Vec<Stranded>) {
        let waited = waited.into_iter().filter(|pod| !self.stranded.iter().any(|stranded| stranded.pod == pod.pod));
        self.interrupted = waited.unique_by(|pod| pod.pod.clone()).collect();
    }

    /// Nothing blocks a deletion. A pod that is killed by one counts as blocking only if that is all its harm.
    pub(super) fn tell_forced(&mut self, deleted: &BTreeSet<Name>) {
        let on_deleted = self.blocking.iter().filter(|blocking| deleted.contains(&blocking.node));
        self.forced = on_deleted.map(|blocking| blocking.pod.clone()).collect();
        let is_without_node =
            |pod: &PodRef| self.stranded.iter().chain(&self.interrupted).any(|other| other.pod == *pod);
        self.blocking.retain(|blocking| !deleted.contains(&blocking.node) || !is_without_node(&blocking.pod));
    }

    /// A pod that comes back to its machine finds what it kept on the disks.
    pub(super) fn keep_disks(&mut self) {
        let stayed: BTreeSet<_> =
            self.moves.iter().filter(|moved| moved.from == moved.to).map(|moved| &moved.pod).collect();
        self.lost.retain_mut(|lost| match &mut lost.loss {
            Loss::Data(places) if stayed.contains(&lost.pod) => {
                places.retain(|place| matches!(place, LocalData::EmptyDir(_)));
                !places.is_empty()
            }
            _ => true,
        });
    }

    /// The pods whose replacements do not run, whether or not that is bad news.
    pub fn pods_not_running_again(&self) -> Vec<PodRef> {
        let stranded = self.stranded.iter().chain(&self.accepted.stranded).map(|stranded| &stranded.pod);
        let never_ready = self.never_ready.iter().chain(&self.accepted.never_ready).map(|failed| &failed.pod);
        stranded.chain(never_ready).chain(&self.awaiting_node).cloned().collect()
    }

    /// How many pods block, are stranded or never get ready again.
    pub fn troubled_pods(&self) -> usize {
        self.blocking.len() + self.stranded.len() + self.never_ready.len() + self.interrupted.len() + self.latent.len()
    }

    /// Whether any does.
    pub fn is_bad_news(&self) -> bool {
        self.troubled_pods() > 0
    }

    /// Whether a pod could stay on a node of one of the run's forks. A node can come back under its name.
    pub fn is_remaining(&self, node: &NodeInfo) -> bool {
        !(node.node.spec.unschedulable || node.node.is_unready()) || !self.leaving.contains(node.name())
    }
}

impl Hindrance {
    /// Whether the pod stays on a node that is down.
    pub fn is_of_outage(&self) -> bool {
        matches!(self, Self::NodeDown | Self::ToleratesFailure | Self::EvictionsPaused)
    }
}

impl Block {
    /// Whether the trouble is that the pod's replacement comes back.
    pub fn is_return(&self) -> bool {
        matches!(self, Self::NamesNode | Self::PassesCordon { .. })
    }

    /// The budgets that refuse the pod.
    pub fn budgets(&self) -> &[Arc<PodDisruptionBudget>] {
        match self {
            Self::Refused { refusal, .. } => refusal.budgets(),
            Self::Operator(hold) => &hold.budgets,
            _ => &[],
        }
    }

    /// Whether more nodes could make a difference.
    pub fn may_lack_room(&self) -> bool {
        match self {
            Self::Refused { refusal: EvictionRefusal::Budget(_), absence, .. } => {
                !matches!(absence.as_deref(), None | Some(Absence::Unready(_)))
            }
            Self::Refused { refusal: EvictionRefusal::Overlap(_), .. }
            | Self::DoNotDisrupt
            | Self::NamesNode
            | Self::NeverEnds(_) => false,
            Self::Refused { .. }
            | Self::Operator(_)
            | Self::SurgeUnplaced(_)
            | Self::LastReady
            | Self::NoPlace(_)
            | Self::PassesCordon { .. }
            | Self::EndsLate { .. } => true,
        }
    }

    /// Whether an operator waits for its own cluster to get well.
    pub fn awaits_recovery(&self) -> bool {
        matches!(self, Self::Operator(hold) if hold.obstacle.is_of_health())
    }
}
