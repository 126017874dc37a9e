//! Empties nodes, by eviction or by force.

use std::collections::BTreeSet;
use std::sync::Arc;

use berth_model::api::{Phase, Pod, resource};
use berth_model::{Name, ObjectRef};
use itertools::Itertools;

use super::Seconds;
use super::outcome::Batch;
use super::world::World;
use crate::autoscaler;
use crate::evict::{self, DrainPolicy, NextMove, Replicas, SurgeState, surge};
use crate::owner::Owner;
use crate::schedule::{Amounts, State};
use crate::tie_break::TieBreak;

impl World {
    pub(super) fn cordon(&mut self, nodes: &[Name]) {
        for name in nodes {
            if let Some(id) = self.state.index().id(name) {
                self.state.cordon(id);
            }
        }
    }

    /// Evicts the pods of cordoned nodes, again and again, until none is left, nothing more can happen, or `limit`
    /// has passed. False if some pod blocks; with a limit, all of it is then used up.
    pub(super) fn empty(&mut self, nodes: &[Name], limit: Option<Seconds>) -> bool {
        self.drain.nodes.extend(nodes.iter().cloned());
        let deadline = limit.map_or(Seconds::MAX, |limit| self.clock.now.saturating_add(limit));
        let is_out_of_time = self.evict_until(nodes, deadline);
        self.blame(&self.remaining(nodes), if is_out_of_time { limit } else { None });
        self.release_accepted(nodes);
        let is_blocked = nodes.iter().any(|node| self.history.is_blocked(node));
        if is_blocked && limit.is_some() {
            self.wait(deadline - self.clock.now);
        }
        !is_blocked
    }

    /// Empties a cordoned node as far as it can within `limit`, and then destroys it. Nothing counts as blocking.
    pub(super) fn retire(&mut self, name: &Name, limit: Seconds) {
        self.evict_once(std::slice::from_ref(name), limit);
        self.destroy(name);
    }

    /// Evicts from nodes that go in any case, and gives the pods that have not left. One that comes back goes with its node.
    fn evict_once(&mut self, nodes: &[Name], limit: Seconds) -> Vec<Arc<Pod>> {
        self.drain.evicted_once = Some(BTreeSet::new());
        self.evict_until(nodes, self.clock.now.saturating_add(limit));
        let left = self.remaining(nodes);
        self.drain.evicted_once = None;
        left
    }

    /// Ends the nodes after `limit`, and names the pods that are killed against their budget or within their grace period.
    pub(super) fn delete(&mut self, nodes: &[Name], limit: Seconds) {
        let (start, pods) = (self.clock.now, movable_pods(&self.state, nodes));
        let mut left = self.evict_once(nodes, limit);
        left.retain(|pod| limit > 0 || !pod.metadata.is_terminating());
        self.blame(&left, Some(limit));
        if !left.is_empty() {
            self.wait(start.saturating_add(limit).saturating_sub(self.clock.now));
        }
        self.drain.deleted.extend(nodes.iter().cloned());
        self.drain.batches.push(Batch {
            nodes: nodes.into(),
            start,
            end: self.clock.now,
            pods,
            drains: left.is_empty(),
        });
        nodes.iter().for_each(|node| self.destroy(node));
    }

    /// Deletes a node's machine, and whatever is still on it.
    pub(super) fn destroy(&mut self, name: &Name) {
        let Some(node) = self.state.node_named(name).cloned() else { return };
        for pod in node.pods.iter().filter(|pod| !pod.is_node_agent()) {
            self.terminate(pod);
        }
        self.drain.nodes.remove(name);
        self.state.remove_node(node.id);
        self.scaling.note_removal();
        for pod in &node.pods {
            self.release_disks(pod);
        }
        self.react();
    }

    /// True if the deadline came while things were still happening.
    fn evict_until(&mut self, nodes: &[Name], deadline: Seconds) -> bool {
        // A careful drain stops at a spoilt budget before it evicts anything.
        if self.conditions.settings.policy == DrainPolicy::Kubectl {
            self.evict_finished(nodes);
        }
        loop {
            for pod in self.remaining(nodes) {
                self.try_to_evict(&pod);
            }
            self.react();
            if self.remaining(nodes).is_empty() {
                return false;
            }
            if !self.step(deadline) {
                return !self.clock.is_idle();
            }
        }
    }

    /// Evicts the nodes' finished pods. A budget that counts a Job's pod allows nothing until that pod has gone.
    fn evict_finished(&mut self, nodes: &[Name]) {
        let finished = self.drain.finished.clone();
        for pod in nodes.iter().filter_map(|node| finished.get(node)).flatten() {
            let is_there = self.pod(&pod.reference()).is_some_and(|pod| pod.is_finished());
            if is_there
                && self.waits_for(pod)
                && self.never_ends(pod).is_none()
                && evict::decide(&self.state, pod).is_ok()
            {
                self.state.remove_pod(pod);
            }
        }
    }

