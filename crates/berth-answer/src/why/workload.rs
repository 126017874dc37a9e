//! The answer for a workload.

use std::sync::Arc;

use berth_model::{Kind, api::Workload};

use super::{PodAnswer, Report, WorkloadAnswer, diagnosis, pods};
use crate::{
    caveat::remarks,
    words::{agree, count},
};
use berth_engine::{
    caveat::{self, Subject},
    rollout::Rollout,
    schedule::State,
};

/// Adds the answer for a workload to `report`, and returns the cluster with its replicas placed.
pub(super) fn answer(state: &State, workload: &Workload, report: &mut Report) -> State {
    let rollout = Rollout::play(state, workload);
    let first = report.pods.len();
    for (position, placement) in rollout.placed.iter().enumerate() {
        let node = state.index().name(placement.node);
        let summary = format!("would go to {node}");
        // Only the first replica carries the other nodes' reasons; the rest would repeat them at great length.
        let mut diagnosis = match &rollout.before_first {
            Some(before) if position == 0 => {
                super::Diagnosis { summary, ..diagnosis::diagnose(before, &placement.pod) }
            }
            _ => diagnosis::fitting(
                state,
                summary,
                placement.feasible.ones(),
                &caveat::gather(&rollout.state, Subject::Pod(&placement.pod, None)),
            ),
        };
        diagnosis.node = Some(node.clone());
        report.pods.push(PodAnswer::new(state, &placement.pod, Arc::new(diagnosis)));
    }
    report.pods.extend(pods::answer(&rollout.state, state, &rollout.stuck));

    let caveats = caveat::gather(state, Subject::Workload(workload, &rollout));
    report.workloads.push(WorkloadAnswer {
        object: workload.reference(),
        replicas: rollout.desired,
        fit: rollout.fitting(),
        assigned: rollout.running,
        summary: summary(workload, &rollout),
        incomplete: caveats.is_incomplete() || report.pods[first..].iter().any(|pod| pod.diagnosis.incomplete),
        caveats: remarks(&caveats),
        pods: first..report.pods.len(),
    });
    rollout.state
}

fn summary(workload: &Workload, rollout: &Rollout) -> String {
    let (desired, fitting, running) = (rollout.desired, rollout.fitting(), rollout.running);
    match desired {
        0 if workload.kind == Kind::DaemonSet => "selects no node whose taints it tolerates".into(),
        0 => workload.ending().map_or("wants no pods".into(), |ending| format!("has ended as {}", ending.kind)),
        _ if running == desired => format!(
            "has a node for {}",
            if desired == 1 { "its 1 replica".into() } else { format!("all {desired} replicas") }
        ),
        _ if running == 0 => format!("has room for {fitting} of {}", count(desired, "replica")),
        _ => format!(
            "has room for {fitting} of {}, counting {running} already on {}",
            count(desired, "replica"),
            agree(running, "a node", "nodes")
        ),
    }
}
