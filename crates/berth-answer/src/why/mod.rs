//! The answer to `berth why`.

mod assigned;
mod causes;
mod diagnosis;
mod node;
mod pods;
mod report;
mod scale_up;
mod target;
mod trouble;
mod unnamed;
mod workload;

use std::sync::Arc;

use berth_engine::autoscaler::Autoscalers;
use berth_engine::caveat::{self, Caveats, Subject};
use berth_engine::schedule::State;
use berth_engine::scope::Scope;
use berth_model::api::{Pod, Workload};
use berth_model::{Kind, Object};
pub use diagnosis::diagnose;
pub use node::{NodeAnswer, NodeReason};
use pods::Judged;
pub use report::*;
pub use scale_up::{GroupAnswer, GroupVerdict};
pub use target::TargetError;
pub use trouble::Trouble;

use crate::Options;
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
pub fn answer(
    state: &State,
    names: &[String],
    scope: &Scope,
    options: &Options<'_, Report>,
) -> Result<Report, TargetError> {
    let wants_remedies = options.wants_remedies;
    let cluster = state.cluster();
    let (mut report, autoscalers) = (Report::default(), &Autoscalers::of(state));
    let (mut pods, mut caveats) = (Vec::new(), caveat::gather(state, Subject::Gates(&[Kind::Pod])));
    let targets = target::resolve(cluster, names, scope)?;
    // The pods that wait already are the first to get nodes. A workload's own get theirs in its rollout.
    let is_named = |pod: &Pod| {
        cluster.top_owner(pod).is_some_and(|owner| targets.iter().any(|target| target.reference() == owner))
    };
    let mut grown = state.clone();
    let together = autoscalers
        .serve_waiting(&mut grown, cluster.all::<Pod>().filter(|pod| pod.is_unscheduled() && !is_named(pod)));
    if names.is_empty() {
        let troubled = unnamed::find(state, scope);
        for workload in &troubled.refused {
            workload::answer(state, &mut grown.clone(), autoscalers, workload, wants_remedies, &mut report);
        }
        report.failing = troubled.failing;
        pods = troubled.pods;
        caveats = caveat::gather(state, Subject::WaitingPods(scope, &troubled.short));
    }
    // Workloads that are named together compete for the same room.
    let (mut filled, mut nodes) = (state.clone(), Vec::new());
    for object in targets {
        match object {
            Object::Workload(workload) => {
                filled = workload::answer(&filled, &mut grown, autoscalers, &workload, wants_remedies, &mut report);
            }
            Object::Pod(pod) => pods.push(pod),
            Object::Node(node) => nodes.extend(state.node_named(node.name())),
            _ => {}
        }
    }
    let (mut judged, of_workloads) = (Judged::new(state, autoscalers, &pods), report.pods.len());
    report.pods.extend(judged.answers());
    report.nodes = node::answers(state, autoscalers, &nodes, wants_remedies);
    // Whether pods can be created says nothing about a node's removal.
    if !nodes.is_empty() && report.pods.is_empty() && report.workloads.is_empty() {
        caveats = Caveats::default();
    }
    let promised = report.pods.iter().filter(|pod| pod.diagnosis.scaling.node().is_some());
    caveats.add_shared_limits(&together, &promised.map(|pod| pod.pod.clone()).collect());
    report.caveats = remarks(&caveats);
    report.not_checked = caveats.not_checked();
    report.unreadable_kinds = cluster.unreadable_kinds();
    report.incomplete = caveats.is_incomplete()
        || report.pods.iter().any(|pod| pod.diagnosis.incomplete)
        || report.nodes.iter().any(|node| node.incomplete)
        || report.workloads.iter().any(|workload| workload.incomplete);
    report.causes = causes::of(cluster, &report.pods, options.team_label);
    (options.on_verdict)(&report);
    if wants_remedies {
        report.pods.truncate(of_workloads);
        report.search_cut_short |= !judged.add_remedies(state);
        report.pods.extend(judged.answers());
        report.causes = causes::of(cluster, &report.pods, options.team_label);
    }
    Ok(report)
}
