//! Empties the nodes of one batch. Each round looks at the pods as they are, and does whatever has become possible.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use berth_answer::words::list;
use berth_engine::evict::surge::rescale;
use berth_engine::evict::{self, NextMove};
use berth_engine::owner::Operators;
use berth_engine::schedule::State;
use berth_engine::simulation::Outcome;
use berth_model::api::Pod;
use berth_model::{Coverage, Kind, Name, ObjectRef};
use itertools::Itertools;
use jiff::Timestamp;
use tokio::time::{Instant, sleep, timeout};

use super::context::Drain;
use super::eviction::Eviction;
use super::locks::{Awaits, NodeLocks};
use super::owner::OwnerKey;
use super::pods::PodWatch;
use super::postponed::Postponed;
use super::progress::{Event, Progress};
use super::replicas::{OwnerReplicas, Surge};
use super::stop::Stop;
use crate::error::Error;
use crate::retry::persist;

/// The least time between rounds, so that a busy cluster's events are taken together.
const SHORTEST_ROUND: Duration = Duration::from_millis(20);
/// The most, so that timers are seen.
const LONGEST_ROUND: Duration = Duration::from_millis(200);
/// The least time between two readings of the workloads.
const RECOUNT: Duration = Duration::from_secs(5);
/// What it waits for while its pulse or its watch does not get through.
const NO_CONTACT: &str = "for the API server";

/// A node, and what it waits for, as words to follow "waiting".
type Wait = (Name, String);

#[derive(PartialEq, Eq)]
pub(super) enum BatchEnd {
    /// Nothing is left that it has the turn for.
    Done,
    /// Another drain has ended its turn, so what it knows of the pods is too old to act on.
    TurnLost,
}

/// What is kept from one turn of a batch to the next, to tell a pod that has come back.
#[derive(Default)]
pub(super) struct History {
    /// The uids of the pods that were on the nodes before their controller had any to replace.
    original: HashSet<Name>,
    /// The uids of the controllers whose pods have been evicted.
    replacing: HashSet<Name>,
}

impl History {
    fn is_replacement(&self, pod: &Pod) -> bool {
        let is_replacing = pod.metadata.controller().is_some_and(|owner| self.replacing.contains(&owner.uid));
        is_replacing && !self.original.contains(&pod.metadata.uid)
    }
}

pub(super) struct Batch<'a> {
    drain: &'a Drain<'a>,
    locks: &'a NodeLocks,
    nodes: &'a [Name],
    state: &'a mut State,
    history: &'a mut History,
    /// The pods that were on the nodes when the turn began. The state does not index finished ones by node.
    listed: Vec<Arc<Pod>>,
    /// The owners for which it has the turn.
    owners: BTreeMap<OwnerKey, OwnerReplicas>,
    /// The uids of the pods that have been evicted.
    evicted: HashSet<Name>,
    postponed: Postponed,
    /// What each node was last said to wait for.
    told: BTreeMap<Name, String>,
    /// Two counts that change whenever something moves, and when they last did.
    progress: ((usize, usize), Instant),
    workloads_read: Instant,
    operators: Operators,
    /// The replicas on later nodes that move now, so that a primary can hand over to them.
    ahead_of_turn: Vec<Arc<Pod>>,
}

impl<'a> Batch<'a> {
    /// `state` must have been read since the drain got its turn.
    pub fn new(
        drain: &'a Drain<'a>,
        locks: &'a NodeLocks,
        nodes: &'a [Name],
        state: &'a mut State,
        history: &'a mut History,
    ) -> Self {
        let listed = drain.options.pods_on(state, nodes);
        for pod in &listed {
            if !history.is_replacement(pod) {
                history.original.insert(pod.metadata.uid.clone());
            }
        }
        Self {
            operators: Operators::of(state.cluster()),
            ahead_of_turn: vec![],
            drain,
            locks,
            nodes,
            state,
            history,
            listed,
            owners: BTreeMap::new(),
            evicted: HashSet::new(),
            postponed: Postponed::default(),
            told: BTreeMap::new(),
            progress: ((0, 0), Instant::now()),
            workloads_read: Instant::now(),
        }
    }

