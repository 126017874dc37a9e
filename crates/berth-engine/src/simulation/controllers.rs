//! When each controller replaces a pod, and with what.

use std::sync::Arc;

use berth_model::admission::Replica;
use berth_model::api::{PersistentVolumeClaim, Phase, Pod, PodManagementPolicy, StrategyType, Workload};
use berth_model::{Kind, Name, ObjectRef, PodRef};

use super::clock::Event;
use super::world::World;
use super::{Hindrance, Loss, Seconds};
use crate::owner::{Behaviour, KnownOperator, Owner, Replacement};
use crate::rollout::{Revision, active_pods, inherit_admission, inherit_defaults, recreated};
use crate::schedule::creation;

/// The Job controller's first pause after a failure, which an eviction counts as.
const JOB_BACKOFF: Seconds = 10;
/// Keeps the numbers of replacements clear of those of the replicas that were made from manifests.
const FIRST_REPLACEMENT: usize = 1_000_000;

impl World {
    /// Deletes a pod gracefully, by eviction, preemption or force.
    pub(super) fn terminate(&mut self, pod: &Arc<Pod>) {
        if !pod.metadata.is_terminating() {
            self.terminate_unreplaced(pod);
            self.vacate(pod);
        }
    }

    /// The same, without a word to its controller.
    pub(super) fn terminate_unreplaced(&mut self, pod: &Arc<Pod>) {
        self.history.open(pod);
        self.history.edit(pod, |history| history.is_bystander = false);
        self.history.count_readiness(pod, -1, self.clock.now);
        let mut leaving = Pod::clone(pod);
        leaving.metadata.begin_deletion();
        self.state.put_pod(leaving);
        self.await_end(pod);
    }

    /// For a pod that is terminating at the start. A controller that does not wait for its end has replaced it already.
    pub(super) fn resume_replacement(&mut self, pod: &Arc<Pod>) {
        if waits_for_end(pod) {
            self.vacate(pod);
        }
    }

    /// Tells a pod's controller that the pod is going.
    fn vacate(&mut self, pod: &Arc<Pod>) {
        if pod.is_finished() {
            return;
        }
        let is_dropped = KnownOperator::of(pod).is_some_and(|operator| !operator.replaces(self.state.cluster(), pod));
        match if is_dropped { Replacement::Never } else { Behaviour::of(pod).replacement } {
            Replacement::OnItsNode => return,
            Replacement::Never => return self.history.edit(pod, |history| history.loss = Some(Loss::NoController)),
            Replacement::AtOnce | Replacement::AfterItsEnd => {}
        }
        let mut not_before = self.clock.now;
        match self.state.cluster().controller_of(pod).cloned() {
            Some(job) if job.kind == Kind::Job => {
                if self.fails_job(&job, pod) {
                    return;
                }
                not_before = not_before.saturating_add(JOB_BACKOFF);
                self.clock.after(JOB_BACKOFF, Event::Wake);
            }
            Some(set) if is_scaled_away(&set, pod) => return,
            _ => {}
        }
        self.history.open(pod);
        self.history.edit(pod, |history| history.replacement = None);
        self.controllers.vacancies.push((pod.clone(), not_before));
    }

    fn fails_job(&mut self, job: &Workload, pod: &Pod) -> bool {
        let Some(failure) = self.controllers.job_failures.count(job, self.history.origin(&pod.reference())) else {
            return false;
        };
        if failure.is_one_index {
            self.history.edit(pod, |history| history.loss = Some(Loss::JobFails(failure)));
        } else {
            self.history.lose_siblings(pod, &Loss::JobFails(failure));
        }
        true
    }

    pub(super) fn fill_vacancies(&mut self) {
        for (pod, not_before) in std::mem::take(&mut self.controllers.vacancies) {
            let hindrance = self.hindrance(&pod);
            if self.clock.now < not_before || hindrance.is_some() {
                self.history.edit(&pod, |history| history.hindrance = hindrance);
                self.controllers.vacancies.push((pod, not_before));
            } else {
                self.replace(&pod);
            }
        }
    }

    /// Whether a pod is still to be replaced.
    pub(super) fn is_vacant(&self, pod: &Pod) -> bool {
        self.controllers.vacancies.iter().any(|(vacant, _)| vacant.key() == pod.key())
    }

    /// Makes a pod's replacement.
    pub(super) fn replace(&mut self, pod: &Pod) -> PodRef {
        let replacement = self.replacement_for(pod);
        self.submit(pod, replacement)
    }

    /// Creates the pod that is to take over from another.
    pub(super) fn submit(&mut self, pod: &Pod, replacement: Pod) -> PodRef {
        let reference = replacement.reference();
        self.history.record_replacement(pod, &replacement);
        if replacement.node_name.is_empty() {
            self.scaling.has_news = true;
            self.queue.refusals.forget(&reference);
            self.queue.active.push(reference.clone());
            self.state.put_pod(replacement);
        } else {
            self.bypass_scheduler(&replacement);
        }
        reference
    }

