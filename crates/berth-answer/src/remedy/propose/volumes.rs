//! Volumes that nearly serve a claim, or that no node reaches.

use berth_model::admission::Mismatch;
use berth_model::api::{
    AccessMode, PersistentVolume, PersistentVolumeClaim, ReclaimPolicy, StorageClass, VolumePhase, annotation,
};
use berth_model::{Edit, Field, Kind, Name, ObjectRef};
use itertools::Itertools;
use serde_json::json;

use super::claims::served;
use super::{Proposer, Timing};
use crate::remedy::affinity_by_hostname;
use crate::remedy::kind::ProposalKind;
use crate::remedy::proposal::Proposal;
use crate::words::{list_all, near};

/// What each edit of a volume adds to the cost of adapting it.
const RELEASE_TO_NAMESAKE: u32 = 8;
const ADD_MODE: u32 = 14;
const ADD_LABEL: u32 = 22;
const CHANGE_CLASS: u32 = 24;
const CLEAR_CLAIM_REF: u32 = 48;

fn volume_reference(volume: &PersistentVolume) -> ObjectRef {
    ObjectRef::new(Kind::PersistentVolume, &volume.metadata)
}

/// One edit that makes a volume fit a claim.
struct Adaptation {
    deed: String,
    edit: Edit,
    cost: u32,
    gives_up: Option<String>,
}

impl Proposer<'_> {
    /// Makes a volume and a claim fit each other.
    pub(super) fn adapt(self, claim: &PersistentVolumeClaim, volume: &PersistentVolume) -> Option<Proposal> {
        let mismatches = Mismatch::between(claim, volume).collect_vec();
        match mismatches[..] {
            [Mismatch::AccessMode(AccessMode::ReadWriteMany)]
                if volume.spec.local.is_some() && volume.spec.access_modes == [AccessMode::ReadWriteOnce] =>
            {
                let edit = Edit::set(Field::new("spec.accessModes"), &volume.spec.access_modes);
                let unshared =
                    self.edit_claim(claim, ProposalKind::ChangeClaimMode, "the mode ReadWriteOnce", &edit).pop()?;
                Some(unshared.giving_up("all pods that use it are on one node, as with any local volume"))
            }
            [Mismatch::TooSmall] => {
                let edit = Edit::set(Field::new("spec.resources.requests.storage"), volume.size());
                let size = format!("a size of {}", volume.size());
                let smaller = self.edit_claim(claim, ProposalKind::ShrinkClaim, &size, &edit).pop()?;
                Some(smaller.giving_up(format!("it has less than the {} that it asked for", claim.size())))
            }
            _ => self.adapt_volume(claim, volume, &mismatches),
        }
    }

    fn adapt_volume(
        self,
        claim: &PersistentVolumeClaim,
        volume: &PersistentVolume,
        mismatches: &[Mismatch],
    ) -> Option<Proposal> {
        let mut adaptations = Vec::new();
        for mismatch in mismatches {
            match mismatch {
                Mismatch::Taken => adaptations.push(release(claim, volume)?),
                Mismatch::Class => adaptations.push(self.change_class(claim, volume)?),
                Mismatch::AccessMode(mode) => adaptations.push(add_mode(volume, *mode)?),
                Mismatch::Selector => adaptations.extend(add_labels(claim, volume)?),
                _ => return None,
            }
        }
        if let Some((deed, edit)) = self.hostname_edit(volume) {
            adaptations.push(Adaptation {
                deed,
                edit,
                cost: ProposalKind::CorrectVolumeAffinity.cost(),
                gives_up: None,
            });
        }
        if adaptations.is_empty() {
            return None;
        }
        let deeds = list_all(adaptations.iter().map(|adaptation| &adaptation.deed));
        let summary = format!("let volume {} serve claim {}: {deeds}", volume.name(), claim.name());
        let edits = adaptations.iter().map(|adaptation| adaptation.edit.clone()).collect_vec();
        let fields = edits.iter().map(|edit| edit.field().clone()).collect_vec();
        let proposal = Proposal::patch(ProposalKind::AdaptVolume, summary, volume_reference(volume), edits)
            .about([claim.name()])
            .about(fields)
            .dearer_by(adaptations.iter().map(|adaptation| adaptation.cost).sum());
        let gives_up = adaptations.into_iter().filter_map(|adaptation| adaptation.gives_up).collect();
        Some(Proposal { gives_up, ..proposal })
    }

    fn change_class(self, claim: &PersistentVolumeClaim, volume: &PersistentVolume) -> Option<Adaptation> {
        if volume.metadata.annotations.contains(annotation::STORAGE_CLASS_BETA) || self.has_misspelt_class(claim) {
            return None;
        }
        Some(Adaptation {
            deed: format!("give it the class {:?}", claim.class_name().as_str()),
            edit: Edit::set(Field::new("spec.storageClassName"), claim.class_name()),
            cost: CHANGE_CLASS,
            gives_up: Some("claims of its present class cannot use it".into()),
        })
    }

    /// Such a name is to be corrected, and not copied to a volume.
    fn has_misspelt_class(self, claim: &PersistentVolumeClaim) -> bool {
        let (name, classes) = (claim.class_name(), self.base.all::<StorageClass>().collect_vec());
        self.base.get::<StorageClass>(&name).is_none()
            && !near(&name, classes.iter().map(|class| class.metadata.name.as_str())).is_empty()
    }

    fn hostname_edit(self, volume: &PersistentVolume) -> Option<(String, Edit)> {
        let affinity = self.state().index().unmet_affinity(volume)?;
        let corrected = affinity_by_hostname(self.state(), affinity)?;
        Some((
            format!("recreate it with the affinity {corrected}"),
            Edit::set(Field::new("spec.nodeAffinity.required"), corrected),
        ))
    }

    pub(super) fn volume_out_of_reach(self, claim: &Name, volume: &PersistentVolume) -> Vec<Proposal> {
        let Some(claim) = self.state().cluster().get_in::<PersistentVolumeClaim>(self.pod().namespace(), claim) else {
            return vec![];
        };
        if let Some((deed, edit)) = self.hostname_edit(volume) {
            return vec![Proposal::patch(
                ProposalKind::CorrectVolumeAffinity,
                format!("keep the data of volume {}, and {deed}", volume.name()),
                volume_reference(volume),
                [edit],
            )];
        }
        let is_gone = self.state().index().unmet_affinity(volume).is_some();
        let is_restored = is_gone && self.timing == Timing::Now;
        let advice = if is_restored {
            format!("bring back the node of volume {}, or restore its data to a new volume", volume.name())
        } else {
            format!("move the data of claim {} to a volume that another node reaches", claim.name())
        };
        let afresh = if is_gone { self.start_afresh(claim) } else { None };
        [Proposal { kind: ProposalKind::MoveData, ..served(claim, advice).about([is_restored]) }]
            .into_iter()
            .chain(afresh)
            .collect()
    }
}

