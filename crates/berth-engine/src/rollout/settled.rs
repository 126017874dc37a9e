//! The cluster once the workloads that come from manifests, or were changed, have been rolled out.

use std::sync::Arc;

use berth_model::{
    Cluster, Object,
    api::{Pod, Workload, annotation},
};
use itertools::Itertools;

use super::Rollout;
use crate::{
    luck::Luck,
    schedule::{NodeId, State},
};

/// With each new pod on the node that scores best.
pub fn rolled_out(state: &State) -> State {
    roll_out(state, None).0
}

/// The distinct outcomes of so many draws, with each new pod on any node that it fits. None if no pod is new.
pub fn scatterings(state: &State, draws: usize) -> impl Iterator<Item = State> {
    let outcomes = (1..).take(draws).map(|seed| roll_out(state, Some(Luck::Seeded(seed))));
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
        .filter(|workload| workload.is_edited().is_some() || !workload.metadata.is_stored())
        .filter(|workload| workload.metadata.controller().is_none() && workload.spec.job_template.is_none())
}

/// Also gives the nodes of each workload's new pods.
fn roll_out(start: &State, scatter: Option<Luck>) -> (State, Vec<NodeId>) {
    let (mut state, mut nodes) = (start.clone(), Vec::new());
    for workload in unsettled(start.cluster()) {
        let Rollout { state: next, stuck, desired, placed, .. } = Rollout::scattered(&state, workload, scatter);
        state = next;
        stuck.iter().take(desired).for_each(|pod| _ = state.put_pod(Pod::clone(pod)));
        nodes.extend(placed.iter().map(|placement| placement.node).sorted());
    }
    (state, nodes)
}
