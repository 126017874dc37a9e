//! What becomes of a new claim: its default class, and the binding that needs no pod.

use std::sync::Arc;

use smol_str::format_smolstr;

use super::Mismatch;
use crate::api::{
    ClaimStatus, CsiSource, NodeSelector, NodeSelectorTerm, ObjectMeta, Operator, PersistentVolume,
    PersistentVolumeClaim, PersistentVolumeSpec, Pod, Requirement, StorageClass, TopologyTerm, VolumePhase, Workload,
};
use crate::{Cluster, Kind, Name, Object, ObjectRef};

/// Starts the name of a volume that does not exist yet, and that a provisioner is trusted to make.
pub const ASSUMED_VOLUME_PREFIX: &str = "to-be-provisioned-for-";

/// Adds a claim, and binds it if the volume controller would do so without waiting for a pod.
pub fn create_claim(cluster: &mut Cluster, mut claim: PersistentVolumeClaim) {
    cluster.apply_default_class(&mut claim);
    let class = cluster.get::<StorageClass>(&claim.class_name()).cloned();
    let immediate = class.as_ref().is_none_or(|class| !class.waits_for_consumer());
    if let Some(volume) = volume_for(cluster, &claim, immediate, |_| true) {
        bind(cluster, claim, volume);
    } else if let Some(class) =
        class.filter(|class| immediate && class.can_provision() && claim.spec.volume_name.is_empty())
    {
        provision(cluster, claim, &class, allowed_nodes(&class));
    } else {
        cluster.insert(claim);
    }
}

/// Lets a stored, unbound claim profit from manifests laid over its cluster: a new default class or a new volume.
/// What the cluster's own objects have not done for it by now, they are not assumed to do.
pub(super) fn revisit(cluster: &mut Cluster, claim: &PersistentVolumeClaim) {
    let class = cluster.get::<StorageClass>(&claim.class_name());
    let class_in_use = if claim.named_class().is_none() { cluster.default_storage_class() } else { class };
    if class_in_use.is_some_and(|class| !class.metadata.is_stored()) {
        return create_claim(cluster, claim.clone());
    }
    let immediate = class.is_none_or(|class| !class.waits_for_consumer());
    if let Some(volume) = volume_for(cluster, claim, immediate, |volume| !volume.metadata.is_stored()) {
        bind(cluster, claim.clone(), volume);
    }
}

/// What the volume controller does once a claim or a volume has been changed.
pub fn follow_up(cluster: &mut Cluster, changed: &ObjectRef) {
    match cluster.object(changed.kind, &changed.namespace, &changed.name).cloned() {
        Some(Object::PersistentVolumeClaim(claim)) if !claim.is_bound() => {
            create_claim(
                cluster,
                PersistentVolumeClaim { status: ClaimStatus::default(), ..Arc::unwrap_or_clone(claim) },
            );
        }
        Some(Object::PersistentVolume(volume))
            if volume.spec.claim_ref.as_ref().is_none_or(|claim| claim.uid.is_empty())
                && volume.status.phase != VolumePhase::Bound =>
        {
            let mut volume = Arc::unwrap_or_clone(volume);
            volume.status.phase = VolumePhase::Available;
            let binds_at_once = |claim: &PersistentVolumeClaim| {
                let waits =
                    cluster.get::<StorageClass>(&claim.class_name()).is_some_and(|class| class.waits_for_consumer());
                let is_wanted = if claim.spec.volume_name.is_empty() {
                    !waits || volume.is_reserved_for(claim)
                } else {
                    claim.spec.volume_name == *volume.name()
                };
                !claim.is_bound() && is_wanted && Mismatch::between(claim, &volume).next().is_none()
            };
            let taker = cluster.all::<PersistentVolumeClaim>().find(|claim| binds_at_once(claim)).cloned();
            match taker {
                Some(claim) => bind(cluster, Arc::unwrap_or_clone(claim), volume),
                None => _ = cluster.insert(volume),
            }
        }
        _ => {}
    }
}

