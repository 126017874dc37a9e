//! Where a claim that is already bound can be used.

use std::sync::Arc;

use berth_model::api::{
    MigratedPlugin, NodeSelector, NodeSelectorTerm, Operator, PersistentVolume, PersistentVolumeClaim, Requirement,
    label,
};

use crate::schedule::{NodeInfo, NodeSet, Reason, State};

pub(super) struct BoundClaim<'a> {
    claim: &'a Arc<PersistentVolumeClaim>,
    volume: Option<&'a Arc<PersistentVolume>>,
    reach: Option<Reach>,
    /// For an in-tree volume, its reach among the nodes that hand its plugin over to a CSI driver.
    migrated: Option<(&'static MigratedPlugin, Reach)>,
}

struct Reach {
    affinity: Arc<NodeSelector>,
    nodes: NodeSet,
}

impl<'a> BoundClaim<'a> {
    pub fn new(state: &'a State, claim: &'a Arc<PersistentVolumeClaim>) -> Self {
        let reach_of = |affinity: NodeSelector| Reach {
            nodes: state.index().reaching(Some(&affinity)),
            affinity: Arc::new(affinity),
        };
        let volume = state.cluster().get::<PersistentVolume>(&claim.spec.volume_name);
        let reach = volume.and_then(|volume| volume.spec.node_affinity.required.clone()).map(reach_of);
        let migrated = volume.and_then(|volume| {
            let (plugin, _) = volume.migrated_disk()?;
            Some((plugin, reach_of(translate(volume, plugin.zone_key?)?)))
        });
        Self { claim, volume, reach, migrated }
    }

    /// The only nodes that reach its volume, unless that depends on their drivers.
    pub fn reach(&self) -> Option<&NodeSet> {
        if self.migrated.is_some() {
            return None;
        }
        self.reach.as_ref().map(|reach| &reach.nodes)
    }

    pub fn check(&self, node: &NodeInfo) -> Option<Reason> {
        let Some(volume) = self.volume else { return Some(Reason::VolumeNotFound(self.claim.clone())) };
        let reach = match (&self.migrated, &node.csi) {
            (Some((plugin, reach)), Some(csi)) if csi.has_migrated(plugin) => reach,
            _ => self.reach.as_ref()?,
        };
        if reach.nodes.contains(node.id) {
            None
        } else {
            Some(Reason::VolumeAffinity {
                claim: self.claim.name().clone(),
                volume: volume.clone(),
                affinity: reach.affinity.clone(),
            })
        }
    }
}

/// An in-tree volume's zones, from its affinity or else its labels, restated in its CSI driver's own label.
fn translate(volume: &PersistentVolume, driver_key: &str) -> Option<NodeSelector> {
    let mut terms = volume.spec.node_affinity.required.clone().unwrap_or_default().node_selector_terms;
    let keys = [label::ZONE, label::ZONE_BETA];
    let in_affinity =
        keys.into_iter().find(|key| terms.iter().flat_map(|term| &term.match_expressions).any(|r| r.key == *key));
    let in_labels = keys.into_iter().find_map(|key| Some((key, volume.metadata.labels.get(key)?)));
    let zone_key = in_affinity.or(in_labels.map(|(key, _)| key));

    if let (None, Some((_, zones))) = (in_affinity, in_labels) {
        let values = zones.split("__").map(Into::into).collect();
        let zones = Requirement { key: driver_key.into(), operator: Operator::In, values };
        if terms.is_empty() {
            terms.push(NodeSelectorTerm::default());
        }
        terms.iter_mut().for_each(|term| term.match_expressions.push(zones.clone()));
    }
    for requirement in terms.iter_mut().flat_map(|term| &mut term.match_expressions) {
        if Some(requirement.key.as_str()) == zone_key {
            requirement.key = driver_key.into();
        } else if requirement.key == label::REGION_BETA && zone_key == Some(label::ZONE_BETA) {
            requirement.key = label::REGION.into();
        }
    }
    if terms.is_empty() { None } else { Some(NodeSelector { node_selector_terms: terms }) }
}
