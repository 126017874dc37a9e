//! One owner with pods on the nodes being emptied: how many of its replicas must be ready again, and its surge.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use berth_engine::evict::{Replicas, SurgeState};
use berth_engine::owner::Owner;
use berth_engine::schedule::State;
use berth_model::api::{Condition, Node, Pod};
use berth_model::{Name, ObjectRef};
use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;

use super::stop::Stop;

/// Longer than a controller takes to answer an eviction.
const CONTROLLER_DELAY: Duration = Duration::from_secs(20);
/// For this long after its creation, a replica that is not ready yet is worth waiting for.
const START_UP: SignedDuration = SignedDuration::from_mins(2);

pub(super) struct OwnerReplicas {
    /// One of its pods, by which the others are found.
    sample: Arc<Pod>,
    /// The node under whose name its waits are told.
    pub node: Name,
    /// Whether its count can be read, unlike a custom controller's.
    is_workload: bool,
    /// How many must be ready before the drain goes on.
    pub wanted: usize,
    /// How many another drain has waited for. While fewer are ready, the last ready one stays.
    pub wanted_by_others: usize,
    /// How many replacements will find no node, which the user has accepted or an operator intends.
    stranded: usize,
    /// The most that have been ready since its last eviction.
    pub most_ready: usize,
    /// The uids of the ready pods that may have been evicted, whatever the watch still says.
    departed: HashSet<Name>,
    /// When a pod of it was last evicted, or its surge began.
    last_change: Instant,
    surge: Option<Surge>,
}

pub(super) struct Surge {
    pub deployment: ObjectRef,
    /// The node for whose sake.
    pub node: Arc<Node>,
    /// The raised count.
    pub replicas: u64,
}

impl OwnerReplicas {
    pub fn new(state: &State, sample: &Arc<Pod>, node: &Name) -> Self {
        Self {
            sample: sample.clone(),
            node: node.clone(),
            is_workload: state.cluster().workload_of(sample).is_some(),
            wanted: replicas_of(state, sample).iter().filter(|pod| pod.is_healthy()).count(),
            wanted_by_others: 0,
            stranded: 0,
            most_ready: 0,
            departed: HashSet::new(),
            last_change: Instant::now(),
            surge: None,
        }
    }

    pub fn expect_one_fewer(&mut self) {
        self.wanted = self.wanted.saturating_sub(1);
        self.stranded += 1;
    }

    /// Counts in the replicas that have become ready since the start, before one is evicted. True if there are any.
    pub fn want_all_ready(&mut self, state: &State) -> bool {
        let ready = self.ready(state).len().min(self.desired(state)).saturating_sub(self.stranded);
        if self.surge.is_some() || ready <= self.wanted {
            return false;
        }
        self.wanted = ready;
        true
    }

    pub fn note_departure(&mut self, pod: &Pod) {
        if pod.is_healthy() && self.departed.insert(pod.metadata.uid.clone()) {
            self.last_change = Instant::now();
            self.most_ready = 0;
        }
    }

    pub fn note_progress(&mut self, state: &State) {
        self.most_ready = self.most_ready.max(self.ready(state).len());
    }

    pub fn begin_surge(&mut self, surge: Surge) {
        self.surge = Some(surge);
        self.last_change = Instant::now();
    }

