//! What an autoscaler would do for a pod, group by group.

use std::sync::Arc;

use berth_model::api::{Backoff, ContainerPort, Event, NodeClaim, Pod, Requirement, Taint, TimedCondition, label};
use berth_model::{Kind, Name};
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::Serialize;

use crate::schedule::{NodeId, Reason, State};
use crate::supply::NodeTemplate;

/// A program that adds and removes nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "named after the programs")]
pub enum Autoscaler {
    Karpenter,
    ClusterAutoscaler,
}

/// A NodePool of Karpenter, or a node group of Cluster Autoscaler.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ScalingGroup {
    /// Whose it is.
    pub autoscaler: Autoscaler,
    /// As the labels of its nodes name it.
    pub name: Name,
    /// As its autoscaler names it.
    pub id: Name,
}

/// What the autoscalers would do for a pod that fits no node.
#[derive(Clone, Debug, Default)]
pub struct ScaleUp {
    /// For each group, in the order in which they are tried.
    pub decisions: Vec<(ScalingGroup, Decision)>,
    /// What may make this wrong.
    pub doubts: Vec<Doubt>,
}

/// What one group would do.
#[derive(Clone, Debug)]
pub enum Decision {
    /// It would try to launch this node.
    Launches(Box<NewNode>),
    /// It could, but the group of this name is tried first.
    Outranked(Name),
    /// A node that it has already launched will take the pod.
    Coming(Box<NewNode>),
    /// It would try, and the cluster shows that its tries fail.
    Failed(Failure),
    /// It launches nothing.
    Refuses(Refusal),
    /// The cluster does not tell.
    Unknown(Unknown),
}

/// The node that a group would add.
#[derive(Clone, Debug)]
pub struct NewNode {
    /// What it will be like.
    pub template: NodeTemplate,
    /// Whether its size comes from a formula.
    pub is_estimate: bool,
    /// The name that stands for it, if it has been launched already.
    pub under_way: Option<Name>,
}

/// Why a group launches nothing for a pod.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Refusal {
    /// The autoscaler has no running pod.
    NotRunning,
    /// The pool is being deleted.
    Deleting,
    /// The pool has a fixed number of nodes.
    Static,
    /// The condition, of the pool or of its node class, that keeps the pool from being ready.
    NotReady(Box<TimedCondition>),
    /// The pool's node class does not exist.
    NoClass { kind: Name, name: Name },
    /// Too many of the group's nodes are not ready.
    Unhealthy,
    /// Too many of the cluster's nodes are not ready.
    ClusterUnhealthy,
    /// The pod's priority is below the least that counts.
    Expendable { priority: i32, cutoff: i32 },
    /// The pod selects by a key that the autoscaler does not accept, such as a node's name.
    Restricted(Name),
    /// The pod claims a device.
    Devices,
    /// The pod does not tolerate the taint.
    Taint(Taint),
    /// No value of this label meets all of the pod's own requirements.
    Contradiction(Name),
    /// The pod, or its volume, needs a label that the group does not give.
    Label(Box<Mismatch>),
    /// The pod's place among other pods needs one of these values of the key, and the group gives none of them.
    Topology { rule: TopologyRule, key: Name, domains: Vec<Name> },
    /// No machine type meets both the pool's requirements and the pod's.
    NoMachine,
    /// Its largest node is too small.
    TooSmall(Box<Shortage>),
    /// A DaemonSet's pod would hold the port.
    HostPort { port: ContainerPort, holder: Arc<Pod> },
    /// The types that would do show too few values of a key.
    MinValues { key: Name, wanted: usize, left: usize },
    /// The scheduler would not put the pod on the new node.
    Misfit(Box<Misfit>),
    /// A node that holds the pod would pass a limit.
    AtLimit(Limit),
}

/// What ties a pod's place to that of other pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "named as the pod's fields")]
pub enum TopologyRule {
    Spread,
    Affinity,
    AntiAffinity,
}

/// A label on which a pod and a group disagree.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// Its key.
    pub key: Name,
    /// What the pod needs.
    pub wanted: Vec<Requirement>,
    /// What the group allows. Empty if it does not know the key.
    pub offered: Vec<Requirement>,
    /// The claim whose volume needs it, unless the pod itself does.
    pub claim: Option<Name>,
}

