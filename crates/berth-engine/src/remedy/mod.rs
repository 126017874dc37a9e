//! Changes that cure, each tried on a fork before it is offered, and the commands that make them.
//!
//! `propose` turns one reason into small proposals. A `Course` is a fork with some of them adopted. `search` looks
//! for courses after which a pod fits.

mod budget;
pub(crate) mod command;
mod course;
mod edits;
mod owner;
mod propose;
mod search;

use berth_model::ObjectRef;
pub use budget::{Loosening, loosenings};
pub use command::{AND_THEN, commands, local_pv_command, shell};
pub(crate) use course::{Course, Proposal, Step};
pub use edits::{affinity_by_hostname, drain_taint_tolerated_by, narrowed_tolerations, rolling_without_surge};
use json_patch::PatchOperation;
pub(crate) use owner::Owner;
pub(crate) use propose::Occasion;
use schemars::JsonSchema;
pub(crate) use search::{courses, for_pod};
use serde::Serialize;

/// Something that works. Its JSON is a public interface: add keys, never change them.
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
    pub changes: Vec<Change>,
    /// The lines to paste into a shell, in order.
    pub commands: Vec<String>,
}

/// One change, as a program would make it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Change {
    /// `patch` or `delete`; or `recreate`, for a patch of an immutable field.
    pub action: &'static str,
    /// The object.
    pub object: ObjectRef,
    /// A JSON Patch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<serde_json::Value>")]
    pub patch: Vec<PatchOperation>,
}
