//! Karpenter's trial of a node's pods elsewhere, before it disrupts the node.

use std::sync::Arc;

use berth_model::Name;
use berth_model::api::{IntOrPercent, Pod};

use super::demand::Relaxed;
use super::launch::Karpenter;
use super::protection::protection;
use super::usage::is_leaving;
use crate::autoscaler::decision::Launch;
use crate::autoscaler::provision::provision;
use crate::autoscaler::relocate::{movable, without};
use crate::autoscaler::removal::{Homeless, PodHold};
use crate::rollout::recreated;
use crate::schedule::{Cycle, NodeInfo, NodeSet, State};

/// What the trial takes into account.
#[derive(Default)]
pub struct Terms {
    /// The node has a `terminationGracePeriod`, so pods that can only be forced out are not tried.
    pub has_grace: bool,
    /// The nodes that are not initialized. A pod that fits on one makes the trial fail.
    pub uninitialized: Vec<Name>,
    /// The nodes that take no moved pods yet.
    pub settling: Vec<Name>,
}

/// What the trial gives.
#[derive(Default)]
pub struct Relocation {
    /// The nodes that are launched first.
    pub launches: Vec<Launch>,
    /// The pods that get no place.
    pub holds: Vec<(Arc<Pod>, PodHold)>,
}

impl Karpenter {
    pub fn relocate(&self, state: &State, node: &NodeInfo, terms: &Terms) -> Relocation {
        let (mut rest, mut pods) = (without(state, node), movable(node));
        pods.retain(|pod| !terms.has_grace || !is_immovable(state, pod));
        // The pods of nodes that are on their way out come first.
        for other in state.nodes().filter(|other| other.id != node.id && is_leaving(other)) {
            for pod in movable(other) {
                rest.remove_pod(&pod);
                rest.schedule(&recreated(&rest, &pod));
            }
        }

        let set_of = |state: &State, names: &[Name]| {
            state.index().set_of(names.iter().filter_map(|name| state.index().id(name)))
        };
        let (uninitialized, settling) = (set_of(&rest, &terms.uninitialized), set_of(&rest, &terms.settling));
        let closed = &uninitialized | &settling;

        let (mut waiting, mut holds) = (Vec::new(), Vec::new());
        for pod in &pods {
            let successor = recreated(&rest, pod);
            if self.place(&mut rest, &successor, &closed) {
                continue;
            }
            match first_fit(&rest, &successor, &uninitialized) {
                Some(name) => holds.push((pod.clone(), PodHold::Unsettled(name))),
                None => waiting.push(Arc::new(successor)),
            }
        }

        let provisioned = provision(&mut rest, &waiting, |state, pod, mates| self.afresh().scale_up(state, pod, mates));
        for (successor, scale_up) in provisioned.unserved {
            let pod = pods.iter().find(|pod| pod.key() == successor.key()).unwrap_or(&successor).clone();
            let hold = match first_fit(&rest, &successor, &settling) {
                Some(name) => PodHold::Unsettled(name),
                None => PodHold::NoPlace(Box::new(Homeless { state: rest.clone(), successor, scale_up })),
            };
            holds.push((pod, hold));
        }
        Relocation { launches: provisioned.launches, holds }
    }

    /// Puts the pod on a node that exists. Karpenter holds to a preference for as long as a new node could meet it.
    fn place(&self, state: &mut State, pod: &Pod, closed: &NodeSet) -> bool {
        let wishes = self.relaxations(pod).first().map(Relaxed::hardened).filter(|wishes| wishes.spec != pod.spec);
        if let Some(wishes) = wishes {
            if place_outside(state, &wishes, closed) {
                return true;
            }
            if self.afresh().scale_up(state, &wishes, &[]).node().is_some() {
                return false;
            }
        }
        place_outside(state, pod, closed)
    }
}

fn place_outside(state: &mut State, pod: &Pod, closed: &NodeSet) -> bool {
    let mut cycle = Cycle::new(state, pod);
    let mut feasible = cycle.feasible_nodes();
    feasible.difference_with(closed);
    let Some(node) = cycle.choose(&feasible) else { return false };
    drop(cycle);
    state.place(pod, node);
    true
}

fn first_fit(state: &State, pod: &Pod, nodes: &NodeSet) -> Option<Name> {
    let mut cycle = Cycle::new(state, pod);
    nodes.ones().map(|id| state.node(id)).find(|node| cycle.fits(node)).map(|node| node.name().clone())
}

/// Whether nothing but force will ever move the pod.
fn is_immovable(state: &State, pod: &Pod) -> bool {
    let is_shut = state.budgets_of(pod).any(|budget| {
        matches!(budget.spec.max_unavailable, Some(IntOrPercent::Int(0) | IntOrPercent::Percent(0)))
            || budget.spec.min_available == Some(IntOrPercent::Percent(100))
    });
    is_shut || protection(state.cluster(), pod).is_some()
}
