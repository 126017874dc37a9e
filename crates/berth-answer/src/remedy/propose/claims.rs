//! Claims that have no volume, and the classes that could make one.

use std::sync::Arc;

use berth_engine::schedule::{NodeInfo, State};
use berth_model::admission::{self, Mismatch};
use berth_model::api::{
    ClaimPhase, PersistentVolume, PersistentVolumeClaim, Pod, ReclaimPolicy, StorageClass, VolumePhase, annotation,
};
use berth_model::{Change, Edit, Field, Kind, Name, ObjectRef};
use itertools::Itertools;

use super::{Proposer, Timing};
use crate::remedy::kind::ProposalKind;
use crate::remedy::proposal::{Proposal, Step};
use crate::remedy::{command, local_pv_command};
use crate::words::{list, near};

/// How many volumes, and how many classes, are tried for a claim.
const CANDIDATES: usize = 3;
/// What it adds to a proposal's cost that a claim, or a whole StatefulSet, must be made anew.
const NEW_CLAIM: u32 = 10;
const NEW_STATEFUL_SET: u32 = 20;

fn claim_reference(claim: &PersistentVolumeClaim) -> ObjectRef {
    ObjectRef::new(Kind::PersistentVolumeClaim, &claim.metadata)
}

/// Something outside the API, after which the claim has a volume that any node reaches.
pub(super) fn served(claim: &PersistentVolumeClaim, summary: String) -> Proposal {
    let (object, mut claim) = (claim_reference(claim), claim.clone());
    claim.metadata.deletion_timestamp = None;
    let mut proposal = Proposal::suppose(ProposalKind::ProvideVolume, summary, move |state| {
        state.edit_unindexed(|cluster| admission::provision(cluster, claim.clone(), &StorageClass::default(), None));
    });
    proposal.subject.object = Some(object.into());
    proposal
}

pub(super) fn release_node(claim: &PersistentVolumeClaim) -> Proposal {
    let summary = format!("remove the selected-node annotation from claim {}", claim.name());
    Proposal::patch(
        ProposalKind::ReleaseClaim,
        summary,
        claim_reference(claim),
        [Edit::Remove(Field::annotation(annotation::SELECTED_NODE))],
    )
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
                Proposal::spec(
                    ProposalKind::CorrectClaimName,
                    format!("mount claim {meant} instead of {name}"),
                    [Edit::set(field, meant)],
                )
                .about([name.as_str(), meant])
                .giving_up(format!("it works on whatever {meant} holds"))
            });
        let mut missing = PersistentVolumeClaim::default();
        (missing.metadata.namespace, missing.metadata.name) = (namespace.clone(), name.clone());
        corrected
            .into_iter()
            .chain([served(&missing, format!("create claim {name} in namespace {namespace}"))])
            .collect()
    }

    /// A claim stays for as long as a pod with a node uses it, so waiting helps only if none does.
    pub(super) fn claim_terminating(self, claim: &PersistentVolumeClaim) -> Proposal {
        let name = claim.name();
        let is_user =
            |pod: &&Arc<Pod>| pod.is_active() && !pod.node_name.is_empty() && pod.claim_names().contains(name);
        let users =
            self.today.all_in::<Pod>(&claim.metadata.namespace).filter(is_user).map(|pod| pod.name()).collect_vec();
        let ending = if users.is_empty() {
            format!("wait until claim {name} is deleted")
        } else {
            format!("stop {}, so that the deletion of claim {name} can finish", list(users))
        };
        let Some(volume) = self.base.get::<PersistentVolume>(&claim.spec.volume_name) else {
            return served(claim, format!("{ending}, and create it again"));
        };
        let again = format!(
            "{ending}, then clear the claimRef of volume {0} and create the claim again with volumeName {0}",
            volume.name()
        );
        let mut restored = claim.clone();
        restored.metadata.deletion_timestamp = None;
        let effect = move |state: &mut State| state.edit_unindexed(|cluster| _ = cluster.insert(restored.clone()));
        let proposal = Proposal::suppose(ProposalKind::ProvideVolume, again, effect).about([name]);
        if !matches!(volume.spec.persistent_volume_reclaim_policy, ReclaimPolicy::Delete | ReclaimPolicy::Recycle) {
            return proposal;
        }
        let retain = Edit::set(Field::new("spec.persistentVolumeReclaimPolicy"), "Retain");
        let retain = Change::Patch(ObjectRef::new(Kind::PersistentVolume, &volume.metadata), vec![retain]);
        let summary =
            format!("FIRST set volume {} to Retain, or its data is deleted; then {}", volume.name(), proposal.summary);
        Proposal { summary, ..proposal }.then([Step::Change(retain)])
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
                let kind = if meant.contains(name) { ProposalKind::CorrectClass } else { ProposalKind::ChooseClass };
                self.edit_claim(
                    claim,
                    kind,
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
                let mut proposal = served(claim, summary).then([Step::Suppose(Arc::new(move |state| {
                    state.edit_unindexed(|cluster| _ = cluster.insert(ample.clone()));
                }))]);
                // It is the same proposal for the claim of every replica.
                proposal.subject.object = Some(ObjectRef::new(Kind::StorageClass, &class.metadata).into());
                proposals.push(proposal);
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
    pub(super) fn edit_claim(
        self,
        claim: &PersistentVolumeClaim,
        kind: ProposalKind,
        what: &str,
        edit: &Edit,
    ) -> Vec<Proposal> {
        let direct = Change::Patch(claim_reference(claim), vec![edit.clone()]);
        let must_recreate = direct.needs_recreation(self.base);
        let value = if let Edit::Set(_, value) = edit { Some(value) } else { None };
        let direct = if must_recreate {
            Proposal::change(kind, format!("recreate claim {} with {what}", claim.name()), direct).dearer_by(NEW_CLAIM)
        } else {
            Proposal::change(kind, format!("give claim {} {what}", claim.name()), direct)
        };
        let direct = direct.about(value);
        let Some((position, workload)) = self.template_of(claim).zip(self.workload) else {
            return if claim.metadata.controller().is_none() { vec![direct] } else { vec![] };
        };
        let edit = edit.under(&Field::new("spec.volumeClaimTemplates").item(position));
        let summary = format!("recreate the StatefulSet with {what} in its claim template");
        let lasting = Proposal::patch(kind, summary, workload.reference(), [edit])
            .about(value)
            .dearer_by(NEW_STATEFUL_SET)
            .then(self.renewal(claim))
            .giving_up("the claims of its other replicas stay as they were made");
        if must_recreate { vec![lasting] } else { vec![direct, lasting] }
    }

    /// A new, empty volume for a claim whose own is out of reach for good.
    pub(super) fn start_afresh(self, claim: &PersistentVolumeClaim) -> Option<Proposal> {
        if self.timing == Timing::BeforeDrain || claim.metadata.controller().is_some() {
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
        let gives_up: String = if is_lost {
            "its volume is gone already".into()
        } else {
            format!("the pod no longer sees what volume {} holds", claim.spec.volume_name)
        };
        let proposal = Proposal::new(ProposalKind::DiscardData, "start it again on a new, empty volume", steps);
        Some(
            proposal
                .about([claim.name()])
                .losing(&format!("ALL THE DATA of claim {}", claim.name()))
                .giving_up(gives_up),
        )
    }
}
