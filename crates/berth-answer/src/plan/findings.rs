//! What a rehearsal does to pods. Its JSON is a public interface: add keys, never change them.

use berth_engine::simulation::{self, Block, Outcome, Strand};
use berth_model::{Cluster, Kind, Name, ObjectRef, OwnerRef, PodRef};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::causes;
use crate::cause::{self, Cause, TroubledPod};
use crate::launched::Launched;
use crate::remedy::{Remedies, Remedy, Together};
use crate::{CauseAnswer, Fate, explain};

/// The part that the answers for a drain and for an upgrade share.
///
/// A pod is always named as it is today, `namespace/name`, also where it is its replacement that meets the trouble.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    /// The pods that keep a node from being emptied.
    pub blocking_pods: Vec<PodRef>,
    /// The pods whose replacements get no node.
    pub stranded: Vec<PodRef>,
    /// Those of them whose replacements are never created.
    pub never_created: Vec<PodRef>,
    /// The pods that are ready today, and whose replacements get a node and never start.
    pub never_ready: Vec<PodRef>,
    /// Why each blocking pod blocks.
    pub blockers: Vec<Blocking>,
    /// Why each stranded pod is stranded.
    pub strandings: Vec<Stranded>,
    /// Why each of `neverReady` does not start.
    pub start_failures: Vec<Stranded>,
    /// The troubles that the user has accepted. Their pods are in none of the lists above.
    pub accepted: Vec<Stranded>,
    /// The pods whose replacements find a node.
    pub moves: Vec<Move>,
    /// Pods and data that do not come back.
    pub lost: Vec<Loss>,
    /// The workloads that have no ready replica for a while.
    pub outages: Vec<Outage>,
    /// Pods on other nodes that are preempted to make room.
    pub preempted: Vec<PodRef>,
    /// The Deployments that get one more replica for a while.
    pub surged: Vec<ObjectRef>,
    /// The nodes that an autoscaler would launch. The answer holds only if they come.
    pub launched: Vec<Launched>,
    /// The workloads whose pods move to nodes of another architecture, which their images must support.
    pub other_architecture: Vec<OwnerRef>,
    /// How long it takes, if every pod uses its whole grace period.
    pub seconds: u64,
    /// What would keep every pod from blocking or being stranded, the least invasive first.
    pub remedies: Vec<Remedy>,
    /// The same troubles by what has to change, the gravest first.
    pub causes: Vec<CauseAnswer>,
    /// Whether the search for remedies used up its work, so that there may be more. The verdict is whole in any case.
    pub search_cut_short: bool,
    /// Those of the remedies that are not made up of the causes' own.
    #[serde(skip)]
    pub of_whole: Vec<Remedy>,
    /// The one that keeps workloads up through an outage.
    #[serde(skip)]
    pub for_outages: Option<Remedy>,
    /// What comes of the causes' first remedies.
    #[serde(skip)]
    pub together: Together,
    /// Whether remedies have been searched for.
    #[serde(skip)]
    pub is_searched: bool,
    /// What tells each of the causes from the others.
    #[serde(skip)]
    keys: Vec<Cause>,
}

/// A pod that keeps a node from being emptied.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Blocking {
    /// The pod.
    pub pod: PodRef,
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

/// A pod whose replacement does not run.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Stranded {
    /// The pod.
    pub pod: PodRef,
    /// The workload that its author edits.
    pub owner: Option<ObjectRef>,
    /// Its node today.
    pub node: Name,
    /// Why, as `berth why` would put it.
    pub message: String,
}

/// A pod whose replacement finds a node.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Move {
    /// The pod.
    pub pod: PodRef,
    /// Its node today.
    pub from: Name,
    /// The likeliest node of its last replacement.
    pub to: Name,
}

/// A pod or its data that does not come back.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Loss {
    /// The pod.
    pub pod: PodRef,
    /// Its node today.
    pub node: Name,
    /// Whether the pod itself is not replaced.
    pub whole: bool,
    /// The claim that goes with the pod, if one has been deleted and only the pod has kept it.
    pub claim: Option<ObjectRef>,
    /// What is lost, as a clause.
    pub message: String,
}

