//! Claims that have no volume, and the classes that could make one.

use std::sync::Arc;

use berth_model::{
    Change, Edit, Field, Kind, Name, ObjectRef,
    admission::{self, Mismatch},
    api::{ClaimPhase, PersistentVolume, PersistentVolumeClaim, StorageClass, VolumePhase, annotation},
};
use itertools::Itertools;

use super::{Occasion, Proposal, Proposer, Step};
use crate::{
    remedy::{command, course::LOSING, local_pv_command},
    schedule::NodeInfo,
    words::near,
};

/// How many volumes, and how many classes, are tried for a claim.
const CANDIDATES: usize = 3;

fn claim_reference(claim: &PersistentVolumeClaim) -> ObjectRef {
    ObjectRef::new(Kind::PersistentVolumeClaim, &claim.metadata)
}

/// Something outside the API, after which the claim has a volume that any node reaches.
pub(super) fn served(claim: &PersistentVolumeClaim, summary: String) -> Proposal {
    let mut claim = claim.clone();
    claim.metadata.deletion_timestamp = None;
    Proposal::suppose(58, summary, move |state| {
        state.edit_unindexed(|cluster| admission::provision(cluster, claim.clone(), &StorageClass::default(), None));
    })
}

pub(super) fn release_node(claim: &PersistentVolumeClaim) -> Proposal {
    let summary = format!("remove the selected-node annotation from claim {}", claim.name());
    Proposal::patch(5, summary, claim_reference(claim), [Edit::Remove(Field::annotation(annotation::SELECTED_NODE))])
}

