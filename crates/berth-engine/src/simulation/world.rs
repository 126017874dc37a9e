//! Everything that one run changes, and the passing of time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use berth_model::api::{Pod, Taint};
use berth_model::{Name, ObjectRef, OwnerRef, PodRef};

use super::clock::{Clock, Event};
use super::history::History;
use super::job::JobFailures;
use super::queue::Queue;
use super::scaling::Scaling;
use super::{Batch, Outcome, Seconds, Stranded, daemons};
use crate::evict::DrainSettings;
use crate::gates::{StartFailure, TrackRecord};
use crate::owner::Operators;
use crate::schedule::State;
use crate::supply::{MissingDaemon, NodeTemplate, Zone};
use crate::tie_break::TieBreak;

/// A fork of the cluster, with what each of its actors remembers. The files beside this one are those actors.
#[derive(Clone)]
pub(super) struct World {
    pub state: State,
    pub conditions: Conditions,
    pub clock: Clock,
    pub queue: Queue,
    pub controllers: Controllers,
    pub kubelets: Kubelets,
    pub operators: OperatorWork,
    pub drain: Drain,
    pub scaling: Scaling,
    pub history: History,
}

/// What stays the same throughout a run.
#[derive(Clone, Default)]
pub(super) struct Conditions {
    pub tie_break: TieBreak,
    /// Whether a pod that is unready today stays so even once it is replaced, or gets the node that it waits for.
    pub unready_stays: bool,
    /// A taint that may stand in for the cordon, so that a pod that tolerates it may return too.
    pub other_cordon: Option<Taint>,
    pub settings: DrainSettings,
    /// All the nodes that the scenario drains.
    pub nodes: Vec<Name>,
    /// The drains are Karpenter's.
    pub is_drift: bool,
    pub keeps_disks: bool,
    /// See [`super::Scenario::followed`].
    pub followed: Vec<OwnerRef>,
}

#[derive(Clone, Default)]
pub(super) struct Controllers {
    /// The pods that are still to be replaced, each with the earliest time for that.
    pub vacancies: Vec<(Arc<Pod>, Seconds)>,
    pub job_failures: JobFailures,
}

#[derive(Clone)]
pub(super) struct OperatorWork {
    pub all: Arc<Operators>,
    /// For a pod on a node: when its operator acts next, if it is about to, and how often it has set out to.
    pub due: BTreeMap<(PodRef, Name), (Option<Seconds>, usize)>,
    /// For each pod that migrates, the one that is to take over.
    pub migrations: BTreeMap<PodRef, PodRef>,
}

#[derive(Clone)]
pub(super) struct Kubelets {
    /// That of the pods at the start.
    pub record: Arc<TrackRecord>,
    /// The pods that have a node, and do not start there.
    pub unstarted: BTreeMap<PodRef, StartFailure>,
    /// The owners that come to an architecture on which they are not known to run.
    pub other_architectures: BTreeSet<(OwnerRef, Name)>,
}

#[derive(Clone, Default)]
pub(super) struct Drain {
    /// The nodes that are being, or have been, emptied.
    pub nodes: BTreeSet<Name>,
    pub batches: Vec<Batch>,
    /// Today's finished pods that a budget selects, by node. They hold no place, and so their node does not list them.
    pub finished: Arc<BTreeMap<Name, Vec<Arc<Pod>>>>,
    /// For each pod that waits for a further replica, its Deployment and that replica.
    pub surges: BTreeMap<PodRef, (ObjectRef, PodRef)>,
    pub surged: BTreeSet<ObjectRef>,
    /// The nodes that the scenario has added.
    pub launched: Vec<(Zone, Name)>,
    /// The DaemonSets' pods that those did not get.
    pub missing_daemons: Vec<MissingDaemon>,
    /// The nodes that were ended whatever was left on them.
    pub deleted: BTreeSet<Name>,
    /// While such nodes are emptied, the pods that have been evicted from them.
    pub evicted_once: Option<BTreeSet<PodRef>>,
    /// The nodes that have stopped.
    pub failed: BTreeSet<Name>,
    /// The drifted nodes that Karpenter has had to leave alone so far.
    pub held: Vec<Drifted>,
    /// The pods that had no node between one group and the next.
    pub interrupted: Vec<Stranded>,
    /// The pods whose node has changed under them, each with the cluster before that.
    pub unsettled: Vec<(Arc<Pod>, Arc<State>)>,
}

