//! New nodes for the replacements that only lack room.

use std::cmp::Reverse;

use berth_engine::{
    schedule::{Amounts, Cycle, State},
    simulation::Outcome,
};
use berth_model::api::resource;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::proposal::{Proposal, Step};
use crate::cause::{self, TroubledPod};

/// The nodes that those pods would fill, and then more of them, since chance leaves gaps.
pub(super) fn alternatives(outcome: &Outcome, pods: &[TroubledPod<'_>]) -> Vec<Vec<Proposal>> {
    let nodes = packed(outcome, pods);
    // The pods that a budget has held back will need room too.
    let waiting = pods.iter().filter(|pod| pod.unplaced().is_some()).count();
    let least = nodes.len();
    let all = (least * pods.len()).div_ceil(waiting.max(1));
    let counts = [least, all, all + all.div_ceil(10), all + all.div_ceil(3), 2 * all, 4 * all];
    let counts = counts.into_iter().filter(|count| *count > 0).dedup();
    counts.map(|count| nodes.iter().cycle().take(count).cloned().collect()).collect()
}

/// First fit, the largest pod first.
fn packed(outcome: &Outcome, pods: &[TroubledPod<'_>]) -> Vec<Proposal> {
    let waiting = pods.iter().filter_map(|pod| pod.unplaced());
    let waiting = waiting.sorted_by_cached_key(|waiting| Reverse(Amounts::asked_by(&waiting.pod).get(resource::CPU)));
    let (mut fork, mut added, mut proposals) = (None, Vec::new(), Vec::new());
    let mut by_model = FxHashMap::default();
    for waiting in waiting {
        let state = fork.get_or_insert_with(|| State::clone(&waiting.state));
        let mut cycle = Cycle::new(state, &waiting.pod);
        let found = added.iter().copied().find(|id| cycle.fits(state.node(*id)));
        drop(cycle);
        if let Some(node) = found {
            state.place(&waiting.pod, node);
            continue;
        }
        let Some(model) = cause::full_node(outcome, waiting) else { continue };
        let proposal = by_model.entry(model.name()).or_insert_with(|| Proposal::add_node(&waiting.state, model));
        let Some(Step::AddNode(template)) = proposal.steps.first() else { continue };
        let node = template.launch(state, &format!("room-{}", added.len()).into()).id;
        state.place(&waiting.pod, node);
        added.push(node);
        proposals.push(proposal.clone());
    }
    proposals
}