/// A workload without a ready replica.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Outage {
    /// The workload, or the custom controller.
    pub object: OwnerRef,
    /// How many replicas are ready today.
    pub replicas: usize,
    /// For how long in all, or null if it does not recover.
    pub seconds: Option<u64>,
}

/// Nodes that are emptied together.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Batch {
    /// The nodes.
    pub nodes: Vec<Name>,
    /// When their drain starts, in seconds.
    pub start: u64,
    /// When it ends, or is given up.
    pub end: u64,
    /// How many pods they hold at the start, without DaemonSet and mirror pods.
    pub pods: usize,
    /// Whether they end up empty.
    pub drains: bool,
}

impl Findings {
    /// Without remedies.
    pub(super) fn new(cluster: &Cluster, outcome: &Outcome, team_label: Option<&str>) -> Self {
        let found = cause::of(outcome);
        let answers = found.iter().map(|(cause, pods)| causes::answer(cluster, outcome, cause, pods));
        let causes = answers.map(|answer| answer.with_team(cluster, team_label)).collect_vec();
        let harms = causes.iter().flat_map(|cause| &cause.harms);
        let messages: FxHashMap<_, _> = harms.map(|harm| ((&harm.pod, harm.fate), &harm.message)).collect();
        let message =
            |pod: TroubledPod<'_>| messages.get(&(pod.pod(), pod.fate())).copied().cloned().unwrap_or_default();
        let told = |pod| Stranded::new(pod, message(pod));
        let is_never_created = |stranded: &&simulation::Stranded| !matches!(stranded.strand, Strand::NoNode(_));
        Self {
            blocking_pods: sorted(outcome.blocking.iter().map(|blocking| &blocking.pod)),
            stranded: sorted(outcome.stranded.iter().map(|stranded| &stranded.pod)),
            never_created: sorted(outcome.stranded.iter().filter(is_never_created).map(|stranded| &stranded.pod)),
            never_ready: sorted(outcome.never_ready.iter().map(|failed| &failed.pod)),
            start_failures: outcome.never_ready.iter().map(TroubledPod::NeverReady).map(told).collect(),
            blockers: (outcome.blocking.iter())
                .map(|blocking| Blocking::new(blocking, message(TroubledPod::Blocking(blocking))))
                .collect(),
            strandings: outcome.stranded.iter().map(|pod| told(TroubledPod::Stranded(pod, Fate::Stranded))).collect(),
            accepted: accepted(outcome),
            moves: outcome
                .moves
                .iter()
                .cloned()
                .map(|simulation::Move { pod, from, to }| Move { pod, from, to })
                .collect(),
            lost: outcome.lost.iter().map(Loss::new).collect(),
            outages: outcome.outages.iter().map(Outage::new).collect(),
            preempted: outcome.preempted.clone(),
            surged: outcome.surged.clone(),
            launched: Launched::all_of(&outcome.launched),
            other_architecture: outcome.other_architectures.iter().map(|(owner, _)| owner.clone()).dedup().collect(),
            seconds: outcome.seconds,
            keys: found.into_keys().collect(),
            causes,
            ..Self::default()
        }
    }

    pub(super) fn add_remedies(&mut self, remedies: Remedies) {
        let Remedies { of_whole, for_outages, mut by_cause, together, is_cut_short } = remedies;
        for (key, cause) in self.keys.iter().zip(&mut self.causes) {
            cause.remedies = by_cause.remove(key).unwrap_or_default();
        }
        if let [only] = &mut self.causes[..] {
            only.remedies.splice(0..0, of_whole.iter().cloned());
        }
        self.is_searched = true;
        self.remedies = for_outages.iter().chain(&of_whole).cloned().collect();
        self.for_outages = for_outages;
        if let Together::Works { all, .. } = &together {
            self.remedies.push(Remedy::clone(all));
        }
        (self.of_whole, self.together, self.search_cut_short) = (of_whole, together, is_cut_short);
    }

