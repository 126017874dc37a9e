//! Whose pod a pod is. This is the only place that follows owner references upwards.

use std::sync::Arc;

use crate::api::{Pod, Workload, label};
use crate::{Cluster, Kind, ObjectRef, OwnerKind, OwnerRef};

impl Cluster {
    /// What a pod's author knows it by. It need not be in the input.
    ///
    /// That is the Deployment rather than its ReplicaSet, and the CronJob rather than its Job. Without a workload it is
    /// the custom controller, and without that the pod itself.
    pub fn owner_of(&self, pod: &Pod) -> OwnerRef {
        let Some(controller) = pod.metadata.controller() else {
            return ObjectRef::new(Kind::Pod, &pod.metadata).into();
        };
        // Its node is named as its controller, but it comes from a file.
        if pod.is_mirror() {
            return ObjectRef::new(Kind::Pod, &pod.metadata).into();
        }
        let controller = OwnerRef::new(pod.namespace(), controller);
        let Some(reference) = controller.workload() else { return controller };
        match self.workload(&reference) {
            Some(workload) => workload.parent().map_or(controller, OwnerRef::from),
            None => deployment_by_name(pod, &reference).unwrap_or(controller),
        }
    }

    /// The same, if it is a workload.
    pub fn top_owner(&self, pod: &Pod) -> Option<ObjectRef> {
        self.owner_of(pod).workload()
    }

    /// That workload, if it is in the input.
    pub fn workload_of(&self, pod: &Pod) -> Option<&Arc<Workload>> {
        self.workload(&self.top_owner(pod)?)
    }

    /// A pod's own controller, if that is a workload in the input.
    pub fn controller_of(&self, pod: &Pod) -> Option<&Arc<Workload>> {
        self.workload(&OwnerRef::new(pod.namespace(), pod.metadata.controller()?).workload()?)
    }
}

/// Many dumps leave ReplicaSets out, but their names give the Deployment or the Rollout away.
fn deployment_by_name(pod: &Pod, controller: &ObjectRef) -> Option<OwnerRef> {
    if controller.kind != Kind::ReplicaSet {
        return None;
    }
    let with_hash = |kind: Kind| Some((kind, pod.metadata.labels.get(label::revision_of(kind))?));
    let (kind, hash) = with_hash(Kind::Rollout).or_else(|| with_hash(Kind::Deployment))?;
    let name = controller.name.strip_suffix(hash.as_str())?.strip_suffix('-')?;
    Some(OwnerRef { kind: OwnerKind::Known(kind), namespace: pod.namespace().clone(), name: name.into() })
}
