//! Whether a pod that has a node starts there. This is the third gate.

use berth_model::api::{Phase, Pod, label};
use berth_model::{Kind, Name};

use super::{DiskInUse, FailingContainer, TrackRecord, disk};
use crate::schedule::{NodeInfo, State};

const LINUX: &str = "linux";

/// Why a pod does not start on its node.
#[derive(Clone, Debug)]
pub enum StartFailure {
    /// One of its disks is attached to another node.
    DiskInUse(DiskInUse),
    /// The node has another operating system than the pod is for.
    OtherOs {
        /// The pod's.
        wanted: Name,
        /// The node.
        node: Name,
        /// The node's.
        found: Name,
    },
    /// The ConfigMap of this name does not exist.
    NoConfigMap(Name),
    /// No pod of its template is ready, and this one shows why.
    BrokenRevision(FailingContainer),
    /// The node of this name is not ready.
    NodeNotReady(Name),
}

impl StartFailure {
    /// Whether the pod would start on some other node.
    pub fn is_of_placement(&self) -> bool {
        match self {
            Self::DiskInUse(_) | Self::OtherOs { .. } | Self::NodeNotReady(_) => true,
            Self::NoConfigMap(_) | Self::BrokenRevision(_) => false,
        }
    }

    /// Whether it ends by itself, as soon as another pod has.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::DiskInUse(DiskInUse { is_being_released: true, .. }))
    }
}

/// Judges a pod on a node, whether or not it has its place there yet.
pub fn start(state: &State, pod: &Pod, node: &NodeInfo, record: &TrackRecord) -> Result<(), StartFailure> {
    // Whatever the model says, this one has started.
    if pod.status.phase == Phase::Running {
        return Ok(());
    }
    check_os(state, pod, node, record)?;
    if let Some(disk) = disk::in_use_elsewhere(state, pod, node) {
        return Err(StartFailure::DiskInUse(disk));
    }
    let is_missing = |name: &&Name| state.cluster().lacks(Kind::ConfigMap, pod.namespace(), name);
    if let Some(name) = pod.spec.needed_config_maps().find(is_missing) {
        return Err(StartFailure::NoConfigMap(name.clone()));
    }
    match record.broken_like(state.cluster(), pod) {
        Some(failing) => Err(StartFailure::BrokenRevision(failing.clone())),
        None => Ok(()),
    }
}

/// The scheduler does not look at `spec.os`, and nothing but the pods that run shows what an image is for.
fn check_os(state: &State, pod: &Pod, node: &NodeInfo, record: &TrackRecord) -> Result<(), StartFailure> {
    let Some(found) = node.labels().get(label::OS) else { return Ok(()) };
    let wanted = if !pod.spec.os.name.is_empty() {
        pod.spec.os.name.clone()
    } else if pod.spec.selects_by(label::OS) {
        return Ok(());
    } else if let Some(known) = record.other_than(state.cluster(), pod, label::OS, found) {
        known.clone()
    } else if found != LINUX && !record.has_run(state.cluster(), pod) && is_open_to_all(state, node) {
        LINUX.into()
    } else {
        return Ok(());
    };
    if wanted == *found {
        return Ok(());
    }
    Err(StartFailure::OtherOs { wanted, node: node.name().clone(), found: found.clone() })
}

/// Whether a pod may have come to a node by chance, in a cluster that also has Linux nodes.
fn is_open_to_all(state: &State, node: &NodeInfo) -> bool {
    !node.is_set_aside() && !state.index().topology(label::OS).members(&LINUX.into()).is_empty()
}