impl Proposer<'_> {
    pub(super) fn claim_not_found(self, name: &Name) -> Vec<Proposal> {
        let namespace = self.pod().namespace();
        let unused = self
            .base
            .all_in::<PersistentVolumeClaim>(namespace)
            .filter(|claim| self.state().pods().users_of(namespace, claim.name()).is_empty());
        let position = self.spec.volumes.iter().position(|volume| {
            volume.persistent_volume_claim.as_ref().is_some_and(|source| source.claim_name == *name)
        });
        let corrected =
            near(name, unused.map(|claim| claim.name().as_str())).first().zip(position).map(|(meant, position)| {
                let field = Field::new("volumes").item(position).at("persistentVolumeClaim.claimName");
                Proposal::spec(20, format!("mount claim {meant} instead of {name}"), [Edit::set(field, meant)])
                    .giving_up(format!("it works on whatever {meant} holds"))
            });
        let mut missing = PersistentVolumeClaim::default();
        (missing.metadata.namespace, missing.metadata.name) = (namespace.clone(), name.clone());
        corrected
            .into_iter()
            .chain([served(&missing, format!("create claim {name} in namespace {namespace}"))])
            .collect()
    }

    /// For a claim that is not bound. Without a node, it should have been bound before scheduling.
    pub(super) fn no_volume(self, claim: &PersistentVolumeClaim, node: Option<&NodeInfo>) -> Vec<Proposal> {
        let (state, class) = (self.state(), self.base.get::<StorageClass>(&claim.class_name()));
        let is_in_reach = |volume: &PersistentVolume| {
            let reach = state.index().reaching(volume.spec.node_affinity.required.as_ref());
            reach.is_clear() || node.is_none_or(|node| reach.contains(node.id))
        };
        let is_wanted =
            |volume: &PersistentVolume| claim.spec.volume_name.is_empty() || claim.spec.volume_name == *volume.name();
        let free = state
            .cluster()
            .all::<PersistentVolume>()
            .filter(|volume| volume.status.phase != VolumePhase::Bound && is_wanted(volume) && is_in_reach(volume));
        let nearest =
            free.k_smallest_by_key(CANDIDATES, |volume| (Mismatch::between(claim, volume).count(), volume.name()));
        let mut proposals = nearest.filter_map(|volume| self.adapt(claim, volume)).collect_vec();
        if claim.spec.volume_name.is_empty() && class.is_none() {
            let classes = self
                .base
                .all::<StorageClass>()
                .map(|class| (class.metadata.name.as_str(), class.is_default()))
                .collect_vec();
            let meant = near(&claim.class_name(), classes.iter().map(|(name, _)| *name));
            let ranked = classes
                .iter()
                .sorted_by_key(|(name, is_default)| (!meant.contains(name), !is_default))
                .take(CANDIDATES);
            proposals.extend(ranked.flat_map(|(name, _)| {
                let cost = if meant.contains(name) { 8 } else { 18 };
                self.edit_claim(
                    claim,
                    cost,
                    &format!("the class {name}"),
                    &Edit::set(Field::new("spec.storageClassName"), name),
                )
            }));
        }
        let target = format!("{}/{}", claim.metadata.namespace, claim.name());
        let advice = match class {
            Some(class) if class.can_provision() && node.is_none() => {
                format!("have provisioner {} create the volume; its log says why it has not", class.provisioner)
            }
            Some(class) if class.can_provision() => return proposals,
            Some(class) if self.template_of(claim).is_some() => {
                let command = local_pv_command(&class.metadata.name, "DIR", claim.size());
                let summary = format!(
                    "make a volume for each replica (`{command}` makes one on each node, and with another DIR one more)"
                );
                let ample = StorageClass { provisioner: "by-hand".into(), ..StorageClass::clone(class) };
                proposals.push(served(claim, summary).then([Step::Suppose(Arc::new(move |state| {
                    state.edit_unindexed(|cluster| _ = cluster.insert(ample.clone()));
                }))]));
                return proposals;
            }
            Some(_) => format!(
                "make a volume for claim {}, as `{} --path DIR` does",
                claim.name(),
                command::shell(["berth", "local-pv", "--claim", &target])
            ),
            None => format!("make a class or a volume that serves claim {}", claim.name()),
        };
        proposals.push(served(claim, advice));
        proposals
    }

    /// The position of the StatefulSet's template from which a claim is made.
    fn template_of(self, claim: &PersistentVolumeClaim) -> Option<usize> {
        self.workload?
            .spec
            .volume_claim_templates
            .iter()
            .position(|template| *claim.name() == format!("{}-{}", template.name(), self.pod().name()))
    }

    /// A StatefulSet makes a deleted claim again, from its template, when it makes the pod again.
    fn renewal(self, claim: &PersistentVolumeClaim) -> impl Iterator<Item = Step> {
        let both = [claim_reference(claim), ObjectRef::new(Kind::Pod, &self.pod().metadata)].into_iter();
        both.filter(move |object| self.base.object(object.kind, &object.namespace, &object.name).is_some())
            .map(|object| Step::Change(Change::Delete(object)))
    }

    /// The ways to give a claim, which has no data yet, something else. The last one holds for later replicas too.
    pub(super) fn edit_claim(self, claim: &PersistentVolumeClaim, cost: u32, what: &str, edit: &Edit) -> Vec<Proposal> {
        let direct = Change::Patch(claim_reference(claim), vec![edit.clone()]);
        let must_recreate = direct.needs_recreation(self.base);
        let summary = format!(
            "{} claim {} {}{what}",
            if must_recreate { "recreate" } else { "give" },
            claim.name(),
            if must_recreate { "with " } else { "" }
        );
        let direct = Proposal::new(cost + 10 * u32::from(must_recreate), summary, Step::Change(direct));
        let Some((position, workload)) = self.template_of(claim).zip(self.workload) else {
            return claim.metadata.controller().is_none().then_some(direct).into_iter().collect();
        };
        let edit = edit.under(&Field::new("spec.volumeClaimTemplates").item(position));
        let lasting = Proposal::patch(
            cost + 20,
            format!("recreate the StatefulSet with {what} in its claim template"),
            workload.reference(),
            [edit],
        );
        let lasting =
            lasting.then(self.renewal(claim)).giving_up("the claims of its other replicas stay as they were made");
        (!must_recreate).then_some(direct).into_iter().chain([lasting]).collect()
    }

    /// A new, empty volume for a claim whose own is out of reach for good.
    pub(super) fn start_afresh(self, claim: &PersistentVolumeClaim) -> Option<Proposal> {
        if self.occasion == Occasion::Rehearsal || claim.metadata.controller().is_some() {
            return None;
        }
        let steps: Vec<_> = if self.template_of(claim).is_some() {
            self.renewal(claim).collect()
        } else {
            let unbind = [
                Field::new("spec.volumeName"),
                Field::annotation(annotation::BIND_COMPLETED),
                Field::annotation(annotation::SELECTED_NODE),
            ];
            vec![Step::Change(Change::Patch(claim_reference(claim), unbind.map(Edit::Remove).into()))]
        };
        let is_lost = claim.status.phase == ClaimPhase::Lost;
        let summary = format!("{LOSING} ALL THE DATA of claim {}, start it again on a new, empty volume", claim.name());
        let gives_up = if is_lost {
            "its volume is gone already".into()
        } else {
            format!("the pod no longer sees what volume {} holds", claim.spec.volume_name)
        };
        Some(Proposal { cost: 100, summary, gives_up: vec![gives_up], steps })
    }
}
