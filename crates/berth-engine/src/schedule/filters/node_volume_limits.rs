//! Keeps the number of a CSI driver's volumes on a node within the node's limit.

use std::collections::BTreeSet;

use berth_model::api::{CsiDriver, MigratedPlugin, PersistentVolume, PersistentVolumeClaim, Pod, StorageClass, Volume};
use berth_model::{Cluster, Feature, Name};
use itertools::Itertools;

use super::{Filter, NodeInfo, Reason, State};

/// A volume as a node counts it: once, however many pods use it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Attachable {
    driver: Name,
    /// The volume's handle, or for one that is still to be made, its claim's name.
    handle: Name,
    /// The claim's namespace, for one that is still to be made.
    namespace: Name,
}

pub struct NodeVolumeLimits<'a> {
    cluster: &'a Cluster,
    /// Sorted by driver.
    wanted: BTreeSet<Attachable>,
    /// The drivers of those that a node must have.
    needed_drivers: Vec<Name>,
}

impl<'a> NodeVolumeLimits<'a> {
    pub fn pre_filter(state: &'a State, pod: &Pod) -> Option<Self> {
        let cluster = state.cluster();
        let wanted: BTreeSet<_> = volumes_of(cluster, pod).collect();
        if wanted.is_empty() {
            return None;
        }
        let is_needed = |name: &&Name| {
            cluster.features().has(Feature::MissingDriverFilter)
                && cluster.get::<CsiDriver>(name).is_some_and(|driver| driver.spec.prevent_pod_scheduling_if_missing)
        };
        let needed_drivers = wanted.iter().map(|volume| &volume.driver).dedup().filter(is_needed).cloned().collect();
        Some(Self { cluster, wanted, needed_drivers })
    }

    fn attached_to(&self, node: &NodeInfo) -> impl Iterator<Item = Attachable> {
        node.attachments.iter().filter_map(|attachment| {
            let volume = self.cluster.get::<PersistentVolume>(&attachment.spec.source.persistent_volume_name)?;
            Some(Attachable::new(&attachment.spec.attacher, &volume.spec.csi.as_ref()?.volume_handle))
        })
    }
}

impl Filter for NodeVolumeLimits<'_> {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        for driver in &self.needed_drivers {
            if !node.csi.iter().flat_map(|csi| &csi.spec.drivers).any(|installed| installed.name == *driver) {
                reasons.push(Reason::DriverMissing(driver.clone()));
            }
        }
        let Some(csi) = &node.csi else { return };
        // Resolving every pod's claims is slow, and most nodes are far from their limit.
        let upper_bound = node.volume_count + node.attachments.len() + self.wanted.len();
        for driver in self.wanted.iter().map(|volume| &volume.driver).dedup() {
            let Some(limit) = csi.limit(driver).filter(|limit| upper_bound > *limit) else { continue };
            let of_driver = |volume: &Attachable| volume.driver == *driver;
            let mut present: BTreeSet<_> =
                node.pods.iter().flat_map(|other| volumes_of(self.cluster, other)).filter(of_driver).collect();
            // As upstream, a volume that is attached but that no pod here uses is counted again if this pod wants it.
            let added = self.wanted.iter().filter(|volume| of_driver(volume) && !present.contains(volume)).count();
            if self.cluster.features().has(Feature::AttachmentsCount) {
                present.extend(self.attached_to(node).filter(of_driver));
            }
            if added > 0 && present.len() + added > limit {
                reasons.push(Reason::AttachLimit { driver: driver.clone(), limit, attached: present.len(), added });
            }
        }
    }
}

impl Attachable {
    fn new(driver: &str, handle: &str) -> Self {
        Self { driver: driver.into(), handle: handle.into(), namespace: Name::default() }
    }

    fn migrated((plugin, disk): (&MigratedPlugin, &str)) -> Self {
        Self::new(plugin.driver, disk)
    }
}

fn volumes_of(cluster: &Cluster, pod: &Pod) -> impl Iterator<Item = Attachable> {
    pod.spec.volumes.iter().filter_map(|volume| attachable(cluster, pod, volume))
}

fn attachable(cluster: &Cluster, pod: &Pod, volume: &Volume) -> Option<Attachable> {
    let Some(name) = pod.claim_name(volume) else { return volume.migrated_disk().map(Attachable::migrated) };
    let claim = cluster.get_in::<PersistentVolumeClaim>(pod.namespace(), &name)?;
    if let Some(bound) = cluster.get::<PersistentVolume>(&claim.spec.volume_name) {
        let native = bound.spec.csi.as_ref().map(|csi| Attachable::new(&csi.driver, &csi.volume_handle));
        return native.or_else(|| bound.migrated_disk().map(Attachable::migrated));
    }
    let class = cluster.get::<StorageClass>(&claim.class_name())?;
    Some(Attachable { driver: class.driver(), handle: name, namespace: pod.namespace().clone() })
}
