//! The latest answers, and whether they can still be trusted.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::answers::Answers;

/// Answers are stale after this many intervals. A healthy watch's are at most two intervals old.
const INTERVALS_UNTIL_STALE: u32 = 3;
/// An API server that restarts is back sooner than the next round is due.
const RETRY_AFTER: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Latest {
    interval: Duration,
    /// The last round that succeeded.
    pub round: Option<Round>,
    /// Why the last round failed, if it did.
    pub failure: Option<String>,
    pub successes: u64,
    pub failures: u64,
}

#[derive(Clone)]
pub struct Round {
    pub answers: Arc<Answers>,
    began: Instant,
    pub took: Duration,
}

impl Latest {
    pub fn new(interval: Duration) -> Self {
        Self { interval, round: None, failure: None, successes: 0, failures: 0 }
    }

    pub fn record(&mut self, began: Instant, result: Result<Answers, String>) {
        match result {
            Ok(answers) => {
                self.round = Some(Round { answers: Arc::new(answers), began, took: began.elapsed() });
                self.failure = None;
                self.successes += 1;
            }
            Err(cause) => {
                self.failure = Some(cause);
                self.failures += 1;
            }
        }
    }

    /// When the round after the one that `began` then is due.
    pub fn next_round(&self, began: Instant) -> Instant {
        if self.failure.is_some() { Instant::now() + self.interval.min(RETRY_AFTER) } else { began + self.interval }
    }

    /// Whether there are no answers, or only old ones. A read that hangs fails no round, and shows only here.
    pub fn is_stale(&self, now: Instant) -> bool {
        self.round.as_ref().is_none_or(|round| {
            now.saturating_duration_since(round.began) > self.interval.max(round.took) * INTERVALS_UNTIL_STALE
        })
    }

    pub fn is_current(&self, now: Instant) -> bool {
        self.failure.is_none() && !self.is_stale(now)
    }
}
