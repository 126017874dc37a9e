//! Empties the nodes of one batch. Each round looks at the pods as they are, and does whatever has become possible.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
    time::Duration,
};

use berth_engine::{
    evict::{self, surge as care},
    plan::drain::Report,
    schedule::State,
    words::{duration, list},
};
use berth_model::{
    Change, Coverage, Edit, Field, Kind, Name, ObjectRef,
    api::{Pod, Workload},
};
use itertools::Itertools;
use jiff::Timestamp;
use tokio::time::{Instant, sleep, timeout};

use super::{
    Drain, Event, Progress, Stop,
    claim::{Claims, ServiceKey},
    eviction::Ruling,
    pods::PodWatch,
    service::Service,
    setbacks::{RETRY, Setbacks},
    surge,
};
use crate::{Error, update::persist};

/// The least time between rounds, so that a busy cluster's events are taken together.
const BREATH: Duration = Duration::from_millis(20);
/// The most, so that timers are seen.
const TICK: Duration = Duration::from_millis(200);

pub(super) struct Batch<'a> {
    drain: &'a Drain<'a>,
    claims: &'a Claims,
    nodes: &'a [Name],
    state: State,
    /// The finished pods on the nodes, which the state does not index.
    finished: Vec<Arc<Pod>>,
    services: BTreeMap<ServiceKey, Service>,
    /// These by uid: the pods that were on the nodes at first, those that have been evicted, and those refused.
    original: HashSet<Name>,
    evicted: HashSet<Name>,
    setbacks: Setbacks,
    /// The uids of the controllers whose pods have been evicted.
    replacing: HashSet<Name>,
    /// When something last moved.
    moved: Instant,
    /// When the workloads were last read.
    counted: Instant,
}

impl<'a> Batch<'a> {
    pub fn new(drain: &'a Drain<'a>, claims: &'a Claims, nodes: &'a [Name], state: State, plan: &Report) -> Self {
        let pods: Vec<_> = state
            .cluster()
            .all::<Pod>()
            .filter(|pod| nodes.contains(&pod.node_name) && drain.order.removes(pod))
            .cloned()
            .collect();
        let mut services = BTreeMap::new();
        for pod in &pods {
            let Some(key) = key_of(&state, pod) else { continue };
            let service = services.entry(key).or_insert_with(|| Service::new(&state, pod));
            // With --ignore-plan, the user has accepted that its replacement will not come.
            if plan.findings.stranded.contains(&pod.metadata.qualified_name()) {
                service.expect_one_fewer();
            }
        }
        for (key, wanted) in claims.inherited() {
            let Some(sample) =
                state.cluster().all_in::<Pod>(&key.0).find(|pod| key_of(&state, pod).as_ref() == Some(&key))
            else {
                continue;
            };
            let sample = Arc::new(Pod { node_name: nodes[0].clone(), ..Pod::clone(sample) });
            let service = services.entry(key).or_insert_with(|| Service::new(&state, &sample));
            service.wanted = service.wanted.max(wanted);
        }
        let (original, finished) = (
            pods.iter().map(|pod| pod.metadata.uid.clone()).collect(),
            pods.into_iter().filter(|pod| pod.is_finished()).collect(),
        );
        let (evicted, setbacks, replacing) = Default::default();
        Self {
            drain,
            claims,
            nodes,
            state,
            finished,
            services,
            original,
            evicted,
            setbacks,
            replacing,
            moved: Instant::now(),
            counted: Instant::now(),
        }
    }

    pub async fn run(mut self, mut watch: PodWatch, deadline: Option<Instant>) -> Result<(), Stop> {
        self.drain.check_cordons(self.nodes).await?;
        self.claims
            .record_awaited(
                &self.nodes[0],
                self.services.iter().map(|(key, service)| (key.clone(), service.wanted)).collect(),
            )
            .await?;
        let (mut told, mut mark) = (BTreeMap::new(), (0, 0));
        loop {
            let waits = if self.claims.is_sure()? && watch.is_whole() {
                self.round().await?
            } else {
                self.nodes.iter().map(|node| (node.clone(), "for the API server".to_owned())).collect()
            };
            if waits.is_empty() && self.is_confirmed().await? {
                return self.drain.check_cordons(self.nodes).await;
            }
            let by_node = waits.iter().cloned().into_group_map();
            for (node, text) in self.nodes.iter().filter_map(|node| Some((node, list(by_node.get(node)?)))) {
                if told.insert(node, text.clone()).as_ref() != Some(&text) {
                    (self.drain.tell)(Progress::new(Event::Waiting, node, text));
                }
            }
            let waits = if waits.is_empty() {
                String::new()
            } else {
                format!(", while waiting {}", list(waits.iter().map(|(_, text)| text)))
            };
            self.drain.check_time(deadline, &waits)?;
            self.check_stall(&mut mark, &waits)?;
            sleep(BREATH).await;
            // No change within a tick is no fault.
            let _ = timeout(TICK, watch.follow(&mut self.state)).await;
        }
    }

