//! Why one node refuses a pod.

use std::mem::discriminant;
use std::sync::Arc;

use berth_model::api::{ContainerPort, NodeSelector, PersistentVolume, PersistentVolumeClaim, Pod, Requirement, Taint};
use berth_model::{Feature, Features, Name, Quantity};

use super::Plugin;
use super::devices::DeviceReason;

/// One filter's objection to one node, with the facts behind it.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Reason {
    /// The pod's node affinity names its nodes, so the scheduler does not look at this one.
    NotNamed,
    /// The node is cordoned.
    Cordoned,
    /// The template's `nodeName` is another node's.
    OtherNodeName,
    /// The pod does not tolerate this taint.
    Taint(Taint),
    /// The node lacks this entry of the `nodeSelector`.
    NodeSelector(Arc<Requirement>),
    /// The node fails this requirement of the term that it comes closest to; `None` if every term is empty.
    NodeAffinity(Option<Arc<Requirement>>),
    /// `holder` has a host port that clashes with `port`.
    HostPort { port: ContainerPort, holder: Arc<Pod> },
    /// Every pod slot is taken.
    TooManyPods,
    /// Amounts are in the scheduler's units.
    Insufficient { resource: Name, requested: i64, free: i64, allocatable: i64 },
    /// `holder` mounts the same inline disk.
    DiskInUse { disk: Name, holder: Arc<Pod> },
    /// `holder` mounts the same `ReadWriteOncePod` claim.
    ClaimInUse { claim: Name, holder: Arc<Pod> },
    /// `attached` and `added` volumes of a driver together exceed its `limit`.
    AttachLimit { driver: Name, limit: usize, attached: usize, added: usize },
    /// The node lacks the CSI driver of this name, which asks the scheduler to mind that.
    DriverMissing(Name),
    /// The node fails a bound volume's `affinity`, which for an in-tree volume may be a translation.
    VolumeAffinity { claim: Name, volume: Arc<PersistentVolume>, affinity: Arc<NodeSelector> },
    /// A bound claim's volume does not exist.
    VolumeNotFound(Arc<PersistentVolumeClaim>),
    /// A waiting claim has been promised to another node.
    ClaimReserved(Arc<PersistentVolumeClaim>),
    /// No volume here serves a waiting claim, and none can be made here.
    NoVolume(Arc<PersistentVolumeClaim>),
    /// The driver reports too little room here; `largest` is the most that it offers.
    NoCapacity { claim: Arc<PersistentVolumeClaim>, largest: Option<Quantity> },
    /// A bound volume's zone or region label, `key`, differs from the node's.
    VolumeZone { volume: Arc<PersistentVolume>, key: Name },
    /// The node lacks the label over which the pod spreads.
    SpreadLabelMissing(Name),
    /// One more pod here would spread too unevenly.
    Skew(Skew),
    /// The required affinity term at this position is not met.
    PodAffinity(usize),
    /// The pod's anti-affinity term at position `term` matches `other`.
    AntiAffinity { term: usize, other: Arc<Pod> },
    /// The anti-affinity of `other`, over the label `key`, matches the pod.
    Repelled { key: Name, other: Arc<Pod> },
    /// Its device claims cannot be served here.
    Devices(Arc<DeviceReason>),
    /// The node does not declare the feature of this name.
    FeatureMissing(&'static str),
}

/// The arithmetic of a failed spread constraint.
#[derive(Clone, Debug)]
pub struct Skew {
    /// The constraint's position among all of the pod's.
    pub constraint: usize,
    /// Matching pods in the node's domain, without the new one.
    pub count: i64,
    /// Matching pods in the emptiest domain.
    pub minimum: i64,
    /// The skew with the new pod.
    pub skew: i64,
    /// The emptiest domain, or `None` if there are fewer domains than `minDomains`.
    pub emptiest: Option<Name>,
    /// How many domains count.
    pub domains: usize,
}

impl Reason {
    /// Whether it is only that the node is too full, and not too small.
    pub fn is_lack_of_room(&self) -> bool {
        matches!(self, Self::TooManyPods)
            || matches!(self, Self::Insufficient { requested, allocatable, .. } if requested <= allocatable)
    }

