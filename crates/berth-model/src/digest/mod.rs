//! What rules need from parts of an object that can hold secrets.
//!
//! Those parts never enter the model. They are read once, as the object is decoded, and what is learnt is kept in
//! annotations of berth's own, so that a snapshot gives the same findings.

mod field_history;
mod host_files;
mod node_labels;

pub use field_history::{FieldHistory, FieldRecord, Manager, PlacementField};
pub use host_files::HostFiles;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    Field, Name,
    api::{Node, ObjectMeta, Pod, PodSpec, Workload, annotation},
};

/// Adds the digests to a workload that was decoded from `json`. Only objects that people write get any.
pub(crate) fn attach_to_workload(workload: &mut Workload, json: &[u8]) {
    let mentions = |word: &str| memchr::memmem::find(json, word.as_bytes()).is_some();
    let has_history = mentions("last-applied") || mentions("managedFields");
    let (spec, spec_field) = (&workload.template().spec, workload.template_field().at("spec"));
    if workload.metadata.controller().is_some() || !(has_history || mounts_host(spec)) {
        return;
    }
    let Ok(whole) = serde_json::from_slice::<Value>(json) else { return };
    let history = if has_history { FieldHistory::digest(&whole, spec, &spec_field) } else { None };
    store(&mut workload.metadata, annotation::FIELD_HISTORY, history);
    store(&mut workload.metadata, annotation::HOST_FILES, host_files(&whole, &spec_field));
}

/// The same for a pod.
pub(crate) fn attach_to_pod(pod: &mut Pod, json: &[u8]) {
    if pod.metadata.controller().is_some() || !mounts_host(&pod.spec) {
        return;
    }
    let Ok(whole) = serde_json::from_slice::<Value>(json) else { return };
    store(&mut pod.metadata, annotation::HOST_FILES, host_files(&whole, &Field::new("spec")));
}

/// Records which of a node's labels were set by hand, if its `managedFields` tell.
pub(crate) fn attach_to_node(node: &mut Node, json: &[u8]) {
    let keys = node_labels::set_by_hand(node, json);
    store(&mut node.metadata, annotation::HAND_LABELS, keys);
}

/// The keys of those labels. `None` if that is not known.
pub fn hand_labels(node: &Node) -> Option<Vec<Name>> {
    serde_json::from_str(node.metadata.annotations.get(annotation::HAND_LABELS)?).ok()
}

fn mounts_host(spec: &PodSpec) -> bool {
    spec.volumes.iter().any(|volume| volume.host_path.is_some())
}

fn host_files(whole: &Value, spec_field: &Field) -> Option<Vec<HostFiles>> {
    let files = HostFiles::digest(spec_field.get(whole)?);
    if files.is_empty() { None } else { Some(files) }
}

fn store(metadata: &mut ObjectMeta, key: &str, digest: Option<impl Serialize>) {
    if let Some(text) = digest.and_then(|digest| serde_json::to_string(&digest).ok()) {
        metadata.annotations.insert(key, text);
    }
}

fn load<T: DeserializeOwned>(metadata: &ObjectMeta, key: &str) -> Option<T> {
    serde_json::from_str(metadata.annotations.get(key)?).ok()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
