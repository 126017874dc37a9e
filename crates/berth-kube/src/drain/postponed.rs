//! The evictions that did not go through, and when each is tried again.

use std::collections::HashMap;
use std::time::Duration;

use berth_model::Name;
use berth_model::api::Pod;
use tokio::time::Instant;

use crate::retry;

struct LastTry {
    why: String,
    at: Instant,
    retry_after: Option<Duration>,
    /// How often it has failed although the pods showed room in the budget.
    surprises: u32,
}

/// By the pod's uid.
#[derive(Default)]
pub(super) struct Postponed(HashMap<Name, LastTry>);

impl Postponed {
    pub fn note(&mut self, pod: &Pod, why: String, retry_after: Option<Duration>, had_room: bool) {
        let surprises = self.0.get(&pod.metadata.uid).map_or(0, |earlier| earlier.surprises) + u32::from(had_room);
        self.0.insert(pod.metadata.uid.clone(), LastTry { why, at: Instant::now(), retry_after, surprises });
    }

    pub fn forget(&mut self, pod: &Pod) {
        self.0.remove(&pod.metadata.uid);
    }

    pub fn why(&self, pod: &Pod) -> Option<&str> {
        self.0.get(&pod.metadata.uid).map(|last| last.why.trim_end_matches('.'))
    }

    pub fn is_due(&self, pod: &Pod, has_room: bool) -> bool {
        let Some(last) = self.0.get(&pod.metadata.uid) else { return true };
        // While the pods show no room, an early try is in vain.
        if !has_room && last.retry_after.is_none() {
            return last.at.elapsed() >= retry::LONGEST_PAUSE;
        }
        last.at.elapsed() >= retry::pause(last.surprises.saturating_sub(1), last.retry_after)
    }
}
