//! Launches nodes for waiting pods, until each has a place or no node would help.

use std::cmp::Reverse;
use std::sync::Arc;

use berth_model::api::{Pod, resource};
use berth_model::{Name, PodRef};
use itertools::Itertools;

use super::decision::{Decision, Doubt, Launch, NewNode, Refusal, ScaleUp, ScalingGroup, stand_in_name};
use super::fit::try_on;
use crate::schedule::{Amounts, Cycle, NodeId, State};

/// What came of asking for nodes.
#[derive(Clone, Default)]
pub struct Provisioned {
    /// The new nodes, in the order of their launch.
    pub launches: Vec<Launch>,
    /// The pods that got no node, with the autoscalers' reasons.
    pub unserved: Vec<(Arc<Pod>, Arc<ScaleUp>)>,
    /// What speaks against the launches.
    pub doubts: Vec<Doubt>,
}

impl Provisioned {
    /// Adds what came of another request.
    pub fn add(&mut self, more: Self) {
        self.launches.extend(more.launches);
        self.unserved.extend(more.unserved);
        self.doubts.extend(more.doubts);
    }

    /// Why the pod got no node.
    pub fn answer_for(&self, pod: &Pod) -> Option<&Arc<ScaleUp>> {
        self.unserved.iter().find(|(other, _)| other.key() == pod.key()).map(|(_, answer)| answer)
    }

    /// What speaks against the launches, and what cannot be told about the pods that got none.
    pub fn all_doubts(&self) -> Vec<Doubt> {
        Doubt::distinct(
            self.doubts.iter().cloned().chain(self.unserved.iter().flat_map(|(_, answer)| answer.all_doubts())),
        )
    }
}

/// Both autoscalers pack the largest pods first.
pub(super) fn packing_order(pod: &Pod) -> (Reverse<(i64, i64)>, PodRef) {
    let amounts = Amounts::asked_by(pod);
    (Reverse((amounts.get(resource::CPU), amounts.get(resource::MEMORY))), pod.reference())
}

/// Adds nodes to `state` and puts `pods` on them. `ask` gets a pod, and those that still wait behind it.
pub(super) fn provision(
    state: &mut State,
    pods: &[Arc<Pod>],
    ask: impl Fn(&State, &Pod, &[Arc<Pod>]) -> ScaleUp,
) -> Provisioned {
    let pods = pods.iter().cloned().sorted_by_cached_key(|pod| packing_order(pod)).collect_vec();
    let (mut done, mut nodes) = (Provisioned::default(), Vec::<NodeId>::new());
    let mut is_last_unserved = false;

    for (position, pod) in pods.iter().enumerate() {
        let last = done.unserved.last().filter(|(last, _)| is_last_unserved && last.is_placed_like(pod));
        if let Some((_, answer)) = last {
            done.unserved.push((pod.clone(), answer.clone()));
            continue;
        }

        // The newest node is the one that is likely to have room.
        let mut slot = {
            let mut cycle = Cycle::new(state, pod);
            nodes.iter().rposition(|id| cycle.fits(state.node(*id)))
        };
        if slot.is_none() {
            // No node helps a pod that the scheduler does not even try.
            let is_tried = Cycle::new(state, pod).blockers().is_empty();
            let mut answer = if is_tried { ask(state, pod, &pods[position + 1..]) } else { ScaleUp::default() };
            if answer.node().is_some() {
                done.doubts = Doubt::distinct(done.doubts.into_iter().chain(answer.all_doubts()));
            }
            if let Some((id, launch)) =
                answer.expected_node().and_then(|(group, new)| launch_for(state, pod, group, new))
            {
                slot = Some(nodes.len());
                nodes.push(id);
                done.launches.push(launch);
            } else {
                withdraw(state, pod, &mut answer);
                done.unserved.push((pod.clone(), Arc::new(answer)));
            }
        }

        is_last_unserved = slot.is_none();
        if let Some(slot) = slot {
            state.place(pod, nodes[slot]);
            done.launches[slot].pods.push(pod.clone());
        }
    }
    done
}

/// Adds the node, if the scheduler would put the pod on it.
fn launch_for(state: &mut State, pod: &Pod, group: &ScalingGroup, new: &NewNode) -> Option<(NodeId, Launch)> {
    let numbered = (1..=usize::MAX).map(|number| Name::from(format!("launched-{}-{number}", group.name)));
    let name = new
        .under_way
        .as_ref()
        .map(stand_in_name)
        .into_iter()
        .chain(numbered)
        .find(|name| state.node_named(name).is_none())?;

    let id = new.template.launch(state, &name).id;
    if Cycle::new(state, pod).fits(state.node(id)) {
        return Some((id, Launch { node: name, group: group.clone(), new: new.clone(), pods: vec![] }));
    }
    state.remove_node(id);
    None
}

/// Replaces each promise of a node by the scheduler's reasons against that node.
fn withdraw(state: &State, pod: &Pod, answer: &mut ScaleUp) {
    for (_, decision) in &mut answer.decisions {
        if let Some(misfit) = decision.node().and_then(|new| try_on(state, &new.template, pod)) {
            *decision = Decision::Refuses(Refusal::Misfit(Box::new(misfit)));
        }
    }
}