/// A resource of which the largest node has too little. Amounts are as in [`crate::schedule::Amounts`].
#[derive(Clone, Debug)]
pub struct Shortage {
    /// The type of that node, if it is known.
    pub machine: Option<Name>,
    /// The resource.
    pub resource: Name,
    /// What the pod asks for.
    pub requested: i64,
    /// What the node offers to pods.
    pub allocatable: i64,
    /// What the DaemonSets' pods take of that.
    pub overhead: i64,
    /// Whether the node's size comes from a formula.
    pub is_estimate: bool,
}

/// A new node, as the scheduler would judge it.
#[derive(Clone, Debug)]
pub struct Misfit {
    /// The cluster with that node.
    pub state: State,
    /// The node.
    pub node: NodeId,
    /// What keeps the pod off it.
    pub reasons: Vec<Reason>,
}

/// A limit that a new node would pass. Amounts are as in [`crate::schedule::Amounts`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limit {
    /// Whether it holds for all groups together.
    pub is_cluster_wide: bool,
    /// A resource, or [`Self::NODES`].
    pub resource: Name,
    /// What the nodes have now.
    pub used: i64,
    /// The most that they may have.
    pub most: i64,
    /// What the smallest node that fits would add.
    pub needed: i64,
}

/// What shows that launches fail.
#[derive(Clone, Debug)]
pub enum Failure {
    /// An Event of the autoscaler, about the pod or about a claim that the cloud could not fill.
    Event(Arc<Event>),
    /// A claim that does not become a node, with the condition that it waits for.
    Claim(Arc<NodeClaim>, Box<TimedCondition>),
    /// A condition of the pool.
    Condition(Box<TimedCondition>),
    /// The group waits after a scale-up that failed.
    Backoff(Backoff),
}

/// What would have to be known to judge a group.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unknown {
    /// The size of this machine type, or of the types of this family.
    Machine(Name),
    /// Which other types the cloud has.
    OtherMachines,
    /// The value of this label on the types that would do.
    Label(Name),
    /// Whether new nodes have this resource.
    Resource(Name),
    /// What its nodes are like: it has none, or none can be traced to it.
    NoNodes,
    /// Its nodes differ, and only some of them would do.
    Chance,
}

/// What may make a prediction wrong.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// Cluster Autoscaler's status cannot be parsed.
    StatusUnreadable,
    /// Cluster Autoscaler is installed, and the input lacks its status.
    StatusMissing,
    /// Its status is this old.
    StatusStale(SignedDuration),
    /// It is still starting.
    Initializing,
    /// This group cannot be judged.
    Group(ScalingGroup, Unknown),
    /// The cloud has lately refused a node to this group.
    LaunchesFail(ScalingGroup),
    /// A pod has waited this long for a node that should have come.
    Overdue(SignedDuration),
    /// The input lacks Karpenter's objects of this kind.
    Unread(Kind),
    /// The node may belong to a group whose nodes cannot be told from its name.
    GroupUnknown,
    /// It depends on prices whether Karpenter consolidates the node.
    Prices,
    /// The question is about an autoscaler, and the input shows none.
    NoAutoscaler,
    /// A rollout still needs nodes after it has asked for them this many times.
    Unfinished(usize),
}

/// A node that an autoscaler adds.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The name that it has in the simulation.
    pub node: Name,
    /// The group that it joins.
    pub group: ScalingGroup,
    /// What it is like.
    pub new: NewNode,
    /// The pods that it is launched for.
    pub pods: Vec<Arc<Pod>>,
}

/// The label of a node that an autoscaler would launch. Its value is the id of the group.
pub const LAUNCHED_FOR: &str = "berth/launched-for";

/// The name that a node has in the simulation if it is on its way in fact.
pub(super) fn stand_in_name(under_way: &Name) -> Name {
    format!("coming-{under_way}").into()
}

impl Doubt {
    /// Each doubt once. Of the pods that are overdue, the first stands for all.
    pub fn distinct(doubts: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut distinct = Vec::new();
        for doubt in doubts {
            let is_alike =
                |known: &Self| *known == doubt || matches!((known, &doubt), (Self::Overdue(_), Self::Overdue(_)));
            if !distinct.iter().any(is_alike) {
                distinct.push(doubt);
            }
        }
        distinct
    }
}

