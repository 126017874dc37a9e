//! The annotation on a node that says which drain has it, and what that drain is doing.

use std::collections::BTreeMap;
use std::time::Duration;

use berth_model::api::{Node, annotation};
use berth_model::{Cluster, Kind, Name, ObjectRef};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::owner::OwnerKey;
use crate::connection::Connection;
use crate::error::Error;
use crate::objects::path_of;
use crate::retry::persist;

/// How often a drain counts up its pulse.
pub(super) const PULSE: Duration = Duration::from_secs(2);
/// A drain that has not counted for this long changes nothing until it has.
pub(super) const FENCE: Duration = Duration::from_secs(6);
/// A drain whose pulse stands still for this long is taken for dead.
pub(super) const LEASE: Duration = Duration::from_secs(10);

/// Every later release must read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub version: u32,
    /// Tells one process from every other.
    pub holder: String,
    pub pulse: u64,
    /// When the node was first taken.
    pub since: Timestamp,
    /// Whether the cordon is a drain's, and not someone else's from before.
    pub cordoned: bool,
    /// The owners whose pods are being moved from the node, and how many ready replicas each is to have again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub awaits: Vec<(OwnerKey, usize)>,
    /// Whether other drains may move those owners' pods meanwhile.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub yields: bool,
}

/// By the node's name.
pub(super) type Records = BTreeMap<Name, Record>;

pub(super) fn node_path(node: &str) -> String {
    path_of(&ObjectRef { kind: Kind::Node, namespace: Name::default(), name: node.into() })
}

pub(super) fn is_cordoned(node: &Value) -> bool {
    node["spec"]["unschedulable"] == true
}

impl Record {
    pub fn new(holder: &str) -> Self {
        let since = Timestamp::now();
        Self { version: 1, holder: holder.into(), pulse: 0, since, cordoned: false, awaits: vec![], yields: false }
    }

    fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    pub fn on(node: &Value) -> Option<Self> {
        Self::parse(node["metadata"]["annotations"][annotation::DRAIN].as_str()?)
    }

    pub fn all_in(cluster: &Cluster) -> Records {
        let entry = |node: &Node| {
            let record = Self::parse(node.metadata.annotations.get(annotation::DRAIN)?)?;
            Some((node.name().clone(), record))
        };
        cluster.all::<Node>().filter_map(|node| entry(node)).collect()
    }

    /// From a consistent listing, which shows every write that was answered before it began.
    pub async fn list(connection: &Connection) -> Result<Records, Error> {
        Ok(Self::all_in(&persist(|| connection.read_kinds(&[Kind::Node])).await?))
    }

    /// Whether its holder has not written it since it was as `earlier`.
    pub fn has_stood_still(&self, earlier: &Self) -> bool {
        self.holder == earlier.holder && self.pulse == earlier.pulse
    }

    /// The owners for which its drain has the turn, or asks for it.
    pub fn turns(&self) -> impl Iterator<Item = &OwnerKey> {
        let awaits = if self.yields { &[] } else { self.awaits.as_slice() };
        awaits.iter().map(|(owner, _)| owner)
    }

    pub fn patch(&self) -> Value {
        json!({"metadata": {"annotations": {annotation::DRAIN: json!(self).to_string()}}})
    }

    pub fn removal() -> Value {
        json!({"metadata": {"annotations": {annotation::DRAIN: null}}})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_of_version_1_is_read_whole() {
        let stored = r#"{"version":1,"holder":"00ff","pulse":7,"since":"2026-01-02T03:04:05Z","cordoned":true,"awaits":[[["shop","Deployment","web"],2]]}"#;
        let record = Record::parse(stored).unwrap();
        assert_eq!(serde_json::to_string(&record).unwrap(), stored);
        assert_eq!(record.turns().map(ToString::to_string).collect::<Vec<_>>(), ["Deployment/shop/web"]);
    }
}
