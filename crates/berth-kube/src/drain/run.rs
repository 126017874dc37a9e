//! The course of a drain: take the nodes, rehearse and empty each batch in its turn, and tidy up.

use std::sync::Arc;
use std::time::Duration;

use berth_answer::Options;
use berth_answer::plan::drain::{Report, answer};
use berth_answer::words::{agree, list};
use berth_engine::owner::operators::SWITCHOVER_SECONDS;
use berth_engine::plan::drain::{in_order, primary_before_replica, rehearse};
use berth_engine::schedule::State;
use berth_engine::simulation::Outcome;
use berth_model::api::{Node, Pod, annotation};
use berth_model::{Cluster, Kind, Name};
use itertools::Itertools;
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use super::batch::{Batch, BatchEnd, History};
use super::context::Drain;
use super::locks::{Awaits, NodeLocks, Purpose};
use super::owner::OwnerKey;
use super::pods::PodWatch;
use super::progress::{Event, Progress};
use super::record::{Record, is_cordoned, node_path};
use super::stop::Stop;
use super::surge;
use super::turns::Turns;
use crate::error::Error;
use crate::retry::persist;

/// How long a plan that has turned bad is given to turn good again, since a pod may be unready for a moment.
const PLAN_PATIENCE: Duration = Duration::from_secs(30);
const PLAN_INTERVAL: Duration = Duration::from_secs(3);

/// What became of a drain.
pub struct Ending {
    /// The nodes that are empty, and stay cordoned.
    pub emptied: Vec<Name>,
    /// Why the others are not.
    pub stop: Option<Stop>,
    /// Why some of its changes could not be taken back.
    pub untidy: Option<Stop>,
}

/// Whether an earlier drain has left anything for these nodes, or is still at work on them.
pub fn has_records(cluster: &Cluster, nodes: &[Name]) -> bool {
    let mut stored = nodes.iter().filter_map(|name| cluster.get::<Node>(name));
    stored.any(|node| node.metadata.annotations.contains(annotation::DRAIN))
        || !surge::left_for_nodes(cluster, nodes).is_empty()
}

impl Drain<'_> {
    /// Drains, and then leaves nothing behind but the cordons of the emptied nodes.
    /// `approved` is the plan that the user has seen, and `state` what it was made from.
    pub async fn run(&self, state: State, approved: &Report) -> Ending {
        let locks = Arc::new(NodeLocks::new(self.connection.clone(), Purpose::Drain));
        let _pulse = AbortOnDropHandle::new(tokio::spawn(locks.clone().keep_alive()));
        let mut run = Run::new(self, &locks);
        let stop = self.within_limits(run.empty_all(state, approved)).await.err();
        let untidy = self.while_answered(run.tidy_up()).await.err();
        Ending { emptied: run.emptied, stop, untidy }
    }

    /// Takes back everything that an interrupted drain has recorded for the nodes.
    pub async fn undo(&self) -> Result<(), Stop> {
        let locks = Arc::new(NodeLocks::new(self.connection.clone(), Purpose::Undo));
        let _pulse = AbortOnDropHandle::new(tokio::spawn(locks.clone().keep_alive()));
        let taken = self.within_limits(locks.take_all(self, &self.nodes_by_name())).await;
        let tidied = self.while_answered(Run::new(self, &locks).tidy_up()).await;
        taken.and(tidied)
    }

    fn nodes_by_name(&self) -> Vec<Name> {
        self.options.nodes.iter().cloned().sorted().collect()
    }
}

struct Run<'a> {
    drain: &'a Drain<'a>,
    locks: &'a NodeLocks,
    turns: Turns<'a>,
    emptied: Vec<Name>,
}

impl<'a> Run<'a> {
    fn new(drain: &'a Drain<'a>, locks: &'a NodeLocks) -> Self {
        Self { drain, locks, turns: Turns::new(drain, locks), emptied: Vec::new() }
    }

    async fn empty_all(&mut self, mut state: State, approved: &Report) -> Result<(), Stop> {
        let options = self.drain.options;
        self.turns.observe(&Record::all_in(state.cluster()));
        self.cordon_all(&state).await?;
        self.restore_counts().await?;
        let outcome = if options.settings.pods.is_empty() {
            "empty, and cordoned"
        } else {
            "cordoned, and the selected pods are gone"
        };
        for nodes in options.nodes.chunks(options.settings.batch) {
            self.empty_batch(nodes, &mut state, approved).await?;
            self.emptied.extend_from_slice(nodes);
            for node in nodes {
                self.drain.announce(Progress::new(Event::Drained, node, outcome)).await;
            }
        }
        self.check_still_empty().await?;
        self.check_cordons(&self.emptied).await
    }

