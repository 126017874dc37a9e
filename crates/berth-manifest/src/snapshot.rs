//! A cluster as a `List`.

use std::collections::BTreeMap;

use berth_model::{Cluster, ClusterBuilder, Kind};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::Value;

/// Annotations on the list. They tell "there are none" from "not captured", which the items cannot.
const LISTED: &str = "berth/listed-kinds";
const UNREADABLE: &str = "berth/unreadable-kinds";
/// The first format has no such annotation, and lacks what quotas and Pod Security judge.
const FORMAT: &str = "berth/format";
/// Only the answers about an autoscaler rest on it, and without it two snapshots of a quiet cluster are equal.
const TIME: &str = "berth/time";
const VERSION: &str = "berth/kubernetes-version";

/// Serialises as a plain `List` of everything that berth knows of a cluster, and of nothing else.
pub struct Snapshot<'a>(pub &'a Cluster);

struct Items<'a>(&'a Cluster);

impl Serialize for Snapshot<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let kinds = |wanted: bool| {
            let matching = self.0.listings().filter(|(_, answered)| *answered == wanted);
            matching.map(|(kind, _)| kind.id()).collect::<Vec<_>>().join(",")
        };
        let version = self.0.version().map(ToString::to_string).unwrap_or_default();
        let format = if self.0.is_first_format() { "" } else { "2" };
        let time = match self.0.time() {
            Some(time) if self.0.has_autoscaler() => time.to_string(),
            _ => String::new(),
        };
        let mut annotations = BTreeMap::from([
            (FORMAT, format.into()),
            (LISTED, kinds(true)),
            (UNREADABLE, kinds(false)),
            (TIME, time),
            (VERSION, version),
        ]);
        annotations.retain(|_, value| !value.is_empty());

        let mut list = serializer.serialize_map(Some(4))?;
        list.serialize_entry("apiVersion", "v1")?;
        list.serialize_entry("metadata", &BTreeMap::from([("annotations", annotations)]))?;
        list.serialize_entry("items", &Items(self.0))?;
        // Last, so that its absence shows a YAML snapshot to be cut off.
        list.serialize_entry("kind", "List")?;
        list.end()
    }
}

impl Serialize for Items<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.objects())
    }
}

/// Whether a list's metadata is a snapshot's. In the first format, its annotations can be empty.
pub(crate) fn is_snapshot(metadata: &Value) -> bool {
    let annotations = metadata["annotations"].as_object();
    annotations.is_some_and(|all| all.is_empty() || all.keys().any(|key| key.starts_with("berth/")))
}

/// Takes over what a snapshot records of its cluster, given its JSON without the items. Other lists record nothing.
pub(crate) fn read_annotations(list: &[u8], builder: &mut ClusterBuilder) -> Result<(), String> {
    let list: Value = serde_json::from_slice(list).map_err(|error| error.to_string())?;
    let annotation = |key: &str| list["metadata"]["annotations"][key].as_str();
    if is_snapshot(&list["metadata"]) && annotation(FORMAT).is_none() {
        builder.record_first_format();
    }
    for (key, answered) in [(LISTED, true), (UNREADABLE, false)] {
        // A later release may name kinds that this one does not read.
        for kind in annotation(key).unwrap_or_default().split(',').filter_map(Kind::from_argument) {
            builder.record_listing(kind, answered);
        }
    }
    if let Some(time) = annotation(TIME) {
        builder.record_time(time.parse().map_err(|error| format!("{TIME}: {error}"))?);
    }
    if let Some(version) = annotation(VERSION) {
        builder.record_version(version.parse().map_err(|error| format!("{VERSION}: {error}"))?);
    }
    Ok(())
}
