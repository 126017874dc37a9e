//! Disks that attach to one node at a time. The scheduler does not know of that.

use std::sync::Arc;

use berth_model::admission::ASSUMED_VOLUME_PREFIX;
use berth_model::api::{CsiDriver, PersistentVolume, PersistentVolumeClaim, Phase, Pod};
use berth_model::{Cluster, Coverage, Kind, Name};
use itertools::Itertools;

use crate::schedule::{NodeInfo, Placed, State};

/// A pod's disk that another node has.
#[derive(Clone, Debug)]
pub struct DiskInUse {
    /// The pod's claim.
    pub claim: Name,
    /// The other node.
    pub node: Name,
    /// The pod that uses it there, unless that has been deleted by force.
    pub holder: Option<Arc<Pod>>,
    /// Whether that pod is about to end.
    pub is_being_released: bool,
}

/// Whether a volume must be attached, and then serves only that node.
pub fn attaches_to_one_node(cluster: &Cluster, volume: &PersistentVolume) -> bool {
    if volume.is_shared() {
        return false;
    }
    let Some(csi) = &volume.spec.csi else { return volume.migrated_disk().is_some() };
    match cluster.get::<CsiDriver>(&csi.driver) {
        // The first format of a snapshot lacks the field.
        Some(driver) => driver.spec.attach_required.unwrap_or(!cluster.is_first_format()),
        // A driver without that object attaches, but a class's provisioner may be no CSI driver at all.
        None => {
            cluster.coverage(Kind::CSIDriver) == Coverage::Present && !volume.name().starts_with(ASSUMED_VOLUME_PREFIX)
        }
    }
}

pub(super) fn in_use_elsewhere(state: &State, pod: &Pod, node: &NodeInfo) -> Option<DiskInUse> {
    pod.claim_names().find_map(|claim| holding(state, pod, node, claim))
}

fn holding(state: &State, pod: &Pod, node: &NodeInfo, claim: Name) -> Option<DiskInUse> {
    let cluster = state.cluster();
    let bound = cluster.get_in::<PersistentVolumeClaim>(pod.namespace(), &claim)?;
    let volume = cluster.get::<PersistentVolume>(&bound.spec.volume_name)?;
    let is_attached_to = |node: &NodeInfo| {
        node.attachments.iter().any(|attachment| attachment.spec.source.persistent_volume_name == *volume.name())
    };
    let has_disk = |user: &&Placed| {
        user.pod.status.phase != Phase::Pending
            || (user.pod.metadata.is_stored() && is_attached_to(state.node(user.node)))
    };
    let users = state.pods().users_of(pod.namespace(), &claim).iter().filter(|user| user.pod.key() != pod.key());
    let holders = users.filter(has_disk).collect_vec();
    // Pods that run with it on two nodes show that it can be shared after all.
    if holders.iter().any(|holder| holder.node == node.id) || !holders.iter().map(|holder| holder.node).all_equal() {
        return None;
    }
    let other = match holders.first() {
        Some(holder) => state.node(holder.node),
        // A node that is down cannot confirm that it has let go of the disk.
        None if pod.metadata.is_stored() && pod.node_name == *node.name() && !is_attached_to(node) => {
            state.nodes().find(|other| other.node.is_unready() && is_attached_to(other))?
        }
        None => return None,
    };
    if volume.is_shared() || !(attaches_to_one_node(cluster, volume) || is_attached_to(other)) {
        return None;
    }
    let staying = holders.iter().find(|holder| !holder.pod.metadata.is_terminating());
    Some(DiskInUse {
        claim,
        node: other.name().clone(),
        holder: staying.or(holders.first()).map(|holder| holder.pod.clone()),
        is_being_released: staying.is_none() && !other.node.is_unready(),
    })
}
