//! The answer to `berth why`.

mod diagnosis;
mod pods;
mod report;
mod target;
mod trouble;
mod workload;

use berth_engine::{
    caveat::{self, Subject},
    schedule::State,
    scope::Scope,
};
use berth_model::{Kind, Object, api::Pod};
pub use diagnosis::diagnose;
pub use report::*;
pub use target::TargetError;
pub use trouble::Trouble;

use crate::caveat::remarks;

/// Explains the named pods and workloads, or with no names, every unscheduled pod in scope.
pub fn answer(state: &State, names: &[String], scope: &Scope) -> Result<Report, TargetError> {
    let cluster = state.cluster();
    let mut report = Report::default();
    let mut pods = Vec::new();
    let mut caveats = caveat::of_kinds(cluster, [Kind::Pod]);
    if names.is_empty() {
        pods.extend(
            cluster.all::<Pod>().filter(|pod| pod.is_unscheduled() && scope.includes_pod(cluster, pod)).cloned(),
        );
        caveats = caveat::gather(state, Subject::WaitingPods(scope));
        report.caveats = remarks(&caveats);
    }
    // Workloads that are named together compete for the same room.
    let mut filled = state.clone();
    for object in target::resolve(cluster, names, scope)? {
        match object {
            Object::Workload(workload) => filled = workload::answer(&filled, &workload, &mut report),
            Object::Pod(pod) => pods.push(pod),
            _ => {}
        }
    }
    report.pods.extend(pods::answer(state, state, &pods));
    report.unreadable_kinds = cluster.unreadable_kinds();
    report.incomplete = caveats.is_incomplete()
        || report.pods.iter().any(|pod| pod.diagnosis.incomplete)
        || report.workloads.iter().any(|workload| workload.incomplete);
    Ok(report)
}
