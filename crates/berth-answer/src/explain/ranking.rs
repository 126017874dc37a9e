//! Groups the nodes that refuse a pod, and ranks the groups by how nearly they fit.

use std::mem::{Discriminant, discriminant};

use berth_engine::platform;
use berth_engine::schedule::devices::DeviceReason;
use berth_engine::schedule::{NodeId, Reason, State, Verdict};
use berth_model::api::{Pod, Taint};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

/// Nodes of one node group with the same reasons.
pub(crate) struct Group<'a> {
    pub nodes: Vec<NodeId>,
    /// The node that comes closest, and its reasons, the most basic first.
    pub nearest: NodeId,
    pub reasons: Vec<&'a Reason>,
}

/// What makes two nodes' reasons the same to a reader, whatever their numbers.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject<'a> {
    Nothing,
    Named(&'a str),
    Numbered(i64),
    Taint(&'a Taint),
    Term(usize, Option<&'a str>),
}

fn subject(reason: &Reason) -> (Discriminant<Reason>, Subject<'_>) {
    fn controller(pod: &Pod) -> &str {
        pod.metadata.controller().map_or(pod.name(), |owner| &owner.name)
    }
    let subject = match reason {
        Reason::Taint(taint) => Subject::Taint(taint),
        Reason::NodeSelector(wanted) | Reason::NodeAffinity(Some(wanted)) => Subject::Named(&wanted.key),
        Reason::HostPort { port, .. } => Subject::Numbered(port.host_port.into()),
        Reason::Insufficient { resource: name, .. }
        | Reason::DiskInUse { disk: name, .. }
        | Reason::ClaimInUse { claim: name, .. }
        | Reason::AttachLimit { driver: name, .. }
        | Reason::VolumeAffinity { claim: name, .. }
        | Reason::VolumeZone { key: name, .. }
        | Reason::DriverMissing(name)
        | Reason::SpreadLabelMissing(name) => Subject::Named(name),
        Reason::Devices(reason) => Subject::Numbered(reason.is_lasting().into()),
        Reason::VolumeNotFound(claim)
        | Reason::ClaimReserved(claim)
        | Reason::NoVolume(claim)
        | Reason::NoCapacity { claim, .. } => Subject::Named(claim.name()),
        Reason::Skew(skew) => Subject::Term(skew.constraint, None),
        Reason::PodAffinity(term) | Reason::AntiAffinity { term, .. } => Subject::Term(*term, None),
        Reason::Repelled { other, .. } => Subject::Term(0, Some(controller(other))),
        Reason::NotNamed
        | Reason::Cordoned
        | Reason::OtherNodeName
        | Reason::NodeAffinity(None)
        | Reason::FeatureMissing(_)
        | Reason::TooManyPods => Subject::Nothing,
    };
    (discriminant(reason), subject)
}

/// How far a reason puts a node from taking the pod. What says that the pod was never meant for the node weighs
/// most; what passes with time or load weighs least.
fn weight(reason: &Reason) -> i64 {
    match reason {
        Reason::NotNamed | Reason::OtherNodeName => 10_000,
        Reason::VolumeAffinity { .. } | Reason::VolumeZone { .. } | Reason::ClaimReserved(_) => 1000,
        Reason::Devices(reason) if matches!(**reason, DeviceReason::Elsewhere(_)) => 1000,
        Reason::NodeSelector(_) | Reason::NodeAffinity(_) => 200,
        Reason::Insufficient { allocatable: 0, .. } | Reason::DriverMissing(_) | Reason::FeatureMissing(_) => 150,
        Reason::Devices(reason) if reason.is_lasting() => 150,
        Reason::Taint(taint) if taint.key.starts_with("node-role.kubernetes.io/") => 100,
        Reason::NoVolume(_) | Reason::SpreadLabelMissing(_) | Reason::PodAffinity(_) => 60,
        Reason::Taint(taint) if platform::is_lasting(taint) => 50,
        Reason::Insufficient { requested, allocatable, .. } if requested > allocatable => 35,
        Reason::NoCapacity { .. } => 30,
        Reason::Taint(_) | Reason::Cordoned => 20,
        Reason::Skew(_) | Reason::AntiAffinity { .. } | Reason::Repelled { .. } | Reason::HostPort { .. } => 15,
        Reason::Insufficient { .. }
        | Reason::TooManyPods
        | Reason::DiskInUse { .. }
        | Reason::ClaimInUse { .. }
        | Reason::AttachLimit { .. }
        | Reason::Devices(_)
        | Reason::VolumeNotFound(_) => 10,
    }
}

/// The weights, then how large the shortfalls are, in millionths.
fn distance(reasons: &[&Reason]) -> (i64, i128) {
    let shortfall = |reason: &&Reason| match reason {
        Reason::Insufficient { requested, free, .. } => {
            (i128::from(*requested) - i128::from(*free)) * 1_000_000 / i128::from(*requested).max(1)
        }
        Reason::Skew(skew) => skew.skew.into(),
        _ => 0,
    };
    (reasons.iter().map(|reason| weight(reason)).sum(), reasons.iter().map(shortfall).sum())
}

/// Whether another of a node's reasons already says the same: a cordon and its taint, one taint in two effects,
/// or two pods that avoid each other.
fn is_echo(reason: &Reason, all: &[Reason]) -> bool {
    all.iter().any(|other| match (reason, other) {
        (Reason::Taint(taint), Reason::Cordoned) => *taint == Taint::CORDON,
        (Reason::Taint(a), Reason::Taint(b)) => a.key == b.key && a.effect > b.effect,
        (Reason::Repelled { other: a, .. }, Reason::AntiAffinity { other: b, .. }) => a.key() == b.key(),
        _ => false,
    })
}

/// The nodes that would not take the pod, nearest miss first. Under a blocker, that is every node.
pub(crate) fn group<'a>(state: &State, verdict: &'a Verdict) -> Vec<Group<'a>> {
    let mut groups: IndexMap<_, (_, Group<'a>), FxBuildHasher> = IndexMap::default();
    // Reused from node to node.
    let (mut key, mut reasons) = ((&None, Vec::new()), Vec::new());
    for (node, all) in state.nodes().zip(&verdict.reasons) {
        if all.is_empty() && verdict.blockers.is_empty() {
            continue;
        }
        reasons.clear();
        reasons.extend(all.iter().filter(|reason| !is_echo(reason, all)));
        key.0 = &node.group;
        key.1.clear();
        key.1.extend(all.iter().map(subject));
        let far = distance(&reasons);
        let Some((best, group)) = groups.get_mut(&key) else {
            groups
                .insert(key.clone(), (far, Group { nodes: vec![node.id], nearest: node.id, reasons: reasons.clone() }));
            continue;
        };
        group.nodes.push(node.id);
        if far < *best {
            (*best, group.nearest) = (far, node.id);
            group.reasons.clone_from(&reasons);
        }
    }
    let mut groups =
        groups.into_values().sorted_by_key(|(distance, _)| *distance).map(|(_, group)| group).collect_vec();
    groups.iter_mut().for_each(|group| group.reasons.sort_by_key(|reason| -weight(reason)));
    groups
}

/// The reason, if any, that rules out other nodes and that the nearest group passes, when it is of the kind that
/// says where the pod belongs: its pin, its volume or its selector.
pub(crate) fn confinement<'a>(groups: &[Group<'a>]) -> Option<(&'a Reason, NodeId)> {
    let (nearest, others) = groups.split_first()?;
    let passed = |reason: &Reason| nearest.reasons.iter().all(|other| weight(other) < weight(reason));
    let all = others.iter().flat_map(|group| group.reasons.iter().map(|reason| (*reason, group.nearest)));
    all.filter(|(reason, _)| weight(reason) >= 200 && passed(reason)).min_by_key(|(reason, _)| -weight(reason))
}
