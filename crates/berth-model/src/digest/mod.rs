//! What rules need from parts of an object that can hold secrets.
//!
//! Those parts never enter the model. They are read once, as the object is decoded, and what is learnt is kept in
//! annotations of berth's own, so that a snapshot gives the same findings.

mod field_history;
mod host_files;

pub use field_history::{FieldHistory, FieldRecord, Manager, PlacementField};
pub use host_files::HostFiles;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    Field, Object,
    api::{ObjectMeta, annotation},
};

/// Adds the digests to an object that was decoded from `json`. Only objects that people write get any.
pub(crate) fn attach(object: &mut Object, json: &[u8]) {
    let (spec, spec_field) = match &*object {
        _ if object.metadata().controller().is_some() => return,
        Object::Workload(workload) => (&workload.template().spec, workload.template_field().at("spec")),
        Object::Pod(pod) => (&*pod.spec, Field::new("spec")),
        _ => return,
    };
    let mentions = |word: &str| memchr::memmem::find(json, word.as_bytes()).is_some();
    let has_history = matches!(object, Object::Workload(_)) && (mentions("last-applied") || mentions("managedFields"));
    if !has_history && spec.volumes.iter().all(|volume| volume.host_path.is_none()) {
        return;
    }
    let Ok(whole) = serde_json::from_slice::<Value>(json) else { return };
    let history = if has_history { FieldHistory::digest(&whole, spec, &spec_field) } else { None };
    let files = spec_field.get(&whole).map(HostFiles::digest).filter(|files| !files.is_empty());
    store(object.metadata_mut(), annotation::FIELD_HISTORY, history);
    store(object.metadata_mut(), annotation::HOST_FILES, files);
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
