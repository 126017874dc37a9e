//! Volumes that nearly serve a claim, or that no node reaches.

use berth_model::{
    Edit, Field, Kind, Name, ObjectRef,
    admission::Mismatch,
    api::{AccessMode, PersistentVolume, PersistentVolumeClaim, ReclaimPolicy, StorageClass, VolumePhase, annotation},
};
use itertools::Itertools;
use serde_json::json;

use super::{Occasion, Proposal, Proposer, claims::served};
use crate::{
    remedy::affinity_by_hostname,
    words::{list_all, near},
};

fn volume_reference(volume: &PersistentVolume) -> ObjectRef {
    ObjectRef::new(Kind::PersistentVolume, &volume.metadata)
}

impl Proposer<'_> {
    /// Makes a volume and a claim fit each other.
    pub(super) fn adapt(self, claim: &PersistentVolumeClaim, volume: &PersistentVolume) -> Option<Proposal> {
        let (mut edits, mut deeds, mut gives_up, mut cost) = (Vec::new(), Vec::new(), Vec::new(), 0);
        let mut mend = |price: u32, deed: String, edit: Edit| {
            cost += price;
            deeds.push(deed);
            edits.push(edit);
        };
        for mismatch in Mismatch::between(claim, volume) {
            match mismatch {
                Mismatch::Taken
                    if volume.status.phase == VolumePhase::Released
                        && volume.spec.persistent_volume_reclaim_policy != ReclaimPolicy::Delete =>
                {
                    let (old, field) = (volume.spec.claim_ref.as_ref()?, Field::new("spec.claimRef"));
                    if (&old.namespace, &old.name) == (&claim.metadata.namespace, claim.name()) {
                        mend(
                            8,
                            "release it to the new claim of the same name".into(),
                            Edit::Set(field, json!({"namespace": old.namespace, "name": old.name})),
                        );
                    } else {
                        mend(48, "clear its claimRef".into(), Edit::Remove(field));
                        gives_up.push(format!(
                            "the pod can read and overwrite the data that claim {}/{} left there",
                            old.namespace, old.name
                        ));
                    }
                }
                Mismatch::Class
                    if volume.metadata.annotations.get(annotation::STORAGE_CLASS_BETA).is_none()
                        && !self.has_misspelt_class(claim) =>
                {
                    mend(
                        24,
                        format!("give it the class {:?}", claim.class_name().as_str()),
                        Edit::set(Field::new("spec.storageClassName"), claim.class_name()),
                    );
                    gives_up.push("claims of its present class cannot use it".into());
                }
                Mismatch::AccessMode(AccessMode::ReadWriteMany)
                    if volume.spec.local.is_some()
                        && volume.spec.access_modes == [AccessMode::ReadWriteOnce]
                        && Mismatch::between(claim, volume).count() == 1 =>
                {
                    let edit = Edit::set(Field::new("spec.accessModes"), &volume.spec.access_modes);
                    return Some(
                        self.edit_claim(claim, 10, "the mode ReadWriteOnce", &edit)
                            .pop()?
                            .giving_up("all pods that use it are on one node, as with any local volume"),
                    );
                }
                // A mode is only a word, but a disk that one node attaches must not claim to be shared.
                Mismatch::AccessMode(mode)
                    if mode == AccessMode::ReadWriteOnce
                        || (mode != AccessMode::ReadWriteOncePod && volume.spec.local.is_some()) =>
                {
                    (!volume.spec.access_modes.contains(&AccessMode::ReadWriteOncePod)).then_some(())?;
                    mend(
                        14,
                        format!("add {mode:?} to its modes"),
                        Edit::Append(Field::new("spec.accessModes"), json!(mode)),
                    );
                    gives_up.extend(
                        (mode != AccessMode::ReadWriteOnce)
                            .then(|| "all pods that use it are still on its one node".into()),
                    );
                }
                Mismatch::Selector => {
                    for (key, value) in claim
                        .spec
                        .selector
                        .as_ref()?
                        .match_labels
                        .iter()
                        .filter(|(key, _)| !volume.metadata.labels.contains(key))
                    {
                        mend(
                            22,
                            format!("label it {key}={value}"),
                            Edit::set(Field::new("metadata.labels").key(key), value),
                        );
                    }
                }
                Mismatch::TooSmall if Mismatch::between(claim, volume).count() == 1 => {
                    let edit = Edit::set(Field::new("spec.resources.requests.storage"), volume.size());
                    let smaller = self.edit_claim(claim, 35, &format!("a size of {}", volume.size()), &edit).pop()?;
                    return Some(smaller.giving_up(format!("it has less than the {} that it asked for", claim.size())));
                }
                _ => return None,
            }
        }
        self.hostname_edit(volume).into_iter().for_each(|(deed, edit)| mend(15, deed, edit));
        let summary = format!("let volume {} serve claim {}: {}", volume.name(), claim.name(), list_all(&deeds));
        (!edits.is_empty())
            .then(|| Proposal { gives_up, ..Proposal::patch(cost, summary, volume_reference(volume), edits) })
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
                15,
                format!("keep the data of volume {}, and {deed}", volume.name()),
                volume_reference(volume),
                [edit],
            )];
        }
        let is_gone = self.state().index().unmet_affinity(volume).is_some();
        let advice = match self.occasion {
            Occasion::Waiting if is_gone => {
                format!("bring back the node of volume {}, or restore its data to a new volume", volume.name())
            }
            _ => format!("move the data of claim {} to a volume that another node reaches", claim.name()),
        };
        let afresh = self.start_afresh(claim).filter(|_| is_gone);
        [Proposal { cost: 85, ..served(claim, advice) }].into_iter().chain(afresh).collect()
    }
}