impl Limit {
    /// What a limit on the number of nodes limits.
    pub const NODES: &str = "nodes";

    /// The least limit that lets the node in.
    pub fn enough(&self) -> i64 {
        self.used.saturating_add(self.needed)
    }

    pub(super) fn is_passed(&self) -> bool {
        self.enough() > self.most
    }
}

impl Shortage {
    /// What is left for the pod, in millionths of what it asks for.
    pub(super) fn share_met(&self) -> i128 {
        i128::from(self.allocatable.saturating_sub(self.overhead)) * 1_000_000 / i128::from(self.requested.max(1))
    }
}

impl NewNode {
    /// Its machine type, if it is known.
    pub fn machine(&self) -> Option<&Name> {
        self.template.labels.get(label::INSTANCE_TYPE)
    }
}

impl Decision {
    /// The node that will take the pod.
    pub fn node(&self) -> Option<&NewNode> {
        match self {
            Self::Launches(node) | Self::Coming(node) => Some(node),
            Self::Outranked(_) | Self::Failed(_) | Self::Refuses(_) | Self::Unknown(_) => None,
        }
    }

    /// How far the group is from taking the pod.
    pub fn distance(&self) -> u8 {
        match self {
            Self::Launches(_) | Self::Coming(_) => 0,
            Self::Failed(_) => 1,
            Self::Outranked(_) => 2,
            Self::Refuses(Refusal::AtLimit(_)) => 3,
            Self::Unknown(_) => 5,
            Self::Refuses(Refusal::Taint(_)) => 6,
            Self::Refuses(Refusal::Label(_)) => 7,
            Self::Refuses(_) => 4,
        }
    }
}

impl ScaleUp {
    /// Whether no autoscaler has a say.
    pub fn is_empty(&self) -> bool {
        self.decisions.is_empty() && self.doubts.is_empty()
    }

    /// Whether what has happened to the pod speaks against a launch that the rules would give it.
    pub fn is_belied(&self) -> bool {
        let has_failed =
            self.decisions.iter().any(|(_, decision)| matches!(decision, Decision::Failed(Failure::Event(_))));
        has_failed || (self.node().is_some() && self.expected_node().is_none())
    }

    /// The first group that would launch a node if this limit were higher.
    pub fn limit(&self) -> Option<(&ScalingGroup, &Limit)> {
        self.decisions.iter().find_map(|(group, decision)| {
            if let Decision::Refuses(Refusal::AtLimit(limit)) = decision { Some((group, limit)) } else { None }
        })
    }

    /// The node that can be counted on: one that is predicted, and not long overdue.
    pub fn expected_node(&self) -> Option<(&ScalingGroup, &NewNode)> {
        if self.doubts.iter().any(|doubt| matches!(doubt, Doubt::Overdue(_))) { None } else { self.node() }
    }

    /// The first group that brings a node for the pod, and that node.
    pub fn node(&self) -> Option<(&ScalingGroup, &NewNode)> {
        self.decisions.iter().find_map(|(group, decision)| Some((group, decision.node()?)))
    }

    /// The groups that would launch a node. `None` if none would, and it cannot be told that none will.
    pub fn launching(&self) -> Option<Vec<Name>> {
        let launching = self.decisions.iter().filter(|(_, decision)| matches!(decision, Decision::Launches(_)));
        let mut names: Vec<_> = launching.map(|(group, _)| group.name.clone()).collect();
        names.dedup();
        let is_told = self.node().is_some() || (!self.decisions.is_empty() && self.all_doubts().next().is_none());
        if is_told { Some(names) } else { None }
    }

    /// The group that comes closest to taking the pod.
    pub fn nearest(&self) -> Option<&(ScalingGroup, Decision)> {
        self.decisions.iter().min_by_key(|(_, decision)| decision.distance())
    }

    /// The doubts and, unless a node comes anyway, the groups that cannot be judged.
    pub fn all_doubts(&self) -> impl Iterator<Item = Doubt> {
        let is_served = self.node().is_some();
        let groups = self.decisions.iter().filter_map(move |(group, decision)| match decision {
            Decision::Unknown(unknown) if !is_served => Some(Doubt::Group(group.clone(), unknown.clone())),
            _ => None,
        });
        self.doubts.iter().cloned().chain(groups)
    }
}
