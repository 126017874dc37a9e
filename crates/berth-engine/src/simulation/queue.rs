//! The pods that wait for a node. Most are set aside, and tried again only when that might help.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use berth_model::PodRef;
use berth_model::api::{NodeSelector, Pod};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::refusals::Refusals;
use crate::schedule::State;

#[derive(Clone, Default)]
pub(super) struct Queue {
    /// The pods that the scheduler tries after every change, oldest first.
    pub active: Vec<PodRef>,
    /// The pods that have been waiting from the start: the first of each run that is placed alike.
    pub backlog: Vec<PodRef>,
    /// The replacements that only a new node can take, each with the affinity that it must meet.
    pub parked: Vec<(PodRef, NodeSelector)>,
    /// Those of the active pods and of the backlog that need not be tried yet.
    pub refusals: Refusals,
    /// Those of the active pods that have failed, and are not tried until the next `Event::Retry` or new node.
    pub backed_off: FxHashSet<PodRef>,
    /// How many pods have preempted others.
    pub preemptions: usize,
    /// The rest of each run, by its first pod.
    followers: BTreeMap<PodRef, VecDeque<PodRef>>,
    /// A pod of this priority has nobody to preempt.
    pub lowest_priority: i32,
}

impl Queue {
    /// The pods, each with those that wait behind it.
    pub fn with_followers<'a>(&'a self, leaders: impl Iterator<Item = &'a PodRef>) -> impl Iterator<Item = &'a PodRef> {
        leaders.flat_map(|leader| [leader].into_iter().chain(self.followers.get(leader).into_iter().flatten()))
    }

    /// `troubled` are the state's [`State::unhealthy_or_unplaced_pods`].
    pub fn of(state: &State, troubled: &[Arc<Pod>]) -> Self {
        let of_placed = state.nodes().map(|node| node.lowest_priority);
        let lowest_priority = of_placed.chain(troubled.iter().map(|pod| pod.priority())).min().unwrap_or_default();
        let mut queue = Self { lowest_priority, ..Self::default() };
        let waiting = troubled.iter().filter(|pod| pod.is_unscheduled()).collect_vec();
        for run in waiting.chunk_by(|a, b| a.is_placed_like(b)) {
            queue.backlog.push(run[0].reference());
            queue.followers.insert(run[0].reference(), run[1..].iter().map(|pod| pod.reference()).collect());
        }
        queue
    }

    /// Puts a pod, with its own followers, at the end of another's run.
    pub fn follow(&mut self, leader: PodRef, pod: PodRef) {
        self.refusals.forget(&pod);
        let rest = self.followers.remove(&pod).unwrap_or_default();
        self.followers.entry(leader).or_default().extend([pod].into_iter().chain(rest));
    }

    /// The pod that now leads the run that `leader` has left.
    pub fn follower_of(&mut self, leader: &PodRef) -> Option<PodRef> {
        let mut rest = self.followers.remove(leader)?;
        let next = rest.pop_front()?;
        self.followers.insert(next.clone(), rest);
        Some(next)
    }
}
