//! Which of a workload's pods were made from its present template.

use std::sync::Arc;

use berth_model::api::{Pod, PodSpec, PodTemplate, Workload, annotation, label};
use berth_model::{Cluster, Kind, Name, ObjectRef};

/// Stands for the hash of a template that no controller has seen yet.
const UNSEEN: Name = Name::new_static("new");

/// A workload's present template, as its pods' labels identify it.
pub struct Revision {
    /// The template hash that a new pod gets.
    pub hash: Name,
    mark: Mark,
}

/// How an up-to-date pod is known.
enum Mark {
    /// By this label and value.
    Label(&'static str, Name),
    /// The controller's records are missing, so only by looking like the template.
    Likeness(Box<PodSpec>),
}

impl Revision {
    /// Works the revision out from what the workload's controller has recorded.
    pub fn of(cluster: &Cluster, workload: &Workload, pods: &[Arc<Pod>]) -> Self {
        let hash_label = label::revision_of(workload.kind);
        let recorded = match workload.kind {
            Kind::Deployment | Kind::Rollout => replica_set_hash(cluster, workload),
            Kind::StatefulSet | Kind::AdvancedStatefulSet if workload.is_edited() != Some(true) => {
                Some(workload.status.update_revision.clone()).filter(|hash| !hash.is_empty())
            }
            _ => None,
        };
        if let Some(hash) = recorded {
            return Self { mark: Mark::Label(hash_label, hash.clone()), hash };
        }
        let rolls = workload.kind.rolls() || workload.kind == Kind::Job;
        let mark = match workload.metadata.annotations.get(annotation::DAEMON_SET_GENERATION) {
            // These keep the pods that they have, whatever becomes of their template.
            _ if !rolls => Mark::Likeness(Box::default()),
            _ if workload.is_edited() == Some(true) => return Self::unseen(),
            Some(generation) => Mark::Label(label::POD_TEMPLATE_GENERATION, generation.clone()),
            None => Mark::Likeness(Box::new(workload.template().spec.clone())),
        };
        let unnamed = Self { hash: UNSEEN, mark };
        let newest = pods.iter().filter(|pod| unnamed.includes(pod)).max_by_key(|pod| pod.metadata.creation_timestamp);
        match newest.and_then(|pod| pod.metadata.labels.get(hash_label)).cloned() {
            Some(hash) if workload.kind.has_replica_sets() => {
                Self { mark: Mark::Label(hash_label, hash.clone()), hash }
            }
            hash => Self { hash: hash.unwrap_or(UNSEEN), ..unnamed },
        }
    }

    /// A template from which no pod has been made yet.
    pub fn unseen() -> Self {
        Self { hash: UNSEEN, mark: Mark::Label(label::POD_TEMPLATE_HASH, UNSEEN) }
    }

    /// Whether the controller's own records show a pod to be up to date.
    pub fn surely_includes(&self, pod: &Pod) -> bool {
        matches!(self.mark, Mark::Label(..)) && self.includes(pod)
    }

    /// Whether a pod of the workload is up to date.
    pub fn includes(&self, pod: &Pod) -> bool {
        match &self.mark {
            Mark::Label(key, value) => pod.metadata.labels.get(key) == Some(value),
            Mark::Likeness(template) => template.could_become(&pod.spec),
        }
    }
}

/// The hash of the Deployment's ReplicaSet with the same template, if the input holds any of its ReplicaSets.
fn replica_set_hash(cluster: &Cluster, deployment: &Workload) -> Option<Name> {
    let hash_label = label::revision_of(deployment.kind);
    let reference = deployment.reference();
    let mut sets = children(cluster, Kind::ReplicaSet, &reference).peekable();
    sets.peek()?;
    let without_hash = |template: &PodTemplate| {
        let mut template = template.clone();
        template.metadata.labels.remove(hash_label);
        template
    };
    // Templates that differ only in what berth does not read look alike; the latest is the one in force.
    let current =
        sets.filter(|set| without_hash(set.template()) == without_hash(deployment.template())).max_by_key(|set| {
            set.metadata.annotations.get(annotation::REVISION).and_then(|revision| revision.parse::<u64>().ok())
        });
    Some(current.and_then(|set| set.template().metadata.labels.get(hash_label)).cloned().unwrap_or(UNSEEN))
}

/// A workload's ReplicaSets or Jobs.
fn children<'a>(cluster: &'a Cluster, kind: Kind, parent: &'a ObjectRef) -> impl Iterator<Item = &'a Arc<Workload>> {
    cluster.workloads_in(kind, &parent.namespace).filter(|child| {
        // The name rules out most, and costs less than the kind.
        child.metadata.controller().is_some_and(|owner| owner.name == parent.name)
            && child.parent().as_ref() == Some(parent)
    })
}

/// A workload's pods, directly or through its ReplicaSets or Jobs, that are neither finished nor terminating.
pub fn active_pods(cluster: &Cluster, workload: &ObjectRef) -> Vec<Arc<Pod>> {
    let kind = if workload.kind == Kind::CronJob { Kind::Job } else { Kind::ReplicaSet };
    let own: Vec<_> = children(cluster, kind, workload).map(|child| child.name()).collect();
    let is_owned = |pod: &Pod| {
        let Some(owner) = pod.metadata.controller() else { return false };
        // A ReplicaSet that is not in the input is known by its name. Any other pod needs no look-up.
        if !owner.name.starts_with(workload.name.as_str()) && !own.contains(&&owner.name) {
            return false;
        }
        (owner.name == workload.name && owner.known_kind() == Some(workload.kind))
            || (matches!(owner.known_kind(), Some(Kind::ReplicaSet | Kind::Job))
                && cluster.top_owner(pod).as_ref() == Some(workload))
    };
    // Replicas are neighbours, so their owner is looked up once.
    let pods: Vec<_> = cluster.all_in::<Pod>(&workload.namespace).collect();
    let runs = pods.chunk_by(|a, b| a.metadata.owner_references == b.metadata.owner_references);
    runs.filter(|run| is_owned(run[0])).flatten().filter(|pod| pod.is_active()).map(|pod| Arc::clone(pod)).collect()
}
