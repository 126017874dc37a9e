//! Claims, persistent volumes and their classes.

use super::{
    DiskSource, LabelSelector, MIGRATED_PLUGINS, MigratedPlugin, NodeSelector, ObjectMeta, PathSource, Resources,
    annotation, resource,
};
use crate::{Labels, Name, Quantity, ResourceList};

/// The provisioner of a class whose volumes are made by hand.
pub const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";

api_enums! {
    pub enum AccessMode { ReadWriteOnce, ReadOnlyMany, ReadWriteMany, ReadWriteOncePod }

    pub enum VolumeMode { Filesystem, Block }

    pub enum BindingMode { Immediate, WaitForFirstConsumer }

    pub enum ClaimPhase { Pending, Bound, Lost }

    pub enum VolumePhase { Pending, Available, Bound, Released, Failed }

    pub enum ReclaimPolicy {
        #[serde(rename = "")]
        Unset,
        Retain,
        Delete,
        Recycle,
        #[serde(other)]
        Unknown,
    }
}

api_structs! {
    pub struct PersistentVolumeClaim {
        pub metadata: ObjectMeta,
        pub spec: ClaimSpec,
        pub status: ClaimStatus,
    }

    pub struct ClaimSpec {
        pub access_modes: Vec<AccessMode>,
        pub resources: Resources,
        /// Absent asks for the default class; empty asks for none.
        pub storage_class_name: Option<Name>,
        pub selector: Option<LabelSelector>,
        pub volume_name: Name,
        pub volume_mode: VolumeMode,
        pub volume_attributes_class_name: Name,
    }

    pub struct ClaimStatus {
        pub phase: ClaimPhase,
    }

    pub struct PersistentVolume {
        pub metadata: ObjectMeta,
        pub spec: PersistentVolumeSpec,
        pub status: PersistentVolumeStatus,
    }

    pub struct PersistentVolumeSpec {
        pub access_modes: Vec<AccessMode>,
        pub capacity: ResourceList,
        pub storage_class_name: Name,
        pub volume_mode: VolumeMode,
        pub volume_attributes_class_name: Name,
        pub persistent_volume_reclaim_policy: ReclaimPolicy,
        pub claim_ref: Option<ClaimRef>,
        pub node_affinity: VolumeNodeAffinity,
        pub local: Option<PathSource>,
        pub host_path: Option<PathSource>,
        pub csi: Option<CsiSource>,
        pub aws_elastic_block_store: Option<Box<DiskSource>>,
        pub azure_disk: Option<Box<DiskSource>>,
        pub cinder: Option<Box<DiskSource>>,
        pub gce_persistent_disk: Option<Box<DiskSource>>,
        pub portworx_volume: Option<Box<DiskSource>>,
    }

    pub struct ClaimRef {
        pub namespace: Name,
        pub name: Name,
        pub uid: Name,
    }

    pub struct VolumeNodeAffinity {
        pub required: Option<NodeSelector>,
    }

    pub struct CsiSource {
        pub driver: Name,
        pub volume_handle: Name,
    }

    pub struct PersistentVolumeStatus {
        pub phase: VolumePhase,
    }

    pub struct StorageClass {
        pub metadata: ObjectMeta,
        pub provisioner: Name,
        pub volume_binding_mode: BindingMode,
        pub allowed_topologies: Vec<TopologyTerm>,
    }

    pub struct TopologyTerm {
        pub match_label_expressions: Vec<TopologyRequirement>,
    }

    pub struct TopologyRequirement {
        pub key: Name,
        pub values: Vec<Name>,
    }
}

impl PersistentVolumeClaim {
    pub fn name(&self) -> &Name {
        &self.metadata.name
    }

    /// The class that the claim names, if any. The old annotation still wins over the field.
    pub fn named_class(&self) -> Option<&Name> {
        self.metadata.annotations.get(annotation::STORAGE_CLASS_BETA).or(self.spec.storage_class_name.as_ref())
    }

    /// The class name, empty for none.
    pub fn class_name(&self) -> Name {
        self.named_class().cloned().unwrap_or_default()
    }

    pub fn size(&self) -> Quantity {
        self.spec.resources.requests.get(resource::STORAGE).copied().unwrap_or_default()
    }

    /// The scheduler goes by the controller's annotation, not by the phase.
    pub fn is_bound(&self) -> bool {
        !self.spec.volume_name.is_empty() && self.metadata.annotations.contains(annotation::BIND_COMPLETED)
    }