fn release(claim: &PersistentVolumeClaim, volume: &PersistentVolume) -> Option<Adaptation> {
    if volume.status.phase != VolumePhase::Released
        || volume.spec.persistent_volume_reclaim_policy == ReclaimPolicy::Delete
    {
        return None;
    }
    let (old, field) = (volume.spec.claim_ref.as_ref()?, Field::new("spec.claimRef"));
    if old.namespace == claim.metadata.namespace && old.name == *claim.name() {
        return Some(Adaptation {
            deed: "release it to the new claim of the same name".into(),
            edit: Edit::Set(field, json!({"namespace": old.namespace, "name": old.name})),
            cost: RELEASE_TO_NAMESAKE,
            gives_up: None,
        });
    }
    Some(Adaptation {
        deed: "clear its claimRef".into(),
        edit: Edit::Remove(field),
        cost: CLEAR_CLAIM_REF,
        gives_up: Some(format!(
            "the pod can read and overwrite the data that claim {}/{} left there",
            old.namespace, old.name
        )),
    })
}

fn add_mode(volume: &PersistentVolume, mode: AccessMode) -> Option<Adaptation> {
    if mode == AccessMode::ReadWriteOncePod || volume.spec.access_modes.contains(&AccessMode::ReadWriteOncePod) {
        return None;
    }
    // A mode is only a word, but a disk that one node attaches must not claim to be shared.
    let is_shared = mode != AccessMode::ReadWriteOnce;
    if is_shared && volume.spec.local.is_none() {
        return None;
    }
    Some(Adaptation {
        deed: format!("add {mode:?} to its modes"),
        edit: Edit::Append(Field::new("spec.accessModes"), json!(mode)),
        cost: ADD_MODE,
        gives_up: if is_shared { Some("all pods that use it are still on its one node".into()) } else { None },
    })
}

fn add_labels(claim: &PersistentVolumeClaim, volume: &PersistentVolume) -> Option<Vec<Adaptation>> {
    let wanted = &claim.spec.selector.as_ref()?.match_labels;
    let lacking = wanted.iter().filter(|(key, _)| !volume.metadata.labels.contains(key));
    let adaptations = lacking.map(|(key, value)| Adaptation {
        deed: format!("label it {key}={value}"),
        edit: Edit::set(Field::new("metadata.labels").key(key), value),
        cost: ADD_LABEL,
        gives_up: None,
    });
    Some(adaptations.collect())
}
