//! A cluster's pods as their authors see them: by workload, and as they would be if they were created again.

use std::{collections::BTreeMap, sync::Arc};

use berth_model::{Kind, ObjectRef, admission::Replica, api::Pod};

use crate::{
    rollout::{Revision, recreated},
    schedule::State,
};

/// A workload, or a pod that has none, with its pods.
pub struct Unit {
    /// `Kind/namespace/name`, also for a custom controller.
    pub name: String,
    /// Each pod that exists, if it does, and what would be created in its place.
    pub pods: Vec<(Option<Arc<Pod>>, Pod)>,
}

/// No real workload comes near this, and a typing slip in a manifest should not exhaust the memory.
const MAX_REPLICAS: usize = 150_000;

/// Every unit, by name. Claims that new replicas need are created in `state`.
pub fn all(state: &mut State) -> Vec<Unit> {
    let cluster = state.cluster().clone();
    let mut existing: BTreeMap<String, Vec<Arc<Pod>>> = BTreeMap::new();
    for pod in cluster.all::<Pod>().filter(|pod| pod.is_active()) {
        let custom = || {
            let owner = pod.metadata.controller().filter(|_| !pod.is_mirror())?;
            Some(format!("{}/{}/{}", owner.kind, pod.namespace(), owner.name))
        };
        let name = cluster.top_owner(pod).map(|owner| owner.to_string()).or_else(custom);
        existing
            .entry(name.unwrap_or_else(|| ObjectRef::new(Kind::Pod, &pod.metadata).to_string()))
            .or_default()
            .push(pod.clone());
    }

    let mut units = Vec::new();
    for workload in cluster.workloads().filter(|workload| workload.parent().is_none()) {
        let name = workload.reference().to_string();
        let pods = existing.remove(&name).unwrap_or_default();
        let revision = Revision::of(&cluster, workload, &pods);
        let count = if workload.kind == Kind::DaemonSet { 1 } else { workload.replicas().min(MAX_REPLICAS) };
        let replicas = (0..count.max(pods.len())).map(|number| {
            let old = pods.get(number);
            // A running pod has what other webhooks injected, which its template lacks.
            let mut new = if let Some(old) = old.filter(|old| revision.includes(old)) {
                recreated(state, old)
            } else {
                let ordinal = old.and_then(|old| old.ordinal()).filter(|_| workload.kind == Kind::StatefulSet);
                let replica = Replica::Numbered(ordinal.unwrap_or(workload.spec.ordinals.start as usize + number));
                Arc::unwrap_or_clone(state.create_replica(workload, replica, &revision.hash))
            };
            new.node_name = workload.template().spec.node_name.clone();
            (old.cloned(), new)
        });
        units.push(Unit { name, pods: replicas.collect() });
    }
    for (name, pods) in existing {
        units.push(Unit {
            name,
            pods: pods.into_iter().map(|pod| (Some(pod.clone()), recreated(state, &pod))).collect(),
        });
    }
    units.retain(|unit| !unit.pods.is_empty());
    units.sort_by(|a, b| a.name.cmp(&b.name));
    units
}
