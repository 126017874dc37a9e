//! The file that takes a fix of a cluster back. Every later release must read it.

use berth_model::{Kind, Name, ObjectRef};
use json_patch::{AddOperation, PatchOperation, ReplaceOperation};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::FixError;
use super::patch::{ObjectPatch, guarded_diff, without_bookkeeping};
use crate::connection::Connection;
use crate::objects::path_of;

const VERSION: u32 = 1;

/// The whole file.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UndoFile {
    undo_version: u32,
    /// One for each object that may have been patched.
    pub objects: Vec<UndoRecord>,
}

/// How to restore one object.
#[derive(Serialize, Deserialize)]
pub struct UndoRecord {
    kind: Kind,
    namespace: Name,
    name: Name,
    uid: Value,
    /// It first tests each value that it restores.
    patch: Vec<PatchOperation>,
}

impl UndoFile {
    /// The file that takes these patches back.
    pub fn new<'a>(patches: impl IntoIterator<Item = &'a ObjectPatch>) -> Self {
        Self { undo_version: VERSION, objects: patches.into_iter().map(UndoRecord::new).collect() }
    }

    /// Whether a later release has written it, in a form that this one does not know.
    pub fn is_too_new(&self) -> bool {
        self.undo_version > VERSION
    }
}

impl UndoRecord {
    fn new(fix: &ObjectPatch) -> Self {
        let ObjectRef { kind, namespace, name } = fix.object.clone();
        let patch = guarded_diff(&without_bookkeeping(&fix.after), &without_bookkeeping(&fix.before));
        Self { kind, namespace, name, uid: fix.before["metadata"]["uid"].clone(), patch }
    }

    /// What it restores.
    pub fn object(&self) -> ObjectRef {
        ObjectRef { kind: self.kind, namespace: self.namespace.clone(), name: self.name.clone() }
    }

    /// The patch that restores the object. `None` if the fix never reached it, or it has been restored already.
    pub async fn dry_run(&self, connection: &Connection) -> Result<Option<ObjectPatch>, FixError> {
        let stored = match connection.read(&path_of(&self.object())).await? {
            Some(stored) if stored["metadata"]["uid"] == self.uid => stored,
            _ => return Err(FixError::NotHeld),
        };
        if self.patch.iter().all(|operation| is_in_effect(operation, &stored)) {
            return Ok(None);
        }
        let fits = json_patch::patch(&mut stored.clone(), &self.patch).is_ok();
        if !fits || self.patch.iter().any(|operation| overwrites_key(operation, &stored)) {
            return Err(FixError::ChangedSinceFix);
        }
        ObjectPatch::dry_run(connection, self.object(), self.patch.clone(), stored).await.map(Some)
    }
}

fn is_in_effect(operation: &PatchOperation, stored: &Value) -> bool {
    let now = stored.pointer(operation.path().as_str());
    match operation {
        PatchOperation::Add(AddOperation { value, .. }) | PatchOperation::Replace(ReplaceOperation { value, .. }) => {
            now == Some(value)
        }
        PatchOperation::Remove(_) => now.is_none(),
        PatchOperation::Test(_) => true,
        PatchOperation::Move(_) | PatchOperation::Copy(_) => false,
    }
}

/// A JSON Patch cannot test that a key is absent before it adds it.
fn overwrites_key(operation: &PatchOperation, stored: &Value) -> bool {
    let PatchOperation::Add(AddOperation { path, .. }) = operation else { return false };
    let parent = path.parent().and_then(|parent| stored.pointer(parent.as_str()));
    parent.is_some_and(Value::is_object) && stored.pointer(path.as_str()).is_some()
}
