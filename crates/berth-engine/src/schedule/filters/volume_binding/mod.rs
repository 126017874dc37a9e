//! Keeps a pod to the nodes that its bound volumes reach, and on which its waiting claims can get volumes.

mod bound;
mod waiting;

use std::sync::Arc;

use berth_model::Cluster;
use berth_model::api::{ClaimPhase, PersistentVolumeClaim, Pod, StorageClass, Volume};
use bound::BoundClaim;
use itertools::Itertools;
use waiting::{Binding, WaitingClaim};

use super::{Blocker, Filter, NodeInfo, NodeSet, Reason, State};

pub struct VolumeBinding<'a> {
    bound: Vec<BoundClaim<'a>>,
    /// In the order in which they are served: those promised to a node, then the smallest first.
    waiting: Vec<WaitingClaim<'a>>,
}

impl<'a> VolumeBinding<'a> {
    pub fn pre_filter(state: &'a State, pod: &Pod, blockers: &mut Vec<Blocker>) -> Option<Self> {
        let cluster = state.cluster();
        let claims =
            pod.spec.volumes.iter().filter_map(|volume| usable_claim(cluster, pod, volume, blockers)).collect_vec();
        let mut filter = Self { bound: vec![], waiting: vec![] };
        for claim in claims {
            let class = cluster.get::<StorageClass>(&claim.class_name());
            match class.filter(|class| class.waits_for_consumer() && claim.spec.volume_name.is_empty()) {
                _ if claim.is_bound() => filter.bound.push(BoundClaim::new(state, claim)),
                Some(_) if !pod.node_name.is_empty() => blockers.push(Blocker::ClaimBypassed(claim.clone())),
                Some(class) => filter.waiting.push(WaitingClaim::new(state, claim, class)),
                None => blockers.push(Blocker::ClaimUnbound(claim.clone())),
            }
        }
        filter.waiting.sort_by_key(|waiting| {
            if waiting.claim.selected_node().is_none() { Some(waiting.claim.size()) } else { None }
        });
        if filter.bound.is_empty() && filter.waiting.is_empty() { None } else { Some(filter) }
    }

    /// How each waiting claim would be served on a node that passes.
    pub fn plan(&self, node: &NodeInfo) -> Vec<Binding> {
        let mut taken = Vec::new();
        self.waiting.iter().filter_map(|waiting| Some(waiting.binding(waiting.serve(node, &mut taken).ok()?))).collect()
    }
}

impl Filter for VolumeBinding<'_> {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        reasons.extend(self.bound.iter().filter_map(|bound| bound.check(node)));
        let elsewhere =
            |waiting: &&WaitingClaim<'_>| waiting.claim.selected_node().is_some_and(|name| name != node.name());
        reasons
            .extend(self.waiting.iter().filter(elsewhere).map(|waiting| Reason::ClaimReserved(waiting.claim.clone())));
        let mut taken = Vec::new();
        let here = self.waiting.iter().filter(|waiting| !elsewhere(waiting));
        reasons.extend(here.filter_map(|waiting| waiting.serve(node, &mut taken).err()));
    }

    fn narrow(&self, nodes: &mut NodeSet) {
        self.bound.iter().filter_map(BoundClaim::reach).for_each(|reach| nodes.intersect_with(reach));
    }
}

fn usable_claim<'a>(
    cluster: &'a Cluster,
    pod: &Pod,
    volume: &Volume,
    blockers: &mut Vec<Blocker>,
) -> Option<&'a Arc<PersistentVolumeClaim>> {
    let name = pod.claim_name(volume)?;
    let is_ephemeral = volume.persistent_volume_claim.is_none();
    let Some(claim) = cluster.get_in::<PersistentVolumeClaim>(pod.namespace(), &name) else {
        // `VolumeRestrictions` has already named any other missing claim.
        if is_ephemeral {
            blockers.push(Blocker::EphemeralClaimNotFound(name));
        }
        return None;
    };
    let is_owned =
        claim.metadata.controller().is_some_and(|owner| owner.uid == pod.metadata.uid && owner.name == *pod.name());
    blockers.push(match claim.status.phase {
        ClaimPhase::Lost => Blocker::ClaimLost(claim.clone()),
        _ if claim.metadata.is_terminating() => Blocker::ClaimTerminating(claim.clone()),
        _ if is_ephemeral && !is_owned => Blocker::ClaimNotOwned(claim.clone()),
        _ => return Some(claim),
    });
    None
}
