//! How long pods take to start and to end.

use berth_model::PodRef;
use berth_model::api::{Phase, Pod, label};

use super::clock::Event;
use super::world::World;
use super::{Seconds, Stuck};
use crate::gates::{self, StartFailure};
use crate::owner::seconds_to_end;

/// Pulling an image and starting a container, before any probe's delay.
const START_UP: Seconds = 15;

/// Finalizers that a well-known controller removes as soon as the pod has ended.
const PROMPT_FINALIZERS: &[&str] = &[
    "batch.kubernetes.io/job-tracking",
    "foregroundDeletion",
    "kueue.x-k8s.io/managed",
    "workflows.argoproj.io/status",
];

impl World {
    pub(super) fn await_start(&mut self, pod: &Pod) {
        let probes =
            pod.spec.lasting_containers().flat_map(|container| [&container.startup_probe, &container.readiness_probe]);
        let delay = probes.map(|probe| Seconds::from(probe.initial_delay_seconds)).max().unwrap_or_default();
        self.clock.after(START_UP + delay, Event::Started(pod.reference()));
    }

    pub(super) fn report_started(&mut self, reference: &PodRef) {
        let Some(pod) = self.pod(reference) else { return };
        // It has been evicted or replaced meanwhile.
        if !pod.is_active() || pod.node_name.is_empty() || pod.is_ready() {
            return;
        }
        if let Err(failure) = self.try_to_start(&pod) {
            self.kubelets.unstarted.insert(reference.clone(), failure);
            return;
        }
        let pod_works = !self.conditions.unready_stays || self.history.was_ready(reference);
        let started = self.state.put_pod(pod.in_phase(Phase::Running, pod_works));
        self.history.count_readiness(&started, 1, self.clock.now);
        // The pod may be the autoscaler's own, which can then serve the pods that waited while it was down.
        self.scaling.has_news |= !self.scaling.ignored.is_empty();
    }

    pub(super) fn note_architecture(&mut self, pod: &Pod) {
        let (state, record) = (&self.state, &self.kubelets.record);
        let Some(node) = state.node_named(&pod.node_name) else { return };
        if let Some(architecture) = node.labels().get(label::ARCH)
            && record.other_than(state.cluster(), pod, label::ARCH, architecture).is_some()
            && !pod.spec.selects_by(label::ARCH)
        {
            self.kubelets.other_architectures.insert((state.cluster().owner_of(pod), architecture.clone()));
        }
    }

    fn try_to_start(&mut self, pod: &Pod) -> Result<(), StartFailure> {
        self.kubelets.unstarted.remove(&pod.reference());
        self.note_architecture(pod);
        let (state, record) = (&self.state, &self.kubelets.record);
        let Some(node) = state.node_named(&pod.node_name) else { return Ok(()) };
        if node.node.is_unready() {
            return Err(StartFailure::NodeNotReady(node.name().clone()));
        }
        match gates::start(state, pod, node, record) {
            // A fresh start may well cure a pod that crashes today.
            Err(StartFailure::BrokenRevision(failing))
                if !failing.is_of_setup() && !self.history.was_ready(&pod.reference()) =>
            {
                Ok(())
            }
            verdict => verdict,
        }
    }

    /// Lets the pods try again that wait for a disk of a pod that has gone.
    pub(super) fn release_disks(&mut self, gone: &Pod) {
        let was_holder = |_: &PodRef, failure: &mut StartFailure| matches!(failure, StartFailure::DiskInUse(disk) if disk.holder.as_ref().is_some_and(|holder| holder.key() == gone.key()));
        let waiting: Vec<_> = self.kubelets.unstarted.extract_if(.., was_holder).collect();
        for (reference, _) in waiting {
            if let Some(pod) = self.pod(&reference) {
                self.await_start(&pod);
            }
        }
    }

    pub(super) fn await_end(&mut self, pod: &Pod) {
        if self.never_ends(pod).is_some() {
            return;
        }
        // A pod that has not started has nothing to stop.
        let has_started = !pod.is_finished() && pod.status.phase != Phase::Pending;
        self.clock.after(if has_started { seconds_to_end(pod) } else { 0 }, Event::Ended(pod.reference()));
    }

    /// True if that leaves room that another pod could take.
    pub(super) fn report_ended(&mut self, reference: &PodRef) -> bool {
        let Some(pod) = self.pod(reference) else { return false };
        // Its node has gone, and a replacement has its name.
        if !pod.metadata.is_terminating() {
            return false;
        }
        self.state.remove_pod(&pod);
        self.release_disks(&pod);
        self.state.node_named(&pod.node_name).is_some_and(|node| !node.node.spec.unschedulable)
    }

    /// Why a pod would stay terminating for ever.
    pub(super) fn never_ends(&self, pod: &Pod) -> Option<Stuck> {
        if let Some(finalizer) = pod.metadata.finalizers.iter().find(|name| !PROMPT_FINALIZERS.contains(&name.as_str()))
        {
            return Some(Stuck::Finalizer(finalizer.clone()));
        }
        let node = self.state.node_named(&pod.node_name)?;
        if node.node.is_unready() && !pod.is_finished() { Some(Stuck::NodeNotReady(node.name().clone())) } else { None }
    }
}
