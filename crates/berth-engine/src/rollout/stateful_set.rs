//! A StatefulSet: missing replicas in rising order, then outdated ones replaced in falling order.

use std::collections::BTreeMap;
use std::sync::Arc;

use berth_model::admission::Replica;
use berth_model::api::{Pod, PodManagementPolicy, PodSpec, StrategyType, Workload};

use super::progress::{MAX_STUCK, Rollout};

pub(super) fn play(rollout: &mut Rollout, workload: &Workload, pods: &[Arc<Pod>]) {
    let spec = &workload.spec;
    let partition = workload.first_updated_ordinal();
    let (kept, surplus): (Vec<_>, Vec<_>) =
        pods.iter().partition(|pod| pod.ordinal().is_some_and(|n| workload.has_ordinal(n)));
    let by_ordinal: BTreeMap<_, _> = kept.into_iter().filter_map(|pod| Some((pod.ordinal()?, pod))).collect();

    // In order, the controller waits for a Pending pod to be ready before it does anything else, even replace it.
    let in_order = spec.pod_management_policy != PodManagementPolicy::Parallel;
    let mut outdated = Vec::new();
    for (&ordinal, &pod) in by_ordinal.iter().filter(|(_, pod)| !rollout.revision.includes(pod)) {
        if spec.update_strategy.kind == StrategyType::OnDelete
            || ordinal < partition
            || (in_order && pod.node_name.is_empty())
        {
            rollout.held_back.push(pod.clone());
        } else {
            outdated.push(ordinal);
        }
    }
    rollout.running = by_ordinal.iter().filter(|(n, pod)| !pod.node_name.is_empty() && !outdated.contains(n)).count();

    // Below the partition, even a new replica is made from the earlier template, which only its pods still show.
    let mut earlier = workload.clone();
    if let Some(pod) = rollout.held_back.first() {
        earlier.spec.template.spec = PodSpec::clone(&pod.spec);
    }
    for ordinal in workload.ordinals() {
        let pod = match by_ordinal.get(&ordinal) {
            Some(pod) if !pod.node_name.is_empty() || outdated.contains(&ordinal) => continue,
            Some(pod) => Arc::clone(pod),
            None => recreate(rollout, if ordinal < partition { &earlier } else { workload }, ordinal),
        };
        let unstarted = rollout.unstarted.len();
        let is_ready = rollout.place_or_record(pod) && rollout.unstarted.len() == unstarted;
        if !is_ready && (in_order || rollout.stuck.len() == MAX_STUCK) {
            break;
        }
    }
    surplus.iter().for_each(|pod| rollout.state.remove_pod(pod));
    rollout.retry_stuck();
    while rollout.stuck.is_empty()
        && rollout.unstarted.is_empty()
        && let Some(ordinal) = outdated.pop()
    {
        let pod = recreate(rollout, workload, ordinal);
        rollout.place_or_record(pod);
    }
    rollout.outdated = outdated.len();
}

/// A replica keeps its name, so its predecessor must be gone first.
fn recreate(rollout: &mut Rollout, workload: &Workload, ordinal: usize) -> Arc<Pod> {
    let pod = rollout.create(workload, Replica::Numbered(ordinal));
    let is_held = rollout.state.cluster().pod(&pod.reference()).is_some_and(|old| rollout.state.is_held_by_node(old));
    if !is_held {
        rollout.state.remove_pod(&pod);
    }
    pod
}
