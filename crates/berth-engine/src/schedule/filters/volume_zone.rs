//! Keeps a pod in the zone and region with which its bound volumes are labelled.

use std::sync::Arc;

use berth_model::Name;
use berth_model::api::{PersistentVolume, PersistentVolumeClaim, Pod, label};

use super::{Blocker, Filter, NodeInfo, Reason, State};

/// Each label, and the newer one that a node may have instead.
const KEYS: [(&str, &str); 4] = [
    (label::ZONE_BETA, label::ZONE),
    (label::REGION_BETA, label::REGION),
    (label::ZONE, label::ZONE),
    (label::REGION, label::REGION),
];

struct Wanted<'a> {
    volume: &'a Arc<PersistentVolume>,
    keys: (&'static str, &'static str),
    values: Vec<&'a str>,
}

pub struct VolumeZone<'a>(Vec<Wanted<'a>>);

impl<'a> VolumeZone<'a> {
    pub fn pre_filter(state: &'a State, pod: &Pod, blockers: &mut Vec<Blocker>) -> Option<Self> {
        let cluster = state.cluster();
        let mut wanted = Vec::new();
        // Ephemeral volumes are not looked at.
        let sources = pod.spec.volumes.iter().filter_map(|volume| volume.persistent_volume_claim.as_ref());
        let claims =
            sources.filter_map(|source| cluster.get_in::<PersistentVolumeClaim>(pod.namespace(), &source.claim_name));
        for claim in claims.filter(|claim| claim.is_bound()) {
            let Some(volume) = cluster.get::<PersistentVolume>(&claim.spec.volume_name) else {
                blockers.push(Blocker::VolumeNotFound(claim.clone()));
                continue;
            };
            wanted.extend(KEYS.into_iter().filter_map(|keys| {
                let values: Vec<_> = volume.metadata.labels.get(keys.0)?.split("__").collect();
                if values.contains(&"") { None } else { Some(Wanted { volume, keys, values }) }
            }));
        }
        if wanted.is_empty() { None } else { Some(Self(wanted)) }
    }
}

impl Filter for VolumeZone<'_> {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        let labels = node.labels();
        // A node with none of the labels is taken to be in a cluster of one zone.
        if !KEYS.iter().any(|(key, _)| labels.contains(key)) {
            return;
        }
        for Wanted { volume, keys: (key, newer), values } in &self.0 {
            if !labels.get(key).or_else(|| labels.get(newer)).is_some_and(|value| values.contains(&value.as_str())) {
                reasons.push(Reason::VolumeZone { volume: Arc::clone(volume), key: Name::new_static(key) });
            }
        }
    }
}
