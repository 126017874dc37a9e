//! A drain's hold on its nodes: it writes their records, keeps them alive, and removes them.
//!
//! A drain shows that it lives by counting up in the records of the nodes that it works on. Another takes over only
//! after it has seen that count stand still, so no two clocks are ever compared.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use berth_model::Name;
use futures::future::join_all;
use itertools::Itertools;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use super::context::Drain;
use super::owner::OwnerKey;
use super::progress::{Event, Progress};
use super::record::{FENCE, LEASE, PULSE, Record, Records, is_cordoned, node_path};
use super::stop::Stop;
use crate::connection::Connection;
use crate::error::Error;

/// How many ready replicas each owner is to have again.
pub(super) type Awaits = BTreeMap<OwnerKey, usize>;

/// Whether a drain only holds its nodes, as an undo does, or cordons them too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Drain,
    Undo,
}

pub(super) struct NodeLocks {
    connection: Arc<Connection>,
    purpose: Purpose,
    pub holder: String,
    shared: Mutex<Shared>,
}

/// What the drain and its pulse both need.
#[derive(Default)]
struct Shared {
    held: BTreeMap<Name, HeldNode>,
    /// The nodes that get the pulse.
    working_on: Vec<Name>,
    /// When the last write that reached all of those was begun.
    last_pulse: Option<Instant>,
    /// Since when their records have asked for the turn.
    asking_since: Option<Instant>,
    /// Why the drain must not go on.
    broken: Option<Stop>,
}

#[derive(Default)]
struct HeldNode {
    /// Every write of its record carries these.
    awaits: Awaits,
    is_deleted: bool,
}

