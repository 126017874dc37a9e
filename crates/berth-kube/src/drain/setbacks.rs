//! When a pod whose eviction was refused is asked for again.

use std::{collections::HashMap, time::Duration};

use berth_model::{Name, api::Pod};
use tokio::time::Instant;

/// After a refusal that names no time. It is shorter at first if the pods show that the budget has room.
pub(super) const RETRY: Duration = Duration::from_secs(5);
const FIRST_RETRY: Duration = Duration::from_millis(100);

/// A refusal.
struct Setback {
    why: String,
    at: Instant,
    asked_to_wait: Option<Duration>,
    /// How often it has been refused although the pods showed room.
    surprises: u32,
}

/// Each pod's last refusal, by its uid.
#[derive(Default)]
pub(super) struct Setbacks(HashMap<Name, Setback>);

impl Setbacks {
    pub fn note(&mut self, pod: &Pod, why: String, asked_to_wait: Option<Duration>, had_room: bool) {
        let surprises = self.0.get(&pod.metadata.uid).map_or(0, |earlier| earlier.surprises) + u32::from(had_room);
        self.0.insert(pod.metadata.uid.clone(), Setback { why, at: Instant::now(), asked_to_wait, surprises });
    }

    pub fn forget(&mut self, pod: &Pod) {
        self.0.remove(&pod.metadata.uid);
    }

    pub fn why(&self, pod: &Pod) -> Option<&str> {
        self.0.get(&pod.metadata.uid).map(|setback| setback.why.trim_end_matches('.'))
    }

    pub fn is_due(&self, pod: &Pod, has_room: bool) -> bool {
        self.0.get(&pod.metadata.uid).is_none_or(|setback| {
            let own = if has_room { RETRY.min(FIRST_RETRY * 2_u32.pow(setback.surprises.min(8))) } else { RETRY };
            setback.at.elapsed() >= setback.asked_to_wait.unwrap_or(own)
        })
    }
}
