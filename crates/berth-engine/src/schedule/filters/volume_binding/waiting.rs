//! Where a claim that waits for its first consumer can get a volume.

use std::sync::Arc;

use berth_model::admission::{self, Mismatch};
use berth_model::api::{
    AccessMode, CsiDriver, CsiStorageCapacity, NodeSelector, NodeSelectorTerm, Operator, PersistentVolume,
    PersistentVolumeClaim, Requirement, StorageClass, label, resource,
};
use berth_model::{Cluster, Name, Quantity};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::schedule::{NodeId, NodeInfo, Reason, State};

type VolumeRef<'a> = &'a Arc<PersistentVolume>;

pub(super) struct WaitingClaim<'a> {
    pub claim: &'a Arc<PersistentVolumeClaim>,
    class: &'a Arc<StorageClass>,
    /// The volumes that serve the claim from any node, smallest first.
    anywhere: Vec<VolumeRef<'a>>,
    /// The others, by the nodes that reach them, smallest first.
    by_node: FxHashMap<NodeId, Vec<VolumeRef<'a>>>,
    /// The largest volume that can be made on each node, if the driver publishes that.
    room: Option<FxHashMap<NodeId, Quantity>>,
}

impl<'a> WaitingClaim<'a> {
    pub fn new(state: &'a State, claim: &'a Arc<PersistentVolumeClaim>, class: &'a Arc<StorageClass>) -> Self {
        let (mut anywhere, mut by_node) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for volume in candidates(state.cluster(), claim) {
            match &volume.spec.node_affinity.required {
                None => anywhere.push(volume),
                affinity => {
                    let nodes = state.index().reaching(affinity.as_ref());
                    nodes.ones().for_each(|node| by_node.entry(node).or_default().push(volume));
                }
            }
        }
        Self { claim, class, anywhere, by_node, room: published_room(state, claim, class) }
    }

    /// The smallest volume here that the pod's other claims have not `taken`, or `None` if one would be made.
    pub fn serve(&self, node: &NodeInfo, taken: &mut Vec<&'a Name>) -> Result<Option<VolumeRef<'a>>, Reason> {
        let lists = [Some(&self.anywhere), self.by_node.get(&node.id)].into_iter().flatten();
        let free = lists.filter_map(|volumes| volumes.iter().find(|volume| !taken.contains(&volume.name())));
        if let Some(volume) = free.min_by_key(|volume| volume.size()).copied() {
            taken.push(volume.name());
            return Ok(Some(volume));
        }
        if !self.class.can_provision() || !self.class.allows(node.labels()) {
            return Err(Reason::NoVolume(self.claim.clone()));
        }
        match self.room.as_ref().map(|room| room.get(&node.id).copied()) {
            Some(largest) if largest < Some(self.claim.size()) => {
                Err(Reason::NoCapacity { claim: self.claim.clone(), largest })
            }
            _ => Ok(None),
        }
    }

    pub fn binding(&self, volume: Option<VolumeRef<'_>>) -> Binding {
        Binding { claim: self.claim.clone(), class: self.class.clone(), volume: volume.cloned() }
    }
}

/// The existing volumes that could serve a claim, smallest first. One that is reserved for it is the only choice.
fn candidates<'a>(cluster: &'a Cluster, claim: &PersistentVolumeClaim) -> Vec<VolumeRef<'a>> {
    if claim.selected_node().is_some() {
        return vec![];
    }
    let class = claim.class_name();
    let mut volumes = cluster.all::<PersistentVolume>().filter(|volume| *volume.class_name() == class).collect_vec();
    let only_modes_differ = |volume: &PersistentVolume| {
        Mismatch::between(claim, volume).all(|mismatch| matches!(mismatch, Mismatch::AccessMode(_)))
    };
    if let Some(reserved) = volumes.iter().find(|volume| volume.is_reserved_for(claim) && only_modes_differ(volume)) {
        return vec![reserved];
    }
    volumes.retain(|volume| Mismatch::between(claim, volume).next().is_none());
    volumes.sort_by_key(|volume| volume.size());
    volumes
}

fn published_room(
    state: &State,
    claim: &PersistentVolumeClaim,
    class: &StorageClass,
) -> Option<FxHashMap<NodeId, Quantity>> {
    let cluster = state.cluster();
    cluster.get::<CsiDriver>(&class.provisioner).filter(|driver| driver.spec.storage_capacity)?;
    claim.spec.resources.requests.get(resource::STORAGE)?;
    let mut room = FxHashMap::<NodeId, Quantity>::default();
    for capacity in
        cluster.all::<CsiStorageCapacity>().filter(|capacity| capacity.storage_class_name == class.metadata.name)
    {
        let (Some(selector), Some(size)) = (&capacity.node_topology, capacity.largest_volume()) else { continue };
        for node in state.index().matching_all(&selector.requirements().collect_vec()).ones() {
            let largest = room.entry(node).or_insert(size);
            *largest = size.max(*largest);
        }
    }
    Some(room)
}

/// How one claim is served once its pod is placed.
pub struct Binding {
    claim: Arc<PersistentVolumeClaim>,
    class: Arc<StorageClass>,
    volume: Option<Arc<PersistentVolume>>,
}

impl Binding {
    pub fn apply(self, cluster: &mut Cluster, node: &NodeInfo) {
        let reach = self.reach_of_new_volume(node);
        let claim = Arc::unwrap_or_clone(self.claim);
        match self.volume {
            Some(volume) => admission::bind(cluster, claim, Arc::unwrap_or_clone(volume)),
            None => admission::provision(cluster, claim, &self.class, reach),
        }
    }

    /// A new volume stays within the topology that its driver reports for the node. Without that report: a local
    /// provisioner's stays on the node, a shared one goes anywhere, and any other stays in the zone.
    fn reach_of_new_volume(&self, node: &NodeInfo) -> Option<NodeSelector> {
        let driver = self.class.driver();
        let reported = node.csi.iter().flat_map(|csi| &csi.spec.drivers).find(|known| known.name == driver);
        let keys = match reported {
            Some(reported) => reported.topology_keys.clone(),
            None if driver.contains("local") => vec![label::HOSTNAME.into()],
            None if self.claim.spec.access_modes.contains(&AccessMode::ReadWriteMany) => vec![],
            None => vec![label::ZONE.into()],
        };
        let on_node =
            |key: Name| node.labels().get(&key).map(|value| Requirement::new(key, Operator::In, value.clone()));
        let term = NodeSelectorTerm {
            match_expressions: keys.into_iter().filter_map(on_node).collect(),
            match_fields: vec![],
        };
        if term.is_empty() { None } else { Some(NodeSelector { node_selector_terms: vec![term] }) }
    }
}
