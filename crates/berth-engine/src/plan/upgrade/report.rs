//! The value that `berth plan upgrade` renders. Its JSON is a public interface: add keys, never change them.

use std::collections::BTreeMap;

use berth_model::{Kind, Name};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    plan::{Findings, drain::Step},
    platform::{Platform, Strategy},
};

/// The whole answer.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// Each group, rehearsed as if it were the only one to be upgraded.
    pub groups: Vec<GroupReport>,
    /// When every group is asked for, the nodes that are in none.
    pub ungrouped: Vec<Name>,
    /// Kinds of which the input holds none, and of which the cluster is assumed to have none.
    pub assumed_absent: Vec<Kind>,
    /// The kinds that the API server would not list.
    pub unreadable_kinds: Vec<Kind>,
    /// Whether any group's answer rests on something that berth could not see.
    pub incomplete: bool,
}

/// The answer for one group.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "independent keys of the JSON")]
pub struct GroupReport {
    /// Its name.
    pub group: Name,
    /// Its nodes today.
    pub nodes: Vec<Name>,
    /// Whose procedure was followed.
    pub platform: Platform,
    /// Whether new nodes come first.
    pub strategy: Strategy,
    /// How many nodes were emptied at a time.
    pub rehearsed_max_unavailable: usize,
    /// How many nodes EKS adds before it starts.
    pub surge_nodes: usize,
    /// Whether the platform would finish without force, in every order that was tried.
    pub succeeds: bool,
    /// What happens to the pods in the worst order, with every blocked node forced out.
    #[serde(flatten)]
    pub findings: Findings,
    /// The batches of that order.
    pub timeline: Vec<Step>,
    /// How many orders were tried.
    pub orders_tried: usize,
    /// How many of them block or strand.
    pub orders_troubled: usize,
    /// Whether some order goes better than the worst.
    pub depends_on_order: bool,
    /// The most nodes at a time that succeed, and that strand or interrupt nothing that one at a time does not.
    /// Null if even one at a time fails.
    pub max_unavailable: Option<usize>,
    /// The batches of the order that went best.
    pub batches: Vec<Vec<Name>>,
    /// The nodes to add to the group first, by zone, for fewer pods to block or be stranded.
    pub spare_nodes: BTreeMap<Name, usize>,
    /// Whether nothing blocks or is stranded with them.
    pub spares_suffice: bool,
    /// Whether the answer rests on something that berth could not see.
    pub incomplete: bool,
    /// Those things, and whatever else is assumed.
    pub caveats: Vec<String>,
}
