//! Every caveat, and its level.

use std::collections::BTreeSet;

use berth_model::api::{Message, Taint};
use berth_model::{Kind, Name, ObjectRef, OwnerRef, PodRef};
use itertools::Itertools;

use crate::autoscaler::{Doubt, Limit, NewNode, Provisioned, ScalingGroup};
use crate::evict::surge::SurgeObstacle;
use crate::gates::FailingContainer;
use crate::owner::GitOps;
use crate::owner::operators::Assumption;
use crate::schedule::devices::DeviceDoubt;
use crate::simulation::Unplaced;
use crate::supply::Strays;

/// How much a caveat weighs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// It is worth knowing.
    Note,
    /// An optional kind was forbidden or not captured, and nothing shows that it matters.
    NotChecked,
    /// The input shows that something which berth cannot see matters here, so good news cannot be trusted.
    Doubt,
}

/// Something that an answer rests on.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Caveat {
    /// The answer depends on these required kinds, which could not be listed.
    Unreadable(Vec<Kind>),
    /// These `kinds` could not be listed, or are not in the files. A snapshot in the first format lacks more.
    NotChecked { kinds: Vec<Kind>, is_first_format: bool },
    /// The files hold none of these `kinds`. `is_needed` says that something refers to such an object.
    Absent { kinds: Vec<Kind>, is_needed: bool },
    /// The files hold no nodes to route to.
    NoNodes,
    /// The files hold pods of DaemonSets, but no DaemonSets.
    NoDaemonSets,
    /// The files hold no pods, so the nodes look empty.
    NoPodsOnNodes,
    /// The files hold no pods, so none seems to wait.
    NoPods,
    /// Pods could not be listed everywhere, so some that wait may be missing.
    PodsUnreadable,
    /// The files hold no disruption budgets.
    NoBudgets,
    /// This many pods wait in namespaces that were not asked about.
    WaitingElsewhere(usize),
    /// These workloads have too few pods, for no reason that berth can see.
    ShortOfPods(Vec<ObjectRef>),
    /// These workloads come from manifests, and were not asked about.
    ManifestsNotPlaced(Vec<ObjectRef>),

    /// Something cannot be told of the pod's devices.
    Devices(DeviceDoubt),
    /// The cluster has this minor version of Kubernetes, which the table of features does not cover.
    UnknownVersion(u32),
    /// The pod has the scheduler of this name.
    OtherScheduler(Name),
    /// The pod has a toleration with `Gt` or `Lt`.
    NumericTolerations,
    /// The pod asks for these extended resources, which an extender may manage.
    ExtendedResources(Vec<Name>),
    /// The quotas of these names, whose numbers the input lacks, may refuse a new pod.
    Quotas(Vec<Name>),
    /// The webhooks of these names fail closed and are down, and may be asked about the pod.
    WebhooksMayMatch(Vec<Name>),
    /// A webhook may fill in what the pod is refused for lacking.
    MayBeMutated,
    /// The pod's controller has last reported this, and the cause has been mended since.
    Mended(Message),
    /// The class of this name is trusted to provision a volume.
    TrustedClass(Name),
    /// The scheduler has given the pod these reasons, which none of its default filters gives.
    ForeignReasons(Vec<String>),
    /// The scheduler has `seen` more nodes than the files hold.
    PartialDump { seen: usize, held: usize },
    /// The pod fits, although the scheduler last said this.
    SchedulerDisagrees(String),
    /// One of the pods in a plan is in doubt.
    OfPod(PodRef, Caveats),

    /// This many `outdated` pods stay. A Deployment has `limits`: its `maxSurge` and its `maxUnavailable`.
    RolloutStalls { outdated: usize, limits: Option<(usize, usize)> },
    /// This many replicas of a StatefulSet wait behind a stuck one.
    LaterReplicasWait(usize),
    /// The controller does not replace the pods of these names by itself.
    HeldBack(Vec<Name>),
    /// A restart, which a change that berth does not read would cause, would leave this pod stuck.
    RestartSticks(Unplaced),
    /// Replicas are on the nodes of these names, which are gone or not ready.
    LostNodes(Vec<Name>),
    /// A DaemonSet does not tolerate this `taint` of these `nodes`.
    Untolerated { taint: Taint, nodes: Vec<Name> },
    /// A `ReadWriteOnce` `claim` would be used on this many `nodes`.
    SharedClaim { claim: Name, nodes: usize },
    /// The workload is paused.
    Paused,
    /// The workload is suspended.
    Suspended,
    /// The workload's controller cannot create pods, for this reason.
    ReplicaFailure(Name),

    /// The pods of the owners of these names were placed by berth.
    PlacedByBerth(Vec<Name>),
    /// These workloads are not in the input.
    OwnersMissing(Vec<OwnerRef>),
    /// These controllers are assumed to make copies of their pods.
    CustomControllers(Vec<OwnerRef>),
    /// Moving the pods of these custom resources rests on something that no object shows.
    Operator(Assumption, Vec<OwnerRef>),
    /// The replacements of these pods wait for their node to be back, as their operators intend.
    AwaitingNode(Vec<PodRef>),
    /// `kubectl drain` evicts the pods of OpenKruise's DaemonSets of these names, which berth leaves on their nodes.
    KruiseDaemonSets(Vec<Name>),
    /// The scale behind these budgets could not be read.
    ScaleAssumed(Vec<ObjectRef>),
    /// These pods are assumed to stay unready.
    UnreadyPods(Vec<PodRef>),
    /// The DaemonSets of these names tolerate every taint, which is often taken for a fault.
    TolerantDaemonSets(Vec<Name>),
    /// If unready pods stay so even once replaced, these too are `blocking` or `stranded`.
    UnreadyRisk { blocking: Vec<PodRef>, stranded: Vec<PodRef> },
    /// A `webhook` is asked about the eviction of a `pod`, and maybe of others. It may be there for nothing else.
    EvictionWebhook { webhook: Name, pod: PodRef, is_dedicated: bool },
    /// A webhook has answered a dry run of this pod's eviction by asking to wait.
    EvictionDeferred(PodRef, Message),
    /// The user may not create pods in these namespaces, so their admission was not asked.
    ProbesForbidden(Vec<Name>),
    /// The dry runs for these controllers told nothing.
    ProbesUnanswered(Vec<OwnerRef>),
    /// Those for these were refused by a policy, and were made in the user's name.
    ProbedAsUser(Vec<OwnerRef>),
    /// The newest pod of a template whose older pods are evicted cannot be set up.
    FailingLately(FailingContainer),
    /// These owners come to nodes of this architecture, on which they are not known to run.
    OtherArchitecture(Name, Vec<OwnerRef>),
    /// Pods select the only node of a group by these labels, and nothing shows whether they were set by hand.
    LabelsOfOnlyNode(Vec<Name>),
    /// This tool tracks these objects, whose counts a surge raises.
    CountsTracked(GitOps, Vec<ObjectRef>),
    /// This Deployment has an outage, because it must not get a further replica.
    NotSurged(ObjectRef, SurgeObstacle),
    /// New nodes are assumed to lack these.
    Strays(Strays),
    /// Karpenter chooses the size of new nodes.
    KarpenterSizes,
    /// Karpenter may wait for ever for these pods.
    KarpenterWaits(Vec<PodRef>),
    /// What an autoscaler would do cannot be told.
    Autoscaling(Doubt),
    /// The answer relies on these machine types, whose sizes are estimates.
    EstimatedMachines(Vec<Name>),
    /// Each of these pods would get a node by itself, but the other pods that wait use up this limit of the group.
    SharedLimit(Vec<PodRef>, ScalingGroup, Limit),
    /// The sizes of these machine types cannot be told, so the old nodes' sizes stand in.
    UnknownMachines(Vec<Name>),
    /// A change to the infrastructure leaves something open.
    Change(ChangeGap),
}

