//! Empties nodes, by eviction or by force.

use std::sync::Arc;

use berth_model::{
    Name,
    api::{Pod, resource},
};
use itertools::Itertools;

use super::{Seconds, Simulation, key_of};
use crate::{
    evict::{self, Refusal},
    luck::Luck,
    plan::BlockingKind,
    schedule::Amounts,
    words::{agree, duration, list},
};

impl Simulation {
    pub fn cordon<'a>(&mut self, nodes: impl IntoIterator<Item = &'a Name>) {
        for name in nodes {
            self.state.index().id(name).inspect(|id| self.state.cordon(*id));
        }
    }

    /// Evicts the pods of cordoned nodes, again and again, until none is left, nothing more can happen, or `limit`
    /// has passed. False if some pod blocks; with a limit, all of it is then used up.
    pub fn drain(&mut self, nodes: &[Name], limit: Option<Seconds>) -> bool {
        self.emptied.extend(nodes.iter().cloned());
        let deadline = limit.map_or(Seconds::MAX, |limit| self.now.saturating_add(limit));
        let out_of_time = self.evict_until(nodes, deadline);
        for pod in self.remaining(nodes) {
            self.blame(&pod, limit.filter(|_| out_of_time));
        }
        let blocked = nodes.iter().any(|node| self.ledger.is_blocked(node));
        if blocked && limit.is_some() {
            self.wait(deadline - self.now);
        }
        !blocked
    }

    /// True if the deadline came while things were still happening.
    fn evict_until(&mut self, nodes: &[Name], deadline: Seconds) -> bool {
        loop {
            for pod in self.remaining(nodes) {
                if self.method.is_careful {
                    self.evict_with_care(&pod);
                } else if evict::decide(&self.state, &pod).is_ok() {
                    self.terminate(&pod);
                }
            }
            self.react();
            if self.remaining(nodes).is_empty() {
                return false;
            }
            if !self.step(deadline) {
                return !self.events.is_empty();
            }
        }
    }

    /// Empties a cordoned node as far as it can within `limit`, and then destroys it. Nothing counts as blocking.
    pub fn retire(&mut self, name: &Name, limit: Option<Seconds>) {
        self.evict_until(std::slice::from_ref(name), self.now.saturating_add(limit.unwrap_or_default()));
        self.destroy(name);
    }

    /// The pods that a drain still waits for, in the order in which it evicts them.
    fn remaining(&self, nodes: &[Name]) -> Vec<Arc<Pod>> {
        let has_returned = |pod: &Pod| {
            let blocking = self.ledger.story_of(&key_of(pod)).and_then(|story| story.blocking.as_ref());
            pod.is_active()
                && blocking
                    .is_some_and(|blocking| matches!(blocking.kind, BlockingKind::Returns | BlockingKind::MayReturn))
        };
        let pods = nodes.iter().filter_map(|name| self.state.node_named(name)).flat_map(|node| &node.pods);
        let size = |pod: &Pod| {
            if self.luck == Luck::SmallFirst {
                [resource::CPU, resource::MEMORY].map(|name| Amounts::asked_by(pod).get(name))
            } else {
                [0; 2]
            }
        };
        let is_left = |pod: &Pod| {
            let is_stuck = pod.metadata.is_terminating() && self.never_ends(pod).is_some();
            !self.method.pods.matches(&pod.metadata.labels) || (self.method.leaves_stuck_pods && is_stuck)
        };
        (pods.filter(|pod| !pod.is_node_agent() && !has_returned(pod) && !is_left(pod)).cloned())
            .sorted_by_cached_key(|pod| (size(pod), self.luck.draw(pod.key()), key_of(pod)))
            .collect()
    }

    /// Records why a pod is still there. `limit` is given if more time might have helped.
    fn blame(&mut self, pod: &Arc<Pod>, limit: Option<Seconds>) {
        self.ledger.open(pod);
        let (kind, message, budgets) = if let Err(refusal) = evict::decide(&self.state, pod) {
            (
                BlockingKind::Refused,
                format!("{}{}{}", refusal.describe(), self.absentees(&refusal, limit), self.why_no_surge(pod)),
                refusal.budgets().to_vec(),
            )
        } else if let Some(message) = self.failed_surge(pod) {
            (BlockingKind::Refused, message, vec![])
        } else if self.method.is_careful && pod.is_active() {
            (
                BlockingKind::Refused,
                "it is the last ready replica, and the one that is to take over never comes".into(),
                vec![],
            )
        } else {
            let (grace, limit) = (pod.spec.grace_seconds(), limit.unwrap_or_default());
            let late = if grace >= limit {
                format!(
                    "its grace period of {} is longer than the {} allowed, should it use all of it",
                    duration(grace),
                    duration(limit)
                )
            } else {
                format!(
                    "its turn comes so late that, with its grace period of {}, it has not ended after {}",
                    duration(grace),
                    duration(limit)
                )
            };
            (BlockingKind::Lingers, self.never_ends(pod).unwrap_or(late), vec![])
        };
        self.ledger.block(&self.state, pod, &pod.node_name, kind, message, &budgets);
    }

    /// Why a budget's other pods are not there to be counted.
    fn absentees(&self, refusal: &Refusal, limit: Option<Seconds>) -> String {
        let (Refusal::Budget(standing), true) = (refusal, self.is_told) else { return String::new() };
        let name_today =
            |pod: &Pod| self.ledger.story_of(&key_of(pod)).map_or(pod.name(), |story| story.pod.name()).clone();
        let absent = standing
            .pods()
            .filter(|pod| !pod.is_healthy() && !pod.is_finished() && standing.failure.is_none())
            .collect_vec();
        let is_new = |pod: &Pod| {
            self.ledger
                .story_of(&key_of(pod))
                .is_some_and(|story| story.successor.is_some() || pod.metadata.is_terminating())
        };
        if let Some(waiting) = absent.iter().find(|pod| pod.is_unscheduled()) {
            let subject = if is_new(waiting) { "the replacement of " } else { "" };
            return format!("; {subject}{} finds no node: {}", name_today(waiting), self.cause(waiting));
        }
        let (new, unready): (Vec<&&Arc<Pod>>, Vec<_>) = absent.iter().partition(|pod| is_new(pod));
        match limit.filter(|_| !new.is_empty()) {
            Some(limit) => {
                format!("; its pods leave one after another, which takes longer than the {} allowed", duration(limit))
            }
            None if unready.is_empty() || standing.healthy == 0 => String::new(),
            None => format!(
                "; {} {} not",
                list(unready.iter().map(|pod| name_today(pod))),
                agree(unready.len(), "is", "are")
            ),
        }
    }

    /// Deletes a node's machine, and whatever is still on it.
    pub fn destroy(&mut self, name: &Name) {
        let Some(node) = self.state.node_named(name).cloned() else { return };
        for pod in node.pods.iter().filter(|pod| !pod.is_node_agent()) {
            self.terminate(pod);
        }
        self.emptied.remove(name);
        self.state.remove_node(node.id);
        self.react();
    }
}
