//! Which of a workload's pods were made from its present template.

use std::sync::Arc;

use berth_model::{
    Cluster, Kind, Name, ObjectRef,
    api::{Pod, PodTemplate, Workload, annotation, label},
};

/// Stands for the hash of a template that no controller has seen yet.
const UNSEEN: Name = Name::new_static("new");

/// A workload's present template, as its pods' labels identify it.
pub struct Revision {
    /// The template hash that a new pod gets.
    pub hash: Name,
    /// The label that up-to-date pods have; `None` if pods cannot be told apart and are taken to be up to date.
    mark: Option<(&'static str, Name)>,
}

impl Revision {
    /// Works the revision out from what the workload's controller has recorded.
    pub fn of(cluster: &Cluster, workload: &Workload, pods: &[Arc<Pod>]) -> Self {
        let marked = |key, hash: Name| Self { mark: Some((key, hash.clone())), hash };
        let edited = workload.metadata.annotations.contains(annotation::TEMPLATE_EDITED);
        let newest_label = |key| {
            let newest = pods.iter().max_by_key(|pod| pod.metadata.creation_timestamp);
            newest.and_then(|pod| pod.metadata.labels.get(key)).cloned()
        };
        match workload.kind {
            Kind::Deployment => match replica_set_hash(cluster, workload) {
                Some(hash) => marked(label::POD_TEMPLATE_HASH, hash),
                None if edited => marked(label::POD_TEMPLATE_HASH, UNSEEN),
                None => newest_label(label::POD_TEMPLATE_HASH)
                    .map_or(Self { hash: UNSEEN, mark: None }, |hash| marked(label::POD_TEMPLATE_HASH, hash)),
            },
            Kind::StatefulSet | Kind::DaemonSet if edited => marked(label::CONTROLLER_REVISION_HASH, UNSEEN),
            Kind::StatefulSet if !workload.status.update_revision.is_empty() => {
                marked(label::CONTROLLER_REVISION_HASH, workload.status.update_revision.clone())
            }
            _ => Self {
                hash: newest_label(label::CONTROLLER_REVISION_HASH).unwrap_or(UNSEEN),
                mark: (workload.metadata.annotations.get(annotation::DAEMON_SET_GENERATION))
                    .map(|generation| (label::POD_TEMPLATE_GENERATION, generation.clone())),
            },
        }
    }

    /// Whether a pod of the workload is up to date.
    pub fn includes(&self, pod: &Pod) -> bool {
        self.mark.as_ref().is_none_or(|(key, value)| pod.metadata.labels.get(key) == Some(value))
    }
}

/// The hash of the Deployment's ReplicaSet with the same template, if the input holds any of its ReplicaSets.
fn replica_set_hash(cluster: &Cluster, deployment: &Workload) -> Option<Name> {
    let is_own = |set: &&Arc<Workload>| set.metadata.controller().is_some_and(|owner| owner.name == *deployment.name());
    let mut sets = cluster.workloads_in(Kind::ReplicaSet, &deployment.metadata.namespace).filter(is_own).peekable();
    sets.peek()?;
    let without_hash = |template: &PodTemplate| {
        let mut template = template.clone();
        template.metadata.labels.remove(label::POD_TEMPLATE_HASH);
        template
    };
    // Templates that differ only in what berth does not read look alike; the latest is the one in force.
    let current =
        sets.filter(|set| without_hash(set.template()) == without_hash(deployment.template())).max_by_key(|set| {
            set.metadata.annotations.get(annotation::REVISION).and_then(|revision| revision.parse::<u64>().ok())
        });
    Some(
        current.and_then(|set| set.template().metadata.labels.get(label::POD_TEMPLATE_HASH)).cloned().unwrap_or(UNSEEN),
    )
}

/// A workload's pods, directly or through its ReplicaSets or Jobs, that are neither finished nor terminating.
pub fn active_pods(cluster: &Cluster, workload: &ObjectRef) -> Vec<Arc<Pod>> {
    let is_direct = |pod: &Pod| {
        pod.metadata
            .controller()
            .is_some_and(|owner| owner.name == workload.name && owner.known_kind() == Some(workload.kind))
    };
    (cluster.all_in::<Pod>(&workload.namespace))
        .filter(|pod| pod.is_active() && (is_direct(pod) || cluster.top_owner(pod).as_ref() == Some(workload)))
        .cloned()
        .collect()
}