/// What a change to the infrastructure leaves open.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum ChangeGap {
    /// The resource at this address changes a group of which the cluster has no node.
    NoNodes { address: Name, group: Name },
    /// Two resources have a group of this name, as those of two clusters do.
    SameName { addresses: [Name; 2], group: Name },
    /// The new values of these attributes are unknown or secret, or berth cannot tell what they do to a node.
    Unknown { address: Name, attributes: Vec<Name> },
    /// These resources change and can touch nodes, and berth does not understand them.
    Unmodelled(Vec<Name>),
    /// The new maximum of the group at this address is below its number of nodes.
    BelowSize(Name),
    /// The image of the group at this address is for another architecture than its machine type.
    OtherImage(Name),
}

impl Caveat {
    /// How much it weighs.
    pub fn level(&self) -> Level {
        match self {
            Self::Unreadable(_)
            | Self::Absent { is_needed: true, .. }
            | Self::NoNodes
            | Self::NoPodsOnNodes
            | Self::NoPods
            | Self::PodsUnreadable
            | Self::Devices(_)
            | Self::OtherScheduler(_)
            | Self::NumericTolerations
            | Self::ForeignReasons(_)
            | Self::PartialDump { .. }
            | Self::OfPod(..)
            | Self::HeldBack(_)
            | Self::RestartSticks(_)
            | Self::LostNodes(_)
            | Self::SharedClaim { .. }
            | Self::ReplicaFailure(_)
            | Self::OwnersMissing(_)
            | Self::WebhooksMayMatch(_)
            | Self::EvictionWebhook { is_dedicated: true, .. }
            | Self::FailingLately(_)
            | Self::UnknownMachines(_)
            | Self::Change(_)
            | Self::Autoscaling(_)
            | Self::Operator(Assumption::Unread(_) | Assumption::MaintenanceWindow, _)
            | Self::KarpenterWaits(_) => Level::Doubt,
            Self::NotChecked { .. } => Level::NotChecked,
            Self::Absent { is_needed: false, .. }
            | Self::NoDaemonSets
            | Self::NoBudgets
            | Self::WaitingElsewhere(_)
            | Self::ManifestsNotPlaced(_)
            | Self::ExtendedResources(_)
            | Self::Quotas(_)
            | Self::TrustedClass(_)
            | Self::SchedulerDisagrees(_)
            | Self::RolloutStalls { .. }
            | Self::LaterReplicasWait(_)
            | Self::Untolerated { .. }
            | Self::Paused
            | Self::Suspended
            | Self::PlacedByBerth(_)
            | Self::CustomControllers(_)
            | Self::ScaleAssumed(_)
            | Self::UnreadyPods(_)
            | Self::TolerantDaemonSets(_)
            | Self::UnreadyRisk { .. }
            | Self::MayBeMutated
            | Self::EvictionDeferred(..)
            | Self::ProbesForbidden(_)
            | Self::ProbesUnanswered(_)
            | Self::ProbedAsUser(_)
            | Self::Mended(_)
            | Self::EvictionWebhook { is_dedicated: false, .. }
            | Self::OtherArchitecture(..)
            | Self::LabelsOfOnlyNode(_)
            | Self::ShortOfPods(_)
            | Self::CountsTracked(..)
            | Self::NotSurged(..)
            | Self::Strays(_)
            | Self::SharedLimit(..)
            | Self::EstimatedMachines(_)
            | Self::Operator(..)
            | Self::AwaitingNode(_)
            | Self::KruiseDaemonSets(_)
            | Self::UnknownVersion(_)
            | Self::KarpenterSizes => Level::Note,
        }
    }
}