    /// Counts the ready replicas of the owners for which it has the turn.
    pub fn count_replicas(&mut self, plan: &Outcome, awaited_by_others: &Awaits) {
        let state = &*self.state;
        let by_owner = self.listed.iter().into_group_map_by(|pod| OwnerKey::of(state, pod));
        for (owner, recorded) in self.locks.awaits() {
            let is_replica = |pod: &&Arc<Pod>| OwnerKey::of(state, pod).as_ref() == Some(&owner);
            let here = by_owner.get(&Some(owner.clone())).map(Vec::as_slice).unwrap_or_default();
            let mut replicas = match here.first() {
                Some(pod) => OwnerReplicas::new(state, pod, &pod.node_name),
                // The drain that this one resumes has evicted them.
                None => match state.cluster().all_in::<Pod>(&owner.namespace).find(is_replica) {
                    Some(elsewhere) => OwnerReplicas::new(state, elsewhere, &self.nodes[0]),
                    None => continue,
                },
            };
            for pod in here {
                if plan.pods_not_running_again().contains(&pod.reference()) {
                    replicas.expect_one_fewer();
                }
            }
            replicas.wanted = replicas.wanted.max(recorded);
            replicas.wanted_by_others = awaited_by_others.get(&owner).copied().unwrap_or_default();
            self.owners.insert(owner, replicas);
        }
    }

    pub async fn run(mut self, mut watch: PodWatch) -> Result<BatchEnd, Stop> {
        self.update_awaited();
        self.locks.publish().await?;
        loop {
            self.locks.check()?;
            if !self.locks.is_asking() {
                return Ok(BatchEnd::TurnLost);
            }
            let waits = if self.locks.keeps_turn() && watch.is_whole() {
                self.round().await?
            } else {
                self.nodes.iter().map(|node| (node.clone(), NO_CONTACT.into())).collect()
            };
            self.tell_waits(&waits);
            if waits.is_empty() {
                return Ok(BatchEnd::Done);
            }
            self.drain.check_time()?;
            self.check_stall()?;
            sleep(SHORTEST_ROUND).await;
            if let Ok(followed) = timeout(LONGEST_ROUND, watch.follow(self.state)).await {
                followed?;
            }
        }
    }

    /// The next write of the records gives up the turn for any other owner.
    fn update_awaited(&self) {
        self.locks
            .keep_awaited(&self.owners.iter().map(|(owner, replicas)| (owner.clone(), replicas.wanted)).collect());
    }

    fn tell_waits(&mut self, waits: &[Wait]) {
        let by_node = waits.iter().cloned().into_group_map();
        for node in self.nodes {
            let Some(text) = by_node.get(node).map(list) else { continue };
            if self.told.insert(node.clone(), text.clone()).as_ref() != Some(&text) {
                self.drain.tell(Progress::new(Event::Waiting, node, text));
            }
        }
        self.drain.set_waiting(if waits.is_empty() { None } else { Some(list(waits.iter().map(|(_, text)| text))) });
    }

    /// A pod that is within its grace period counts as moving.
    fn check_stall(&mut self) -> Result<(), Stop> {
        let pods = self.pods();
        let ready: usize = self.owners.values().map(|replicas| replicas.most_ready).sum();
        let counts = (self.evicted.len() + ready, pods.len());
        let is_any_ending = pods.iter().any(|pod| pod.metadata.deletion_timestamp > Some(Timestamp::now()));
        if counts != self.progress.0 || is_any_ending {
            self.progress = (counts, Instant::now());
        }
        self.drain.check_stall(self.progress.1.elapsed())
    }

