//! Turns a stream of objects into a [`Cluster`].

use std::sync::Arc;

use jiff::Timestamp;

use crate::api::{ObjectMeta, StorageClass, VolumePhase, annotation};
use crate::digest::FieldHistory;
use crate::pool::Pool;
use crate::{Cluster, Kind, Name, Need, Object, Version, admission, inference};

/// Collects objects; a later one replaces an earlier one of the same identity.
pub struct ClusterBuilder {
    default_namespace: Name,
    cluster: Cluster,
    pool: Pool,
}

impl ClusterBuilder {
    /// Objects that name no namespace go into `default_namespace`.
    pub fn new(default_namespace: impl Into<Name>) -> Self {
        Self { default_namespace: default_namespace.into(), cluster: Cluster::default(), pool: Pool::default() }
    }

    /// Adds an object, and returns it with its namespace, before it has inherited anything.
    pub fn add(&mut self, mut object: Object) -> Object {
        if object.kind().is_namespaced() && object.metadata().namespace.is_empty() {
            object.metadata_mut().namespace = self.default_namespace.clone();
        }
        self.cluster.record_time(take_latest_time(&mut object));
        match &mut object {
            Object::Event(event) if !event.is_kept() => {
                self.cluster.record_listing(Kind::Event, true);
                return object;
            }
            Object::Pod(pod) if self.cluster.is_first_format() => {
                Arc::make_mut(&mut Arc::make_mut(pod).spec).keep_first_format();
            }
            Object::Workload(workload) if self.cluster.is_first_format() => {
                Arc::make_mut(workload).template_mut().keep_first_format();
            }
            _ => {}
        }
        self.pool.share(&mut object);
        if let Some(earlier) = self.cluster.insert(object.clone()) {
            let mut heir = object.clone();
            inherit(&mut heir, &earlier);
            self.cluster.insert(heir);
        }
        object
    }

    /// Records that an API server was asked for a kind, and whether it answered.
    pub fn record_listing(&mut self, kind: Kind, answered: bool) {
        self.cluster.record_listing(kind, answered);
    }

    /// Records the API server's version.
    pub fn record_version(&mut self, version: Version) {
        self.cluster.record_version(version);
    }

    /// The objects that have been added.
    pub fn so_far(&self) -> &Cluster {
        &self.cluster
    }

    /// Records when the cluster was read.
    pub fn record_time(&mut self, time: Timestamp) {
        self.cluster.record_time(Some(time));
    }

    /// Records that the objects so far come from a snapshot in the first format.
    pub fn record_first_format(&mut self) {
        self.cluster.record_first_format();
    }

    /// Forgets the objects of one kind, so that its listing can start again.
    pub fn forget(&mut self, kind: Kind) {
        self.cluster.clear(kind);
    }

    /// A fork of what has been added, for [`Self::restore`].
    pub fn checkpoint(&self) -> Cluster {
        self.cluster.clone()
    }

    /// A fork with only the objects of a checkpoint.
    #[must_use]
    pub fn rewound_to(&self, checkpoint: &Cluster) -> Self {
        let mut fork = Self { cluster: checkpoint.clone(), ..Self::new(self.default_namespace.clone()) };
        self.cluster.listings().for_each(|(kind, answered)| fork.record_listing(kind, answered));
        if let Some(version) = self.cluster.version() {
            fork.record_version(version.clone());
        }
        if self.cluster.is_first_format() {
            fork.record_first_format();
        }
        fork
    }

    /// How many objects it holds.
    pub fn count(&self) -> usize {
        self.cluster.objects().count()
    }

    /// Forgets everything added since the checkpoint.
    pub fn restore(&mut self, checkpoint: Cluster) {
        self.cluster = checkpoint;
    }

    /// The cluster as it would be once its manifests were applied.
    pub fn finish(mut self) -> Cluster {
        self.cluster.record_features(inference::features_of(&self.cluster));
        self.cluster.follow_template_references();
        admission::admit_manifests(&mut self.cluster);
        self.cluster
    }
}

/// A dump does not say when it was made, but a kubelet reports at least every five minutes.
fn take_latest_time(object: &mut Object) -> Option<Timestamp> {
    let reported = match object {
        Object::Node(node) => Arc::make_mut(node).take_heartbeat(),
        Object::Event(event) => event.time(),
        Object::ConfigMap(config_map) => config_map.autoscaler_status.as_ref().and_then(|status| status.written()),
        _ => None,
    };
    reported.max(object.metadata().creation_timestamp)
}

