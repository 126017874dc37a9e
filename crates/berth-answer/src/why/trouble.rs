//! What makes the troubles of two replicas the same to a reader.

use std::mem::{Discriminant, discriminant};

use berth_engine::schedule::{Blocker, Reason};
use berth_model::Name;

/// What stops a pod on its nearest node, without the names and numbers that differ from one replica to the next, such
/// as those of a StatefulSet's claims or of a DaemonSet's nodes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Trouble {
    blockers: Vec<Discriminant<Blocker>>,
    reasons: Vec<(Discriminant<Reason>, Option<Name>)>,
}

impl Trouble {
    pub(super) fn of(blockers: &[Blocker], reasons: &[&Reason]) -> Self {
        Self {
            blockers: blockers.iter().map(discriminant).collect(),
            reasons: reasons.iter().map(|reason| (discriminant(*reason), shared_name(reason))).collect(),
        }
    }
}

/// The name in a reason that is not a replica's own.
fn shared_name(reason: &Reason) -> Option<Name> {
    match reason {
        Reason::Taint(taint) => Some(taint.key.clone()),
        Reason::NodeSelector(wanted) | Reason::NodeAffinity(Some(wanted)) => Some(wanted.key.clone()),
        Reason::Insufficient { resource: name, .. }
        | Reason::AttachLimit { driver: name, .. }
        | Reason::VolumeZone { key: name, .. }
        | Reason::DriverMissing(name)
        | Reason::SpreadLabelMissing(name)
        | Reason::Repelled { key: name, .. } => Some(name.clone()),
        Reason::NoVolume(claim) | Reason::NoCapacity { claim, .. } => Some(claim.class_name()),
        Reason::NotNamed
        | Reason::Cordoned
        | Reason::OtherNodeName
        | Reason::NodeAffinity(None)
        | Reason::HostPort { .. }
        | Reason::TooManyPods
        | Reason::DiskInUse { .. }
        | Reason::ClaimInUse { .. }
        | Reason::VolumeAffinity { .. }
        | Reason::VolumeNotFound(_)
        | Reason::ClaimReserved(_)
        | Reason::Devices(_)
        | Reason::FeatureMissing(_)
        | Reason::Skew(_)
        | Reason::PodAffinity(_)
        | Reason::AntiAffinity { .. } => None,
    }
}