    fn try_to_evict(&mut self, pod: &Arc<Pod>) {
        if self.leave_to_operator(pod) {
            return;
        }
        let policy = self.conditions.settings.policy;
        // `kubectl drain` ignores the other replicas, so the costly look at them is skipped.
        if policy == DrainPolicy::Kubectl {
            return self.evict(pod);
        }
        if pod.metadata.is_terminating() {
            return;
        }
        match policy.next_move(&self.state, pod, self.replicas_of(pod)) {
            NextMove::Evict => self.evict(pod),
            NextMove::Surge(deployment) => self.begin_surge(pod, deployment),
            NextMove::Wait => return,
        }
        // So that the next pod sees whether this one's replacement has found a node.
        self.react();
    }

    fn replicas_of(&self, pod: &Pod) -> Replicas {
        let replicas = Owner::of(self.state.cluster(), pod).replicas(&self.state);
        let is_coming = |other: &Pod| {
            let is_starting = other.status.phase == Phase::Pending && !other.node_name.is_empty();
            let awaits_node = other.is_unscheduled() && self.scaling.may_serve(other);
            self.history.of(&other.reference()).is_some() && (is_starting || awaits_node || self.is_vacant(other))
        };
        let surges = &self.drain.surges;
        let surge = match surges.get(&pod.reference()) {
            Some((_, further)) if self.pod(further).is_some_and(|further| further.is_healthy()) => SurgeState::Ready,
            // A further replica that was started for another pod is that pod's to use.
            _ if replicas.iter().any(|other| surges.contains_key(&other.reference())) => SurgeState::Starting,
            _ => SurgeState::None,
        };
        Replicas {
            surge,
            is_recovering: replicas.iter().any(|other| is_coming(other)),
            is_last_ready: surge::is_last_ready(&self.state, pod),
        }
    }

    /// Nothing happens if the Eviction API refuses.
    pub(super) fn evict(&mut self, pod: &Arc<Pod>) {
        if self.is_protected(pod) || evict::decide(&self.state, pod).is_err() {
            return;
        }
        if let Some(evicted) = &mut self.drain.evicted_once {
            evicted.insert(self.history.origin(&pod.reference()));
        }
        match self.drain.surges.remove(&pod.reference()) {
            Some((deployment, _)) => {
                self.terminate_unreplaced(pod);
                self.scale_by(&deployment, -1);
            }
            None => self.terminate(pod),
        }
    }

    fn begin_surge(&mut self, pod: &Arc<Pod>, deployment: ObjectRef) {
        self.scale_by(&deployment, 1);
        self.history.open(pod);
        let further = self.replace(pod);
        self.drain.surged.insert(deployment.clone());
        self.drain.surges.insert(pod.reference(), (deployment, further));
    }

    pub(super) fn scale_by(&mut self, deployment: &ObjectRef, delta: isize) {
        if let Some(workload) = self.state.cluster().workload(deployment) {
            let replicas = workload.replicas().saturating_add_signed(delta);
            surge::rescale(&mut self.state, deployment, replicas);
        }
    }

    /// The pods that a drain still waits for, in the order in which it evicts them.
    pub(super) fn remaining(&self, nodes: &[Name]) -> Vec<Arc<Pod>> {
        let tie_break = self.conditions.tie_break;
        let size = |pod: &Pod| match tie_break {
            TieBreak::SmallFirst => [resource::CPU, resource::MEMORY].map(|name| Amounts::asked_by(pod).get(name)),
            TieBreak::Plain | TieBreak::Seeded(_) => [0; 2],
        };
        let pods = nodes.iter().filter_map(|name| self.state.node_named(name)).flat_map(|node| &node.pods);
        pods.filter(|pod| self.waits_for(pod))
            .cloned()
            .sorted_by_cached_key(|pod| (size(pod), tie_break.draw(&[pod.namespace(), pod.name()]), pod.reference()))
            .collect()
    }

    fn waits_for(&self, pod: &Pod) -> bool {
        let settings = &self.conditions.settings;
        if pod.is_node_agent() || !settings.pods.matches(&pod.metadata.labels) {
            return false;
        }
        if self.conditions.is_drift && pod.is_active() && !autoscaler::is_drained(pod) {
            return false;
        }
        if let Some(evicted) = &self.drain.evicted_once
            && pod.is_active()
            && evicted.contains(&self.history.origin(&pod.reference()))
        {
            return false;
        }
        if settings.leaves_stuck_pods && pod.metadata.is_terminating() && self.never_ends(pod).is_some() {
            return false;
        }
        // A replacement that has come back is named already, and to evict it again would never end.
        let blocking = self.history.of(&pod.reference()).and_then(|history| history.blocking.as_ref());
        !(pod.is_active() && blocking.is_some_and(|blocking| blocking.block.is_return()))
    }
}

/// How many pods a drain of these nodes has to move.
pub(crate) fn movable_pods(state: &State, nodes: &[Name]) -> usize {
    let pods = nodes.iter().filter_map(|name| state.node_named(name)).flat_map(|node| &node.pods);
    pods.filter(|pod| !pod.is_node_agent()).count()
}
