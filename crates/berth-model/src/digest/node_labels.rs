//! Which of a node's labels were set by hand.

use serde::Deserialize;
use serde_json::Value;

use crate::Name;
use crate::api::Node;

/// The managers that only ever edit a node that exists. `kubectl apply` may have created it with all of its labels.
const BY_HAND: &[&str] = &["kubectl-label", "kubectl-edit", "kubectl-patch"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Managed {
    metadata: Option<Box<Self>>,
    managed_fields: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    manager: Name,
    fields_v1: Value,
}

/// The keys that only such managers own. `None` if the JSON does not tell.
pub(super) fn set_by_hand(node: &Node, json: &[u8]) -> Option<Vec<Name>> {
    memchr::memmem::find(json, b"managedFields")?;
    if memchr::memmem::find(json, b"kubectl-").is_none() {
        return Some(vec![]);
    }
    let entries = serde_json::from_slice::<Managed>(json).ok()?.metadata?.managed_fields;
    let is_by_hand = |key: &&Name| {
        let owns = |entry: &&Entry| entry.fields_v1["f:metadata"]["f:labels"].get(format!("f:{key}")).is_some();
        let mut owners = entries.iter().filter(owns).peekable();
        owners.peek().is_some() && owners.all(|entry| BY_HAND.contains(&entry.manager.as_str()))
    };
    Some(node.metadata.labels.keys().filter(is_by_hand).cloned().collect())
}
