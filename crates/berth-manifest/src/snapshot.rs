//! A cluster as a `List`.

use std::collections::BTreeMap;

use berth_model::{Cluster, Kind};
use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::Value;

/// Annotations on the list. They tell "there are none" from "not captured", which the items cannot.
const LISTED: &str = "berth/listed-kinds";
const UNREADABLE: &str = "berth/unreadable-kinds";

/// Serialises as a plain `List` of everything that berth knows of a cluster, and of nothing else.
pub struct Snapshot<'a>(pub &'a Cluster);

struct Items<'a>(&'a Cluster);

impl Serialize for Snapshot<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let kinds = |wanted: bool| {
            let matching = self.0.listings().filter(|(_, answered)| *answered == wanted);
            matching.map(|(kind, _)| kind.name()).collect::<Vec<_>>().join(",")
        };
        let mut annotations = BTreeMap::from([(LISTED, kinds(true)), (UNREADABLE, kinds(false))]);
        annotations.retain(|_, kinds| !kinds.is_empty());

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

/// The listings that a snapshot records, given its JSON without the items. Other lists record none.
pub(crate) fn listings_in(list: &[u8]) -> Result<Vec<(Kind, bool)>, String> {
    let list: Value = serde_json::from_slice(list).map_err(|error| error.to_string())?;
    let kinds = |key: &str, answered: bool| {
        let names = list["metadata"]["annotations"][key].as_str().unwrap_or_default().split(',');
        names.filter_map(move |name| Some((Kind::from_argument(name)?, answered)))
    };
    Ok(kinds(LISTED, true).chain(kinds(UNREADABLE, false)).collect())
}
