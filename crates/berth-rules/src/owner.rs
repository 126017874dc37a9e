//! An owner as the rules see it: the object in which its pods are written, and the next pod that it would make.

use std::sync::Arc;

use berth_engine::owner::{Behaviour, Owner, Replacement};
use berth_engine::rollout::Revision;
use berth_model::admission::{self, Replica};
use berth_model::api::{ObjectMeta, Pod, PodSpec, Workload};
use berth_model::{Cluster, Field, Kind, Name, ObjectRef, OwnerRef};

use crate::{Finding, Label, Severity};

pub struct CheckedOwner {
    /// The nearest object that the input holds.
    pub object: ObjectRef,
    /// What findings call it: its controller, if it has one.
    pub name: OwnerRef,
    /// `None` for a pod.
    pub workload: Option<Arc<Workload>>,
    /// The next pod that it would make, as admitted, before it is given a node.
    pub pod: Pod,
    /// Its pods that are neither finished nor terminating.
    pub pods: Vec<Arc<Pod>>,
}

impl CheckedOwner {
    /// Every owner in a cluster that is worth checking.
    pub fn all(cluster: &Cluster) -> Vec<Self> {
        Owner::all(cluster).into_iter().filter_map(|(owner, pods)| Self::new(cluster, owner, pods)).collect()
    }

    fn new(cluster: &Cluster, owner: Owner, pods: Vec<Arc<Pod>>) -> Option<Self> {
        let (object, pod) = if let Some(workload) = &owner.workload {
            (workload.reference(), next_pod_of(cluster, workload)?)
        } else {
            let first = pods.first()?;
            (ObjectRef::new(Kind::Pod, &first.metadata), next_pod_like(first)?)
        };
        let controller = match &owner.workload {
            Some(workload) => {
                workload.metadata.controller().map(|controller| OwnerRef::new(&object.namespace, controller))
            }
            None => owner.manager,
        };
        Some(Self { object, name: controller.unwrap_or(owner.reference), workload: owner.workload, pod, pods })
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
        !matches!(Behaviour::of(&self.pod).replacement, Replacement::OnItsNode | Replacement::Never)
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

fn next_pod_of(cluster: &Cluster, workload: &Workload) -> Option<Pod> {
    // An operator's old revisions are scaled to zero.
    if workload.ending().is_some() || (workload.metadata.controller().is_some() && workload.replicas() == 0) {
        return None;
    }
    // A patch of an overlay has neither image nor selector.
    let spec = &workload.template().spec;
    if !is_whole(spec) && (workload.spec.selector.is_none() || spec.containers.is_empty()) {
        return None;
    }
    let replica = match workload.kind.acts_as() {
        Kind::DaemonSet => Replica::Unpinned,
        _ => Replica::Numbered(workload.spec.ordinals.start as usize),
    };
    let mut pod = admission::instantiate(workload, replica, &Revision::unseen().hash);
    // A refusal is a reason why the pod gets no node, and comes up as one.
    let _ = admission::admit_pod(cluster, &mut pod);
    Some(pod)
}

fn next_pod_like(pod: &Pod) -> Option<Pod> {
    if pod.is_mirror() || !is_whole(&pod.spec) {
        return None;
    }
    let node_name = if pod.is_manifest() { pod.node_name.clone() } else { Name::default() };
    Some(Pod { node_name, ..pod.clone() })
}

fn is_whole(spec: &PodSpec) -> bool {
    spec.containers.iter().any(|container| !container.image.is_empty())
}
