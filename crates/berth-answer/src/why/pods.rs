//! The answers for several pods, each with its remedies.

use std::cmp::Reverse;
use std::sync::Arc;

use berth_engine::autoscaler::Autoscalers;
use berth_engine::schedule::State;
use berth_model::api::Pod;
use berth_model::{Kind, ObjectRef};
use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::{Diagnosis, PodAnswer, diagnose};
use crate::remedy;

/// The workloads times the nodes for which remedies are searched.
const WORK: usize = 2_500_000;

/// Pods that have been judged, each on its own, as the scheduler would if it came next. Replicas are judged once.
pub(super) struct Judged<'a> {
    state: &'a State,
    autoscalers: Autoscalers,
    /// Each with its position among the distinct ones.
    pods: Vec<(&'a Pod, usize)>,
    distinct: Vec<(&'a Pod, Arc<Diagnosis>)>,
}

impl<'a> Judged<'a> {
    pub fn new(state: &'a State, autoscalers: &Autoscalers, pods: &'a [Arc<Pod>]) -> Self {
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
        let autoscalers = autoscalers.afresh();
        let distinct = shapes.into_values().collect_vec().into_par_iter();
        let distinct = distinct.map(|pod| (&**pod, Arc::new(diagnose(state, &autoscalers, pod)))).collect();
        Self { state, autoscalers, pods: pods.iter().map(Arc::as_ref).zip(positions).collect(), distinct }
    }

    /// Remedies start from `before`, in which no workload has been rolled out. False if some pods got no search.
    pub fn add_remedies(&mut self, before: &State) -> bool {
        // A remedy is for the whole workload, except that each of a DaemonSet's pods has its own node.
        let mut cases = IndexMap::<_, Vec<usize>>::new();
        for (pod, position) in self.pods.iter().filter(|(_, position)| !self.distinct[*position].1.runs()) {
            let subject = match self.state.cluster().top_owner(pod) {
                Some(workload) if !pod.is_from_daemon_set() => workload,
                _ => ObjectRef::new(Kind::Pod, &pod.metadata),
            };
            cases.entry(subject).or_default().push(*position);
        }
        let searched = WORK / self.state.nodes().len().max(1);
        let is_whole = cases.len() <= searched;
        let cases = cases.into_values().sorted_by_key(|alike| Reverse(alike.len())).take(searched).collect_vec();
        let none = Autoscalers::default();
        let search = |(pod, diagnosis): &(&Pod, Arc<Diagnosis>)| {
            // A launch that has not come for this pod is no remedy for it.
            remedy::for_pod(before, if diagnosis.scaling.is_belied() { &none } else { &self.autoscalers }, pod)
        };
        let found: Vec<_> = cases.par_iter().map(|alike| search(&self.distinct[alike[0]])).collect();
        for (alike, remedies) in cases.into_iter().zip(found) {
            for position in alike.into_iter().unique() {
                Arc::make_mut(&mut self.distinct[position].1).remedies.clone_from(&remedies);
            }
        }
        is_whole
    }

    pub fn answers(&self) -> impl Iterator<Item = PodAnswer> {
        self.pods.iter().map(|(pod, position)| PodAnswer::new(self.state, pod, self.distinct[*position].1.clone()))
    }
}
