//! Which objects an answer is about. The model always holds the whole cluster.

use berth_model::api::{LabelSelector, ObjectMeta, Pod, Workload};
use berth_model::{Cluster, Labels, Name};

/// What `-n`, `-A` and `-l` select.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// `None` for every namespace.
    pub namespace: Option<Name>,
    /// Empty for every object.
    pub selector: LabelSelector,
}

impl Scope {
    /// Whether an object is to be reported.
    pub fn includes(&self, metadata: &ObjectMeta) -> bool {
        self.includes_namespace(&metadata.namespace) && self.selector.matches(&metadata.labels)
    }

    /// The same for a workload, which has the labels of its pods beside its own.
    pub fn includes_workload(&self, workload: &Workload) -> bool {
        self.includes_beside(&workload.metadata, &workload.template().metadata.labels)
    }

    /// The same for a pod, which has the labels of its workload beside its own.
    pub fn includes_pod(&self, cluster: &Cluster, pod: &Pod) -> bool {
        if self.selector.is_empty() {
            return self.includes_namespace(pod.namespace());
        }
        match cluster.workload_of(pod) {
            Some(workload) => self.includes_beside(&pod.metadata, &workload.metadata.labels),
            None => self.includes(&pod.metadata),
        }
    }

    fn includes_beside(&self, metadata: &ObjectMeta, further: &Labels) -> bool {
        let mut labels = metadata.labels.clone();
        labels.fill_from(further);
        self.includes_namespace(&metadata.namespace) && self.selector.matches(&labels)
    }

    /// Whether objects in a namespace can be reported. Those outside any always can.
    pub fn includes_namespace(&self, namespace: &Name) -> bool {
        namespace.is_empty() || self.namespace.as_ref().is_none_or(|wanted| wanted == namespace)
    }
}
