//! The answers for several pods, each with its remedies.

use std::sync::Arc;

use berth_engine::autoscaler::Autoscalers;
use berth_engine::schedule::State;
use berth_model::{Kind, ObjectRef, api::Pod};
use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::{PodAnswer, diagnose};
use crate::remedy;

/// Judges each pod on its own against `state`, as the scheduler would if it came next. Replicas are judged once.
/// Remedies start from `before`, in which no workload has been rolled out.
pub(super) fn answer(state: &State, before: &State, autoscalers: &Autoscalers, pods: &[Arc<Pod>]) -> Vec<PodAnswer> {
    let mut shapes = IndexMap::new();
    let positions = (pods.iter())
        .map(|pod| {
            let has_own_claims = pod.spec.volumes.iter().any(|volume| volume.ephemeral.is_some());
            let is_unique = has_own_claims || !pod.is_unscheduled() || !pod.status.nominated_node_name.is_empty();
            let metadata = (pod.namespace(), &pod.metadata.labels, pod.metadata.controller(), pod.is_manifest());
            let entry =
                shapes.entry((metadata, &pod.spec, &pod.status, if is_unique { Some(pod.name()) } else { None }));
            let position = entry.index();
            entry.or_insert(pod);
            position
        })
        .collect_vec();
    let distinct = shapes.into_values().collect_vec();
    let autoscalers = &autoscalers.afresh();
    let mut diagnoses: Vec<_> = distinct.par_iter().map(|pod| diagnose(state, autoscalers, pod)).collect();
    // A remedy is for the whole workload, except that each of a DaemonSet's pods has its own node.
    let stuck = distinct.iter().enumerate().filter(|(position, _)| !diagnoses[*position].runs());
    let cases = stuck.into_group_map_by(|(_, pod)| match state.cluster().top_owner(pod) {
        Some(workload) if !pod.is_from_daemon_set() => workload,
        _ => ObjectRef::new(Kind::Pod, &pod.metadata),
    });
    let none = Autoscalers::default();
    let search = |position: usize, pod: &Pod| {
        // A launch that has not come for this pod is no remedy for it.
        remedy::for_pod(before, if diagnoses[position].scaling.is_belied() { &none } else { autoscalers }, pod)
    };
    let remedies: Vec<_> = cases.into_par_iter().map(|(_, alike)| (search(alike[0].0, alike[0].1), alike)).collect();
    for (remedies, alike) in remedies {
        alike.iter().for_each(|(position, _)| diagnoses[*position].remedies.clone_from(&remedies));
    }
    let diagnoses = diagnoses.into_iter().map(Arc::new).collect_vec();
    pods.iter().zip(positions).map(|(pod, position)| PodAnswer::new(state, pod, diagnoses[position].clone())).collect()
}
