//! The answer for a workload.

use std::sync::Arc;

use berth_model::{Kind, api::Workload};

use super::{PodAnswer, Report, WorkloadAnswer, answer_pods, caveats::Caveats, diagnosis};
use crate::{
    rollout::{Rollout, update_limits},
    schedule::State,
    words::{agree, count},
};

pub(super) fn answer(state: &State, workload: &Workload, report: &mut Report) {
    let rollout = Rollout::play(state, workload);
    let first = report.pods.len();
    for (position, placement) in rollout.placed.iter().enumerate() {
        let node = state.index().name(placement.node);
        let summary = format!("would go to {node}");
        // Only the first replica carries the other nodes' reasons; the rest would repeat them at great length.
        let mut diagnosis = match rollout.before_first.as_ref().filter(|_| position == 0) {
            Some(before) => super::Diagnosis { summary, ..diagnosis::diagnose(before, &placement.pod) },
            None => diagnosis::fitting(
                state,
                summary,
                placement.feasible.ones(),
                Caveats::of(&rollout.state, &placement.pod, None),
            ),
        };
        diagnosis.node = Some(node.clone());
        report.pods.push(PodAnswer::new(state, &placement.pod, Arc::new(diagnosis)));
    }
    report.pods.extend(answer_pods(&rollout.state, &rollout.stuck));

    let caveats = caveats(state, workload, &rollout);
    report.workloads.push(WorkloadAnswer {
        object: workload.reference(),
        replicas: rollout.desired,
        fit: rollout.fitting(),
        running: rollout.running,
        summary: summary(workload, &rollout),
        incomplete: caveats.incomplete || report.pods[first..].iter().any(|pod| pod.diagnosis.incomplete),
        caveats: caveats.messages,
        pods: first..report.pods.len(),
    });
}

fn summary(workload: &Workload, rollout: &Rollout) -> String {
    let (desired, fitting, running) = (rollout.desired, rollout.fitting(), rollout.running);
    match desired {
        0 if workload.kind == Kind::DaemonSet => "selects no node whose taints it tolerates".into(),
        0 => "wants no pods".into(),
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

fn caveats(state: &State, workload: &Workload, rollout: &Rollout) -> Caveats {
    let mut caveats = Caveats::default();
    let between = match workload.kind {
        Kind::Deployment => Some(Kind::ReplicaSet),
        Kind::CronJob => Some(Kind::Job),
        _ => None,
    };
    caveats.check_readable(state.cluster(), [Kind::Pod].into_iter().chain(between));
    let untried = rollout.desired.saturating_sub(rollout.fitting() + rollout.stuck.len());
    if rollout.outdated > 0 {
        let limits = match (workload.kind, update_limits(workload)) {
            (Kind::Deployment, (surge, unavailable)) => {
                format!(" (maxUnavailable comes to {unavailable}, maxSurge to {surge})")
            }
            _ => String::new(),
        };
        let (pods, stay) = (count(rollout.outdated, "pod"), agree(rollout.outdated, "stays", "stay"));
        caveats.note(format!(
            "The rollout cannot finish: {pods} of an earlier template {stay} until more new ones are ready{limits}."
        ));
    } else if workload.kind == Kind::StatefulSet && untried > 0 {
        caveats.note(format!(
            "{} {} behind the stuck one.",
            count(untried, "later replica"),
            agree(untried, "waits", "wait")
        ));
    }
    if workload.spec.paused || workload.spec.suspend {
        let state = if workload.spec.paused { "paused" } else { "suspended" };
        caveats.note(format!("It is {state}; this is what would happen once it is resumed."));
    }
    if let Some(failure) = workload.condition("ReplicaFailure").filter(|_| rollout.running < rollout.desired) {
        let reason = &failure.reason;
        caveats.doubt(format!(
            "Its controller reports {reason}: a quota or an admission policy, which are not modelled, refuses its pods."
        ));
    }
    caveats
}
