//! Words for a volume that exists, or existed, and is out of a node's reach.

use berth_engine::schedule::{NodeInfo, State};
use berth_model::Name;
use berth_model::api::{NodeSelector, PersistentVolume, PersistentVolumeClaim, ReclaimPolicy, label};

use super::Explainer;
use super::labels::{label_of, matched_by_no_node};
use crate::words::list;

impl Explainer<'_> {
    pub(super) fn volume_affinity(self, claim: &Name, volume: &PersistentVolume, affinity: &NodeSelector) -> String {
        let sort = if volume.spec.local.is_some() { "local volume" } else { "volume" };
        format!("its claim {claim} is bound to {sort} {}, which {}", volume.name(), reach(self.state, affinity))
    }

    pub(super) fn volume_zone(volume: &PersistentVolume, key: &Name, node: &NodeInfo) -> String {
        let value = volume.metadata.labels.get(key).cloned().unwrap_or_default();
        format!("its volume {} is labelled {key}={value}; {}", volume.name(), label_of(key, node))
    }

    pub(super) fn claim_terminating(self, claim: &PersistentVolumeClaim) -> String {
        match self.state.cluster().get::<PersistentVolume>(&claim.spec.volume_name) {
            Some(volume) => {
                format!("its claim {} is being deleted, and {}", claim.name(), data_of_deleted_claim(volume))
            }
            None => format!("its claim {} is being deleted", claim.name()),
        }
    }

    pub(super) fn volume_gone(claim: &PersistentVolumeClaim) -> String {
        format!("its claim {} is bound to volume {}, which does not exist", claim.name(), claim.spec.volume_name)
    }
}

/// What becomes of a volume once its claim has gone.
pub(crate) fn data_of_deleted_claim(volume: &PersistentVolume) -> String {
    match volume.spec.persistent_volume_reclaim_policy {
        ReclaimPolicy::Delete | ReclaimPolicy::Recycle => {
            format!("ALL ITS DATA on volume {} is deleted with it", volume.name())
        }
        ReclaimPolicy::Retain | ReclaimPolicy::Unset | ReclaimPolicy::Unknown => {
            format!("its data stays on volume {}, where no pod sees it", volume.name())
        }
    }
}

/// Where a volume can be used, as a predicate: `is on node-a`.
pub fn reach(state: &State, affinity: &NodeSelector) -> String {
    let index = state.index();
    let nodes = index.reaching(Some(affinity));
    let mut requirements = affinity.node_selector_terms.iter().flat_map(|term| &term.match_expressions);
    if nodes.is_clear() {
        let why = requirements.find_map(|wanted| matched_by_no_node(state, wanted));
        return format!("needs {affinity}, {}", why.unwrap_or_else(|| "which no node has".into()));
    }
    let names = list(nodes.ones().map(|id| index.name(id)));
    if requirements.all(|wanted| wanted.key == label::HOSTNAME) {
        format!("is on {names}")
    } else {
        format!("needs {affinity} ({names})")
    }
}