    /// The pods that are still to go.
    fn pods(&self) -> Vec<Arc<Pod>> {
        let placed = self.nodes.iter().filter_map(|name| self.state.node_named(name)).flat_map(|node| &node.pods);
        let remaining = self.listed.iter().chain(&self.ahead_of_turn).filter_map(|pod| {
            let now = self.state.cluster().get_in::<Pod>(pod.namespace(), pod.name())?;
            if now.metadata.uid == pod.metadata.uid { Some(now) } else { None }
        });
        let pods = placed.chain(remaining).unique_by(|pod| &pod.metadata.uid);
        pods.filter(|pod| self.drain.options.removes(pod)).cloned().collect()
    }

    /// Does what can be done now, and says what each node still waits for.
    async fn round(&mut self) -> Result<Vec<Wait>, Stop> {
        self.make_way_for_switchovers();
        let mut waits = Vec::new();
        for pod in self.pods() {
            // An interruption, or the loss of its nodes, must not wait for the end of a long round.
            self.drain.check_time()?;
            self.locks.check()?;
            if let Some(wait) = self.advance(&pod).await? {
                waits.push((pod.node_name.clone(), wait));
            }
        }
        self.recount().await?;
        self.lower_finished_surges().await?;
        for replicas in self.owners.values_mut() {
            replicas.check_surge(self.state)?;
            replicas.note_progress(self.state);
            if replicas.is_awaited(self.state, self.nodes) {
                waits.push((replicas.node.clone(), replicas.describe_wait(self.state)));
            }
        }
        self.owners.retain(|_, replicas| !replicas.has_moved(self.state, self.nodes));
        self.update_awaited();
        Ok(waits.into_iter().unique().collect())
    }

    fn make_way_for_switchovers(&mut self) {
        for pod in self.pods() {
            let replica = self.operators.replica_to_move_first(self.state, &pod, &self.drain.options.nodes);
            if let Some(replica) = replica
                && !self.ahead_of_turn.iter().any(|known| known.metadata.uid == replica.metadata.uid)
            {
                self.history.original.insert(replica.metadata.uid.clone());
                self.ahead_of_turn.push(replica);
            }
        }
    }

    /// Only pods are watched, so workloads are read again when their pods alone do not explain a wait.
    async fn recount(&mut self) -> Result<(), Error> {
        if self.workloads_read.elapsed() < RECOUNT
            || !self.owners.values().any(|replicas| replicas.may_have_been_scaled(self.state))
        {
            return Ok(());
        }
        let kinds = Kind::workloads().collect_vec();
        let fresh = persist(|| self.drain.connection.read_kinds(&kinds)).await?;
        self.state.edit_unindexed(|cluster| {
            for old in cluster.clone().workloads().filter(|old| fresh.coverage(old.kind) == Coverage::Present) {
                cluster.remove(&old.reference());
            }
            for object in fresh.objects() {
                cluster.insert(object.clone());
            }
        });
        self.workloads_read = Instant::now();
        Ok(())
    }

    /// Takes a pod one step further, and says what it then waits for. `None` if it is left for a later turn.
    async fn advance(&mut self, pod: &Arc<Pod>) -> Result<Option<String>, Stop> {
        if pod.metadata.is_terminating() || self.evicted.contains(&pod.metadata.uid) {
            let held = pod.metadata.finalizers.first().map(|finalizer| format!(" (it has the finalizer {finalizer})"));
            return Ok(Some(format!("for {} to end{}", pod.metadata.qualified_name(), held.unwrap_or_default())));
        }
        self.check_may_go(pod)?;
        let Some(owner) = OwnerKey::of(self.state, pod) else { return self.evict(pod).await.map(Some) };
        // It has arrived since the drain asked for its turn.
        let Some(replicas) = self.owners.get_mut(&owner) else { return Ok(None) };
        let policy = self.drain.options.settings.policy;
        let wait = match policy.next_move(self.state, pod, replicas.around(self.state, pod)) {
            NextMove::Wait => replicas.describe_wait(self.state),
            NextMove::Surge(deployment) => self.surge(&owner, deployment, pod).await?,
            NextMove::Evict => {
                // If this drain is killed, the next must know how many to wait for.
                if replicas.want_all_ready(self.state) {
                    self.update_awaited();
                    self.locks.publish().await?;
                }
                self.evict(pod).await?
            }
        };
        Ok(Some(wait))
    }

