//! An autoscaler's own Deployment, where the cluster shows it.

use berth_model::digest::AutoscalerOptions;
use berth_model::{Cluster, Kind, ObjectRef};

use crate::rollout::active_pods;

pub(super) struct Controller<T> {
    pub options: T,
    /// A managed autoscaler has no Deployment in the cluster, and is taken to run.
    pub is_running: bool,
}

/// The autoscaler whose options `own` accepts.
pub(super) fn find<T: Default>(cluster: &Cluster, own: impl Fn(AutoscalerOptions) -> Option<T>) -> Controller<T> {
    let found = cluster.workloads().filter_map(|workload| {
        let options = own(AutoscalerOptions::of(&workload.metadata)?)?;
        let pods = active_pods(cluster, &workload.reference());
        let is_down =
            workload.spec.replicas == Some(0) || (!pods.is_empty() && !pods.iter().any(|pod| pod.is_healthy()));
        Some(Controller { options, is_running: !is_down })
    });
    found.max_by_key(|found| found.is_running).unwrap_or(Controller { options: T::default(), is_running: true })
}

/// The autoscalers' workloads that have a healthy pod.
pub(super) fn running(cluster: &Cluster) -> Vec<ObjectRef> {
    let own =
        cluster.workloads_of(Kind::Deployment).filter(|workload| AutoscalerOptions::of(&workload.metadata).is_some());
    own.map(|workload| workload.reference()).filter(|workload| is_up(cluster, workload)).collect()
}

pub(super) fn is_up(cluster: &Cluster, workload: &ObjectRef) -> bool {
    active_pods(cluster, workload).iter().any(|pod| pod.is_healthy())
}
