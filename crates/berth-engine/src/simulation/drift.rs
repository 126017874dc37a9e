//! Karpenter replaces drifted nodes: new nodes first, and a node that anything holds is left alone.

use std::sync::Arc;

use berth_model::Name;
use berth_model::api::Pod;
use itertools::Itertools;

use super::clock::{LAUNCH, Seconds};
use super::outcome::{Batch, Block, Unplaced};
use super::scenario::{Drifted, movable_pods};
use super::world::World;
use crate::autoscaler::{self, Homeless, PodHold, Relocation};

impl World {
    /// Replaces those of the nodes that Karpenter would begin with.
    pub(super) fn replace_drifted(&mut self, batch: &[Drifted]) {
        let start = self.clock.now;
        let names = batch.iter().map(|drifted| drifted.node.clone()).collect_vec();
        let pods = movable_pods(&self.state, &names);

        let leaving = batch.iter().filter(|drifted| self.begin_disruption(drifted)).collect_vec();
        let twins = leaving.iter().filter_map(|drifted| drifted.twin.clone()).collect_vec();
        if !twins.is_empty() {
            self.launch(&twins);
        } else if self.scaling.is_expecting() {
            self.wait(LAUNCH);
        }

        let nodes = leaving.iter().map(|drifted| drifted.node.clone()).collect_vec();
        let limit = leaving
            .iter()
            .map(|drifted| drifted.grace)
            .collect::<Option<Vec<_>>>()
            .and_then(|all| all.into_iter().max());
        let drains = self.empty(&nodes, limit) && nodes.len() == batch.len();
        self.drain.batches.push(Batch { nodes: names, start, end: self.clock.now, pods, drains });
        nodes.iter().for_each(|node| self.destroy(node));
    }

    /// Marks the node and orders its replacements, or records what holds it.
    fn begin_disruption(&mut self, drifted: &Drifted) -> bool {
        if drifted.grace.is_none() && !self.await_release(&drifted.node) {
            return false;
        }

        if drifted.twin.is_none() {
            let (soon, _) = self.with_coming_nodes();
            let Some(node) = soon.node_named(&drifted.node) else { return false };
            let Relocation { launches, holds } =
                self.scaling.autoscalers.relocate(&soon, node, drifted.grace.is_some());
            for (pod, hold) in &holds {
                self.record_hold(pod, hold);
            }
            if !holds.is_empty() {
                return false;
            }
            launches.into_iter().for_each(|launch| self.order(launch));
        }
        self.state.edit_node(&drifted.node, |spec| spec.taints.push(autoscaler::DISRUPTED.clone()));
        true
    }

    /// Karpenter comes back to a node again and again, so only what holds it for good counts.
    fn await_release(&mut self, node: &Name) -> bool {
        loop {
            let Some(holds) = self.state.node_named(node).map(|node| autoscaler::pod_holds(&self.state, node)) else {
                return false;
            };
            let latest = holds
                .iter()
                .filter_map(|(pod, _)| self.protected_until(pod))
                .filter(|until| *until < Seconds::MAX)
                .max();
            let is_over =
                |(pod, hold): &(Arc<Pod>, PodHold)| matches!(hold, PodHold::DoNotDisrupt(_)) && !self.is_protected(pod);
            let holds = holds.into_iter().filter(|held| !is_over(held)).collect_vec();
            if holds.is_empty() {
                return true;
            }
            match latest.filter(|until| *until > self.clock.now) {
                Some(until) => self.wait(until - self.clock.now),
                None if self.step(Seconds::MAX) => {}
                None => {
                    holds.iter().for_each(|(pod, hold)| self.record_hold(pod, hold));
                    return false;
                }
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
