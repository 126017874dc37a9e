//! A cluster in motion: evictions, controllers, the scheduler and kubelets, on a simulated clock.
//!
//! A run always ends. Time moves only from one event to the next, each pod causes a bounded number of them, and a
//! replacement that comes back to a draining node is named instead of being evicted again.

mod backlog;
mod care;
mod controllers;
mod drainer;
mod ledger;
mod scheduler;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use backlog::Backlog;
use berth_model::{
    Name, ObjectRef,
    api::{Phase, Pod, Taint},
};
use controllers::Vacancy;
use ledger::Ledger;

use super::{Findings, drain::Method};
use crate::{luck::Luck, rollout::rolled_out, schedule::State, why};

pub type Seconds = u64;

/// Pulling an image and starting a container, before any probe's delay.
pub const START_UP: Seconds = 15;

/// Finalizers that a well-known controller removes as soon as the pod has ended.
const PROMPT_FINALIZERS: &[&str] = &[
    "batch.kubernetes.io/job-tracking",
    "foregroundDeletion",
    "kueue.x-k8s.io/managed",
    "workflows.argoproj.io/status",
];

/// A pod's namespace and name.
type Key = (Name, Name);

fn key_of(pod: &Pod) -> Key {
    (pod.namespace().clone(), pod.name().clone())
}

#[derive(Clone)]
enum Event {
    /// A placed pod has started.
    Started(Key),
    /// A terminating pod has ended.
    Ended(Key),
    /// A controller's pause is over.
    Wake,
}

#[derive(Clone)]
pub struct Simulation {
    pub state: State,
    pub now: Seconds,
    pub luck: Luck,
    /// Whether a pod that is unready today stays so even once it is replaced, or gets the node that it waits for.
    pub unready_is_inherited: bool,
    /// Whether that has made a difference to any pod so far.
    pub has_replaced_unready: bool,
    /// A taint that may stand in for the cordon, so that a pod that tolerates it may return too.
    pub other_cordon: Option<Taint>,
    pub method: Arc<Method>,
    /// Whether the findings give causes that take a look at every node or replica. Most runs are not told.
    pub is_told: bool,
    /// For each pod that waits for a further replica, its Deployment and that replica.
    surges: BTreeMap<Key, (ObjectRef, Key)>,
    surged: BTreeSet<ObjectRef>,
    /// By time, then in the order in which they were set.
    events: BTreeMap<(Seconds, usize), Event>,
    /// Numbers events and new pods.
    serial: usize,
    /// The pods that controllers have yet to replace.
    vacancies: Vec<Vacancy>,
    /// The pods that wait for the scheduler, oldest first.
    queue: Vec<Key>,
    backlog: Backlog,
    /// A pod of this priority has nobody to preempt.
    lowest_priority: i32,
    /// How many evictions each Job, or each pod's index of one, has suffered.
    job_failures: BTreeMap<Key, u32>,
    /// The nodes that are being, or have been, emptied.
    emptied: BTreeSet<Name>,
    ledger: Ledger,
}

impl Simulation {
    /// Starts from `state`, in which the workloads that come from manifests have been rolled out.
    pub fn new(state: &State) -> Self {
        Self::starting_at(rolled_out(state))
    }

    /// The same after a remedy. That takes a while, in which waiting pods take whatever room it makes, also on a node
    /// that is to be emptied.
    pub fn after_remedy(state: &State) -> Self {
        let mut meantime = Self::new(state);
        let before = meantime.serial;
        meantime.retry_backlog();
        if meantime.serial == before {
            return meantime;
        }
        while meantime.step(Seconds::MAX) {}
        Self::starting_at(meantime.state)
    }

    fn starting_at(state: State) -> Self {
        let pods = state.cluster().clone();
        let mut simulation = Self {
            ledger: Ledger::new(&state),
            state,
            now: 0,
            luck: Luck::Plain,
            unready_is_inherited: false,
            has_replaced_unready: false,
            other_cordon: None,
            method: Arc::default(),
            is_told: true,
            surges: BTreeMap::new(),
            surged: BTreeSet::new(),
            events: BTreeMap::new(),
            serial: 0,
            vacancies: vec![],
            queue: vec![],
            backlog: Backlog::of(&pods),
            lowest_priority: pods.all::<Pod>().map(|pod| pod.priority()).min().unwrap_or_default(),
            job_failures: BTreeMap::new(),
            emptied: BTreeSet::new(),
        };
        for pod in pods.all::<Pod>().filter(|pod| pod.metadata.is_terminating()) {
            simulation.await_end(pod);
            simulation.vacate(pod, false);
        }
        simulation
    }

