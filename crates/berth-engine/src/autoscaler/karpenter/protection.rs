//! How a pod keeps Karpenter from evicting it.

use std::sync::Arc;

use berth_model::Cluster;
use berth_model::api::{Pod, UnhealthyPodEvictionPolicy, annotation};
use itertools::Itertools;
use jiff::SignedDuration;

use super::usage::DISRUPTED;
use crate::autoscaler::removal::PodHold;
use crate::evict::BudgetStatus;
use crate::schedule::{NodeInfo, State};

/// The pod's `do-not-disrupt`, if that is in force.
pub fn protection(cluster: &Cluster, pod: &Pod) -> Option<PodHold> {
    if !pod.is_active() {
        return None;
    }
    let value = pod.metadata.annotations.get(annotation::DO_NOT_DISRUPT)?;
    if value == "true" {
        return Some(PodHold::DoNotDisrupt(None));
    }
    let period = value.parse::<SignedDuration>().ok().filter(SignedDuration::is_positive)?;
    let until = pod.start_time.and_then(|start| start.checked_add(period).ok());
    let is_over = until.zip(cluster.time()).is_some_and(|(until, now)| until <= now);
    if is_over { None } else { Some(PodHold::DoNotDisrupt(until)) }
}

/// Whether the pod's `do-not-disrupt` is a period, and not for good.
pub fn is_protected_for_a_time(pod: &Pod) -> bool {
    pod.metadata.annotations.get(annotation::DO_NOT_DISRUPT).is_some_and(|value| value != "true")
}

/// Whether Karpenter's drain evicts the pod. It leaves those that could come straight back.
pub fn is_drained(pod: &Pod) -> bool {
    pod.is_active() && !pod.is_mirror() && !pod.spec.tolerates(&DISRUPTED)
}

fn budget_hold(state: &State, pod: &Pod) -> Option<PodHold> {
    if !is_drained(pod) {
        return None;
    }
    let budgets = state.budgets_of(pod).cloned().collect_vec();
    let [budget] = budgets.as_slice() else {
        return if budgets.is_empty() { None } else { Some(PodHold::Overlap(budgets)) };
    };
    let is_freed =
        budget.spec.unhealthy_pod_eviction_policy == UnhealthyPodEvictionPolicy::AlwaysAllow && !pod.is_ready();
    if is_freed || BudgetStatus::of(state, budget).allowed() > 0 { None } else { Some(PodHold::Budget(budget.clone())) }
}

/// How the pods of the node keep Karpenter from beginning with it.
pub fn pod_holds(state: &State, node: &NodeInfo) -> Vec<(Arc<Pod>, PodHold)> {
    let of_pod = |pod: &Arc<Pod>| {
        let holds = protection(state.cluster(), pod).into_iter().chain(budget_hold(state, pod));
        holds.map(|hold| (pod.clone(), hold)).collect_vec()
    };
    node.pods.iter().sorted_by_key(|pod| pod.key()).flat_map(of_pod).collect()
}
