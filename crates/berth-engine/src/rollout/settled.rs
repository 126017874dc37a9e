//! The cluster once the workloads that come from manifests, or were changed, have been rolled out.

use std::sync::Arc;

use berth_model::api::{Pod, Workload, annotation};
use berth_model::{Cluster, Object};
use itertools::Itertools;

use super::Rollout;
use crate::schedule::{NodeId, State};
use crate::tie_break::TieBreak;

/// With each new pod on the node that scores best.
pub fn rolled_out(state: &State) -> State {
    roll_out(state, |_| None).0
}

/// The distinct outcomes of so many draws, with each new pod of a workload that differs from `base` on any node that
/// it fits. None if no such pod is new.
pub fn scatterings(base: &Cluster, state: &State, draws: usize) -> impl Iterator<Item = State> {
    let is_changed = |workload: &Workload| base.workload(&workload.reference()).is_none_or(|old| **old != *workload);
    let draw =
        move |seed| roll_out(state, |workload| if is_changed(workload) { Some(TieBreak::Seeded(seed)) } else { None });
    let outcomes = (1..).take(draws).map(draw);
    let distinct = outcomes.take_while(|(_, nodes)| !nodes.is_empty()).unique_by(|(_, nodes)| nodes.clone());
    distinct.map(|(mut scattered, _)| {
        // So that nothing rolls them out a second time.
        for workload in unsettled(state.cluster()) {
            let mut settled = Workload::clone(workload);
            settled.metadata.annotations.remove(annotation::TEMPLATE_EDITED);
            scattered.edit_unindexed(|cluster| _ = cluster.insert(Object::Workload(Arc::new(settled))));
        }
        scattered
    })
}

fn unsettled(cluster: &Cluster) -> impl Iterator<Item = &Arc<Workload>> {
    (cluster.workloads())
        .filter(|workload| workload.is_from_manifest())
        .filter(|workload| workload.metadata.controller().is_none() && workload.spec.job_template.is_none())
}

/// Also gives the nodes of each scattered workload's new pods.
fn roll_out(start: &State, scatter: impl Fn(&Workload) -> Option<TieBreak>) -> (State, Vec<NodeId>) {
    let (mut state, mut nodes) = (start.clone(), Vec::new());
    for workload in unsettled(start.cluster()) {
        let Rollout { state: next, stuck, desired, placed, .. } =
            Rollout::scattered(&state, workload, scatter(workload));
        state = next;
        for pod in stuck.iter().take(desired) {
            if !state.cluster().pod(&pod.reference()).is_some_and(|old| state.is_held_by_node(old)) {
                state.put_pod(Pod::clone(pod));
            }
        }
        if scatter(workload).is_some() {
            nodes.extend(placed.iter().map(|placement| placement.node).sorted());
        }
    }
    (state, nodes)
}