    /// A primary's node comes last, or its operator would switch over to a replica that is about to be evicted.
    async fn cordon_all(&self, state: &State) -> Result<(), Stop> {
        let order = in_order(state, self.drain.nodes_by_name(), self.drain.options.settings.policy);
        self.locks.take_all(self.drain, &order).await?;
        if let Some(primary) = primary_before_replica(state, &order) {
            let what = format!("for a switchover that {} may have begun", primary.metadata.qualified_name());
            self.drain.tell_waiting(&primary.node_name, what);
            self.drain.interrupt.run_until_cancelled(sleep(Duration::from_secs(SWITCHOVER_SECONDS))).await;
        }
        Ok(())
    }

    /// `state` is only used to guess whose turn to ask for. It is left as the pods were last seen.
    async fn empty_batch(&mut self, nodes: &[Name], state: &mut State, approved: &Report) -> Result<(), Stop> {
        let (mut history, mut is_announced) = (History::default(), false);
        self.locks.work_on(nodes);
        loop {
            for pod in self.drain.options.pods_on(state, nodes) {
                if let Some(owner) = OwnerKey::of(state, &pod) {
                    self.locks.add_awaited(&pod.node_name, owner);
                }
            }
            self.turns.take().await?;
            let (watch, plan) = self.rehearse(state, approved).await?;
            if !is_announced {
                is_announced = true;
                for node in nodes {
                    self.drain.announce(Progress::new(Event::Draining, node, "draining")).await;
                }
            }
            self.check_cordons(nodes).await?;
            let mut batch = Batch::new(self.drain, self.locks, nodes, state, &mut history);
            batch.count_replicas(&plan, self.turns.awaited_by_others());
            if batch.run(watch).await? == BatchEnd::TurnLost {
                continue;
            }
            self.locks.keep_awaited(&Awaits::new());
            self.locks.publish().await?;
            // A pod that has arrived meanwhile needs a turn of its own.
            if self.list_pods(nodes).await?.is_empty() {
                return self.check_cordons(nodes).await;
            }
        }
    }

    /// Reads the cluster into `state`. Returns a watch from that moment on, and the rehearsal of the nodes that are left.
    async fn rehearse(&self, state: &mut State, approved: &Report) -> Result<(PodWatch, Outcome), Stop> {
        let options = self.drain.options;
        let rest = &options.nodes[self.emptied.len()..];
        let begun = Instant::now();
        loop {
            self.drain.check_time()?;
            let (mut cluster, watch) = persist(|| PodWatch::start(&self.drain.connection)).await?;
            cluster.record_probes(state.cluster().probes().clone());
            cluster.record_autoscaling(state.cluster().autoscaling().clone());
            cluster.record_accepted(state.cluster().accepted().clone());
            if self.restore_abandoned_surges(&cluster, &rest[0]).await? {
                continue;
            }
            *state = State::new(&cluster);
            for pod in options.finished_pods(state) {
                self.drain.clear(&pod).await?;
                state.remove_pod(&pod);
            }
            let present = rest.iter().filter(|name| state.node_named(name).is_some()).cloned().collect_vec();
            let plan = rehearse(state, &present, &options.settings).outcome;
            let troubled = troubles(&plan, approved);
            if options.ignore_plan || troubled.is_empty() {
                self.drain.set_waiting(None);
                return Ok((watch, plan));
            }
            if self.patience_with(&plan).is_some_and(|patience| begun.elapsed() >= patience) {
                return Err(Stop::Plan(Box::new(answer(state, &present, &options.settings, &Options::default()))));
            }
            let what = format!("for the plan to clear: {} would block, be stranded or be down", list(troubled));
            self.drain.tell_waiting(&rest[0], what);
            self.drain.interrupt.run_until_cancelled(sleep(PLAN_INTERVAL)).await;
        }
    }

    /// An operator that recovers from the last batch may take much longer than a pod takes to get ready.
    fn patience_with(&self, plan: &Outcome) -> Option<Duration> {
        let stall_timeout = self.drain.options.stall_timeout;
        if !self.emptied.is_empty() && plan.blocking.iter().any(|blocking| blocking.block.awaits_recovery()) {
            return stall_timeout;
        }
        Some(stall_timeout.map_or(PLAN_PATIENCE, |limit| limit.min(PLAN_PATIENCE)))
    }

