//! Whether a volume can serve a claim, wherever the volume is.

use crate::api::{AccessMode, PersistentVolume, PersistentVolumeClaim, VolumePhase};

/// One way in which a volume fails a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mismatch {
    /// It is a manifest that the API server would refuse: a local volume without node affinity.
    Refused,
    /// Its `claimRef` names another claim, or an earlier claim of the same name.
    Taken,
    /// It is smaller than the request.
    TooSmall,
    /// One wants a block device and the other a filesystem.
    VolumeMode,
    /// Its `volumeAttributesClassName` differs.
    AttributesClass,
    /// It is being deleted.
    Terminating,
    /// Its class differs.
    Class,
    /// Its phase is not `Available`.
    Unavailable,
    /// Its labels do not match the claim's selector.
    Selector,
    /// It does not list this mode. Modes are plain words: `ReadWriteMany` does not imply `ReadWriteOnce`.
    AccessMode(AccessMode),
}

impl Mismatch {
    /// Every way in which `volume` fails `claim`.
    pub fn between(claim: &PersistentVolumeClaim, volume: &PersistentVolume) -> impl Iterator<Item = Self> {
        let (wanted, offered) = (&claim.spec, &volume.spec);
        let reserved = volume.is_reserved_for(claim);
        let named = wanted.volume_name == *volume.name();
        let taken = offered.claim_ref.is_some() && !reserved;
        let selected = wanted.selector.as_ref().is_none_or(|selector| selector.matches(&volume.metadata.labels));
        let missing_mode = wanted.access_modes.iter().find(|mode| !offered.access_modes.contains(mode));
        let checks = [
            (Self::Refused, offered.local.is_some() && !volume.has_node_terms() && !volume.metadata.is_stored()),
            (Self::Taken, taken),
            (Self::TooSmall, volume.size() < claim.size()),
            (Self::VolumeMode, offered.volume_mode != wanted.volume_mode),
            (Self::AttributesClass, offered.volume_attributes_class_name != wanted.volume_attributes_class_name),
            (Self::Terminating, volume.metadata.is_terminating()),
            (Self::Class, !reserved && *volume.class_name() != claim.class_name()),
            (Self::Unavailable, !reserved && !taken && volume.status.phase != VolumePhase::Available),
            (Self::Selector, !reserved && !named && !selected),
        ];
        let failed = checks.into_iter().filter(|(_, fails)| *fails).map(|(mismatch, _)| mismatch);
        failed.chain(missing_mode.copied().map(Self::AccessMode))
    }
}