impl World {
    pub fn new(state: State) -> Self {
        let today = state.cluster().clone();
        let troubled: Vec<_> = state.unhealthy_or_unplaced_pods().into_iter().cloned().collect();
        let record = Arc::new(TrackRecord::of_all(&state));
        let mut finished = BTreeMap::<_, Vec<_>>::new();
        for pod in troubled.iter().filter(|pod| pod.is_finished() && state.budgets_of(pod).next().is_some()) {
            finished.entry(pod.node_name.clone()).or_default().push(pod.clone());
        }
        let mut world = Self {
            kubelets: Kubelets { record, unstarted: BTreeMap::new(), other_architectures: BTreeSet::new() },
            operators: OperatorWork {
                all: Arc::new(Operators::of(&today)),
                due: BTreeMap::new(),
                migrations: BTreeMap::new(),
            },
            scaling: Scaling::of(&state),
            queue: Queue::of(&state, &troubled),
            history: History::new(&state),
            state,
            conditions: Conditions::default(),
            clock: Clock::default(),
            controllers: Controllers::default(),
            drain: Drain { finished: Arc::new(finished), ..Drain::default() },
        };
        for pod in troubled.iter().filter(|pod| pod.metadata.is_terminating()) {
            world.await_end(pod);
            world.resume_replacement(pod);
        }
        world
    }

    pub fn pod(&self, reference: &PodRef) -> Option<Arc<Pod>> {
        self.state.cluster().pod(reference).cloned()
    }

    /// Lets this much time pass.
    pub fn wait(&mut self, seconds: Seconds) {
        let until = self.clock.now.saturating_add(seconds);
        while self.step(until) {}
        self.clock.now = until;
    }

    /// Lets everything that is under way finish.
    pub fn settle(&mut self) {
        while self.step(Seconds::MAX) {}
    }

    /// The same, and tells what happened.
    pub fn finish(mut self) -> Outcome {
        let seconds = self.clock.now;
        self.settle();
        let launched = self.needed_launches();
        let unserved = self.unserved();
        let doubts = self.scaling_doubts(&unserved, !launched.is_empty());
        let latent = self.latent();
        let end = Arc::new(self.state);
        let mut outcome = Outcome {
            seconds,
            latent,
            launched,
            unserved,
            doubts,
            leaving: self.conditions.nodes.into_iter().chain(self.drain.failed).collect(),
            surged: self.drain.surged.into_iter().collect(),
            batches: self.drain.batches,
            other_architectures: self.kubelets.other_architectures.into_iter().collect(),
            ..self.history.outcome(&end, &self.kubelets.unstarted)
        };
        outcome.add_interrupted(self.drain.interrupted);
        outcome.tell_forced(&self.drain.deleted);
        if self.conditions.keeps_disks {
            outcome.keep_disks();
        }
        outcome.stranded.extend(daemons::stranded(self.drain.missing_daemons, &end));
        outcome.excuse(self.history.today(), &end);
        outcome
    }

    /// Moves to the next events. False if there are none by `deadline`.
    pub fn step(&mut self, deadline: Seconds) -> bool {
        if !self.clock.advance(deadline) {
            return false;
        }
        let (mut has_new_room, mut joined) = (false, Vec::new());
        while let Some(event) = self.clock.take_due() {
            match event {
                Event::Started(pod) => self.report_started(&pod),
                Event::Ended(pod) => has_new_room |= self.report_ended(&pod),
                Event::Wake => {}
                Event::Retry => self.queue.backed_off.clear(),
                Event::Provision => self.provision(),
                Event::Expelled(pod) => self.expel(&pod),
                Event::Joined(node) => joined.extend(self.join(&node)),
            }
        }
        if !joined.is_empty() {
            self.offer_to_backlog(&joined);
        }
        if has_new_room {
            self.retry_backlog();
        } else {
            self.react();
        }
        true
    }

    /// Controllers and the scheduler answer a change at once. True if the scheduler did anything.
    pub fn react(&mut self) -> bool {
        let mut has_scheduled = false;
        self.fill_vacancies();
        // Preemption can give controllers more to do.
        while self.run_scheduler() {
            has_scheduled = true;
            self.fill_vacancies();
        }
        self.alert_autoscalers();
        has_scheduled
    }
}

/// A node that Karpenter is to replace.
#[derive(Clone, Debug)]
pub struct Drifted {
    /// Its name.
    pub node: Name,
    /// How long its drain may take before its pods are deleted.
    pub grace: Option<Seconds>,
    /// The node that takes its place in a pool of fixed size. Otherwise its pods decide what is launched.
    pub twin: Option<(Name, Arc<NodeTemplate>)>,
}