    fn check_may_go(&self, pod: &Pod) -> Result<(), Stop> {
        if self.history.is_replacement(pod) {
            let (name, node) = (pod.metadata.qualified_name(), &pod.node_name);
            return Err(Stop::Unfinished(format!(
                "{name} has come back to {node} in place of an evicted pod; it tolerates the cordon, or names the node"
            )));
        }
        self.drain.options.objection(pod).map_or(Ok(()), |objection| Err(Stop::Unfinished(objection)))
    }

    async fn evict(&mut self, pod: &Pod) -> Result<String, Stop> {
        if !self.locks.keeps_turn() {
            return Ok(NO_CONTACT.into());
        }
        let has_room = evict::decide(self.state, pod).is_ok();
        if self.postponed.is_due(pod, has_room) {
            match self.drain.evict(pod).await? {
                Eviction::Accepted => {
                    self.note_gone(pod);
                    self.note_eviction(pod);
                }
                Eviction::Gone => self.note_gone(pod),
                Eviction::Postponed { why, retry_after } => self.postponed.note(pod, why, retry_after, has_room),
                Eviction::InDoubt { error, retry_after } => {
                    self.postponed.note(pod, error.to_string(), retry_after, has_room);
                    self.note_departure(pod);
                }
            }
        }
        let name = pod.metadata.qualified_name();
        Ok(match self.postponed.why(pod) {
            Some(why) => format!("to evict {name} ({why})"),
            None => format!("for {name} to end"),
        })
    }

    /// The next pod must not take this one for ready, although the watch may not have told yet.
    fn note_departure(&mut self, pod: &Pod) {
        if let Some(replicas) = OwnerKey::of(self.state, pod).and_then(|owner| self.owners.get_mut(&owner)) {
            replicas.note_departure(pod);
        }
    }

    fn note_gone(&mut self, pod: &Pod) {
        self.postponed.forget(pod);
        self.evicted.insert(pod.metadata.uid.clone());
        self.note_departure(pod);
    }

    fn note_eviction(&mut self, pod: &Pod) {
        if !pod.is_finished()
            && let Some(controller) = pod.metadata.controller()
        {
            self.history.replacing.insert(controller.uid.clone());
        }
        let mut leaving = pod.clone();
        leaving.metadata.deletion_timestamp = Some(Timestamp::now());
        self.state.put_pod(leaving);
        self.drain.tell(Progress::evicted(pod));
    }

    async fn surge(&mut self, owner: &OwnerKey, deployment: ObjectRef, pod: &Pod) -> Result<String, Stop> {
        let node = self.state.node_named(&pod.node_name).map(|info| info.node.clone());
        let (Some(node), Some(replicas)) = (node, self.owners.get_mut(owner)) else { return Ok(NO_CONTACT.into()) };
        if !self.locks.keeps_turn() {
            return Ok(NO_CONTACT.into());
        }
        let Some(count) = self.drain.raise(self.state.cluster(), &deployment, &node).await? else {
            sleep(LONGEST_ROUND).await;
            return Ok(format!("for another drain to finish with {deployment}"));
        };
        rescale(self.state, &deployment, usize::try_from(count).unwrap_or(usize::MAX));
        replicas.begin_surge(Surge { deployment, node, replicas: count });
        Ok(replicas.describe_wait(self.state))
    }

    async fn lower_finished_surges(&mut self) -> Result<(), Stop> {
        for replicas in self.owners.values_mut() {
            if self.locks.keeps_turn()
                && let Some(surge) = replicas.take_finished_surge(self.state, self.nodes)
            {
                self.drain.lower(self.state.cluster(), &surge.deployment, &surge.node).await?;
            }
        }
        Ok(())
    }
}