    /// A pod that is within its grace period counts as moving.
    fn check_stall(&mut self, mark: &mut (usize, usize), waits: &str) -> Result<(), Stop> {
        let pods = self.pods();
        let now =
            (self.evicted.len() + self.services.values().map(|service| service.most_ready).sum::<usize>(), pods.len());
        if std::mem::replace(mark, now) != now
            || pods.iter().any(|pod| pod.metadata.deletion_timestamp > Some(Timestamp::now()))
        {
            self.moved = Instant::now();
        }
        match self.drain.order.stall_timeout.filter(|limit| self.moved.elapsed() > *limit) {
            Some(limit) => Err(Stop::Unfinished(format!("nothing has moved for {}{waits}", duration(limit.as_secs())))),
            None => Ok(()),
        }
    }

    fn pods(&self) -> Vec<Arc<Pod>> {
        let placed = self.nodes.iter().filter_map(|name| self.state.node_named(name)).flat_map(|node| &node.pods);
        let finished = self.finished.iter().filter_map(|pod| {
            self.state
                .cluster()
                .get_in::<Pod>(pod.namespace(), pod.name())
                .filter(|now| now.is_finished() && now.metadata.uid == pod.metadata.uid)
        });
        placed.chain(finished).filter(|pod| self.drain.order.removes(pod)).cloned().collect()
    }

    /// Whether a new listing shows the nodes empty too. If not, its pods join the batch.
    async fn is_confirmed(&mut self) -> Result<bool, Error> {
        let mut is_empty = true;
        for node in self.nodes {
            for pod in self.drain.listed_on(node).await? {
                is_empty = false;
                self.finished.extend(pod.is_finished().then(|| Arc::new(pod)));
            }
        }
        if !is_empty {
            sleep(TICK).await;
        }
        Ok(is_empty)
    }

    /// Does what can be done now, and says what each node still waits for.
    async fn round(&mut self) -> Result<Vec<(Name, String)>, Stop> {
        let mut waits = Vec::new();
        for pod in self.pods() {
            // An interruption, or the loss of its claims, must not wait for the end of a long round.
            let wait = if self.drain.interrupt.is_cancelled() || !self.claims.is_sure()? {
                "for its turn".into()
            } else {
                self.advance(&pod).await?
            };
            waits.push((pod.node_name.clone(), wait));
        }
        if self.counted.elapsed() > RETRY && self.services.values_mut().any(|service| service.is_puzzling(&self.state))
        {
            self.recount().await?;
        }
        for service in self.services.values_mut() {
            service.check_surge(&self.state).map_err(Stop::Unfinished)?;
            if let Some((deployment, node)) = service.finished_surge(&self.state, self.nodes) {
                surge::lower(self.drain, self.state.cluster(), &deployment, (&node.0, &node.1)).await?;
            }
            waits.extend(service.wait(&self.state, self.nodes).map(|wait| (service.node().clone(), wait)));
        }
        Ok(waits.into_iter().unique().collect())
    }

    /// Only pods are watched, so workloads are read again when their pods alone do not explain a wait.
    async fn recount(&mut self) -> Result<(), Error> {
        let fresh = persist(|| self.drain.connection.read_kinds(Kind::WORKLOADS)).await?;
        self.state.edit_unindexed(|cluster| {
            let is_listed = |workload: &&Arc<Workload>| fresh.coverage(workload.kind) == Coverage::Present;
            cluster.clone().workloads().filter(is_listed).for_each(|old| _ = cluster.remove(&old.reference()));
            fresh.objects().for_each(|object| _ = cluster.insert(object.clone()));
        });
        self.counted = Instant::now();
        Ok(())
    }

