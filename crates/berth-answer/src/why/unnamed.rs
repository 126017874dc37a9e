//! What `why` looks at when it is given no names.

use std::sync::Arc;

use berth_engine::gates::FailingContainer;
use berth_engine::owner::Owner;
use berth_engine::rollout::Rollout;
use berth_engine::schedule::{State, creation};
use berth_engine::scope::Scope;
use berth_model::api::{Phase, Pod, Workload};
use berth_model::{Coverage, Kind, ObjectRef};
use rayon::prelude::*;

use super::{Failing, assigned};

/// Everything in scope that is in trouble at one of the gates.
#[derive(Default)]
pub(super) struct Troubled {
    /// The workloads whose missing pods are refused.
    pub refused: Vec<Arc<Workload>>,
    /// Those that are short of pods for no visible reason.
    pub short: Vec<ObjectRef>,
    /// The other pods that wait for a node, or that would start on another.
    pub pods: Vec<Arc<Pod>>,
    /// Those that fail for another reason.
    pub failing: Vec<Failing>,
}

/// The workloads in scope that may lack pods, each with those that it has.
pub(super) fn suspects(state: &State, scope: &Scope) -> Vec<(Arc<Workload>, Vec<Arc<Pod>>)> {
    // Without pods, every workload would seem to be short.
    if state.cluster().coverage(Kind::Pod) == Coverage::Absent {
        return vec![];
    }
    let workloads = Owner::all(state.cluster()).into_iter().filter_map(|(owner, pods)| Some((owner.workload?, pods)));
    workloads
        .filter(|(workload, pods)| scope.includes_workload(workload) && may_lack_pods(state, workload, pods))
        .collect()
}

pub(super) fn find(state: &State, scope: &Scope) -> Troubled {
    let (cluster, mut troubled) = (state.cluster(), Troubled::default());
    let suspects = suspects(state, scope);
    let verdicts: Vec<_> = suspects.par_iter().map(|(workload, _)| is_refused(state, workload)).collect();
    for ((workload, pods), is_refused) in suspects.into_iter().zip(verdicts) {
        if is_refused {
            troubled.refused.push(workload);
        } else if is_unexplained(&workload, &pods) && cluster.coverage(Kind::Pod) == Coverage::Present {
            troubled.short.push(workload.reference());
        }
    }
    let is_told =
        |pod: &Pod| troubled.refused.iter().any(|workload| cluster.top_owner(pod) == Some(workload.reference()));
    for pod in cluster.all::<Pod>().filter(|pod| !pod.is_ready() && scope.includes_pod(cluster, pod)) {
        if pod.is_unscheduled() || is_misplaced(state, pod) {
            if !is_told(pod) {
                troubled.pods.push(pod.clone());
            }
        } else {
            troubled.failing.extend(failing(state, pod));
        }
    }
    troubled
}

fn failing(state: &State, pod: &Arc<Pod>) -> Option<Failing> {
    let (reason, message) = match FailingContainer::of(state, pod) {
        Some(FailingContainer { waiting, .. }) => (waiting.reason, waiting.message.into()),
        None => ("ContainerCreating".into(), assigned::setup_trouble(state, pod)?),
    };
    Some(Failing { pod: pod.reference(), reason, message })
}

fn may_lack_pods(state: &State, workload: &Workload, pods: &[Arc<Pod>]) -> bool {
    if workload.is_from_manifest() || workload.metadata.is_terminating() || workload.spec.suspend {
        return false;
    }
    // The first pod of a rollout can be refused while all the old ones run.
    if state.evidence().has_report_of(workload) || workload.condition(Workload::REPLICA_FAILURE).is_some() {
        return true;
    }
    // Its Jobs are the ones that want pods.
    if workload.kind == Kind::CronJob {
        let jobs = state.cluster().workloads_in(Kind::Job, &workload.metadata.namespace);
        let wanted: usize =
            jobs.filter(|job| job.parent() == Some(workload.reference())).map(|job| job.wanted_pods()).sum();
        return pods.len() < wanted;
    }
    pods.len() < workload.wanted_pods()
}

fn is_refused(state: &State, workload: &Workload) -> bool {
    let rollout = Rollout::play(state, workload);
    // What a paused Deployment would do once it is resumed is not what it lacks now.
    let is_reported = workload.condition(Workload::REPLICA_FAILURE).is_some();
    (!workload.spec.paused || is_reported)
        && rollout.stuck.iter().any(|pod| pod.is_manifest() && creation::check(&rollout.state, pod).is_err())
}

/// A StatefulSet waits for a replica that is not ready, and a Job pauses between its tries.
fn is_unexplained(workload: &Workload, pods: &[Arc<Pod>]) -> bool {
    !matches!(workload.kind, Kind::Job | Kind::CronJob)
        && pods.len() < workload.wanted_pods()
        && pods.iter().all(|pod| pod.is_ready())
}

fn is_misplaced(state: &State, pod: &Pod) -> bool {
    if pod.status.phase != Phase::Pending || !pod.is_active() {
        return false;
    }
    assigned::failure_of(state, pod).is_some_and(|failure| failure.is_of_placement() && !failure.is_passing())
}
