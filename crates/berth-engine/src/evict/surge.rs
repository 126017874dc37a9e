//! When a careful drain starts a further replica before it evicts one. The rehearsal and the real drain share this.

use std::sync::Arc;

use berth_model::{
    Kind, Name,
    api::{AccessMode, LabelSelector, PersistentVolumeClaim, Pod, StrategyType, Workload, WorkloadSelector},
};
use itertools::Itertools;

use super::{Refusal, decide};
use crate::schedule::State;

/// The kind and name of what keeps a pod's replicas serving. `None` for a Job's pod, a node's own, and a bare one.
pub fn service_of(state: &State, pod: &Pod) -> Option<(Name, Name)> {
    let controller = pod.metadata.controller().filter(|_| !pod.is_node_agent())?;
    match state.cluster().top_owner(pod) {
        Some(top) if matches!(top.kind, Kind::Job | Kind::CronJob) => None,
        Some(top) => Some((top.kind.name().into(), top.name)),
        None => Some((controller.kind.clone(), controller.name.clone())),
    }
}

/// Every pod of the same service, this one too if it still exists.
pub fn replicas_of<'a>(state: &'a State, pod: &Pod) -> Vec<&'a Arc<Pod>> {
    let Some(service) = service_of(state, pod) else { return vec![] };
    let workload = state.cluster().top_owner(pod).and_then(|top| state.cluster().workload(&top));
    let selector = match workload.and_then(|workload| workload.spec.selector.clone()) {
        Some(WorkloadSelector::Selector(selector)) => selector,
        Some(WorkloadSelector::Map(match_labels)) => LabelSelector { match_labels, ..LabelSelector::default() },
        None => LabelSelector::default(),
    };
    state
        .select_pods(pod.namespace(), &selector)
        .filter(|other| service_of(state, other).as_ref() == Some(&service))
        .collect()
}

/// Whether evicting a pod would leave its service without a ready replica.
pub fn is_last_ready(state: &State, pod: &Pod) -> bool {
    pod.is_healthy() && replicas_of(state, pod).iter().filter(|other| other.is_healthy()).count() == 1
}

/// The Deployment to give one more replica, if without it the pod is refused or is the last that is ready.
pub fn wanted_for<'a>(state: &'a State, pod: &Pod) -> Option<&'a Arc<Workload>> {
    let cluster = state.cluster();
    let deployment =
        cluster.top_owner(pod).filter(|top| top.kind == Kind::Deployment).and_then(|top| cluster.workload(&top))?;
    let helps = match decide(state, pod) {
        Ok(()) => is_last_ready(state, pod),
        Err(Refusal::Budget(standing)) => {
            let minimum = standing.budget.spec.min_available.filter(|_| standing.failure.is_none());
            minimum.is_some_and(|minimum| standing.healthy + 1 > minimum.ceil_of(standing.expected + 1))
        }
        Err(Refusal::Overlap(_)) => false,
    };
    (helps && pod.is_healthy() && hindrance(state, deployment, pod).is_none()).then_some(deployment)
}

/// Why a Deployment must not get a further replica, as a clause.
pub fn hindrance(state: &State, deployment: &Workload, pod: &Pod) -> Option<String> {
    let cluster = state.cluster();
    let claims = pod.spec.volumes.iter().filter_map(|volume| volume.persistent_volume_claim.as_ref());
    let mut claims =
        claims.filter_map(|source| cluster.get_in::<PersistentVolumeClaim>(pod.namespace(), &source.claim_name));
    let is_shared = |mode: &AccessMode| matches!(mode, AccessMode::ReadWriteMany | AccessMode::ReadOnlyMany);
    if let Some(claim) = claims.find(|claim| !claim.spec.access_modes.iter().any(is_shared)) {
        return Some(format!("two nodes cannot use its claim {}", claim.name()));
    }
    if let Some(autoscaler) = cluster
        .autoscaler_of(&deployment.reference())
        .filter(|own| own.spec.max_replicas as usize <= deployment.replicas())
    {
        return Some(format!("it is at the maximum of autoscaler {}", autoscaler.metadata.name));
    }
    if deployment.spec.strategy.kind == StrategyType::Recreate {
        return Some("its strategy is Recreate, so its pods may not be meant to overlap".into());
    }
    let replica_sets =
        replicas_of(state, pod).into_iter().filter(|other| other.is_active()).map(|other| other.metadata.controller());
    (!{ replica_sets }.all_equal()).then(|| "it is in the middle of a rollout".into())
}
