//! The answer to `berth why`.

mod assigned;
mod diagnosis;
mod pods;
mod report;
mod target;
mod trouble;
mod unnamed;
mod workload;

use std::sync::Arc;

use berth_engine::{
    caveat::{self, Subject},
    schedule::State,
    scope::Scope,
};
use berth_model::{Kind, Object, api::Workload};
pub use diagnosis::diagnose;
pub use report::*;
pub use target::TargetError;
pub use trouble::Trouble;

use crate::caveat::remarks;

/// The workloads whose next pod the same question is about.
pub fn workloads_asked(state: &State, names: &[String], scope: &Scope) -> Result<Vec<Arc<Workload>>, TargetError> {
    if names.is_empty() {
        return Ok(unnamed::suspects(state, scope).into_iter().map(|(workload, _)| workload).collect());
    }
    let named = target::resolve(state.cluster(), names, scope)?.into_iter();
    Ok(named.filter_map(|object| if let Object::Workload(workload) = object { Some(workload) } else { None }).collect())
}

/// Explains the named pods and workloads, or with no names, whatever in scope is stuck at one of the gates.
pub fn answer(state: &State, names: &[String], scope: &Scope) -> Result<Report, TargetError> {
    let cluster = state.cluster();
    let mut report = Report::default();
    let (mut pods, mut caveats) = (Vec::new(), caveat::gather(state, Subject::Gates(&[Kind::Pod])));
    if names.is_empty() {
        let troubled = unnamed::find(state, scope);
        for workload in &troubled.refused {
            workload::answer(state, workload, &mut report);
        }
        report.failing = troubled.failing;
        pods = troubled.pods;
        caveats = caveat::gather(state, Subject::WaitingPods(scope, &troubled.short));
    }
    report.caveats = remarks(&caveats);
    report.not_checked = caveats.not_checked();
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
