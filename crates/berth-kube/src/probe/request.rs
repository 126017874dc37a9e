//! The pod that a controller would send, with all the fields that the model leaves out.

use std::sync::Arc;

use berth_model::admission::{self, Replica};
use berth_model::api::{Pod, Workload};
use berth_model::{Kind, ObjectRef};
use serde_json::{Value, json};

/// What a new pod is made from.
pub(super) enum Source {
    Template(Arc<Workload>),
    /// A custom controller's template is not known.
    Copy(Arc<Pod>),
}

impl Source {
    pub fn object(&self) -> ObjectRef {
        match self {
            Self::Template(workload) => workload.reference(),
            Self::Copy(pod) => ObjectRef::new(Kind::Pod, &pod.metadata),
        }
    }

    /// The new pod as berth's model has it, before admission.
    pub fn modelled(&self) -> Pod {
        match self {
            Self::Template(workload) => {
                let replica =
                    if workload.kind.acts_as() == Kind::DaemonSet { Replica::Unpinned } else { Replica::Numbered(0) };
                admission::instantiate(workload, replica, &"probe".into())
            }
            Self::Copy(pod) => Pod::clone(pod),
        }
    }

    /// The ServiceAccount in `kube-system` that creates the pod, where each controller has its own.
    pub fn controller_account(&self) -> Option<&'static str> {
        match self.object().kind {
            Kind::Deployment | Kind::ReplicaSet => Some("replicaset-controller"),
            Kind::StatefulSet => Some("statefulset-controller"),
            Kind::DaemonSet => Some("daemon-set-controller"),
            Kind::ReplicationController => Some("replication-controller"),
            Kind::Job | Kind::CronJob => Some("job-controller"),
            _ => None,
        }
    }

    /// `stored` is [`Self::object`] as the API server has it.
    pub fn body(&self, stored: &Value) -> Option<Value> {
        let modelled = self.modelled();
        let (written, mut spec) = match self {
            Self::Template(workload) => {
                let template = workload.template_field().get(stored)?;
                (&template["metadata"], template["spec"].as_object()?.clone())
            }
            Self::Copy(_) => (&stored["metadata"], stored["spec"].as_object()?.clone()),
        };
        if matches!(self, Self::Copy(_)) {
            // The API server fills these in, and refuses a new pod that has them.
            for key in ["nodeName", "priority", "preemptionPolicy", "overhead", "ephemeralContainers"] {
                spec.remove(key);
            }
        }
        let mut volumes = spec.get("volumes").and_then(Value::as_array).cloned().unwrap_or_default();
        // A StatefulSet's controller adds those of its claim templates.
        for volume in modelled.spec.volumes.iter().filter(|volume| volume.persistent_volume_claim.is_some()) {
            if volumes.iter().all(|known| known["name"] != volume.name.as_str()) {
                volumes.push(json!(volume));
            }
        }
        spec.insert("volumes".into(), volumes.into());
        let mut owners = modelled.metadata.owner_references.clone();
        // Policies tell a controller's pod by its owner, and a Deployment's or a CronJob's is one level down.
        for owner in &mut owners {
            match owner.known_kind() {
                Some(Kind::Deployment) => owner.kind = Kind::ReplicaSet.name().into(),
                Some(Kind::CronJob) => owner.kind = Kind::Job.name().into(),
                _ => {}
            }
        }
        // A StatefulSet's own names are taken, and a dry run finds that out too.
        let metadata = json!({
            "generateName": format!("{}-", self.object().name), "labels": modelled.metadata.labels,
            "annotations": written["annotations"], "ownerReferences": owners,
        });
        Some(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}))
    }
}