impl NodeLocks {
    pub fn new(connection: Arc<Connection>, purpose: Purpose) -> Self {
        let holder = format!("{:016x}", RandomState::new().hash_one(std::process::id()));
        Self { connection, purpose, holder, shared: Mutex::default() }
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The node's record, if it is this drain's.
    fn record_on(&self, node: &Value) -> Option<Record> {
        let record = Record::on(node)?;
        if record.holder == self.holder { Some(record) } else { None }
    }

    /// Takes every node. `order` must be the one that any other drain would choose, so that one of two gets them all.
    pub async fn take_all(&self, drain: &Drain<'_>, order: &[Name]) -> Result<(), Stop> {
        let abandoned = abandoned_records(drain).await?;
        for name in order {
            drain.check_time()?;
            self.take(drain, name, abandoned.get(name)).await?;
        }
        Ok(())
    }

    async fn take(&self, drain: &Drain<'_>, name: &Name, abandoned: Option<&Record>) -> Result<(), Stop> {
        let lock = |node: &Value| {
            let mut record = match Record::on(node) {
                None => Record::new(&self.holder),
                Some(found) if abandoned.is_some_and(|abandoned| found.has_stood_still(abandoned)) => {
                    Record { holder: self.holder.clone(), pulse: 0, yields: true, ..found }
                }
                Some(_) => return None,
            };
            if self.purpose == Purpose::Undo || is_cordoned(node) {
                return Some(record.patch());
            }
            record.cordoned = true;
            let mut patch = record.patch();
            patch["spec"] = json!({"unschedulable": true});
            Some(patch)
        };
        // From here on it may be this drain's, even if the answer is lost.
        self.shared().held.insert(name.clone(), HeldNode::default());
        let Some(node) = drain.update(&node_path(name), lock).await? else { return Ok(()) };
        let Some(record) = self.record_on(&node) else {
            return Err(Stop::Taken(format!("another berth drain has just taken {name}")));
        };
        let held = HeldNode { awaits: record.awaits.into_iter().collect(), is_deleted: false };
        self.shared().held.insert(name.clone(), held);
        self.work_on(std::slice::from_ref(name));
        if self.purpose == Purpose::Drain {
            drain.tell(Progress::new(Event::Cordoned, name, "cordoned"));
        }
        Ok(())
    }

    /// Moves the pulse to other nodes, whose records do not ask for the turn yet.
    pub fn work_on(&self, nodes: &[Name]) {
        let mut shared = self.shared();
        shared.working_on = nodes.into();
        shared.asking_since = None;
    }

    pub fn working_on(&self) -> Vec<Name> {
        self.shared().working_on.clone()
    }

    /// What the nodes that it works on await, taken together.
    pub fn awaits(&self) -> Awaits {
        let shared = self.shared();
        let nodes = shared.working_on.iter().filter_map(|name| shared.held.get(name));
        nodes.flat_map(|node| node.awaits.clone()).into_grouping_map().max().into_iter().collect()
    }

    pub fn is_awaited(&self, owner: &OwnerKey) -> bool {
        let shared = self.shared();
        shared.working_on.iter().filter_map(|name| shared.held.get(name)).any(|node| node.awaits.contains_key(owner))
    }

    /// Adds an owner to a node's record, from its next write on.
    pub fn add_awaited(&self, node: &Name, owner: OwnerKey) {
        if let Some(node) = self.shared().held.get_mut(node) {
            node.awaits.entry(owner).or_default();
        }
    }

    /// Gives the awaited owners these counts, and drops the others, from the next write on.
    pub fn keep_awaited(&self, counts: &Awaits) {
        let Shared { held, working_on, .. } = &mut *self.shared();
        for name in working_on {
            let Some(node) = held.get_mut(name) else { continue };
            let kept = node.awaits.keys().filter_map(|owner| Some((owner.clone(), *counts.get(owner)?)));
            node.awaits = kept.collect();
        }
    }

    /// Fails if the drain must never change anything again.
    pub fn check(&self) -> Result<(), Stop> {
        self.shared().broken.take().map_or(Ok(()), Err)
    }

    /// Whether a turn that it has got still holds: its pulse is so recent that no other drain can take it for dead.
    pub fn keeps_turn(&self) -> bool {
        let shared = self.shared();
        shared.asking_since.is_some() && shared.last_pulse.is_some_and(|last| last.elapsed() < FENCE)
    }

    /// Whether its records still ask for the turn, as far as its last write has shown.
    pub fn is_asking(&self) -> bool {
        self.shared().asking_since.is_some()
    }

    pub async fn ask_for_turn(&self) -> Result<(), Error> {
        self.write_records(&self.working_on(), Some(false)).await?;
        self.shared().asking_since = Some(Instant::now());
        Ok(())
    }

    pub async fn yield_turn(&self) -> Result<(), Error> {
        self.shared().asking_since = None;
        self.write_records(&self.working_on(), Some(true)).await
    }

    /// Writes what is awaited now, without waiting for the next pulse.
    pub async fn publish(&self) -> Result<(), Error> {
        self.write_records(&self.working_on(), None).await
    }

    pub async fn keep_alive(self: Arc<Self>) {
        loop {
            sleep(PULSE).await;
            // A pulse that hangs or fails only lets the fence close. The next one may get through.
            let outcome = timeout(LEASE, self.write_records(&self.nodes_to_pulse(), None)).await;
            if let Ok(Err(error @ Error::Unauthorized { .. })) = outcome {
                self.shared().broken = Some(error.into());
            }
        }
    }

    /// If the nodes that it works on have been deleted, any other of its nodes shows that it lives.
    fn nodes_to_pulse(&self) -> Vec<Name> {
        let shared = self.shared();
        let existing: BTreeSet<_> =
            shared.held.iter().filter(|(_, node)| !node.is_deleted).map(|(name, _)| name).collect();
        if shared.working_on.is_empty() || shared.working_on.iter().any(|name| existing.contains(name)) {
            return shared.working_on.clone();
        }
        existing.into_iter().take(1).cloned().collect()
    }

    /// Counts up the pulse, and sets `yields` if it is given.
    async fn write_records(&self, nodes: &[Name], yields: Option<bool>) -> Result<(), Error> {
        let begun = Instant::now();
        // All at once, or a large batch would outlast the fence.
        let written = join_all(nodes.iter().map(|name| self.write_record(name, yields, begun))).await;
        written.into_iter().collect::<Result<(), _>>()?;
        let mut shared = self.shared();
        shared.last_pulse = shared.last_pulse.max(Some(begun));
        Ok(())
    }

    async fn write_record(&self, name: &Name, yields: Option<bool>, begun: Instant) -> Result<(), Error> {
        let count_up = |node: &Value| {
            let mut record = self.record_on(node)?;
            record.pulse = record.pulse.wrapping_add(1);
            record.awaits = self.shared().held.get(name)?.awaits.clone().into_iter().collect();
            record.yields = yields.unwrap_or(record.yields);
            Some(record.patch())
        };
        let stored = self.connection.update(&node_path(name), count_up).await?;
        let mut shared = self.shared();
        let Some(node) = stored else {
            shared.held.entry(name.clone()).or_default().is_deleted = true;
            return Ok(());
        };
        let Some(record) = self.record_on(&node) else {
            shared.broken = Some(Stop::Taken(format!("{name} has been taken from this drain")));
            return Ok(());
        };
        if self.purpose == Purpose::Drain && !is_cordoned(&node) {
            shared.broken = Some(Stop::Taken(format!("someone has uncordoned {name}")));
        }
        // Another drain has taken this one for dead, and has ended its turn.
        if record.yields && shared.working_on.contains(name) && shared.asking_since.is_some_and(|since| since < begun) {
            shared.asking_since = None;
        }
        Ok(())
    }

    /// The nodes that it has taken, or tried to.
    pub fn held(&self) -> Vec<Name> {
        self.shared().held.keys().cloned().collect()
    }

    /// Removes its records, and its cordons from all but the `emptied` nodes. A node that someone has uncordoned no
    /// longer counts as emptied.
    pub async fn release_all(&self, drain: &Drain<'_>, emptied: &mut Vec<Name>) -> Result<(), Error> {
        for name in &self.held() {
            let has_uncordoned = Cell::new(false);
            let release = |node: &Value| {
                let record = self.record_on(node)?;
                let mut patch = Record::removal();
                if record.cordoned && !emptied.contains(name) {
                    patch["spec"] = json!({"unschedulable": null});
                    has_uncordoned.set(true);
                }
                Some(patch)
            };
            let stored = drain.update(&node_path(name), release).await?;
            if stored.is_some_and(|node| !is_cordoned(&node)) {
                emptied.retain(|node| node != name);
            }
            if has_uncordoned.get() {
                drain.announce(Progress::new(Event::Released, name, "uncordoned, since its drain is given up")).await;
            }
        }
        Ok(())
    }
}

/// All records, once the holders of those on the drain's nodes have been seen to be dead.
async fn abandoned_records(drain: &Drain<'_>) -> Result<Records, Stop> {
    let first = Record::list(&drain.connection).await?;
    let rivals = first.iter().filter(|(node, _)| drain.options.nodes.contains(node)).collect_vec();
    let Some((node, _)) = rivals.first() else { return Ok(first) };
    drain.tell_waiting(node, "to see whether the drain that has it still runs".into());
    let mut quiet_since = Instant::now();
    while quiet_since.elapsed() < LEASE {
        drain.check_time()?;
        sleep(PULSE / 2).await;
        let asked = Instant::now();
        let now = Record::list(&drain.connection).await?;
        // While the API server is away, nobody can show any sign of life.
        if asked.elapsed() > FENCE / 2 {
            quiet_since = Instant::now();
        }
        let written =
            now.iter().filter(|(node, record)| !first.get(*node).is_some_and(|old| record.has_stood_still(old)));
        let alive: BTreeSet<_> = written.map(|(_, record)| &record.holder).collect();
        if let Some((node, record)) = rivals.iter().find(|(_, record)| alive.contains(&record.holder)) {
            let since = record.since;
            return Err(Stop::Taken(format!("another berth drain has been at work on {node} since {since:.0}")));
        }
    }
    drain.set_waiting(None);
    Ok(first)
}
