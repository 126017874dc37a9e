//! Karpenter replaces drifted nodes: new nodes first, and a node that anything holds is left alone.

use std::sync::Arc;

use berth_model::Name;
use berth_model::api::Pod;
use itertools::Itertools;

use super::clock::{LAUNCH, Seconds};
use super::drainer::movable_pods;
use super::outcome::{Batch, Block, Unplaced};
use super::world::{Drifted, World};
use crate::autoscaler::{self, Homeless, PodHold, Relocation};
use crate::evict::{self, BudgetStatus, EvictionRefusal};

impl World {
    /// Replaces those of the nodes that Karpenter would begin with.
    pub(super) fn replace_drifted(&mut self, batch: &[Drifted]) {
        let (start, mut leaving) = (self.clock.now, Vec::new());
        for drifted in batch {
            if self.begin_disruption(drifted).is_empty() {
                leaving.push(drifted);
            } else {
                self.drain.held.push(drifted.clone());
            }
        }
        if leaving.is_empty() {
            return;
        }

        self.launch(&leaving.iter().filter_map(|drifted| drifted.twin.clone()).collect_vec());
        if self.scaling.is_expecting() {
            self.wait(LAUNCH);
        }

        let names = leaving.iter().map(|drifted| drifted.node.clone()).collect_vec();
        let (pods, mut drains) = (movable_pods(&self.state, &names), true);
        for (grace, alike) in
            leaving.iter().into_group_map_by(|drifted| drifted.grace).into_iter().sorted_by_key(|(grace, _)| *grace)
        {
            let nodes = alike.iter().map(|drifted| drifted.node.clone()).collect_vec();
            drains &= self.empty(&nodes, grace);
            nodes.iter().for_each(|node| self.destroy(node));
        }
        self.drain.batches.push(Batch { nodes: names, start, end: self.clock.now, pods, drains });
    }

    /// Tries the held nodes again for as long as one of them goes, and then names what holds the rest.
    pub(super) fn replace_held(&mut self) {
        loop {
            let held = std::mem::take(&mut self.drain.held);
            held.chunks(1).for_each(|one| self.replace_drifted(one));
            if self.drain.held.len() == held.len() {
                break;
            }
        }
        for drifted in std::mem::take(&mut self.drain.held) {
            for (pod, hold) in self.begin_disruption(&drifted) {
                self.record_hold(&pod, &hold);
            }
            let (nodes, now) = (vec![drifted.node], self.clock.now);
            self.drain.batches.push(Batch {
                pods: movable_pods(&self.state, &nodes),
                nodes,
                start: now,
                end: now,
                drains: false,
            });
        }
    }

    /// Marks the node and orders its replacements, or gives what holds it.
    fn begin_disruption(&mut self, drifted: &Drifted) -> Vec<(Arc<Pod>, PodHold)> {
        let holds = if drifted.grace.is_none() { self.await_release(&drifted.node) } else { vec![] };
        if !holds.is_empty() {
            return holds;
        }

        let (soon, _) = self.with_coming_nodes();
        if let Some(node) = soon.node_named(&drifted.node)
            && drifted.twin.is_none()
        {
            let Relocation { launches, holds } =
                self.scaling.autoscalers.relocate(&soon, node, drifted.grace.is_some());
            if !holds.is_empty() {
                return holds;
            }
            launches.into_iter().for_each(|launch| self.order(launch));
        }
        self.state.edit_node(&drifted.node, |spec| spec.taints.push(autoscaler::DISRUPTED.clone()));
        vec![]
    }

    /// Waits for what holds the node to pass, and gives what does not.
    fn await_release(&mut self, node: &Name) -> Vec<(Arc<Pod>, PodHold)> {
        loop {
            let mut holds =
                self.state.node_named(node).map(|node| autoscaler::pod_holds(&self.state, node)).unwrap_or_default();
            holds.retain(|(pod, hold)| !matches!(hold, PodHold::DoNotDisrupt(_)) || self.is_protected(pod));
            // The drain names an accepted pod and lets it go, so that the node's other pods are rehearsed too.
            holds.retain(|(pod, hold)| !self.is_hold_accepted(pod, hold));
            let ends = holds.iter().filter_map(|(pod, _)| self.protected_until(pod));
            match ends.filter(|until| (self.clock.now.saturating_add(1)..Seconds::MAX).contains(until)).max() {
                Some(until) => self.wait(until - self.clock.now),
                None if !holds.is_empty() && self.step(Seconds::MAX) => {}
                None => return holds,
            }
        }
    }

    fn record_hold(&mut self, pod: &Arc<Pod>, hold: &PodHold) {
        if let PodHold::NoPlace(homeless) = hold {
            let Homeless { state, successor, scale_up } = homeless.as_ref().clone();
            self.scaling.note_homeless(&successor, scale_up);
            self.history.open(pod);
            self.history.record_block(
                pod,
                &pod.node_name,
                Block::NoPlace(Unplaced { state: Arc::new(state), pod: successor }),
            );
        } else if let PodHold::Budget(budget) = hold
            && evict::decide(&self.state, pod).is_ok()
        {
            // Karpenter minds a spent budget even where the Eviction API would let an unready pod go.
            let refusal = EvictionRefusal::Budget(Box::new(BudgetStatus::of(&self.state, budget)));
            self.history.open(pod);
            self.history.record_block(pod, &pod.node_name, Block::Refused { refusal, absence: None, no_surge: None });
        } else {
            self.blame(std::slice::from_ref(pod), None);
        }
    }

    /// Until when the pod's `do-not-disrupt` holds, on the simulated clock.
    fn protected_until(&self, pod: &Pod) -> Option<Seconds> {
        let cluster = self.state.cluster();
        let PodHold::DoNotDisrupt(until) = autoscaler::protection(cluster, pod)? else { return None };
        let left = until.zip(cluster.time()).map(|(until, now)| until.duration_since(now).as_secs().unsigned_abs());
        // A replacement has no start time here, and its period is taken to be over when its node's turn comes.
        let is_timed = pod.start_time.is_none() && autoscaler::is_protected_for_a_time(pod);
        Some(left.unwrap_or(if is_timed { 0 } else { Seconds::MAX }))
    }

    /// Whether the drain is Karpenter's, and must leave the pod alone for now.
    pub(super) fn is_protected(&self, pod: &Pod) -> bool {
        self.conditions.is_drift && self.protected_until(pod).is_some_and(|until| until > self.clock.now)
    }
}
