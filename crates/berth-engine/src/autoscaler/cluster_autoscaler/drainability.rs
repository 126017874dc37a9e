//! The pods that Cluster Autoscaler will not evict. Its rules come in this order, and the first that applies decides.

use berth_model::api::{Pod, Volume, annotation};
use berth_model::digest::ClusterAutoscalerOptions;
use berth_model::{Cluster, Kind};
use jiff::SignedDuration;

use crate::autoscaler::removal::PodHold;
use crate::evict::BudgetStatus;
use crate::schedule::State;

const SYSTEM_NAMESPACE: &str = "kube-system";
/// How old a system pod must be to be evicted without a budget, since 1.33.
const SYSTEM_POD_AGE: SignedDuration = SignedDuration::from_hours(1);
const KNOWN_CONTROLLERS: [Kind; 4] = [Kind::ReplicaSet, Kind::ReplicationController, Kind::StatefulSet, Kind::Job];

pub(super) struct Rules<'a> {
    pub state: &'a State,
    pub options: &'a ClusterAutoscalerOptions,
    /// What `--skip-nodes-with-local-storage` is on this platform where it is not given.
    pub minds_local_storage: bool,
    pub minor_version: Option<u32>,
}

impl Rules<'_> {
    /// Every rule that keeps the pod, and not only the first.
    pub fn holds(&self, pod: &Pod) -> Vec<PodHold> {
        let (cluster, options) = (self.state.cluster(), self.options);
        // A terminating pod is gone before the node has been unneeded for long enough.
        if pod.is_mirror() || pod.metadata.is_terminating() {
            return vec![];
        }

        let mut holds: Vec<_> = self.replica_count(pod).into_iter().collect();
        let safe_to_evict = pod.metadata.annotations.get(annotation::SAFE_TO_EVICT).map(berth_model::Name::as_str);
        if pod.is_from_daemon_set() || safe_to_evict == Some("true") || pod.is_finished() {
            return holds;
        }
        if safe_to_evict == Some("on-completion") && self.is_at_least(36) {
            holds.push(PodHold::OnCompletion);
            return holds;
        }

        match pod.metadata.controller() {
            None => holds.push(PodHold::NoController),
            Some(owner) if KNOWN_CONTROLLERS.iter().any(|kind| owner.kind == kind.name()) => {}
            Some(_) if options.skip_nodes_with_custom_controller_pods == Some(false) => {}
            Some(owner) => holds.push(PodHold::CustomController(owner.kind.clone())),
        }
        if options.skip_nodes_with_system_pods != Some(false)
            && pod.namespace() == SYSTEM_NAMESPACE
            && self.state.budgets_of(pod).next().is_none()
        {
            // Once it is old enough it passes, and the later rules are not asked.
            holds.extend(self.young_system_pod(cluster, pod));
            if self.is_at_least(33) {
                return holds;
            }
        }
        if safe_to_evict == Some("false") {
            holds.push(PodHold::NotSafeToEvict);
        }
        if options.skip_nodes_with_local_storage.unwrap_or(self.minds_local_storage) {
            holds.extend(local_volumes(pod).map(|volume| PodHold::LocalStorage(volume.name.clone())));
        }
        let spent = self.state.budgets_of(pod).filter(|budget| BudgetStatus::of(self.state, budget).allowed() == 0);
        holds.extend(spent.cloned().map(PodHold::Budget));
        holds
    }

    pub fn is_at_least(&self, minor_version: u32) -> bool {
        self.minor_version.is_none_or(|own| own >= minor_version)
    }

    fn replica_count(&self, pod: &Pod) -> Option<PodHold> {
        let (cluster, owner) = (self.state.cluster(), pod.metadata.controller()?);
        let kind = KNOWN_CONTROLLERS.into_iter().find(|kind| owner.kind == kind.name())?;
        if self.options.skip_nodes_with_custom_controller_pods == Some(false) {
            return None;
        }
        if cluster.lacks(kind, pod.namespace(), &owner.name) {
            return Some(PodHold::ControllerMissing);
        }

        let least = self.options.min_replica_count?;
        let is_counted = matches!(kind, Kind::ReplicaSet | Kind::ReplicationController);
        (is_counted && cluster.controller_of(pod)?.replicas() < least).then_some(PodHold::TooFewReplicas(least))
    }

    fn young_system_pod(&self, cluster: &Cluster, pod: &Pod) -> Option<PodHold> {
        let until = pod.metadata.creation_timestamp.and_then(|created| created.checked_add(SYSTEM_POD_AGE).ok());
        let until = if self.is_at_least(33) { until } else { None };
        let is_over = until.zip(cluster.time()).is_some_and(|(until, now)| until < now);
        if is_over { None } else { Some(PodHold::System(until)) }
    }
}

fn local_volumes(pod: &Pod) -> impl Iterator<Item = &Volume> {
    let listed = pod.metadata.annotations.get(annotation::SAFE_TO_EVICT_VOLUMES);
    pod.spec.volumes.iter().filter(move |volume| {
        let is_local =
            volume.host_path.is_some() || volume.empty_dir.as_ref().is_some_and(|found| found.medium != "Memory");
        is_local && !listed.is_some_and(|listed| listed.split(',').any(|name| name == volume.name))
    })
}
