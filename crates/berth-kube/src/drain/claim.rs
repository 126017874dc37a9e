//! The record on each node that says which drain has it, and whether that drain cordoned it.
//!
//! A drain shows that it lives by counting up in the records of the nodes that it works on. Another takes over only
//! after it has seen every count of that drain stand still, so no two clocks are ever compared.

use std::{
    cell::Cell,
    collections::BTreeMap,
    hash::{BuildHasher, RandomState},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use berth_model::{
    Cluster, Kind, Name, ObjectRef,
    api::{Node, annotation},
};
use futures::future::join_all;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::{Drain, Event, Progress, Stop, surge};
use crate::{Connection, Error, path_of, update::persist};

const PULSE: Duration = Duration::from_secs(2);
/// A drain that has not counted for this long changes nothing until it has.
const FENCE: Duration = Duration::from_secs(6);
/// A drain whose counts stand still for this long is dead.
const LEASE: Duration = Duration::from_secs(10);

/// A namespace, a kind and a name.
pub(super) type ServiceKey = (Name, Name, Name);

/// Every later release must read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Record {
    version: u32,
    /// Tells one process from every other.
    holder: String,
    pulse: u64,
    /// When the node was first taken.
    since: Timestamp,
    /// Whether the cordon is a drain's, and not someone else's from before.
    cordoned: bool,
    /// The services that its batch waits for, and how many ready replicas each had.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    awaits: Vec<(ServiceKey, usize)>,
}

impl Record {
    fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    fn on(node: &Value) -> Option<Self> {
        Self::parse(node["metadata"]["annotations"][annotation::DRAIN].as_str()?)
    }

    fn patch(&self) -> Value {
        json!({"metadata": {"annotations": {annotation::DRAIN: json!(self).to_string()}}})
    }
}

/// Whether an earlier drain has left anything for these nodes, or is still at work on them.
pub fn has_records(cluster: &Cluster, nodes: &[Name]) -> bool {
    let nodes: Vec<_> = nodes.iter().filter_map(|name| cluster.get::<Node>(name)).collect();
    let uids: Vec<_> = nodes.iter().map(|node| &node.metadata.uid).collect();
    nodes.iter().any(|node| node.metadata.annotations.contains(annotation::DRAIN))
        || surge::left_for(cluster, &uids).next().is_some()
}

pub(super) struct Claims {
    connection: Arc<Connection>,
    holder: String,
    nodes: Vec<Name>,
    shared: Mutex<Shared>,
}

#[derive(Default)]
struct Shared {
    /// The nodes that have been taken, with their uids.
    held: BTreeMap<Name, Name>,
    working_on: Vec<Name>,
    last_pulse: Option<Instant>,
    /// What the drain that this one resumes was waiting for.
    inherited: Vec<(ServiceKey, usize)>,
    /// Why it must not go on.
    broken: Option<String>,
}

pub(super) fn node_path(node: &str) -> String {
    path_of(&ObjectRef { kind: Kind::Node, namespace: Name::default(), name: node.into() })
}

