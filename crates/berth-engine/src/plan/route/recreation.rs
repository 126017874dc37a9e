//! A cluster's pods as they would be if they were created again.

use std::sync::Arc;

use berth_model::Kind;
use berth_model::admission::Replica;
use berth_model::api::{Pod, Workload};

use crate::owner::Owner;
use crate::rollout::{Revision, recreated};
use crate::schedule::State;

/// No real workload comes near this, and a typing slip in a manifest should not exhaust the memory.
const MAX_REPLICAS: usize = 150_000;

/// The pods of one owner.
pub(super) struct Recreation {
    pub owner: Owner,
    /// Each pod that exists, if it does, and what would be created in its place.
    pub pods: Vec<(Option<Arc<Pod>>, Pod)>,
}

/// In the order of the owners' printed names. Claims that new replicas need are created in `state`.
pub(super) fn of_every_owner(state: &mut State) -> Vec<Recreation> {
    let mut all = Vec::new();
    for (owner, existing) in Owner::all(state.cluster()) {
        let pods = match &owner.workload {
            Some(workload) => replicas(state, workload, &existing),
            None => existing.into_iter().map(|pod| (Some(pod.clone()), recreated(state, &pod))).collect(),
        };
        if !pods.is_empty() {
            all.push(Recreation { owner, pods });
        }
    }
    all.sort_by_cached_key(|owned| owned.owner.reference.to_string());
    all
}

fn replicas(state: &mut State, workload: &Workload, existing: &[Arc<Pod>]) -> Vec<(Option<Arc<Pod>>, Pod)> {
    let revision = Revision::of(state.cluster(), workload, existing);
    let wanted = if workload.kind.acts_as() == Kind::DaemonSet { 1 } else { workload.replicas().min(MAX_REPLICAS) };
    let mut replicas = Vec::new();
    for position in 0..wanted.max(existing.len()) {
        let old = existing.get(position);
        let mut new = match old {
            // A running pod has what other webhooks injected, which its template lacks.
            Some(old) if revision.includes(old) => recreated(state, old),
            _ => {
                let number = match old.and_then(|old| old.ordinal()) {
                    Some(ordinal) if workload.kind.acts_as() == Kind::StatefulSet => ordinal,
                    _ => workload.spec.ordinals.start as usize + position,
                };
                Arc::unwrap_or_clone(state.create_replica(workload, Replica::Numbered(number), &revision.hash))
            }
        };
        new.node_name = workload.template().spec.node_name.clone();
        replicas.push((old.cloned(), new));
    }
    replicas
}
