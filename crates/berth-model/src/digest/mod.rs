//! What answers need from parts of an object that can hold secrets.
//!
//! Those parts never enter the model. They are read once, as the object is decoded, and what is learnt is kept in
//! annotations of berth's own or in a field of the model, so that a snapshot gives the same answers.

mod autoscaler_options;
mod autoscaler_status;
mod field_history;
mod host_files;
mod node_labels;

pub use autoscaler_options::{AutoscalerOptions, ClusterAutoscalerOptions, KarpenterOptions};
pub use field_history::{FieldHistory, FieldRecord, Manager, PlacementField};
pub use host_files::HostFiles;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::api::{ConfigMap, Node, ObjectMeta, Pod, PodSpec, Workload, annotation};
use crate::{Field, Kind, Name};

/// Adds the digests to a workload that was decoded from `json`. Only objects that people write get any.
pub(crate) fn attach_to_workload(workload: &mut Workload, json: &[u8]) {
    // A snapshot has the digest, and not what it was made from.
    if workload.kind == Kind::Deployment && !workload.metadata.annotations.contains(annotation::AUTOSCALER_OPTIONS) {
        let options = autoscaler_options(&workload.template().spec, json);
        store(&mut workload.metadata, annotation::AUTOSCALER_OPTIONS, options);
    }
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

fn autoscaler_options(spec: &PodSpec, json: &[u8]) -> Option<AutoscalerOptions> {
    spec.containers.iter().enumerate().find_map(|(position, container)| {
        AutoscalerOptions::digest(container, || {
            let whole: Value = serde_json::from_slice(json).unwrap_or_default();
            whole["spec"]["template"]["spec"]["containers"][position].clone()
        })
    })
}

/// Keeps nothing of a ConfigMap but its identity, and of Cluster Autoscaler's also its status.
pub(crate) fn reduce_config_map(config_map: &mut ConfigMap, json: &[u8]) {
    let is_of_autoscaler = config_map.is_of_autoscaler();
    let annotations = std::mem::take(&mut config_map.metadata.annotations);
    config_map.metadata.keep_identity();
    if !is_of_autoscaler {
        return;
    }
    if let Some(time) = annotations.get(annotation::LAST_UPDATED) {
        config_map.metadata.annotations.insert(annotation::LAST_UPDATED, time.clone());
    }
    let whole: Value = serde_json::from_slice(json).unwrap_or_default();
    let text = whole["data"]["status"].as_str().unwrap_or_default();
    config_map.autoscaler_status = Some(Box::new(autoscaler_status::parse(text)));
}

/// Adds the digests to a pod that was decoded from `json`.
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