    /// Lets this much time pass.
    pub fn wait(&mut self, seconds: Seconds) {
        let until = self.now.saturating_add(seconds);
        while self.step(until) {}
        self.now = until;
    }

    /// Lets everything that is under way finish, and tells what happened.
    pub fn finish(mut self) -> Findings {
        let seconds = self.now;
        while self.step(Seconds::MAX) {}
        Findings {
            seconds,
            surged: self.surged.iter().cloned().collect(),
            ..self.ledger.findings(&self.state, |pod| self.cause(pod))
        }
    }

    /// Why a pod finds no node.
    fn cause(&self, pod: &Pod) -> String {
        if self.is_told { why::cause(&self.state, pod) } else { String::new() }
    }

    /// Moves to the next events, unless there are none by `deadline`.
    fn step(&mut self, deadline: Seconds) -> bool {
        let Some(time) = self.events.keys().next().map(|(time, _)| *time).filter(|time| *time <= deadline) else {
            return false;
        };
        self.now = time;
        let mut has_new_room = false;
        while let Some(due) = self.events.first_entry().filter(|due| due.key().0 == time) {
            match due.remove() {
                Event::Started(key) => self.start(&key),
                Event::Ended(key) => {
                    let Some(pod) = self.pod(&key).filter(|pod| pod.metadata.is_terminating()) else { continue };
                    has_new_room |=
                        self.state.node_named(&pod.node_name).is_some_and(|node| !node.node.spec.unschedulable);
                    self.state.remove_pod(&pod);
                }
                Event::Wake => {}
            }
        }
        if has_new_room {
            self.retry_backlog();
        } else {
            self.react();
        }
        true
    }

    /// Controllers and the scheduler answer a change at once. Preemption can give controllers more to do.
    fn react(&mut self) {
        self.fill_vacancies();
        while self.run_scheduler() {
            self.fill_vacancies();
        }
    }

    fn pod(&self, (namespace, name): &Key) -> Option<Arc<Pod>> {
        self.state.cluster().get_in::<Pod>(namespace, name).cloned()
    }

    fn after(&mut self, delay: Seconds, event: Event) {
        self.serial += 1;
        self.events.insert((self.now.saturating_add(delay), self.serial), event);
    }

    fn start(&mut self, key: &Key) {
        let Some(pod) = self.pod(key).filter(|pod| pod.is_active() && !pod.node_name.is_empty() && !pod.is_ready())
        else {
            return;
        };
        let node_works = self.state.node_named(&pod.node_name).is_some_and(|node| !node.node.is_unready());
        let heals = !self.unready_is_inherited || self.ledger.was_ready(key);
        let started = self.state.put_pod(pod.in_phase(Phase::Running, heals && node_works));
        self.ledger.count_readiness(&self.state, &started, 1, self.now);
    }

    /// Deletes a pod gracefully, by eviction, preemption or force.
    fn terminate(&mut self, pod: &Arc<Pod>) {
        if !pod.metadata.is_terminating() {
            self.end(pod);
            self.vacate(pod, true);
        }
    }

    /// The same, without a word to its controller.
    fn end(&mut self, pod: &Arc<Pod>) {
        self.ledger.open(pod);
        self.ledger.count_readiness(&self.state, pod, -1, self.now);
        let mut leaving = Pod::clone(pod);
        leaving.metadata.begin_deletion();
        self.state.put_pod(leaving);
        self.await_end(pod);
    }

    fn await_end(&mut self, pod: &Pod) {
        if self.never_ends(pod).is_none() {
            // A pod that has not started has nothing to stop.
            let has_started = !pod.is_finished() && pod.status.phase != Phase::Pending;
            self.after(if has_started { pod.spec.grace_seconds() } else { 0 }, Event::Ended(key_of(pod)));
        }
    }

    /// Why a pod would stay terminating for ever.
    fn never_ends(&self, pod: &Pod) -> Option<String> {
        if let Some(finalizer) = pod.metadata.finalizers.iter().find(|name| !PROMPT_FINALIZERS.contains(&name.as_str()))
        {
            return Some(format!("its finalizer {finalizer} keeps it terminating until something removes that"));
        }
        let node = self.state.node_named(&pod.node_name).filter(|node| node.node.is_unready() && !pod.is_finished())?;
        Some(format!("{} is not ready, so no kubelet will confirm that the pod has ended", node.name()))
    }
}