    fn pods<'a>(&self, state: &'a State) -> Vec<&'a Arc<Pod>> {
        replicas_of(state, &self.sample)
    }

    fn ready<'a>(&self, state: &'a State) -> Vec<&'a Arc<Pod>> {
        let mut pods = self.pods(state);
        pods.retain(|pod| pod.is_healthy() && !self.departed.contains(&pod.metadata.uid));
        pods
    }

    /// No more than this are waited for, since it may have been scaled down or deleted.
    fn desired(&self, state: &State) -> usize {
        match state.cluster().workload_of(&self.sample) {
            Some(workload) => workload.replicas(),
            None if self.is_workload => 0,
            None => usize::MAX,
        }
    }

    /// Whether it has a surge, or lacks replicas.
    fn is_busy(&self, state: &State) -> bool {
        self.surge.is_some() || self.ready(state).len() < self.wanted.min(self.desired(state))
    }

    /// Whether it is waited for although none of its pods is on its way, so that its count may have changed.
    pub fn may_have_been_scaled(&self, state: &State) -> bool {
        let is_short = self.is_busy(state) || self.ready(state).len() < self.wanted_by_others.min(self.desired(state));
        is_short && self.pods(state).iter().all(|pod| !pod.is_active() || pod.is_ready())
    }

    /// How they stand for one of them that is to go.
    pub fn around(&self, state: &State, pod: &Pod) -> Replicas {
        // The pod itself counts even if its eviction is in doubt, so that the eviction can be repeated.
        let others_ready = self.ready(state).iter().filter(|other| other.metadata.uid != pod.metadata.uid).count();
        let wanted = self.wanted.max(self.wanted_by_others).min(self.desired(state));
        let is_last_ready = pod.is_healthy() && others_ready == 0;
        let surge = match self.surge {
            None => SurgeState::None,
            Some(_) if is_last_ready => SurgeState::Starting,
            // Whether its budget agrees is for the Eviction API to say.
            Some(_) => SurgeState::Ready,
        };
        let is_short = others_ready + usize::from(pod.is_healthy()) < wanted;
        let is_recovering = is_short || self.pods(state).iter().any(|other| is_starting(state, other));
        Replicas { surge, is_recovering, is_last_ready }
    }

    /// Fails if something else has taken its further replica away.
    pub fn check_surge(&self, state: &State) -> Result<(), Stop> {
        if let Some(Surge { deployment, replicas, .. }) = &self.surge
            && let Some(workload) = state.cluster().workload(deployment)
            && (workload.replicas() as u64) < *replicas
        {
            let why = format!("something else has lowered {deployment} again, as a GitOps tool would");
            return Err(Stop::Unfinished(why));
        }
        Ok(())
    }

    /// Its surge, if that has done its work.
    ///
    /// The count must not fall before the controller has seen the old pod go, or it would shed the new one. That it
    /// has made yet another pod shows that it has.
    pub fn take_finished_surge(&mut self, state: &State, nodes: &[Name]) -> Option<Surge> {
        let replicas = self.surge.as_ref()?.replicas;
        let active = self.pods(state).iter().filter(|pod| pod.is_active()).count();
        let is_noticed = active as u64 >= replicas || self.last_change.elapsed() > CONTROLLER_DELAY;
        if is_noticed && self.has_left(state, nodes) { self.surge.take() } else { None }
    }

    fn has_left(&self, state: &State, nodes: &[Name]) -> bool {
        !self.pods(state).iter().any(|pod| pod.is_active() && nodes.contains(&pod.node_name))
    }

    /// Whether its pods are gone from the nodes, and their replacements are ready.
    pub fn has_moved(&self, state: &State, nodes: &[Name]) -> bool {
        !self.is_busy(state) && !self.pods(state).iter().any(|pod| nodes.contains(&pod.node_name))
    }

    /// Whether the drain waits for a replacement of a pod that has left.
    pub fn is_awaited(&self, state: &State, nodes: &[Name]) -> bool {
        self.is_busy(state) && (self.has_left(state, nodes) || !self.departed.is_empty())
    }

    /// The replica that is waited for, as words to follow "waiting".
    pub fn describe_wait(&self, state: &State) -> String {
        let unready = self.pods(state).into_iter().filter(|pod| pod.is_active() && !pod.is_ready());
        let Some(pod) = unready.max_by_key(|pod| pod.metadata.creation_timestamp) else {
            let failure =
                state.cluster().workload_of(&self.sample).and_then(|workload| workload.condition("ReplicaFailure"));
            let why = failure.map(|failure| format!(" (its controller reports {})", failure.reason));
            return format!(
                "for a replacement of {}{}",
                self.sample.metadata.qualified_name(),
                why.unwrap_or_default()
            );
        };
        let name = pod.metadata.qualified_name();
        let why = why_unready(pod).map(|why| format!(" ({why})")).unwrap_or_default();
        if pod.node_name.is_empty() {
            format!("for {name} to get a node{why}")
        } else {
            format!("for {name} to be ready on {}{why}", pod.node_name)
        }
    }
}

fn replicas_of<'a>(state: &'a State, pod: &Pod) -> Vec<&'a Arc<Pod>> {
    Owner::of(state.cluster(), pod).replicas(state)
}

fn why_unready(pod: &Pod) -> Option<&str> {
    let why = match pod.status.condition(Condition::SCHEDULED) {
        Some(unscheduled) => &unscheduled.message,
        None => &pod.status.containers().find_map(|container| container.state.waiting.as_ref())?.reason,
    };
    why.split(". ").next()
}

fn is_starting(state: &State, pod: &Pod) -> bool {
    let is_young = pod.metadata.creation_timestamp.is_some_and(|made| Timestamp::now().duration_since(made) < START_UP);
    let can_stay = state.node_named(&pod.node_name).is_some_and(|node| !node.node.spec.unschedulable);
    is_young && can_stay && pod.is_active() && !pod.is_ready()
}
