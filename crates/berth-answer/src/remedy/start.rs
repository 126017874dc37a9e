//! Proposals for a pod that has a node and does not start there.

use std::sync::Arc;

use berth_engine::gates::{DiskInUse, FailingContainer, StartFailure};
use berth_engine::rollout::active_pods;
use berth_engine::schedule::State;
use berth_model::api::{AccessMode, ConfigMap, PersistentVolume, PersistentVolumeClaim, Pod, StrategyType, label};
use berth_model::{Change, Cluster, Edit, Field, Kind, Name, ObjectRef};
use itertools::Itertools;
use serde_json::json;

use super::editor::Editor;
use super::kind::ProposalKind;
use super::proposal::{Proposal, Step};
use super::unready::mend;

/// `cluster` is the one in which the remedy is used. Edits of the spec are still to be resolved.
pub(super) fn proposals(cluster: &Cluster, editor: &Editor, pod: &Pod, failure: &StartFailure) -> Vec<Proposal> {
    match failure {
        StartFailure::DiskInUse(disk) => for_disk(cluster, editor, pod, disk),
        StartFailure::OtherOs { wanted, .. } => {
            let edit = Edit::set(Field::new("nodeSelector").key(label::OS), wanted);
            vec![Proposal::spec(
                ProposalKind::SelectOs,
                format!("add {}={wanted} to its nodeSelector", label::OS),
                [edit],
            )]
        }
        StartFailure::NodeNotReady(_) => vec![],
        StartFailure::NoConfigMap(name) => vec![create_config_map(pod.namespace(), name)],
        StartFailure::BrokenRevision(failing) => {
            roll_back(cluster, editor, failing).into_iter().chain(mend([&failing.pod].into_iter())).collect()
        }
    }
}

fn for_disk(
    cluster: &Cluster,
    editor: &Editor,
    pod: &Pod,
    DiskInUse { claim, holder, .. }: &DiskInUse,
) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    let is_sibling = holder.as_ref().is_some_and(|holder| cluster.owner_of(holder) == cluster.owner_of(pod));
    if let Some(deployment) = editor.workload(cluster)
        && deployment.kind.can_surge()
        && is_sibling
    {
        if deployment.replicas() > 1 {
            let summary =
                format!("scale {} {} from {} replicas to 1", deployment.kind, deployment.name(), deployment.replicas());
            let scale = Proposal::patch(
                ProposalKind::ScaleDown,
                summary,
                deployment.reference(),
                [Edit::set(Field::new("spec.replicas"), 1)],
            );
            proposals.push(scale.giving_up("it has one replica"));
        } else if deployment.kind == Kind::Deployment && deployment.spec.strategy.kind != StrategyType::Recreate {
            let summary = format!("give Deployment {} the strategy Recreate", deployment.name());
            let edit = Edit::Set(Field::new("spec.strategy"), json!({"type": "Recreate"}));
            let recreate = Proposal::patch(ProposalKind::UnblockRollout, summary, deployment.reference(), [edit]);
            proposals.push(recreate.about(["Recreate"]).giving_up("it has no ready pod during each rollout"));
        }
    }
    if let Some(holder) = holder
        && let Some(labels) = cluster.workload_of(holder).map(|workload| &workload.template().metadata.labels)
        && !labels.is_empty()
    {
        let term = json!({"labelSelector": {"matchLabels": labels}, "topologyKey": label::HOSTNAME});
        let field = Field::new("affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution");
        let summary = format!("keep it on the node of the pods with {labels}, by pod affinity");
        let together = Proposal::spec(ProposalKind::KeepWithDisk, summary, [Edit::Append(field, term)]);
        proposals.push(together.about([labels]).giving_up("one node must have room for all of them"));
    }
    proposals.extend(share_volume(cluster, pod.namespace(), claim));
    proposals
}

fn share_volume(cluster: &Cluster, namespace: &Name, claim: &Name) -> Option<Proposal> {
    let bound = cluster.get_in::<PersistentVolumeClaim>(namespace, claim)?;
    let mut shared = PersistentVolume::clone(cluster.get(&bound.spec.volume_name)?);
    shared.spec.access_modes = vec![AccessMode::ReadWriteMany];
    let effect = move |state: &mut State| state.edit_unindexed(|cluster| _ = cluster.insert(shared.clone()));
    let summary = format!("move the data of claim {claim} to a ReadWriteMany volume");
    Some(Proposal::suppose(ProposalKind::MoveData, summary, effect).about([namespace, claim]))
}

fn create_config_map(namespace: &Name, name: &Name) -> Proposal {
    let mut restored = ConfigMap::default();
    (restored.metadata.namespace, restored.metadata.name) = (namespace.clone(), name.clone());
    let effect = move |state: &mut State| state.edit_unindexed(|cluster| _ = cluster.insert(restored.clone()));
    Proposal::suppose(
        ProposalKind::CreateConfigMap,
        format!("create ConfigMap {name} in namespace {namespace}"),
        effect,
    )
    .about([namespace, name])
}

/// Gives the template the images of a pod that is ready. If they are the same, berth does not see what has changed.
fn roll_back(cluster: &Cluster, editor: &Editor, failing: &FailingContainer) -> Option<Proposal> {
    let workload = editor.workload(cluster)?;
    let pods = active_pods(cluster, &workload.reference());
    let working: &Arc<Pod> = pods.iter().find(|pod| pod.is_ready())?;
    let (mut edits, mut images) = (Vec::new(), Vec::new());
    for (field, container) in workload.template().spec.containers_with_fields() {
        let earlier = working.spec.all_containers().find(|earlier| earlier.name == container.name)?;
        if earlier.image != container.image {
            edits.push(Edit::set(workload.template_field().at("spec").join(&field).at("image"), &earlier.image));
            images.push(&earlier.image);
        }
    }
    if edits.is_empty() {
        return None;
    }
    let summary =
        format!("roll {} {} back to {}", workload.kind, workload.name(), images.iter().unique().join(" and "));
    let proposal = Proposal::patch(ProposalKind::RollBack, summary, workload.reference(), edits)
        .giving_up("the new version is not rolled out");
    // A StatefulSet waits for its broken pod to get ready, and never replaces it.
    let deletion = Step::Change(Change::Delete(ObjectRef::new(Kind::Pod, &failing.pod.metadata)));
    Some(if workload.kind.acts_as() == Kind::StatefulSet { proposal.then([deletion]) } else { proposal })
}
