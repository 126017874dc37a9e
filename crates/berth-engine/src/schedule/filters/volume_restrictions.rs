//! Keeps apart pods that cannot share an inline disk, and allows one user of a `ReadWriteOncePod` claim.

use std::sync::Arc;

use berth_model::Name;
use berth_model::api::{AccessMode, DiskSource, PersistentVolumeClaim, Pod, Volume};

use super::{Blocker, Filter, NodeId, NodeInfo, Reason, State};

pub struct VolumeRestrictions<'a> {
    disks: Vec<&'a Volume>,
    /// The pod's `ReadWriteOncePod` claims, each with a pod that uses it.
    exclusive: Vec<(&'a Name, Option<Arc<Pod>>)>,
    /// One count for all of them, as upstream keeps it.
    conflicts: i64,
    /// Users that [`Filter::update`] has supposed.
    supposed: Vec<(&'a Name, Arc<Pod>)>,
}

impl<'a> VolumeRestrictions<'a> {
    pub fn pre_filter(state: &'a State, pod: &'a Pod, blockers: &mut Vec<Blocker>) -> Option<Self> {
        let disks: Vec<_> = pod.spec.volumes.iter().filter(|volume| is_restricted(volume)).collect();
        let mut exclusive = Vec::new();
        for name in claims_of(pod) {
            match state.cluster().get_in::<PersistentVolumeClaim>(pod.namespace(), name) {
                None => blockers.push(Blocker::ClaimNotFound(name.clone())),
                Some(claim) if claim.spec.access_modes.contains(&AccessMode::ReadWriteOncePod) => {
                    let user = state.pods().users_of(pod.namespace(), name).first();
                    exclusive.push((name, user.map(|user| user.pod.clone())));
                }
                Some(_) => {}
            }
        }
        exclusive.sort_by_key(|(name, _)| *name);
        exclusive.dedup_by_key(|(name, _)| *name);
        let conflicts = exclusive.iter().map(|(_, user)| i64::from(user.is_some())).sum();
        if !disks.is_empty() || conflicts > 0 {
            Some(Self { disks, exclusive, conflicts, supposed: vec![] })
        } else {
            None
        }
    }
}

impl Filter for VolumeRestrictions<'_> {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        for volume in &self.disks {
            reasons.extend(node.pods.iter().find_map(|other| {
                let disk = other.spec.volumes.iter().find_map(|held| contested_disk(volume, held))?;
                Some(Reason::DiskInUse { disk: disk.id().into(), holder: other.clone() })
            }));
        }
        if self.conflicts > 0 {
            let users = self.exclusive.iter().filter_map(|(claim, user)| Some((*claim, user.clone()?)));
            let users = users.chain(self.supposed.last().cloned());
            let count = usize::try_from(self.conflicts).unwrap_or_default();
            reasons
                .extend(users.take(count).map(|(claim, holder)| Reason::ClaimInUse { claim: claim.clone(), holder }));
        }
    }

    /// Upstream compares claim names here, and not their namespaces.
    fn update(&mut self, other: &Arc<Pod>, _node: NodeId, delta: i64) {
        for name in claims_of(other) {
            if let Some((claim, _)) = self.exclusive.iter().find(|(claim, _)| *claim == name) {
                self.conflicts += delta;
                self.supposed.push((claim, other.clone()));
            }
        }
    }
}

fn claims_of(pod: &Pod) -> impl Iterator<Item = &Name> {
    pod.spec.volumes.iter().filter_map(|volume| Some(&volume.persistent_volume_claim.as_ref()?.claim_name))
}

fn is_restricted(volume: &Volume) -> bool {
    [&volume.aws_elastic_block_store, &volume.gce_persistent_disk, &volume.iscsi, &volume.rbd]
        .into_iter()
        .any(Option::is_some)
}

/// The disk, if two volumes name the same one and cannot share it. An EBS disk cannot even be shared read-only.
fn contested_disk<'a>(wanted: &'a Volume, other: &'a Volume) -> Option<&'a DiskSource> {
    type Pair<'a> = (&'a DiskSource, &'a DiskSource);
    let both =
        |source: fn(&Volume) -> &Option<Box<DiskSource>>| source(wanted).as_deref().zip(source(other).as_deref());
    let written = |(a, b): &Pair<'_>| !(a.read_only && b.read_only);
    let same_image = |(a, b): &Pair<'_>| {
        let pool = |disk: &DiskSource| if disk.pool.is_empty() { Name::new_static("rbd") } else { disk.pool.clone() };
        a.image == b.image && pool(a) == pool(b) && a.monitors.iter().any(|monitor| b.monitors.contains(monitor))
    };
    (both(|volume| &volume.aws_elastic_block_store).filter(|(a, b)| a.volume_id == b.volume_id))
        .or_else(|| both(|volume| &volume.gce_persistent_disk).filter(|(a, b)| a.pd_name == b.pd_name).filter(written))
        .or_else(|| both(|volume| &volume.iscsi).filter(|(a, b)| a.iqn == b.iqn).filter(written))
        .or_else(|| both(|volume| &volume.rbd).filter(same_image).filter(written))
        .map(|(disk, _)| disk)
}
