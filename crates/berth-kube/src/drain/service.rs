//! One workload with pods on the nodes being emptied: how many of its replicas must be ready again, and its surge.

use std::{collections::HashSet, sync::Arc, time::Duration};

use berth_engine::{
    evict::{is_healthy, surge as care},
    schedule::State,
};
use berth_model::{
    Name, ObjectRef,
    api::{Condition, Pod},
};
use jiff::Timestamp;
use tokio::time::Instant;

/// Longer than a controller takes to answer an eviction. After it, a pod that has not been made is not coming.
const CONTROLLER_DELAY: Duration = Duration::from_secs(20);

/// A node's name and uid.
type Node = (Name, Name);

pub(super) struct Service {
    /// One of its pods, by which the others are found.
    sample: Arc<Pod>,
    /// How many were ready at the start.
    wanted: usize,
    /// The most that have been ready since its last eviction.
    pub most_ready: usize,
    /// The uids of the ready pods that may have been evicted, whatever the watch still says.
    departed: HashSet<Name>,
    /// When it last had a pod on its way in or out.
    stirred: Instant,
    surge: Option<Surge>,
}

struct Surge {
    deployment: ObjectRef,
    node: Node,
    replicas: u64,
}

impl Service {
    /// If the drain `resumes` one that began then, the replacements that that one was waiting for count too.
    pub fn new(state: &State, sample: &Arc<Pod>, resumes: Option<Timestamp>) -> Self {
        let is_awaited = |pod: &Pod| {
            pod.is_active()
                && resumes.is_some_and(|since| {
                    pod.metadata.creation_timestamp.is_some_and(|made| made.as_second() >= since.as_second())
                })
        };
        let wanted = care::replicas_of(state, sample).iter().filter(|pod| is_healthy(pod) || is_awaited(pod)).count();
        Self {
            sample: sample.clone(),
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
        self.pods(state).into_iter().filter(|pod| is_healthy(pod) && !self.departed.contains(&pod.metadata.uid))
    }

    /// Whether replacements are still to come. If none has been on its way for a while, it has been scaled down.
    fn is_recovering(&mut self, state: &State) -> bool {
        if self.pods(state).iter().any(|pod| !pod.is_finished() && !is_healthy(pod)) {
            self.stirred = Instant::now();
        }
        let ready = self.ready(state).count();
        self.most_ready = self.most_ready.max(ready);
        let wants_fewer = state
            .cluster()
            .top_owner(&self.sample)
            .and_then(|top| state.cluster().workload(&top))
            .is_some_and(|workload| workload.replicas() <= ready);
        ready < self.wanted && !wants_fewer && self.stirred.elapsed() < CONTROLLER_DELAY
    }

    pub fn is_busy(&mut self, state: &State) -> bool {
        self.surge.is_some() || self.is_recovering(state)
    }

    /// What a pod must wait for, because it is the last that is ready and another is on its way.
    pub fn holds_back(&mut self, state: &State, pod: &Pod) -> Option<String> {
        let is_last = is_healthy(pod) && self.ready(state).all(|other| other.metadata.uid == pod.metadata.uid);
        // An eviction whose answer was lost is simply repeated.
        let is_repeat = self.departed.contains(&pod.metadata.uid);
        (is_last && !is_repeat && self.is_busy(state))
            .then(|| format!("{}, before {} goes", self.awaited(state), pod.name()))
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
            return format!("for a replacement of {}", self.sample.metadata.qualified_name());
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