    /// What a pod's controller is waiting for.
    fn hindrance(&self, pod: &Pod) -> Option<Hindrance> {
        let cluster = self.state.cluster();
        if waits_for_end(pod) && cluster.pod(&pod.reference()).is_some() {
            return Some(if self.drain.failed.contains(&pod.node_name) {
                Hindrance::NodeDown
            } else {
                Hindrance::NotEnded
            });
        }
        let set = cluster.controller_of(pod)?;
        if set.kind.acts_as() != Kind::StatefulSet || set.spec.pod_management_policy == PodManagementPolicy::Parallel {
            return None;
        }
        let is_unready = |name: &Name| cluster.get_in::<Pod>(pod.namespace(), name).is_none_or(|pod| !pod.is_healthy());
        let own = pod.ordinal()?;
        let earlier = set.ordinals().take_while(|ordinal| *ordinal < own);
        earlier
            .map(|ordinal| format!("{}-{ordinal}", set.name()).into())
            .find(is_unready)
            .map(Hindrance::EarlierReplica)
    }

    fn replacement_for(&mut self, pod: &Pod) -> Pod {
        let serial = self.clock.next_serial();
        let mut new = match Owner::template_of(self.state.cluster(), pod).cloned() {
            Some(workload) if !self.keeps_earlier_template(&workload, pod) => self.instantiate(&workload, pod, serial),
            _ => self.copy(pod, serial),
        };
        // Another scheduler is not modelled. Its pods are placed by the default rules, and the answer says so.
        if new.spec.has_foreign_scheduler() {
            Arc::make_mut(&mut new.spec).scheduler_name = Name::default();
        }
        // A refused pod stays a manifest, and the scheduler's queue stands in for its controller's retries.
        if (new.node_name.is_empty() && self.races_for_quota(&new)) || creation::check(&self.state, &new).is_err() {
            return Pod { node_name: Name::default(), status: Arc::default(), ..new };
        }
        new.in_phase(Phase::Pending, false)
    }

    fn instantiate(&mut self, workload: &Workload, old: &Pod, serial: usize) -> Pod {
        let number = match old.ordinal() {
            Some(ordinal) if workload.kind.acts_as() == Kind::StatefulSet => ordinal,
            _ => FIRST_REPLACEMENT + serial,
        };
        let mut hash = old.revision().cloned().unwrap_or_default();
        // A ReplicaSet has one template for all its life, unless it is only a manifest.
        let mut is_twin = workload.is_edited().is_none() && workload.kind.acts_as() != Kind::Deployment;
        if workload.kind.acts_as() == Kind::StatefulSet {
            let revision = Revision::of(self.state.cluster(), workload, &[Arc::new(old.clone())]);
            is_twin = revision.surely_includes(old);
            hash = revision.hash;
            self.finish_deleting_claims(workload, old);
        }
        let mut new = Arc::unwrap_or_clone(self.state.create_replica(workload, Replica::Numbered(number), &hash));
        // A dry run has shown what the webhooks do now.
        if matches!(creation::probe_of(self.state.cluster(), &new), Some(Ok(_))) {
            return new;
        }
        inherit_admission(&mut new, old);
        if is_twin {
            inherit_defaults(self.state.cluster(), &mut new, old);
        }
        new
    }

    /// A claim that only its pod has kept goes with that pod. A StatefulSet then makes a new, empty one.
    fn finish_deleting_claims(&mut self, set: &Workload, old: &Pod) {
        for template in &set.spec.volume_claim_templates {
            let name = format!("{}-{}", template.name(), old.name()).into();
            if let Some(claim) = self.state.cluster().get_in::<PersistentVolumeClaim>(old.namespace(), &name)
                && claim.metadata.is_terminating()
                && self.state.pods().users_of(old.namespace(), &name).is_empty()
            {
                let claim = ObjectRef::new(Kind::PersistentVolumeClaim, &claim.metadata);
                self.state.edit_unindexed(|cluster| _ = cluster.remove(&claim));
            }
        }
    }

    /// Whether a StatefulSet makes a replica from an earlier template, which only the pod itself still shows.
    fn keeps_earlier_template(&self, workload: &Workload, pod: &Pod) -> bool {
        let (strategy, update) = (&workload.spec.update_strategy, &workload.status.update_revision);
        if workload.kind.acts_as() != Kind::StatefulSet {
            return false;
        }
        let is_earlier = |pod: &Pod| !update.is_empty() && pod.revision().is_some_and(|hash| hash != update);
        // Without a partition, the controller goes by how many pods of the earlier template are left.
        if strategy.kind == StrategyType::RollingUpdate
            && strategy.rolling_update.partition.is_none()
            && is_earlier(pod)
        {
            let left =
                active_pods(self.state.cluster(), &workload.reference()).iter().filter(|pod| is_earlier(pod)).count();
            return pod.ordinal() < Some(workload.spec.ordinals.start as usize + left);
        }
        pod.ordinal() < Some(workload.first_updated_ordinal())
    }

    pub(super) fn copy(&mut self, old: &Pod, serial: usize) -> Pod {
        let mut new = Pod { node_name: Name::default(), ..recreated(&self.state, old) };
        (new.metadata.uid, new.metadata.creation_timestamp, new.metadata.deletion_timestamp) = Default::default();
        new.metadata.finalizers.clear();
        if !waits_for_end(old) {
            new.metadata.name = format!("{}-new-{serial}", old.name()).into();
        }
        self.state.renew_ephemeral_claims(&new);
        new
    }
}

fn waits_for_end(pod: &Pod) -> bool {
    Behaviour::of(pod).replacement == Replacement::AfterItsEnd
}

fn is_scaled_away(workload: &Workload, pod: &Pod) -> bool {
    workload.kind.acts_as() == Kind::StatefulSet && pod.ordinal().is_some_and(|ordinal| !workload.has_ordinal(ordinal))
}