    /// The node for which a provisioner has been asked to make the volume.
    pub fn selected_node(&self) -> Option<&Name> {
        self.metadata.annotations.get(annotation::SELECTED_NODE)
    }

    pub fn bind_to(&mut self, volume: &Name) {
        self.spec.volume_name = volume.clone();
        self.metadata.annotations.insert(annotation::BIND_COMPLETED, "yes");
        self.status.phase = ClaimPhase::Bound;
    }

    pub(crate) fn normalize(&mut self) {
        // Tools that tidy dumps drop the annotation; the controller sets it together with the phase.
        if self.status.phase == ClaimPhase::Bound && !self.spec.volume_name.is_empty() && !self.is_bound() {
            self.bind_to(&self.spec.volume_name.clone());
        }
    }
}

impl PersistentVolume {
    /// Whether it claims to serve several nodes at a time.
    pub fn is_shared(&self) -> bool {
        self.spec.access_modes.iter().any(|mode| matches!(mode, AccessMode::ReadWriteMany | AccessMode::ReadOnlyMany))
    }

    pub fn name(&self) -> &Name {
        &self.metadata.name
    }

    /// The class name, empty for none. The old annotation still wins over the field.
    pub fn class_name(&self) -> &Name {
        self.metadata.annotations.get(annotation::STORAGE_CLASS_BETA).unwrap_or(&self.spec.storage_class_name)
    }

    pub fn size(&self) -> Quantity {
        self.spec.capacity.get(resource::STORAGE).copied().unwrap_or_default()
    }

    /// Whether it says anything about nodes, as a local volume must.
    pub fn has_node_terms(&self) -> bool {
        self.spec.node_affinity.required.as_ref().is_some_and(|required| !required.node_selector_terms.is_empty())
    }

    /// Whether `claimRef` names this very claim, and not an earlier one of the same name.
    pub fn is_reserved_for(&self, claim: &PersistentVolumeClaim) -> bool {
        self.spec.claim_ref.as_ref().is_some_and(|reference| {
            reference.name == claim.metadata.name
                && reference.namespace == claim.metadata.namespace
                && (reference.uid.is_empty() || reference.uid == claim.metadata.uid)
        })
    }

    pub fn bind_to(&mut self, claim: &PersistentVolumeClaim) {
        let ObjectMeta { namespace, name, uid, .. } = claim.metadata.clone();
        self.spec.claim_ref = Some(ClaimRef { namespace, name, uid });
        self.status.phase = VolumePhase::Bound;
    }

    /// The in-tree disk, if a CSI driver attaches it.
    pub fn migrated_disk(&self) -> Option<(&'static MigratedPlugin, &str)> {
        let spec = &self.spec;
        MigratedPlugin::find([
            &spec.aws_elastic_block_store,
            &spec.azure_disk,
            &spec.cinder,
            &spec.gce_persistent_disk,
            &spec.portworx_volume,
        ])
    }
}

impl StorageClass {
    pub fn is_default(&self) -> bool {
        [annotation::DEFAULT_CLASS, annotation::DEFAULT_CLASS_BETA]
            .iter()
            .any(|key| self.metadata.annotations.get(key).is_some_and(|value| value == "true"))
    }

    pub fn waits_for_consumer(&self) -> bool {
        self.volume_binding_mode == BindingMode::WaitForFirstConsumer
    }

    pub fn can_provision(&self) -> bool {
        !self.provisioner.is_empty() && self.provisioner != NO_PROVISIONER
    }

    /// The CSI driver that makes the volumes, also when the class names the in-tree plugin that it replaced.
    pub fn driver(&self) -> Name {
        let migrated = MIGRATED_PLUGINS.iter().find(|plugin| plugin.name == self.provisioner);
        migrated.map_or_else(|| self.provisioner.clone(), |plugin| Name::new_static(plugin.driver))
    }

    /// Whether `allowedTopologies` lets a volume be made for a node with these labels.
    pub fn allows(&self, labels: &Labels) -> bool {
        let meets = |wanted: &TopologyRequirement| labels.get(&wanted.key).is_some_and(|v| wanted.values.contains(v));
        self.allowed_topologies.is_empty()
            || self
                .allowed_topologies
                .iter()
                .any(|term| !term.match_label_expressions.is_empty() && term.match_label_expressions.iter().all(meets))
    }
}