    /// The filter that objects.
    pub fn plugin(&self) -> Plugin {
        match self {
            Self::Cordoned => Plugin::NodeUnschedulable,
            Self::OtherNodeName => Plugin::NodeName,
            Self::Taint(_) => Plugin::TaintToleration,
            Self::NotNamed | Self::NodeSelector(_) | Self::NodeAffinity(_) => Plugin::NodeAffinity,
            Self::HostPort { .. } => Plugin::NodePorts,
            Self::TooManyPods | Self::Insufficient { .. } => Plugin::NodeResourcesFit,
            Self::DiskInUse { .. } | Self::ClaimInUse { .. } => Plugin::VolumeRestrictions,
            Self::AttachLimit { .. } | Self::DriverMissing(_) => Plugin::NodeVolumeLimits,
            Self::VolumeAffinity { .. }
            | Self::VolumeNotFound(_)
            | Self::ClaimReserved(_)
            | Self::NoVolume(_)
            | Self::NoCapacity { .. } => Plugin::VolumeBinding,
            Self::VolumeZone { .. } => Plugin::VolumeZone,
            Self::SpreadLabelMissing(_) | Self::Skew(_) => Plugin::PodTopologySpread,
            Self::PodAffinity(_) | Self::AntiAffinity { .. } | Self::Repelled { .. } => Plugin::InterPodAffinity,
            Self::Devices(_) => Plugin::DynamicResources,
            Self::FeatureMissing(_) => Plugin::NodeDeclaredFeatures,
        }
    }

    /// Whether the scheduler would count two reasons as one.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Insufficient { resource: a, .. }, Self::Insufficient { resource: b, .. }) => a == b,
            _ => discriminant(self) == discriminant(other),
        }
    }

    /// Whether the scheduler thinks that removing pods from the node could lift it.
    pub fn yields_to_preemption(&self, features: Features) -> bool {
        match self {
            Self::Insufficient { requested, allocatable, .. } => {
                requested <= allocatable || !features.has(Feature::OversizeIsUnresolvable)
            }
            Self::HostPort { .. }
            | Self::TooManyPods
            | Self::DiskInUse { .. }
            | Self::ClaimInUse { .. }
            | Self::AttachLimit { .. }
            | Self::Skew(_)
            | Self::AntiAffinity { .. }
            | Self::Repelled { .. }
            | Self::DriverMissing(_) => true,
            Self::NotNamed
            | Self::Cordoned
            | Self::OtherNodeName
            | Self::Taint(_)
            | Self::NodeSelector(_)
            | Self::NodeAffinity(_)
            | Self::VolumeAffinity { .. }
            | Self::VolumeNotFound(_)
            | Self::ClaimReserved(_)
            | Self::NoVolume(_)
            | Self::NoCapacity { .. }
            | Self::VolumeZone { .. }
            | Self::SpreadLabelMissing(_)
            | Self::PodAffinity(_)
            | Self::Devices(_)
            | Self::FeatureMissing(_) => false,
        }
    }

    /// Of all a node's reasons, in the filters' order, those that the scheduler gets to report.
    ///
    /// It stops at the first filter that fails, and most filters stop at their first objection. Resources are all
    /// named, and volume binding names one bound claim and one waiting claim.
    pub fn reported(reasons: &[Self]) -> impl Iterator<Item = &Self> + Clone {
        let plugin = reasons.first().map(Self::plugin);
        let is_bound = |reason: &Self| matches!(reason, Self::VolumeAffinity { .. } | Self::VolumeNotFound(_));
        let of_first_filter = reasons.iter().take_while(move |reason| Some(reason.plugin()) == plugin);
        let reported = of_first_filter.enumerate().filter(move |&(position, reason)| match reason.plugin() {
            _ if position == 0 => true,
            Plugin::NodeResourcesFit => true,
            Plugin::VolumeBinding => is_bound(&reasons[position - 1]) && !is_bound(reason),
            _ => false,
        });
        reported.map(|(_, reason)| reason)
    }
}
