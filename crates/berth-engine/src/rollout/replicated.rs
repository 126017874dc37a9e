//! Workloads whose replicas are interchangeable: a Deployment with its rolling update, and the simpler kinds.

use std::sync::Arc;

use berth_model::Kind;
use berth_model::admission::Replica;
use berth_model::api::{IntOrPercent, Pod, RollingUpdate, StrategyType, Workload};

use super::progress::{MAX_STUCK, Rollout};

const DEFAULT_STEP: IntOrPercent = IntOrPercent::Percent(25);
const CLONE_SET_STEP: IntOrPercent = IntOrPercent::Percent(20);

/// How many pods a rolling update may have above the desired number, and how many may be unavailable.
pub fn update_limits(workload: &Workload) -> (usize, usize) {
    let (desired, spec) = (workload.replicas(), &workload.spec);
    let with_defaults = |steps: &RollingUpdate| {
        (steps.max_surge.unwrap_or(DEFAULT_STEP), steps.max_unavailable.unwrap_or(DEFAULT_STEP))
    };
    let (surge, unavailable) = match workload.kind {
        Kind::Deployment if spec.strategy.kind != StrategyType::Recreate => {
            with_defaults(&spec.strategy.rolling_update)
        }
        // A whole set of new pods runs before any old one goes.
        Kind::Rollout if spec.strategy.blue_green.is_some() => return (desired, 0),
        Kind::Rollout => with_defaults(&spec.strategy.canary.clone().unwrap_or_default()),
        Kind::CloneSet => (
            spec.update_strategy.max_surge.unwrap_or(IntOrPercent::Int(0)),
            spec.update_strategy.max_unavailable.unwrap_or(CLONE_SET_STEP),
        ),
        _ => return (0, desired),
    };
    let (surge, unavailable) = (surge.ceil_of(desired), unavailable.floor_of(desired));
    (surge, unavailable.max(usize::from(surge == 0)).min(desired))
}

pub(super) fn play(rollout: &mut Rollout, workload: &Workload, mut pods: Vec<Arc<Pod>>) {
    // The controller deletes the least useful pods first; these come last, to be popped.
    pods.sort_by_key(|pod| (pod.node_name.is_empty(), !pod.is_ready()));
    let (mut current, mut outdated): (Vec<_>, Vec<_>) =
        pods.into_iter().partition(|pod| rollout.revision.includes(pod));
    let desired = rollout.desired;
    current.drain(desired.min(current.len())..).for_each(|surplus| rollout.state.remove_pod(&surplus));
    let existing = current.len();
    rollout.stuck = current.into_iter().filter(|pod| pod.node_name.is_empty()).collect();
    rollout.running = existing - rollout.stuck.len();

    let (surge, unavailable) = update_limits(workload);
    let allowed = |outdated: usize| desired.min((desired + surge).saturating_sub(outdated)).saturating_sub(existing);
    let mut created = 0;
    loop {
        let removable =
            (rollout.available() + outdated.len()).saturating_sub(desired - unavailable).min(outdated.len());
        outdated.drain(outdated.len() - removable..).for_each(|pod| rollout.state.remove_pod(&pod));
        let progress = (rollout.fitting(), rollout.available());
        if removable > 0 {
            rollout.retry_unstarted();
        }
        rollout.retry_stuck();
        while created < allowed(outdated.len()) {
            match rollout.add_replicas(workload, created + 1, allowed(outdated.len()) - created) {
                0 => break,
                added => created += added,
            }
        }
        if (rollout.fitting(), rollout.available()) == progress {
            break;
        }
    }
    // New replicas are alike, so where one does not fit, none does.
    for number in (created..allowed(outdated.len())).take(MAX_STUCK) {
        let pod = rollout.create(workload, Replica::Numbered(number + 1));
        rollout.stuck.push(pod);
    }
    rollout.outdated = outdated.len();
}
