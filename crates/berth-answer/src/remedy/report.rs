//! A remedy as it is told. Its JSON is a public interface: add keys, never change them.

use berth_model::ObjectRef;
use json_patch::PatchOperation;
use schemars::JsonSchema;
use serde::Serialize;

/// Something that works.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Remedy {
    /// What to do, as an instruction. Any loss of data comes first.
    pub summary: String,
    /// What it costs.
    pub gives_up: Vec<String>,
    /// What came of it on the fork.
    pub outcome: String,
    /// The parts of it that no command does, such as adding a node or waiting.
    pub by_hand: Vec<String>,
    /// The changes to objects, in order.
    pub changes: Vec<ObjectChange>,
    /// The lines to paste into a shell, in order.
    pub commands: Vec<String>,
}

/// One change, as a program would make it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ObjectChange {
    /// What is done.
    pub action: Action,
    /// The object.
    pub object: ObjectRef,
    /// A JSON Patch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<serde_json::Value>")]
    pub patch: Vec<PatchOperation>,
}

/// What is done to an object.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// It is patched.
    Patch,
    /// It is deleted.
    Delete,
    /// It is made anew with the patch, which is of an immutable field.
    Recreate,
}