    async fn advance(&mut self, pod: &Arc<Pod>) -> Result<String, Stop> {
        let (name, uid) = (pod.metadata.qualified_name(), &pod.metadata.uid);
        if pod.metadata.is_terminating() || self.evicted.contains(uid) {
            let held = pod.metadata.finalizers.first().map(|finalizer| format!(" (it has the finalizer {finalizer})"));
            return Ok(format!("for {name} to end{}", held.unwrap_or_default()));
        }
        let controller = pod.metadata.controller().map(|owner| &owner.uid);
        if !self.original.contains(uid) && controller.is_some_and(|uid| self.replacing.contains(uid)) {
            let node = &pod.node_name;
            return Err(Stop::Unfinished(format!(
                "{name} has come back to {node} in place of an evicted pod; it tolerates the cordon, or names the node"
            )));
        }
        if let Some(objection) = self.drain.order.objection(pod) {
            return Err(Stop::Unfinished(objection));
        }
        if let Some(wait) = self.prepare(pod).await? {
            return Ok(wait);
        }
        let has_room = evict::decide(&self.state, pod).is_ok();
        if self.setbacks.is_due(pod, has_room) {
            match self.drain.evict(pod, false).await {
                Ok(Ruling::Accepted) => self.note_eviction(pod),
                Ok(Ruling::Gone) => _ = self.evicted.insert(uid.clone()),
                Ok(Ruling::Later(why, asked_to_wait)) => self.setbacks.note(pod, why, asked_to_wait, has_room),
                // It may have gone through, so nothing else may count on this pod until the watch has told.
                Err(error) if error.is_passing() => {
                    self.setbacks.note(pod, error.to_string(), None, has_room);
                    self.suppose_leaving(pod, false);
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(self
            .setbacks
            .why(pod)
            .map_or_else(|| format!("for {name} to end"), |why| format!("to evict {name} ({why})")))
    }

    /// Keeps a service's last ready pod until another is there, and starts that other if it may.
    async fn prepare(&mut self, pod: &Arc<Pod>) -> Result<Option<String>, Stop> {
        let Some(key) = key_of(&self.state, pod) else { return Ok(None) };
        let service = self.services.entry(key).or_insert_with(|| Service::new(&self.state, pod));
        let is_busy = service.is_busy(&self.state);
        let wanted = care::wanted_for(&self.state, pod)
            .filter(|_| self.drain.order.method.surge && !is_busy)
            .map(|own| own.reference());
        if let Some((deployment, node)) =
            wanted.zip(self.state.node_named(&pod.node_name).map(|node| node.node.clone()))
        {
            let node = (node.name().clone(), node.metadata.uid.clone());
            let Some(replicas) =
                surge::raise(self.drain, self.state.cluster(), &deployment, (&node.0, &node.1)).await?
            else {
                sleep(TICK).await;
                return Ok(Some(format!("for another drain to finish with {deployment}")));
            };
            rescale(&mut self.state, &deployment, replicas);
            service.begin_surge(deployment, node, replicas);
        }
        Ok(service.holds_back(&self.state, pod))
    }

    fn note_eviction(&mut self, pod: &Pod) {
        self.setbacks.forget(pod);
        self.evicted.insert(pod.metadata.uid.clone());
        self.replacing.extend(pod.metadata.controller().filter(|_| !pod.is_finished()).map(|owner| owner.uid.clone()));
        self.suppose_leaving(pod, true);
        (self.drain.tell)(Progress::evicted(pod));
    }

    /// The next pod of this round must not take this one for ready.
    fn suppose_leaving(&mut self, pod: &Pod, is_certain: bool) {
        let service = key_of(&self.state, pod).and_then(|key| self.services.get_mut(&key));
        service.filter(|_| pod.is_healthy()).into_iter().for_each(|service| service.note_departure(pod));
        if is_certain {
            let mut leaving = pod.clone();
            leaving.metadata.deletion_timestamp = Some(Timestamp::now());
            self.state.put_pod(leaving);
        }
    }
}

fn key_of(state: &State, pod: &Pod) -> Option<ServiceKey> {
    care::service_of(state, pod).map(|(kind, name)| (pod.namespace().clone(), kind, name))
}

fn rescale(state: &mut State, deployment: &ObjectRef, replicas: u64) {
    // The Deployment was found in this state a moment ago, and a count fits any.
    let _ = state.apply(&Change::Patch(deployment.clone(), vec![Edit::set(Field::new("spec.replicas"), replicas)]));
}