/// Applying a manifest keeps what the cluster has written into the object: a claim stays bound, a node keeps its
/// room. Without this, laying unchanged manifests over their own cluster would raise false alarms.
fn inherit(later: &mut Object, earlier: &Object) {
    let is_manifest = !later.metadata().is_stored();
    match (later, earlier) {
        // A Job that has ended is only ever applied again in order to run again.
        (Object::Workload(later), Object::Workload(earlier)) if earlier.ending().is_none() => {
            let later = Arc::make_mut(later);
            // Rancher wrote this, so no apply removes it.
            let ports = earlier.template().metadata.annotations.get(annotation::RANCHER_PORTS);
            let annotations = &mut later.template_mut().metadata.annotations;
            if let Some(ports) = ports
                && is_manifest
                && earlier.metadata.is_stored()
                && !annotations.contains(annotation::RANCHER_PORTS)
            {
                annotations.insert(annotation::RANCHER_PORTS, ports.clone());
            }
            if later.is_edit_of(earlier) || (is_manifest && earlier.metadata.is_stored()) {
                later.mark_as_replacing(earlier);
            }
            let is_reset = FieldHistory::of(&earlier.metadata).is_some_and(|history| history.has_applied_replicas);
            if later.spec.replicas.is_none() && !is_reset {
                later.spec.replicas = earlier.spec.replicas;
            }
            if is_manifest {
                later.status = earlier.status.clone();
                inherit_metadata(&mut later.metadata, &earlier.metadata);
            }
        }
        (Object::Node(later), Object::Node(earlier)) if is_manifest && later.status.allocatable.is_empty() => {
            let later = Arc::make_mut(later);
            later.status = earlier.status.clone();
            later.spec.unschedulable |= earlier.spec.unschedulable;
            if later.spec.taints.is_empty() {
                later.spec.taints.clone_from(&earlier.spec.taints);
            }
            later.metadata.labels.fill_from(&earlier.metadata.labels);
            inherit_metadata(&mut later.metadata, &earlier.metadata);
        }
        // A pod's placement cannot be edited, so a manifest that differs in it can only be meant as a new pod.
        (Object::Pod(later), Object::Pod(earlier))
            if later.is_manifest() && !earlier.is_manifest() && earlier.is_active() && earlier.fulfils(later) =>
        {
            let labels = later.metadata.labels.clone();
            *later = earlier.clone();
            Arc::make_mut(later).metadata.labels = labels;
        }
        // A claim whose immutable fields differ can only be meant as a new one.
        (Object::PersistentVolumeClaim(later), Object::PersistentVolumeClaim(earlier))
            if is_manifest
                && earlier.is_bound()
                && later.spec.access_modes == earlier.spec.access_modes
                && later.named_class().is_none_or(|class| *class == earlier.class_name())
                && (later.spec.volume_name.is_empty() || later.spec.volume_name == earlier.spec.volume_name) =>
        {
            let later = Arc::make_mut(later);
            later.spec.storage_class_name.clone_from(&earlier.spec.storage_class_name);
            later.bind_to(&earlier.spec.volume_name);
            later.status = earlier.status.clone();
            inherit_metadata(&mut later.metadata, &earlier.metadata);
        }
        (Object::PersistentVolume(later), Object::PersistentVolume(earlier))
            if is_manifest && ![VolumePhase::Pending, VolumePhase::Available].contains(&earlier.status.phase) =>
        {
            let later = Arc::make_mut(later);
            later.spec.claim_ref.clone_from(&earlier.spec.claim_ref);
            later.status = earlier.status.clone();
            inherit_metadata(&mut later.metadata, &earlier.metadata);
        }
        // A class that is as it was does nothing for a claim that it has not done by now.
        (Object::StorageClass(later), Object::StorageClass(earlier))
            if is_manifest
                && (earlier.is_default() || !later.is_default())
                && **earlier == (StorageClass { metadata: earlier.metadata.clone(), ..StorageClass::clone(later) }) =>
        {
            inherit_metadata(&mut Arc::make_mut(later).metadata, &earlier.metadata);
        }
        (Object::ResourceQuota(later), Object::ResourceQuota(earlier)) if is_manifest => {
            let later = Arc::make_mut(later);
            later.status = earlier.status.clone();
            inherit_metadata(&mut later.metadata, &earlier.metadata);
        }
        (Object::NodePool(later), Object::NodePool(earlier)) if is_manifest => {
            let later = Arc::make_mut(later);
            later.mark_as_replacing(earlier);
            inherit_metadata(&mut later.metadata, &earlier.metadata);
        }
        (Object::EC2NodeClass(later), Object::EC2NodeClass(earlier)) if is_manifest => {
            let later = Arc::make_mut(later);
            later.status = earlier.status.clone();
            inherit_metadata(&mut later.metadata, &earlier.metadata);
        }
        (Object::ResourceClaim(later), Object::ResourceClaim(earlier)) if is_manifest && later.spec == earlier.spec => {
            *later = earlier.clone();
        }
        (later, earlier) if is_manifest && later.kind().need() != Need::Required => {
            inherit_metadata(later.metadata_mut(), earlier.metadata());
        }
        (Object::Namespace(later), Object::Namespace(earlier)) if is_manifest => {
            let later = &mut Arc::make_mut(later).metadata;
            later.labels.fill_from(&earlier.metadata.labels);
            inherit_metadata(later, &earlier.metadata);
        }
        _ => {}
    }
}

fn inherit_metadata(later: &mut ObjectMeta, earlier: &ObjectMeta) {
    later.uid = earlier.uid.clone();
    later.creation_timestamp = earlier.creation_timestamp;
    later.owner_references.clone_from(&earlier.owner_references);
    later.annotations.fill_from(&earlier.annotations);
}