    /// Those of several rehearsals, of which only these two lists are told.
    pub(super) fn summed(stranded: Vec<PodRef>, outages: Vec<Outage>) -> Self {
        Self { stranded, outages, ..Self::default() }
    }

    /// Whether a pod blocks, is stranded or never gets ready again.
    pub fn is_bad_news(&self) -> bool {
        !self.blocking_pods.is_empty() || !self.stranded.is_empty() || !self.never_ready.is_empty()
    }
}

fn accepted(outcome: &Outcome) -> Vec<Stranded> {
    let simulation::Accepted { blocking, stranded, never_ready } = &outcome.accepted;
    let stranded = stranded.iter().map(|pod| TroubledPod::Stranded(pod, Fate::Stranded));
    let never_ready = never_ready.iter().map(TroubledPod::NeverReady);
    tell(outcome, &blocking.iter().map(TroubledPod::Blocking).chain(stranded).chain(never_ready).collect_vec())
}

fn tell(outcome: &Outcome, pods: &[TroubledPod<'_>]) -> Vec<Stranded> {
    let messages = causes::messages(outcome, pods.iter().copied());
    pods.iter().zip(messages).map(|(pod, message)| Stranded::new(*pod, message)).collect()
}

/// As a reader of the JSON would sort the names.
pub(super) fn sorted<'a>(pods: impl Iterator<Item = &'a PodRef>) -> Vec<PodRef> {
    pods.cloned().sorted_by_cached_key(ToString::to_string).collect()
}

pub(super) fn strandings(outcome: &Outcome, stranded: &[simulation::Stranded]) -> Vec<Stranded> {
    tell(outcome, &stranded.iter().map(|pod| TroubledPod::Stranded(pod, Fate::Stranded)).collect_vec())
}

impl Stranded {
    fn new(pod: TroubledPod<'_>, message: String) -> Self {
        Self { pod: pod.pod().clone(), owner: pod.owner().workload(), node: pod.node().clone(), message }
    }
}

impl Blocking {
    fn new(blocking: &simulation::Blocking, message: String) -> Self {
        let kind = match blocking.block {
            Block::Refused { .. }
            | Block::SurgeUnplaced(_)
            | Block::LastReady
            | Block::Operator(_)
            | Block::DoNotDisrupt
            | Block::NoPlace(_) => BlockingKind::Refused,
            Block::NamesNode | Block::PassesCordon { is_certain: true, .. } => BlockingKind::Returns,
            Block::PassesCordon { is_certain: false, .. } => BlockingKind::MayReturn,
            Block::NeverEnds(_) | Block::EndsLate { .. } => BlockingKind::Lingers,
        };
        Self {
            pod: blocking.pod.clone(),
            owner: blocking.owner.workload(),
            node: blocking.node.clone(),
            kind,
            budgets: blocking.block.budgets().iter().map(|budget| budget.reference()).collect(),
            message,
        }
    }
}

impl Loss {
    fn new(simulation::Lost { pod, node, loss }: &simulation::Lost) -> Self {
        let (whole, claim) = match loss {
            simulation::Loss::Daemon | simulation::Loss::NoController | simulation::Loss::JobFails(_) => (true, None),
            simulation::Loss::Claim(claim, _) => {
                (false, Some(ObjectRef::new(Kind::PersistentVolumeClaim, &claim.metadata)))
            }
            simulation::Loss::Data(_) => (false, None),
        };
        Self { pod: pod.clone(), node: node.clone(), whole, claim, message: explain::outcome::loss(loss) }
    }
}

impl Outage {
    fn new(outage: &simulation::Outage) -> Self {
        Self { object: outage.owner.clone(), replicas: outage.replicas, seconds: outage.seconds }
    }
}

impl Batch {
    pub(super) fn all_of(outcome: &Outcome) -> Vec<Self> {
        let batches = outcome.batches.iter().cloned();
        batches
            .map(|simulation::Batch { nodes, start, end, pods, drains }| Self { nodes, start, end, pods, drains })
            .collect()
    }
}
