//! When each controller replaces a pod, and with what.

use std::sync::Arc;

use berth_model::{
    Kind, Name,
    admission::{self, Replica},
    api::{Condition, FailureAction, FailureRule, Phase, Pod, PodManagementPolicy, Workload, label},
};

use super::{Event, Key, Seconds, Simulation, key_of};
use crate::rollout::{inherit_admission, recreated};

/// The Job controller's first pause after a failure, which an eviction counts as.
const JOB_BACKOFF: Seconds = 10;
const DEFAULT_BACKOFF_LIMIT: u32 = 6;

/// A pod that is to be replaced.
#[derive(Clone)]
pub(super) struct Vacancy {
    pod: Arc<Pod>,
    not_before: Seconds,
}

impl Simulation {
    /// Tells a pod's controller that the pod is going. Unless that `is_news`, a controller that does not wait for
    /// the pod's end has replaced it already.
    pub(super) fn vacate(&mut self, pod: &Arc<Pod>, is_news: bool) {
        if pod.is_node_agent() || pod.is_finished() || !(is_news || waits_for_end(pod)) {
            return;
        }
        if pod.metadata.controller().is_none() {
            return self
                .ledger
                .edit(pod, |story| story.loss = Some("it has no controller, so nothing replaces it".into()));
        }
        let workload = self.state.cluster().controller_of(pod).cloned();
        let mut pause = 0;
        match workload.as_deref() {
            Some(job) if job.kind == Kind::Job => {
                if let Some(message) = self.count_failure(job, pod) {
                    return self.ledger.edit(pod, |story| story.loss = Some(message));
                }
                pause = JOB_BACKOFF;
                self.after(pause, Event::Wake);
            }
            // It is being scaled away.
            Some(set)
                if set.kind == Kind::StatefulSet
                    && pod.ordinal() >= Some(set.spec.ordinals.start as usize + set.replicas()) =>
            {
                return;
            }
            _ => {}
        }
        self.ledger.open(pod);
        self.ledger.edit(pod, |story| story.successor = None);
        self.vacancies.push(Vacancy { pod: pod.clone(), not_before: self.now + pause });
    }

    /// Counts an eviction against a Job, and says so if that is the end of the Job or of the pod's index.
    fn count_failure(&mut self, job: &Workload, pod: &Pod) -> Option<String> {
        let (spec, name) = (&job.spec, job.name());
        let is_about_disruption =
            |rule: &&FailureRule| rule.on_pod_conditions.iter().any(|own| own.kind == Condition::DISRUPTION_TARGET);
        let action = spec
            .pod_failure_policy
            .rules
            .iter()
            .find(is_about_disruption)
            .map_or(FailureAction::Count, |rule| rule.action);
        let mut count = |key: Key| *self.job_failures.entry(key).and_modify(|count| *count += 1).or_insert(1);
        let index_fails = |cause: String| Some(format!("its eviction fails its index of Job {name} ({cause})"));
        let cause = match (action, spec.backoff_limit_per_index) {
            (FailureAction::Ignore, _) => return None,
            (FailureAction::FailIndex, _) => return index_fails("podFailurePolicy".into()),
            (FailureAction::FailJob, _) => "podFailurePolicy".into(),
            (_, Some(limit)) => {
                let origin = self.ledger.story_of(&key_of(pod)).map(|story| key_of(&story.pod))?;
                return index_fails(format!("backoffLimitPerIndex {limit}")).filter(|_| count(origin) > limit);
            }
            (_, None) => {
                let limit = spec.backoff_limit.unwrap_or(DEFAULT_BACKOFF_LIMIT);
                let failures = job.status.failed.saturating_add(count((pod.namespace().clone(), name.clone())));
                (failures > limit).then(|| format!("backoffLimit {limit}"))?
            }
        };
        let message = format!("eviction counts as a failure, and fails Job {name} ({cause})");
        self.ledger.lose_siblings(pod, &message);
        Some(message)
    }

    pub(super) fn fill_vacancies(&mut self) {
        for vacancy in std::mem::take(&mut self.vacancies) {
            let pod = &vacancy.pod;
            let hindrance = self.hindrance(pod);
            if self.now < vacancy.not_before || hindrance.is_some() {
                self.ledger.edit(pod, |story| story.hindrance = hindrance);
                self.vacancies.push(vacancy);
                continue;
            }
            self.replace(pod);
        }
    }

