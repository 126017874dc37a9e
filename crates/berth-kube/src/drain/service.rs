//! One workload with pods on the nodes being emptied: how many of its replicas must be ready again, and its surge.

use std::{collections::HashSet, sync::Arc, time::Duration};

use berth_engine::{evict::surge as care, schedule::State};
use berth_model::{
    Name, ObjectRef,
    api::{Condition, Pod, Workload},
};
use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;

/// Longer than a controller takes to answer an eviction.
const CONTROLLER_DELAY: Duration = Duration::from_secs(20);
/// For this long after its creation, a replica that is not ready yet is worth waiting for.
const START_UP: SignedDuration = SignedDuration::from_mins(2);

/// A node's name and uid.
type Node = (Name, Name);

pub(super) struct Service {
    /// One of its pods, by which the others are found.
    sample: Arc<Pod>,
    /// Whether its count can be read, unlike a custom controller's.
    is_workload: bool,
    /// How many were ready at the start.
    pub wanted: usize,
    /// The most that have been ready since its last eviction.
    pub most_ready: usize,
    /// The uids of the ready pods that may have been evicted, whatever the watch still says.
    departed: HashSet<Name>,
    /// When a pod of it was last evicted.
    stirred: Instant,
    surge: Option<Surge>,
}

struct Surge {
    deployment: ObjectRef,
    node: Node,
    replicas: u64,
}

impl Service {
    pub fn new(state: &State, sample: &Arc<Pod>) -> Self {
        let wanted = care::replicas_of(state, sample).iter().filter(|pod| pod.is_healthy()).count();
        let is_workload = workload_of(state, sample).is_some();
        Self {
            sample: sample.clone(),
            is_workload,
            wanted,
            most_ready: 0,
            departed: HashSet::new(),
            stirred: Instant::now(),
            surge: None,
        }
    }

    pub fn node(&self) -> &Name {
        &self.sample.node_name
    }

    pub fn expect_one_fewer(&mut self) {
        self.wanted = self.wanted.saturating_sub(1);
    }

    pub fn note_departure(&mut self, pod: &Pod) {
        self.departed.insert(pod.metadata.uid.clone());
        (self.stirred, self.most_ready) = (Instant::now(), 0);
    }

    pub fn begin_surge(&mut self, deployment: ObjectRef, node: Node, replicas: u64) {
        (self.surge, self.stirred) = (Some(Surge { deployment, node, replicas }), Instant::now());
    }

    fn pods<'a>(&self, state: &'a State) -> Vec<&'a Arc<Pod>> {
        care::replicas_of(state, &self.sample)
    }

    fn ready<'a>(&self, state: &'a State) -> impl Iterator<Item = &'a Arc<Pod>> {
        self.pods(state).into_iter().filter(|pod| pod.is_healthy() && !self.departed.contains(&pod.metadata.uid))
    }

    /// Whether fewer are ready than before, although it has not been scaled down or deleted.
    fn is_recovering(&mut self, state: &State) -> bool {
        let ready = self.ready(state).count();
        self.most_ready = self.most_ready.max(ready);
        let replicas = workload_of(state, &self.sample)
            .map_or(if self.is_workload { 0 } else { usize::MAX }, |workload| workload.replicas());
        ready < self.wanted.min(replicas)
    }

    /// Whether it is waited for although none of its pods is on its way, so that its count may have changed.
    pub fn is_puzzling(&mut self, state: &State) -> bool {
        self.is_busy(state) && self.pods(state).iter().all(|pod| !pod.is_active() || pod.is_ready())
    }

    /// Fails if something else has taken its further replica away.
    pub fn check_surge(&self, state: &State) -> Result<(), String> {
        let is_undone = |surge: &&Surge| {
            state.cluster().workload(&surge.deployment).is_some_and(|own| (own.replicas() as u64) < surge.replicas)
        };
        self.surge.as_ref().filter(is_undone).map_or(Ok(()), |surge| {
            Err(format!("something else has lowered {} again, as a GitOps tool would", surge.deployment))
        })
    }

    /// Whether it has a surge, or lacks replicas.
    pub fn is_busy(&mut self, state: &State) -> bool {
        self.surge.is_some() || self.is_recovering(state)
    }

    /// What a pod must wait for, because it is the last that is ready and another is on its way.
    pub fn holds_back(&mut self, state: &State, pod: &Pod) -> Option<String> {
        let is_last = pod.is_healthy() && self.ready(state).all(|other| other.metadata.uid == pod.metadata.uid);
        // An eviction whose answer was lost is simply repeated.
        let is_repeat = self.departed.contains(&pod.metadata.uid);
        let is_starting = |other: &&Arc<Pod>| {
            let is_young =
                other.metadata.creation_timestamp.is_some_and(|made| Timestamp::now().duration_since(made) < START_UP);
            is_young
                && other.is_active()
                && !other.is_ready()
                && state.node_named(&other.node_name).is_some_and(|node| !node.node.spec.unschedulable)
        };
        (is_last && !is_repeat && (self.pods(state).iter().any(is_starting) || self.is_busy(state)))
            .then(|| self.awaited(state))
    }

    /// Its surge, if that has done its work.
    ///
    /// The count must not fall before the controller has seen the old pod go, or it would shed the new one. That it
    /// has made yet another pod shows that it has.
    pub fn finished_surge(&mut self, state: &State, nodes: &[Name]) -> Option<(ObjectRef, Node)> {
        let active: Vec<_> = self.pods(state).into_iter().filter(|pod| pod.is_active()).collect();
        let is_done = |surge: &mut Surge| {
            let is_noticed = active.len() as u64 >= surge.replicas || self.stirred.elapsed() > CONTROLLER_DELAY;
            is_noticed && !active.iter().any(|pod| nodes.contains(&pod.node_name))
        };
        self.surge.take_if(is_done).map(|surge| (surge.deployment, surge.node))
    }

    /// What it is waited for, once its pods have left the nodes.
    pub fn wait(&mut self, state: &State, nodes: &[Name]) -> Option<String> {
        let has_left = !self.pods(state).iter().any(|pod| pod.is_active() && nodes.contains(&pod.node_name));
        let is_busy = self.is_busy(state);
        (is_busy && (has_left || !self.departed.is_empty())).then(|| self.awaited(state))
    }

    fn awaited(&self, state: &State) -> String {
        let unready = self
            .pods(state)
            .into_iter()
            .filter(|pod| pod.is_active() && !pod.is_ready())
            .max_by_key(|pod| pod.metadata.creation_timestamp);
        let Some(pod) = unready else {
            let failure = workload_of(state, &self.sample).and_then(|workload| workload.condition("ReplicaFailure"));
            let why =
                failure.map(|failure| format!(" (its controller reports {})", failure.reason)).unwrap_or_default();
            return format!("for a replacement of {}{why}", self.sample.metadata.qualified_name());
        };
        let unplaced = pod.status.condition(Condition::SCHEDULED).map(|condition| &condition.message);
        let why = unplaced
            .or_else(|| pod.status.containers().find_map(|container| Some(&container.state.waiting.as_ref()?.reason)));
        let (name, why) = (
            pod.metadata.qualified_name(),
            why.map(|why| format!(" ({})", why.split(". ").next().unwrap_or_default())).unwrap_or_default(),
        );
        if pod.node_name.is_empty() {
            format!("for {name} to get a node{why}")
        } else {
            format!("for {name} to be ready on {}{why}", pod.node_name)
        }
    }
}

fn workload_of<'a>(state: &'a State, pod: &Pod) -> Option<&'a Arc<Workload>> {
    state.cluster().workload(&state.cluster().top_owner(pod)?)
}
