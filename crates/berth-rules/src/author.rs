//! The objects in which people write pods: workloads, and pods that have none.

use std::{collections::BTreeMap, sync::Arc};

use berth_engine::rollout::Revision;
use berth_model::{
    Cluster, Field, Kind, Name, ObjectRef,
    admission::{self, Replica},
    api::{ObjectMeta, Pod, PodSpec, Workload},
};

use crate::{Finding, Label, Severity};

/// One such object, with its pods.
pub struct Author {
    /// The nearest object that the input holds.
    pub object: ObjectRef,
    /// What findings call it: its controller, if it has one that the input lacks.
    pub name: String,
    /// `None` for a pod.
    pub workload: Option<Arc<Workload>>,
    /// The next pod that it would make, as admitted, before it is given a node.
    pub pod: Pod,
    /// Its pods that are neither finished nor terminating.
    pub pods: Vec<Arc<Pod>>,
}

impl Author {
    /// Every author in a cluster.
    pub fn all(cluster: &Cluster) -> Vec<Self> {
        let mut pods: BTreeMap<String, Vec<Arc<Pod>>> = BTreeMap::new();
        for pod in cluster.all::<Pod>().filter(|pod| pod.is_active() && !pod.is_mirror()) {
            let name =
                cluster.top_owner(pod).map_or_else(|| name_of(Kind::Pod, &pod.metadata), |owner| owner.to_string());
            pods.entry(name).or_default().push(pod.clone());
        }
        let mut authors = Vec::new();
        for workload in cluster.workloads() {
            let own = pods.remove(&workload.reference().to_string()).unwrap_or_default();
            let is_made = workload.metadata.controller().is_some();
            let is_top = workload.parent().is_none();
            // An operator's old revisions are scaled to zero, and a patch of an overlay has neither image nor selector.
            let is_in_use = workload.ending().is_none() && !(is_made && workload.replicas() == 0);
            let has_selector = workload.spec.selector.is_some() && !workload.template().spec.containers.is_empty();
            if is_top && is_in_use && (has_selector || is_whole(&workload.template().spec)) {
                authors.push(Self::of_workload(cluster, workload, own));
            }
        }
        let alone = pods.into_iter().filter_map(|(name, pods)| {
            let first = pods.first().filter(|first| is_whole(&first.spec))?;
            let node_name = if first.is_manifest() { first.node_name.clone() } else { Name::default() };
            let pod = Pod { node_name, ..Pod::clone(first) };
            Some(Self { object: ObjectRef::new(Kind::Pod, &pod.metadata), name, workload: None, pod, pods })
        });
        authors.extend(alone);
        authors
    }

    fn of_workload(cluster: &Cluster, workload: &Arc<Workload>, pods: Vec<Arc<Pod>>) -> Self {
        let replica = match workload.kind {
            Kind::DaemonSet => Replica::Unpinned,
            _ => Replica::Numbered(workload.spec.ordinals.start as usize),
        };
        let mut pod = admission::instantiate(workload, replica, &Revision::unseen().hash);
        // A refusal is a reason why the pod gets no node, and comes up as one.
        let _ = admission::admit_pod(cluster, &mut pod);
        let name = name_of(workload.kind, &workload.metadata);
        Self { object: workload.reference(), name, workload: Some(workload.clone()), pod, pods }
    }

    /// The pod spec as it is written, before admission.
    pub fn spec(&self) -> &PodSpec {
        self.workload.as_ref().map_or(&self.pod.spec, |workload| &workload.template().spec)
    }

    /// Where that is.
    pub fn spec_field(&self) -> Field {
        self.workload.as_ref().map(|workload| workload.template_field()).unwrap_or_default().at("spec")
    }

    pub fn metadata(&self) -> &ObjectMeta {
        self.workload.as_ref().map_or(&self.pod.metadata, |workload| &workload.metadata)
    }

    /// Whether a drain evicts its pods, and something then replaces them.
    pub fn is_moved_by_drain(&self) -> bool {
        !self.pod.is_node_agent() && !self.is_bare()
    }

    /// Whether it is a pod without a controller.
    pub fn is_bare(&self) -> bool {
        self.pod.metadata.controller().is_none()
    }

    /// Whether its pods end by themselves.
    pub fn is_batch(&self) -> bool {
        matches!(self.object.kind, Kind::Job | Kind::CronJob)
    }

    /// Whether the cluster's controllers have yet to act on it.
    pub fn is_new(&self) -> bool {
        self.workload.as_ref().is_some_and(|workload| workload.is_from_manifest())
    }

    /// A remark on a field of its pod spec.
    pub fn label(&self, field: &Field, text: impl Into<String>) -> Label {
        Label::new(&self.object, self.spec_field().join(field), text)
    }

    pub fn finding(&self, severity: Severity, at: Label, message: impl Into<String>) -> Finding {
        Finding { object: self.name.clone(), ..Finding::new(severity, at, message) }
    }
}

fn name_of(kind: Kind, metadata: &ObjectMeta) -> String {
    match metadata.controller() {
        Some(owner) => format!("{}/{}/{}", owner.kind, metadata.namespace, owner.name),
        None => ObjectRef::new(kind, metadata).to_string(),
    }
}

fn is_whole(spec: &PodSpec) -> bool {
    spec.containers.iter().any(|container| !container.image.is_empty())
}