    /// Whether a pod is still to be replaced.
    pub(super) fn is_vacant(&self, pod: &Pod) -> bool {
        self.vacancies.iter().any(|vacancy| vacancy.pod.key() == pod.key())
    }

    /// Makes a pod's successor.
    pub(super) fn replace(&mut self, pod: &Pod) -> Key {
        let successor = self.successor(pod);
        let key = key_of(&successor);
        self.ledger.succeed(pod, &successor);
        if successor.node_name.is_empty() {
            self.queue.push(key.clone());
            self.state.put_pod(successor);
        } else {
            self.bypass_scheduler(&successor);
        }
        key
    }

    /// What a pod's controller is waiting for.
    fn hindrance(&self, pod: &Pod) -> Option<String> {
        if waits_for_end(pod) && self.pod(&key_of(pod)).is_some() {
            return Some("its controller replaces it only once it has ended".into());
        }
        let set = self.state.cluster().controller_of(pod).filter(|set| set.kind == Kind::StatefulSet)?;
        let earlier = (set.spec.ordinals.start as usize..pod.ordinal()?)
            .filter(|_| set.spec.pod_management_policy != PodManagementPolicy::Parallel);
        let mut names = earlier.map(|ordinal| Name::from(format!("{}-{ordinal}", set.name())));
        let unready = names
            .find(|name| self.pod(&(pod.namespace().clone(), name.clone())).is_none_or(|other| !other.is_healthy()))?;
        Some(format!("its StatefulSet starts replicas in order, and {unready} is not ready"))
    }

    fn successor(&mut self, pod: &Pod) -> Pod {
        self.serial += 1;
        let cluster = self.state.cluster();
        let deployment = cluster.workload_of(pod);
        let workload =
            cluster.controller_of(pod).or(deployment).filter(|workload| !is_below_partition(workload, pod)).cloned();
        let mut new = if let Some(workload) = workload {
            let number =
                pod.ordinal().filter(|_| workload.kind == Kind::StatefulSet).unwrap_or(self.serial + 1_000_000);
            let labels = &pod.metadata.labels;
            let hash = labels.get(label::POD_TEMPLATE_HASH).or(labels.get(label::CONTROLLER_REVISION_HASH)).cloned();
            let mut new = Arc::unwrap_or_clone(self.state.create_replica(
                &workload,
                Replica::Numbered(number),
                &hash.unwrap_or_default(),
            ));
            inherit_admission(&mut new, pod);
            new
        } else {
            let mut new = Pod { node_name: Name::default(), ..recreated(&self.state, pod) };
            (new.metadata.deletion_timestamp, new.metadata.finalizers) = (None, vec![]);
            if !waits_for_end(pod) {
                new.metadata.name = format!("{}-new-{}", pod.name(), self.serial).into();
            }
            self.state.renew_ephemeral_claims(&new);
            new
        };
        // Another scheduler is not modelled. Its pods are placed by the default rules, and the answer says so.
        if !new.spec.scheduler_name.is_empty() {
            Arc::make_mut(&mut new.spec).scheduler_name = Name::default();
        }
        // A refused pod stays a manifest, so that the refusal is found as the reason why it gets no node.
        if admission::admit_pod(self.state.cluster(), &mut new.clone()).is_ok() {
            new.in_phase(Phase::Pending, false)
        } else {
            new
        }
    }
}

/// StatefulSets reuse the name. Custom controllers are assumed to be as careful.
fn waits_for_end(pod: &Pod) -> bool {
    pod.metadata.controller().is_some_and(|owner| matches!(owner.known_kind(), None | Some(Kind::StatefulSet)))
}

/// Such a replica is made from an earlier template, which only the pod itself still shows.
fn is_below_partition(workload: &Workload, pod: &Pod) -> bool {
    let first_updated =
        workload.spec.ordinals.start.saturating_add(workload.spec.update_strategy.rolling_update.partition);
    workload.kind == Kind::StatefulSet && pod.ordinal() < Some(first_updated as usize)
}