/// The caveats of one answer.
#[derive(Clone, Debug, Default)]
pub struct Caveats(Vec<Caveat>);

impl Caveats {
    /// Adds which of the `promised` pods get no node once all that wait have asked for one.
    pub fn add_shared_limits(&mut self, together: &Provisioned, promised: &BTreeSet<PodRef>) {
        let left_out = together.unserved.iter().filter(|(pod, _)| promised.contains(&pod.reference()));
        let limits = left_out.filter_map(|(pod, answer)| Some((pod.reference(), answer.limit()?)));
        for pods in
            limits.sorted_by_key(|(_, (group, _))| &group.id).collect_vec().chunk_by(|(_, a), (_, b)| a.0 == b.0)
        {
            let (group, limit) = pods[0].1;
            self.push(Caveat::SharedLimit(
                pods.iter().map(|(pod, _)| pod.clone()).collect(),
                group.clone(),
                limit.clone(),
            ));
        }
    }

    /// An outage asks no budget and evicts no pod.
    pub(super) fn drop_those_of_eviction(&mut self) {
        self.0.retain(|caveat| {
            !matches!(
                caveat,
                Caveat::NoBudgets
                    | Caveat::ScaleAssumed(_)
                    | Caveat::TolerantDaemonSets(_)
                    | Caveat::EvictionWebhook { .. }
                    | Caveat::Operator(..)
                    | Caveat::KruiseDaemonSets(_)
                    | Caveat::EvictionDeferred(..)
            )
        });
    }

    /// Adds what an answer takes for granted that counts on these new nodes.
    pub fn add_scaling<'a>(
        &mut self,
        nodes: impl IntoIterator<Item = &'a NewNode>,
        doubts: impl IntoIterator<Item = Doubt>,
    ) {
        self.0.extend(Doubt::distinct(doubts).into_iter().map(Caveat::Autoscaling));
        let estimated = nodes.into_iter().filter(|node| node.is_estimate).filter_map(NewNode::machine);
        self.push_about(Caveat::EstimatedMachines, estimated.cloned().sorted().dedup());
    }

    pub(super) fn push(&mut self, caveat: Caveat) {
        self.0.push(caveat);
    }

    /// Adds a caveat about some things, unless there are none.
    pub(super) fn push_about<T>(&mut self, caveat: fn(Vec<T>) -> Caveat, things: impl IntoIterator<Item = T>) {
        let things: Vec<_> = things.into_iter().collect();
        if !things.is_empty() {
            self.push(caveat(things));
        }
    }

    /// Each of them.
    pub fn iter(&self) -> impl Iterator<Item = &Caveat> {
        self.0.iter()
    }

    /// The kinds that were not checked.
    pub fn not_checked(&self) -> Vec<Kind> {
        let kinds =
            |caveat: &Caveat| if let Caveat::NotChecked { kinds, .. } = caveat { kinds.clone() } else { vec![] };
        self.iter().flat_map(kinds).collect()
    }

    /// Whether any is a doubt.
    pub fn is_incomplete(&self) -> bool {
        self.iter().any(|caveat| caveat.level() == Level::Doubt)
    }
}
