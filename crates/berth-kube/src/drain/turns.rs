//! Lets only one drain at a time take an owner's replicas down.
//!
//! A drain names the owners in the records of its nodes, and then lists all records. It has the turn if no other
//! drain names one of them. Of two drains that ask at once, at least one sees the other, since each writes before it
//! lists. The one with the greater `holder` then yields and asks again later.
//!
//! A drain asks for all owners of a batch together, and for no more while it has the turn. It keeps asking only while
//! it waits for a greater `holder`. So no drains can wait for each other in a circle.

use std::collections::HashMap;
use std::time::Duration;

use berth_answer::words::list;
use berth_engine::schedule::State;
use berth_model::Name;
use itertools::Itertools;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::context::Drain;
use super::locks::{Awaits, NodeLocks};
use super::options::DrainOptions;
use super::owner::OwnerKey;
use super::record::{LEASE, Record, Records, node_path};
use super::stop::Stop;

const POLL: Duration = Duration::from_millis(400);

/// Whether another drain is moving pods of the owners that this one would move, so that a plan made now is in doubt.
pub fn must_take_turns(state: &State, options: &DrainOptions) -> bool {
    let records = Record::all_in(state.cluster());
    let busy = records.values().flat_map(Record::turns).collect_vec();
    let pods = options.pods_on(state, &options.nodes);
    pods.iter().filter_map(|pod| OwnerKey::of(state, pod)).any(|owner| busy.contains(&&owner))
}

pub(super) struct Turns<'a> {
    drain: &'a Drain<'a>,
    locks: &'a NodeLocks,
    /// The other drains' records by node, and when each was first seen with its pulse.
    seen: HashMap<Name, (Record, Instant)>,
    /// The most ready replicas that another drain has waited for. It may have ended before they were there.
    awaited_by_others: Awaits,
    /// Whether it has got the turn that it last asked for.
    is_granted: bool,
}

impl<'a> Turns<'a> {
    pub fn new(drain: &'a Drain<'a>, locks: &'a NodeLocks) -> Self {
        Self { drain, locks, seen: HashMap::new(), awaited_by_others: Awaits::new(), is_granted: false }
    }

    pub fn awaited_by_others(&self) -> &Awaits {
        &self.awaited_by_others
    }

    pub fn has(&self, owner: &OwnerKey) -> bool {
        self.is_granted && self.locks.keeps_turn() && self.locks.is_awaited(owner)
    }

    /// Notes what the other drains are doing.
    pub fn observe(&mut self, records: &Records) {
        for (node, record) in records {
            self.observe_one(node, record);
        }
    }

    /// Returns how long the record's pulse has been seen to stand still.
    fn observe_one(&mut self, node: &Name, record: &Record) -> Duration {
        if record.holder == self.locks.holder {
            return Duration::ZERO;
        }
        for (owner, count) in &record.awaits {
            let most = self.awaited_by_others.entry(owner.clone()).or_default();
            *most = (*most).max(*count);
        }
        match self.seen.get(node) {
            Some((earlier, since)) if record.has_stood_still(earlier) => since.elapsed(),
            _ => {
                self.seen.insert(node.clone(), (record.clone(), Instant::now()));
                Duration::ZERO
            }
        }
    }

    /// Waits for the turn for every owner that the nodes being worked on await.
    ///
    /// Pods that were read before this returns may be older than another drain's evictions.
    pub async fn take(&mut self) -> Result<(), Stop> {
        self.is_granted = false;
        let wanted = self.locks.awaits();
        self.locks.ask_for_turn().await?;
        if wanted.is_empty() {
            return Ok(());
        }
        loop {
            let has_asked = self.locks.is_asking();
            let records = Record::list(&self.drain.connection).await?;
            self.observe(&records);
            let rivals = records.iter().filter(|(_, record)| {
                record.holder != self.locks.holder && record.turns().any(|owner| wanted.contains_key(owner))
            });
            match rivals.min_by_key(|(_, record)| &record.holder) {
                None if has_asked => break,
                None => self.locks.ask_for_turn().await?,
                Some((node, rival)) => {
                    if has_asked && rival.holder < self.locks.holder {
                        self.locks.yield_turn().await?;
                    }
                    self.wait_for(node, rival, &wanted).await?;
                }
            }
        }
        self.is_granted = true;
        self.drain.set_waiting(None);
        Ok(())
    }

    /// Waits until another drain's record names other owners, or ends the turn of a drain that is dead.
    async fn wait_for(&mut self, node: &Name, rival: &Record, wanted: &Awaits) -> Result<(), Stop> {
        let shared = list(rival.turns().filter(|owner| wanted.contains_key(owner)));
        if let Some(waiting) = self.locks.working_on().first() {
            self.drain.tell_waiting(waiting, format!("for the drain of {node} to finish with {shared}"));
        }
        let (path, begun) = (node_path(node), Instant::now());
        loop {
            // Not through the drain, for which an answer would count as progress in tidying up.
            let stored = self.drain.connection.update(&path, |_| None).await?;
            let Some(record) = stored.as_ref().and_then(Record::on) else { return Ok(()) };
            let still_for = self.observe_one(node, &record);
            if record.holder != rival.holder || !record.turns().eq(rival.turns()) {
                return Ok(());
            }
            if still_for > LEASE {
                return self.end_turn(&path, &record).await;
            }
            self.locks.check()?;
            // It takes a lease to tell a dead drain from a live one.
            self.drain.check_stall(begun.elapsed().saturating_sub(LEASE + POLL))?;
            sleep(POLL).await;
        }
    }

    /// The rest of its record stays, for whoever resumes or undoes that drain.
    async fn end_turn(&self, path: &str, dead: &Record) -> Result<(), Stop> {
        let make_yield = |node: &Value| {
            let record = Record::on(node)?;
            if record.yields || !record.has_stood_still(dead) {
                return None;
            }
            Some(Record { yields: true, ..record }.patch())
        };
        self.drain.update(path, make_yield).await?;
        Ok(())
    }
}
