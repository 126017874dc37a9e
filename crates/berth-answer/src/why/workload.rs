//! The answer for a workload.

use std::collections::BTreeMap;
use std::sync::Arc;

use berth_engine::autoscaler::Autoscalers;
use berth_engine::caveat::{self, Subject};
use berth_engine::gates::{FailingContainer, StartFailure};
use berth_engine::rollout::{Rollout, active_pods};
use berth_engine::schedule::{State, creation};
use berth_model::Kind;
use berth_model::api::Workload;
use itertools::Itertools;

use super::{PodAnswer, Report, WorkloadAnswer, assigned, diagnosis, pods};
use crate::caveat::remarks;
use crate::explain::scale_up;
use crate::launched::Launched;
use crate::words::{agree, count};
use crate::{explain, remedy};

/// Adds the answer for a workload to `report`, and returns the cluster with its replicas placed.
pub(super) fn answer(
    state: &State,
    grown: &mut State,
    autoscalers: &Autoscalers,
    workload: &Workload,
    wants_remedies: bool,
    report: &mut Report,
) -> State {
    let rollout = Rollout::play(state, workload);
    let first = report.pods.len();
    let mut unstarted: BTreeMap<_, _> =
        rollout.unstarted.iter().map(|waiting| (waiting.pod.reference(), waiting)).collect();
    let mut remedies = if wants_remedies { None } else { Some(vec![]) };
    for (position, placement) in rollout.placed.iter().enumerate() {
        let node = state.index().name(placement.node);
        let summary = format!("would go to {node}");
        // Only the first replica carries the other nodes' reasons; the rest would repeat them at great length.
        let mut diagnosis = match &rollout.before_first {
            Some(before) if position == 0 => {
                super::Diagnosis { summary, ..diagnosis::diagnose(before, autoscalers, &placement.pod) }
            }
            _ => diagnosis::fitting(
                state,
                summary,
                placement.feasible.ones(),
                &caveat::gather(&rollout.state, Subject::Pod(&placement.pod, None)),
            ),
        };
        diagnosis.node = Some(node.clone());
        diagnosis.start_failure = None;
        if let Some(failure) = unstarted.remove(&placement.pod.reference()) {
            diagnosis = diagnosis::not_starting(diagnosis, node, &failure.failure);
            diagnosis
                .remedies
                .clone_from(remedies.get_or_insert_with(|| remedy::for_pod(state, autoscalers, &placement.pod)));
        }
        report.pods.push(PodAnswer::new(state, &placement.pod, Arc::new(diagnosis)));
    }
    let stuck = unstarted.into_values().map(|waiting| &waiting.pod).chain(&rollout.stuck).cloned().collect_vec();
    let mut judged = pods::Judged::new(&rollout.state, autoscalers, &stuck);
    if wants_remedies {
        report.search_cut_short |= !judged.add_remedies(if autoscalers.is_empty() { state } else { grown });
    }
    report.pods.extend(judged.answers());

    let mut caveats = caveat::gather(state, Subject::Workload(workload, &rollout));
    let mut summary = summary(state, workload, &rollout);
    let mut launched = vec![];
    if !autoscalers.is_empty() {
        let (larger, provisioned) = autoscalers.roll_out(grown, workload);
        caveats.add_scaling(provisioned.launches.iter().map(|launch| &launch.new), provisioned.doubts.iter().cloned());
        launched = Launched::all_of(&provisioned.launches);
        if !launched.is_empty() {
            summary = format!("{summary}; it has room for {} if {}", larger.fitting(), Launched::condition(&launched));
        }
        if let Some((group, limit)) = provisioned.unserved.iter().find_map(|(_, answer)| answer.limit()) {
            summary = format!(
                "{summary}; no node comes for the rest, since {}",
                scale_up::limit(&scale_up::group(group), limit)
            );
        }
        *grown = larger.state;
    }
    report.workloads.push(WorkloadAnswer {
        object: workload.reference(),
        replicas: rollout.desired,
        fit: rollout.fitting(),
        assigned: rollout.running,
        launched,
        summary,
        incomplete: caveats.is_incomplete() || report.pods[first..].iter().any(|pod| pod.diagnosis.incomplete),
        caveats: remarks(&caveats),
        pods: first..report.pods.len(),
    });
    rollout.state
}

/// The count, and then whatever stops a replica at another gate than the scheduler's.
fn summary(state: &State, workload: &Workload, rollout: &Rollout) -> String {
    let room = room(workload, rollout);
    let refused = rollout
        .stuck
        .iter()
        .filter(|pod| pod.is_manifest())
        .find_map(|pod| Some((pod, creation::check(&rollout.state, pod).err()?)));
    if let Some((pod, refusal)) = refused {
        return format!("{room}, and a new pod cannot exist: {}", explain::not_created(&rollout.state, pod, &refusal));
    }
    let placed = rollout.unstarted.iter().find(|waiting| !matches!(waiting.failure, StartFailure::BrokenRevision(_)));
    if let Some(waiting) = placed {
        return format!(
            "{room}, but {} cannot start: {}",
            waiting.pod.name(),
            explain::start_failure(&waiting.failure)
        );
    }
    let pods = active_pods(state.cluster(), &workload.reference());
    let mut staying = pods.iter().filter(|pod| rollout.state.cluster().pod(&pod.reference()).is_some());
    let trouble = staying.find_map(|pod| match FailingContainer::of(state, pod) {
        Some(failing) => Some(explain::failing_container(&failing)),
        None => Some(format!("{} does not start: {}", pod.name(), assigned::setup_trouble(state, pod)?)),
    });
    match trouble {
        Some(trouble) => format!("{room}, but {trouble}"),
        None => room,
    }
}

fn room(workload: &Workload, rollout: &Rollout) -> String {
    let (desired, fitting, running) = (rollout.desired, rollout.fitting(), rollout.running);
    match desired {
        0 if workload.kind.acts_as() == Kind::DaemonSet => "selects no node whose taints it tolerates".into(),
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
