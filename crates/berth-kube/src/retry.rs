//! The one policy for trying again: pauses that double, or as long as the API server asks for.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::error::Error;

const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// Unless the API server asks for a longer one.
pub(crate) const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// How long to wait after some failures in a row. `asked` is the answer's `Retry-After`.
pub(crate) fn pause(earlier_failures: u32, asked: Option<Duration>) -> Duration {
    match asked {
        Some(asked) => asked.max(FIRST_PAUSE),
        None => FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(earlier_failures)).min(LONGEST_PAUSE),
    }
}

/// The tries of one request.
pub(crate) struct Retry {
    failures: u32,
    most_tries: u32,
    deadline: Instant,
}

impl Retry {
    /// For a user who waits for an answer.
    pub fn briefly() -> Self {
        Self::new(5, Duration::from_secs(90))
    }

    /// For an object that others write too.
    pub fn through_conflicts() -> Self {
        Self::new(7, Duration::from_mins(2))
    }

    /// For work that must not be left half done while the API server restarts.
    pub fn through_outage() -> Self {
        Self::new(u32::MAX, Duration::from_mins(2))
    }

    fn new(most_tries: u32, limit: Duration) -> Self {
        Self { failures: 0, most_tries, deadline: Instant::now() + limit }
    }

    /// Waits after a failure until the next try is due. False if there is to be none.
    pub async fn wait(&mut self, asked: Option<Duration>) -> bool {
        let pause = pause(self.failures, asked);
        let time_left = self.deadline.saturating_duration_since(Instant::now());
        self.failures += 1;
        if self.failures >= self.most_tries || time_left.is_zero() {
            return false;
        }
        sleep(pause.min(time_left)).await;
        true
    }
}

/// Repeats something that is safe to repeat, for as long as the API server may only be restarting.
pub(crate) async fn persist<T, F: Future<Output = Result<T, Error>>>(attempt: impl Fn() -> F) -> Result<T, Error> {
    let mut retry = Retry::through_outage();
    loop {
        match attempt().await {
            Err(error) if error.is_passing() && retry.wait(None).await => {}
            settled => return settled,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_a_limit_unless_the_server_names_one() {
        let milliseconds = |failures, asked: Option<u64>| pause(failures, asked.map(Duration::from_secs)).as_millis();
        assert_eq!([0, 1, 4, 5, u32::MAX].map(|failures| milliseconds(failures, None)), [200, 400, 3200, 5000, 5000]);
        assert_eq!([0, 1, 30].map(|asked| milliseconds(3, Some(asked))), [200, 1000, 30_000]);
    }
}
