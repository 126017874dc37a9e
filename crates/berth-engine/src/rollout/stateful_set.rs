//! A StatefulSet: missing replicas in rising order, then outdated ones replaced in falling order.

use std::sync::Arc;

use berth_model::{
    admission::Replica,
    api::{Pod, Workload},
};
use rustc_hash::FxHashMap;

use super::{MAX_STUCK, Rollout};

pub(super) fn play(rollout: &mut Rollout, workload: &Workload, pods: &[Arc<Pod>]) {
    let spec = &workload.spec;
    let start = spec.ordinals.start as usize;
    let ordinals = start..start + rollout.desired;
    let ordinal_of = |pod: &Pod| pod.name().rsplit('-').next()?.parse().ok().filter(|n| ordinals.contains(n));
    let by_ordinal: FxHashMap<usize, _> = pods.iter().filter_map(|pod| Some((ordinal_of(pod)?, pod))).collect();
    let is_due = |rollout: &Rollout, ordinal: usize, pod: &Pod| {
        spec.update_strategy.kind != "OnDelete"
            && ordinal >= start + spec.update_strategy.rolling_update.partition as usize
            && !rollout.revision.includes(pod)
    };
    let scheduled = by_ordinal.iter().filter(|(_, pod)| !pod.node_name.is_empty());
    let mut outdated: Vec<_> =
        scheduled.clone().filter(|(n, pod)| is_due(rollout, **n, pod)).map(|(n, _)| *n).collect();
    outdated.sort_unstable();
    rollout.running = scheduled.count() - outdated.len();

    let in_order = spec.pod_management_policy != "Parallel";
    for ordinal in ordinals.clone() {
        let pod = match by_ordinal.get(&ordinal) {
            Some(pod) if !pod.node_name.is_empty() => continue,
            Some(pod) if !is_due(rollout, ordinal, pod) => Arc::clone(pod),
            _ => recreate(rollout, workload, ordinal),
        };
        if !rollout.place_or_record(pod) && (in_order || rollout.stuck.len() == MAX_STUCK) {
            break;
        }
    }
    rollout.retry_stuck();
    while rollout.stuck.is_empty()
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
    rollout.state.remove_pod(&pod);
    pod
}
