//! The value that `berth plan route` renders. Its JSON is a public interface: add keys, never change them.

use berth_model::{Kind, Name};
use schemars::JsonSchema;
use serde::Serialize;

use crate::route::Mode;

/// The whole answer. Objects are `Kind/namespace/name`.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The configured mode. `audit` is previewed as `enforce`, which is what it leads up to.
    pub mode: Mode,
    /// The workloads and bare pods whose new pods would be routed.
    pub routed: Vec<String>,
    /// Those of them that have a node today, or would get one, and would then not.
    pub stranded: Vec<String>,
    /// Those that lack resources and would be left alone.
    pub exempt: Vec<String>,
    /// Each of the above, with the reasons.
    pub workloads: Vec<Entry>,
    /// The pool as it is.
    pub pool: PoolReport,
    /// DaemonSets that select the pool's nodes but do not tolerate its taint.
    pub missing_daemon_sets: Vec<String>,
    /// Workloads that declare everything and could still land in the pool.
    pub strays: Vec<String>,
    /// The kinds that the API server would not list.
    pub unreadable_kinds: Vec<Kind>,
    /// Whether the answer rests on something that berth could not see.
    pub incomplete: bool,
    /// Those things, and whatever else bears on the answer.
    pub caveats: Vec<String>,
}

/// One workload or bare pod that lacks resources.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// Which one.
    pub object: String,
    /// What would become of it.
    pub outcome: Outcome,
    /// What it lacks, as the annotation would say.
    pub missing: String,
    /// How many pods it has.
    pub pods: usize,
    /// How many of them would be stranded.
    pub stranded_pods: usize,
    /// Why it would be stranded or left alone.
    pub message: Option<String>,
}

/// What routing would do to a workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// Its pods would go to the pool.
    Routed,
    /// Some would find no node there.
    Stranded,
    /// It would be left alone.
    Exempt,
}

/// The state of the pool.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PoolReport {
    /// Its label, as `key=value`.
    pub label: String,
    /// Its taint, as `key=value:effect`.
    pub taint: String,
    /// The nodes with the label.
    pub nodes: Vec<Name>,
    /// Those of them without the taint, on which any pod can land.
    pub untainted: Vec<Name>,
    /// Nodes with the taint and not the label, which routed pods are not drawn to.
    pub unlabelled: Vec<Name>,
    /// How many nodes it needs in all: those it has, and one more wherever a routed pod lacked only room.
    pub nodes_needed: usize,
    /// The node on which further ones were modelled, if any are needed.
    pub new_nodes_like: Option<Name>,
}
