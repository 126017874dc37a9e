//! The orders in which a group's nodes are tried.

use std::cmp::Reverse;

use berth_model::api::Pod;
use itertools::Itertools;

use crate::schedule::{Amounts, NodeInfo, State};
use crate::tie_break::TieBreak;

/// A group is played as often as moves about this many pods, but within [`ORDERS`].
const EFFORT: usize = 4000;
const ORDERS: (usize, usize) = (3, 16);

/// Each order with its tie-break: by name, then the adverse ones, then seeded random ones.
pub(in crate::plan) fn of<'a>(state: &State, nodes: &'a [NodeInfo]) -> Vec<(Vec<&'a NodeInfo>, TieBreak)> {
    let pods = |node: &'a NodeInfo| node.pods.iter().filter(|pod| !pod.is_node_agent());
    let is_tied_down =
        |pod: &Pod| pod.claim_names().next().is_some() || !pod.spec.affinity.pod_anti_affinity.required.is_empty();
    let budget_of = |pod: &Pod| state.budgets_of(pod).next().map(|budget| budget.metadata.qualified_name());
    let adverse = [
        nodes.iter().collect_vec(),
        // Nodes with pods of one budget or workload side by side, so that they share a batch.
        nodes
            .iter()
            .sorted_by_cached_key(|node| {
                pods(node).map(|pod| (Reverse(budget_of(pod)), pod.metadata.controller())).min()
            })
            .collect(),
        // Pods that are hard to place first: one that is stranded early uses up its budget for the rest.
        nodes.iter().sorted_by_cached_key(|node| Reverse(pods(node).filter(|pod| is_tied_down(pod)).count())).collect(),
        // The fullest first, while there are fewest new nodes.
        nodes
            .iter()
            .sorted_by_cached_key(|node| {
                Reverse(pods(node).map(|pod| Amounts::asked_by(pod).get("cpu")).fold(0, i64::saturating_add))
            })
            .collect(),
        nodes.iter().sorted_by_key(|node| node.node.zone()).collect(),
    ];
    let adverse = adverse.into_iter().zip([TieBreak::Plain, TieBreak::SmallFirst].into_iter().cycle());
    let random = (1..)
        .map(TieBreak::Seeded)
        .map(|tie_break| (nodes.iter().sorted_by_key(|node| tie_break.draw(&[node.name()])).collect(), tie_break));
    let count = (EFFORT / nodes.iter().flat_map(pods).count().max(1)).clamp(ORDERS.0, ORDERS.1);
    adverse.take(count - 1).chain(random).take(count).collect()
}