    /// A Deployment that is raised although this drain has its turn was left so by a drain that has ended, and could
    /// not be raised again. True if there was one.
    async fn restore_abandoned_surges(&self, cluster: &Cluster, node: &Name) -> Result<bool, Error> {
        if !self.drain.options.may_surge() {
            return Ok(false);
        }
        let mut abandoned = surge::all_raised(cluster);
        if abandoned.is_empty() {
            return Ok(false);
        }
        let deployments =
            cluster.workloads().filter(|workload| workload.kind.can_surge()).map(|workload| workload.reference());
        let in_turn = deployments.filter(|deployment| self.turns.has(&deployment.into()));
        let objects = in_turn.flat_map(|deployment| surge::with_autoscaler(cluster, &deployment)).collect_vec();
        abandoned.retain(|raised| objects.contains(&raised.object));
        for raised in &abandoned {
            self.drain.restore(raised, node).await?;
        }
        Ok(!abandoned.is_empty())
    }

    /// A pod that tolerates a cordon can land on a node that was emptied earlier.
    async fn check_still_empty(&mut self) -> Result<(), Stop> {
        let returned = self.list_pods(&self.emptied).await?;
        if returned.is_empty() {
            return Ok(());
        }
        self.emptied.retain(|node| returned.iter().all(|pod| pod.node_name != *node));
        let names = list(returned.iter().map(|pod| format!("{} on {}", pod.metadata.qualified_name(), pod.node_name)));
        Err(Stop::Unfinished(format!("{names} {} come since", agree(returned.len(), "has", "have"))))
    }

    /// A node that has been deleted takes no pods either.
    async fn check_cordons(&self, nodes: &[Name]) -> Result<(), Stop> {
        let mut open = Vec::new();
        for node in nodes {
            if self.drain.read(&node_path(node)).await?.is_some_and(|stored| !is_cordoned(&stored)) {
                open.push(node);
            }
        }
        if open.is_empty() { Ok(()) } else { Err(Stop::Taken(format!("someone has uncordoned {}", list(open)))) }
    }

    /// The pods that a new listing shows on the nodes, and that the drain is to remove.
    async fn list_pods(&self, nodes: &[Name]) -> Result<Vec<Pod>, Error> {
        let mut pods = Vec::new();
        for node in nodes {
            pods.extend(persist(|| self.drain.connection.pods_on(node)).await?);
        }
        pods.retain(|pod| self.drain.options.removes(pod));
        Ok(pods)
    }

    async fn tidy_up(&mut self) -> Result<(), Stop> {
        self.drain.settle_unanswered().await?;
        self.drain.finish_shrinking().await?;
        // If a count cannot be restored, the nodes keep their records, by which a later run finds it.
        self.restore_counts().await?;
        Ok(self.locks.release_all(self.drain, &mut self.emptied).await?)
    }

    /// Restores every count that has been raised for its nodes, whichever process has raised it.
    async fn restore_counts(&mut self) -> Result<(), Stop> {
        let held = self.locks.held();
        if held.is_empty() {
            return Ok(());
        }
        let kinds = surge::raised_kinds().chain([Kind::Node]).collect_vec();
        let cluster = persist(|| self.drain.connection.read_kinds(&kinds)).await?;
        let records = Record::all_in(&cluster);
        let is_still_held = |node: &Name| records.get(node).is_none_or(|record| record.holder == self.locks.holder);
        let held = held.into_iter().filter(is_still_held).collect_vec();
        let left = surge::left_for_nodes(&cluster, &held);
        let Some(first) = held.iter().find(|node| records.contains_key(*node)).or(held.first()) else { return Ok(()) };

        let deployments = left.iter().filter(|raised| raised.object.kind.is_workload());
        let owners = deployments.map(|raised| OwnerKey::from(&raised.object)).collect_vec();
        let needs_turn = !owners.iter().all(|owner| self.turns.has(owner));
        if needs_turn {
            self.locks.yield_turn().await?;
            self.locks.work_on(std::slice::from_ref(first));
            owners.into_iter().for_each(|owner| self.locks.add_awaited(first, owner));
            self.turns.take().await?;
        }
        for raised in &left {
            let node = cluster.all::<Node>().find(|node| node.metadata.uid == raised.node_uid);
            self.drain.restore(raised, node.map_or(first, |node| node.name())).await?;
        }
        if needs_turn {
            self.locks.yield_turn().await?;
        }
        Ok(())
    }
}

/// The pods that would block or be stranded, and the workloads that would be down although the user was not told so.
fn troubles(plan: &Outcome, approved: &Report) -> Vec<String> {
    let mut troubled = plan.blocking.iter().map(|blocking| blocking.pod.to_string()).collect_vec();
    troubled.extend(plan.stranded.iter().map(|stranded| stranded.pod.to_string()));
    troubled.extend(plan.never_ready.iter().map(|failed| failed.pod.to_string()));
    for outage in &plan.outages {
        if approved.findings.outages.iter().all(|known| known.object != outage.owner) {
            troubled.push(outage.owner.to_string());
        }
    }
    troubled
}
