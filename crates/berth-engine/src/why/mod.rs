//! The answer to `berth why`.

mod caveats;
mod diagnosis;
mod report;
mod target;
mod workload;
mod workload_caveats;

use std::sync::Arc;

use berth_model::{Cluster, Coverage, Kind, Object, api::Pod};
pub(crate) use caveats::Caveats;
pub use diagnosis::diagnose;
pub(crate) use diagnosis::{cause, cause_among};
use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
pub use report::*;
pub use target::TargetError;

use crate::{
    remedy,
    schedule::State,
    scope::Scope,
    words::{agree, count, list},
};

/// Explains the named pods and workloads, or with no names, every unscheduled pod in scope.
pub fn answer(state: &State, names: &[String], scope: &Scope) -> Result<Report, TargetError> {
    let cluster = state.cluster();
    let mut report = Report::default();
    let mut pods = Vec::new();
    if names.is_empty() {
        pods.extend(
            cluster.all::<Pod>().filter(|pod| pod.is_unscheduled() && scope.includes_pod(cluster, pod)).cloned(),
        );
        report.caveats = unasked(cluster, scope);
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
    report.pods.extend(answer_pods(state, state, &pods));
    report.unreadable_kinds = cluster.unreadable_kinds();
    report.incomplete = report.unreadable_kinds.contains(&Kind::Pod)
        || (names.is_empty() && cluster.coverage(Kind::Pod) == Coverage::Absent)
        || report.pods.iter().any(|pod| pod.diagnosis.incomplete)
        || report.workloads.iter().any(|workload| workload.incomplete);
    Ok(report)
}

/// Judges each pod on its own against `state`, as the scheduler would if it came next. Replicas are judged once.
/// Remedies start from `before`, in which no workload has been rolled out.
fn answer_pods(state: &State, before: &State, pods: &[Arc<Pod>]) -> Vec<PodAnswer> {
    let mut shapes = IndexMap::new();
    let positions = (pods.iter())
        .map(|pod| {
            let has_own_claims = pod.spec.volumes.iter().any(|volume| volume.ephemeral.is_some());
            let is_unique = has_own_claims || !pod.is_unscheduled() || !pod.status.nominated_node_name.is_empty();
            let metadata = (pod.namespace(), &pod.metadata.labels, pod.metadata.controller(), pod.is_manifest());
            let entry = shapes.entry((metadata, &pod.spec, &pod.status, is_unique.then(|| pod.name())));
            let position = entry.index();
            entry.or_insert(pod);
            position
        })
        .collect_vec();
    let distinct = shapes.into_values().collect_vec();
    let mut diagnoses: Vec<_> = distinct.par_iter().map(|pod| diagnose(state, pod)).collect();
    // A remedy is for the whole workload, except that each of a DaemonSet's pods has its own node.
    let stuck = distinct.iter().enumerate().filter(|(position, _)| !diagnoses[*position].schedulable);
    let cases = stuck.into_group_map_by(|(_, pod)| {
        state.cluster().top_owner(pod).filter(|_| !pod.is_from_daemon_set()).ok_or(pod.key())
    });
    let remedies: Vec<_> =
        cases.into_par_iter().map(|(_, alike)| (remedy::for_pod(before, alike[0].1), alike)).collect();
    for (remedies, alike) in remedies {
        alike.iter().for_each(|(position, _)| diagnoses[*position].remedies.clone_from(&remedies));
    }
    let diagnoses = diagnoses.into_iter().map(Arc::new).collect_vec();
    pods.iter().zip(positions).map(|(pod, position)| PodAnswer::new(state, pod, diagnoses[position].clone())).collect()
}

/// What a bare `berth why` leaves out, so that "nothing is waiting" is not taken for more than it says.
fn unasked(cluster: &Cluster, scope: &Scope) -> Vec<String> {
    let waiting =
        cluster.all::<Pod>().filter(|pod| pod.is_unscheduled() && !scope.includes_namespace(pod.namespace())).count();
    let from_manifests =
        cluster.workloads().filter(|workload| scope.includes_workload(workload) && workload.is_from_manifest());
    let names = list(from_manifests.map(|workload| format!("{}/{}", workload.kind.short_name(), workload.name())));
    let pods = match cluster.coverage(Kind::Pod) {
        Coverage::Present => None,
        Coverage::Absent => Some("The input holds no pods.".into()),
        Coverage::Unreadable => Some("Not every pod could be read, so some that wait may be missing here.".into()),
    };
    let elsewhere = (waiting > 0).then(|| {
        format!(
            "{} in other namespaces {} waiting; add -A to see all.",
            count(waiting, "pod"),
            agree(waiting, "is", "are")
        )
    });
    let workloads =
        (!names.is_empty()).then(|| format!("Workloads from manifests are placed only when named: {names}."));
    [pods, elsewhere, workloads].into_iter().flatten().collect()
}
