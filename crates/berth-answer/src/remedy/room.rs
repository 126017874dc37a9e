//! New nodes for the replacements that only lack room.

use std::cmp::Reverse;

use berth_engine::schedule::{Amounts, Cycle, NodeId, Reason, State};
use berth_engine::simulation::{Outcome, Unplaced};
use berth_model::Name;
use berth_model::api::{Pod, resource};
use indexmap::IndexMap;
use itertools::Itertools;

use super::proposal::{Proposal, Step};
use crate::cause::{self, TroubledPod};

/// The nodes that those pods would fill, and then more of them, since chance leaves gaps.
pub(super) fn alternatives(outcome: &Outcome, pods: &[TroubledPod<'_>]) -> Vec<Vec<Proposal>> {
    let nodes = packed(outcome, pods);
    let least = nodes.len();
    // The pods that a budget has held back will need room too.
    let waiting = pods.iter().filter(|pod| pod.unplaced().is_some()).count();
    let all = (least * pods.len()).div_ceil(waiting.max(1));
    let counts = [least, all, all + all.div_ceil(10), all + all.div_ceil(3), 2 * all, 4 * all];
    let counts = counts.into_iter().filter(|count| *count > 0).dedup();
    counts.map(|count| nodes.iter().cycle().take(count).cloned().collect()).collect()
}

/// First fit, the largest pod first.
fn packed(outcome: &Outcome, pods: &[TroubledPod<'_>]) -> Vec<Proposal> {
    let size = |waiting: &&Unplaced| Reverse(Amounts::asked_by(&waiting.pod).get(resource::CPU));
    let waiting = pods.iter().filter_map(|pod| pod.unplaced()).sorted_by_cached_key(size).collect_vec();
    let Some(first) = waiting.first() else { return vec![] };
    let mut packing = Packing { state: State::clone(&first.state), added: vec![], models: IndexMap::new() };
    for waiting in waiting {
        if !packing.put_on_added(&waiting.pod)
            && let Some(model) = cause::full_node(outcome, waiting)
        {
            let proposal = || Proposal::add_node(&waiting.state, model);
            let proposal = packing.models.entry(model.name().clone()).or_insert_with(proposal).clone();
            packing.put_on_new(&waiting.pod, proposal);
        }
    }
    // Other pods that wait would take such nodes first.
    let others = packing.state.cluster().all::<Pod>().filter(|pod| pod.is_unscheduled()).cloned().collect_vec();
    for pod in others {
        if !packing.put_on_added(&pod)
            && let Some(proposal) = packing.model_for(&pod)
        {
            packing.put_on_new(&pod, proposal);
        }
    }
    packing.added.into_iter().map(|(_, proposal)| proposal).collect()
}

struct Packing {
    state: State,
    added: Vec<(NodeId, Proposal)>,
    /// The proposal for a node like the one of each name.
    models: IndexMap<Name, Proposal>,
}

impl Packing {
    fn put_on_added(&mut self, pod: &Pod) -> bool {
        let mut cycle = Cycle::new(&self.state, pod);
        let mut nodes = self.added.iter().map(|(id, _)| *id);
        let found = if cycle.blockers().is_empty() { nodes.find(|id| cycle.fits(self.state.node(*id))) } else { None };
        drop(cycle);
        found.map(|node| self.state.place(pod, node)).is_some()
    }

    fn put_on_new(&mut self, pod: &Pod, proposal: Proposal) {
        let Some(Step::AddNode(template)) = proposal.steps.first() else { return };
        let node = template.launch(&mut self.state, &format!("room-{}", self.added.len()).into()).id;
        self.state.place(pod, node);
        self.added.push((node, proposal));
    }

    /// One of the models so far on which the pod lacks only room.
    fn model_for(&self, pod: &Pod) -> Option<Proposal> {
        let mut cycle = Cycle::new(&self.state, pod);
        if !cycle.blockers().is_empty() {
            return None;
        }
        let mut is_full = |node| cycle.reasons(node).iter().all(Reason::is_lack_of_room);
        let (_, proposal) =
            self.models.iter().find(|(name, _)| self.state.node_named(name).is_some_and(&mut is_full))?;
        Some(proposal.clone())
    }
}