/// The volume that the claim names, else one reserved for it, else, if it binds at once, the smallest that serves.
fn volume_for(
    cluster: &Cluster,
    claim: &PersistentVolumeClaim,
    immediate: bool,
    eligible: impl Fn(&PersistentVolume) -> bool,
) -> Option<PersistentVolume> {
    let serves = |volume: &PersistentVolume| eligible(volume) && Mismatch::between(claim, volume).next().is_none();
    let volume = if claim.spec.volume_name.is_empty() {
        (cluster.all::<PersistentVolume>())
            .filter(|volume| (immediate || volume.is_reserved_for(claim)) && serves(volume))
            .min_by_key(|volume| (!volume.is_reserved_for(claim), volume.spec.access_modes.len(), volume.size()))
    } else {
        cluster.get::<PersistentVolume>(&claim.spec.volume_name).filter(|volume| serves(volume))
    };
    volume.map(|volume| PersistentVolume::clone(volume))
}

fn allowed_nodes(class: &StorageClass) -> Option<NodeSelector> {
    let to_term = |term: &TopologyTerm| NodeSelectorTerm {
        match_expressions: (term.match_label_expressions.iter())
            .map(|wanted| Requirement {
                key: wanted.key.clone(),
                operator: Operator::In,
                values: wanted.values.clone(),
            })
            .collect(),
        match_fields: vec![],
    };
    let node_selector_terms: Vec<_> = class.allowed_topologies.iter().map(to_term).collect();
    if node_selector_terms.is_empty() { None } else { Some(NodeSelector { node_selector_terms }) }
}

/// Binds a claim and a volume to each other.
pub fn bind(cluster: &mut Cluster, mut claim: PersistentVolumeClaim, mut volume: PersistentVolume) {
    volume.bind_to(&claim);
    claim.bind_to(volume.name());
    cluster.insert(volume);
    cluster.insert(claim);
}

/// Binds a claim to the volume that its provisioner is trusted to make, reachable from `nodes`.
pub fn provision(
    cluster: &mut Cluster,
    claim: PersistentVolumeClaim,
    class: &StorageClass,
    nodes: Option<NodeSelector>,
) {
    let name = format_smolstr!("{ASSUMED_VOLUME_PREFIX}{}.{}", claim.metadata.namespace, claim.name());
    let mut spec = PersistentVolumeSpec {
        access_modes: claim.spec.access_modes.clone(),
        capacity: claim.spec.resources.requests.clone(),
        storage_class_name: class.metadata.name.clone(),
        volume_mode: claim.spec.volume_mode,
        csi: Some(CsiSource { driver: class.driver(), volume_handle: name.clone() }),
        ..PersistentVolumeSpec::default()
    };
    spec.node_affinity.required = nodes;
    let metadata = ObjectMeta { name, ..ObjectMeta::default() };
    bind(cluster, claim, PersistentVolume { metadata, spec, ..PersistentVolume::default() });
}

/// Creates the missing claims that controllers make for a pod: its ephemeral ones, and its StatefulSet's.
pub fn create_claims_of(cluster: &mut Cluster, pod: &Pod, owner: Option<&Workload>) {
    for volume in &pod.spec.volumes {
        let Some(name) = pod.claim_name(volume) else { continue };
        let from_owner = || owner?.spec.volume_claim_templates.iter().find(|claim| *claim.name() == volume.name);
        let Some(template) = volume.ephemeral.as_ref().map(|source| &source.volume_claim_template).or_else(from_owner)
        else {
            continue;
        };
        if cluster.get_in::<PersistentVolumeClaim>(pod.namespace(), &name).is_none() {
            let metadata = ObjectMeta {
                name,
                namespace: pod.namespace().clone(),
                uid: Name::default(),
                creation_timestamp: None,
                owner_references: volume.ephemeral.iter().map(|_| pod.metadata.as_controller(Kind::Pod)).collect(),
                ..template.metadata.clone()
            };
            create_claim(
                cluster,
                PersistentVolumeClaim { metadata, spec: template.spec.clone(), ..Default::default() },
            );
        }
    }
}