impl Claims {
    pub fn new(connection: Arc<Connection>, nodes: &[Name]) -> Self {
        let holder = format!("{:016x}", RandomState::new().hash_one(std::process::id()));
        Self { connection, holder, nodes: nodes.into(), shared: Mutex::default() }
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn own_record(&self, node: &Value) -> Option<Record> {
        Record::on(node).filter(|record| record.holder == self.holder)
    }

    pub fn work_on(&self, nodes: &[Name]) {
        self.shared().working_on = nodes.into();
    }

    pub fn inherited(&self) -> Vec<(ServiceKey, usize)> {
        std::mem::take(&mut self.shared().inherited)
    }

    pub async fn record_awaited(&self, node: &Name, awaits: Vec<(ServiceKey, usize)>) -> Result<(), Error> {
        let record =
            |node: &Value| self.own_record(node).map(|record| Record { awaits: awaits.clone(), ..record }.patch());
        self.connection.update(&node_path(node), record).await.map(drop)
    }

    /// Whether it may change things now. An error if it never may again.
    pub fn is_sure(&self) -> Result<bool, Stop> {
        let shared = self.shared();
        shared
            .broken
            .clone()
            .map_or(Ok(shared.last_pulse.is_some_and(|last| last.elapsed() < FENCE)), |why| Err(Stop::Taken(why)))
    }

    async fn records(&self) -> Result<BTreeMap<Name, Record>, Error> {
        let cluster = persist(|| self.connection.read_kinds(&[Kind::Node])).await?;
        let record = |node: &Arc<Node>| {
            Some((node.name().clone(), Record::parse(node.metadata.annotations.get(annotation::DRAIN)?)?))
        };
        Ok(cluster.all::<Node>().filter_map(record).collect())
    }

    /// The records on its nodes, once their holders have been seen to be dead.
    async fn abandoned(&self, drain: &Drain<'_>) -> Result<BTreeMap<Name, Record>, Stop> {
        let first = self.records().await?;
        let rivals: Vec<_> = first.iter().filter(|(node, _)| self.nodes.contains(node)).collect();
        let Some((node, _)) = rivals.first() else { return Ok(first) };
        (drain.tell)(Progress::new(Event::Waiting, node, "to see whether the drain that has it still runs"));
        let mut quiet_since = Instant::now();
        while quiet_since.elapsed() < LEASE {
            drain.check_time(None, "")?;
            sleep(PULSE / 2).await;
            let asked = Instant::now();
            let now = self.records().await?;
            // While the API server is away, nobody can show any sign of life.
            if asked.elapsed() > FENCE / 2 {
                quiet_since = Instant::now();
            }
            let lives = |holder: &str| {
                now.iter().any(|(node, record)| record.holder == holder && first.get(node) != Some(record))
            };
            if let Some((node, record)) = rivals.iter().find(|(_, record)| lives(&record.holder)) {
                return Err(Stop::Taken(format!(
                    "another berth drain has been at work on {node} since {:.0}",
                    record.since
                )));
            }
        }
        Ok(first)
    }

    /// Takes every node, in the same order as any other drain would. Without `cordon`, only those that have a record.
    pub async fn take(&self, drain: &Drain<'_>, cordon: bool) -> Result<(), Stop> {
        let abandoned = self.abandoned(drain).await?;
        let mut nodes: Vec<_> = self.nodes.iter().collect();
        nodes.sort();
        for name in nodes {
            drain.check_time(None, "")?;
            let claim = |node: &Value| {
                let found = Record::on(node);
                if found.as_ref().map_or(!cordon, |found| abandoned.get(name) != Some(found)) {
                    return None;
                }
                let cordons = cordon && node["spec"]["unschedulable"] != true;
                let (since, was_cordoned, awaits) = found
                    .map_or((Timestamp::now(), false, vec![]), |record| (record.since, record.cordoned, record.awaits));
                let mut patch = Record {
                    version: 1,
                    holder: self.holder.clone(),
                    pulse: 0,
                    since,
                    cordoned: was_cordoned || cordons,
                    awaits,
                }
                .patch();
                if cordons {
                    patch["spec"] = json!({"unschedulable": true});
                }
                Some(patch)
            };
            let asked = Instant::now();
            // From here on it may be this drain's, even if the answer is lost.
            self.shared().held.insert(name.clone(), Name::default());
            let Some(node) = self.connection.update(&node_path(name), claim).await? else { continue };
            if Record::on(&node).is_some_and(|record| record.holder != self.holder) {
                return Err(Stop::Taken(format!("another berth drain has just taken {name}")));
            }
            let mut shared = self.shared();
            shared.held.insert(name.clone(), node["metadata"]["uid"].as_str().unwrap_or_default().into());
            shared.inherited.extend(abandoned.get(name).into_iter().flat_map(|record| record.awaits.clone()));
            (shared.working_on, shared.last_pulse) = (vec![name.clone()], Some(asked));
            drop(shared);
            if cordon {
                (drain.tell)(Progress::new(Event::Cordoned, name, "cordoned"));
            }
        }
        Ok(())
    }

    pub async fn keep_alive(self: Arc<Self>) {
        loop {
            sleep(PULSE).await;
            let (asked, needed) = (Instant::now(), self.shared().working_on.clone());
            // All at once, or a large batch would outlast the fence.
            let mut answers = join_all(needed.iter().map(|name| self.count_up(name))).await;
            for (name, answer) in needed.iter().zip(&answers) {
                let Ok(Some(node)) = answer else { continue };
                if self.own_record(node).is_none() {
                    self.shared().broken = Some(format!("{name} has been taken from this drain"));
                } else if node["spec"]["unschedulable"] != true {
                    self.shared().broken = Some(format!("someone has uncordoned {name}"));
                }
            }
            // Its nodes may have been deleted, and then any other serves.
            let has_counted = |answers: &[_]| answers.iter().any(|answer| matches!(answer, Ok(Some(_))));
            let mut spares: Vec<_> = self.shared().held.keys().filter(|node| !needed.contains(node)).cloned().collect();
            while !has_counted(&answers)
                && let Some(spare) = spares.pop()
            {
                answers.push(self.count_up(&spare).await);
            }
            // With every node gone, there is nothing that another drain could take.
            let is_alive = has_counted(&answers) || answers.iter().all(Result::is_ok);
            self.shared().last_pulse = is_alive.then_some(asked);
        }
    }

    /// The node as it then is, unless it is gone.
    async fn count_up(&self, name: &Name) -> Result<Option<Value>, Error> {
        let count =
            |node: &Value| self.own_record(node).map(|record| Record { pulse: record.pulse + 1, ..record }.patch());
        self.connection.update(&node_path(name), count).await
    }

    /// The names and uids of its nodes that no other drain has.
    pub async fn still_held(&self) -> Result<Vec<(Name, Name)>, Error> {
        let mut held: Vec<_> = self.shared().held.clone().into_iter().collect();
        let records = if held.is_empty() { BTreeMap::new() } else { self.records().await? };
        held.retain(|(node, _)| records.get(node).is_none_or(|record| record.holder == self.holder));
        Ok(held)
    }

    /// Removes its records, and its own cordons from all but the `emptied` nodes.
    pub async fn release(&self, drain: &Drain<'_>, emptied: &[Name]) -> Result<(), Error> {
        let held: Vec<_> = self.shared().held.keys().cloned().collect();
        for name in &held {
            let lifts = Cell::new(false);
            let release = |node: &Value| {
                let record = self.own_record(node)?;
                let mut patch = json!({"metadata": {"annotations": {annotation::DRAIN: null}}});
                if record.cordoned && !emptied.contains(name) {
                    patch["spec"] = json!({"unschedulable": null});
                    lifts.set(true);
                }
                Some(patch)
            };
            self.connection.update(&node_path(name), release).await?;
            if lifts.into_inner() {
                drain.announce(Progress::new(Event::Released, name, "uncordoned, since its drain is given up")).await;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_of_version_1_is_read_whole() {
        let stored = r#"{"version":1,"holder":"00ff","pulse":7,"since":"2026-01-02T03:04:05Z","cordoned":true,"awaits":[[["shop","Deployment","web"],2]]}"#;
        assert_eq!(serde_json::to_string(&Record::parse(stored)).unwrap(), stored);
    }
}
