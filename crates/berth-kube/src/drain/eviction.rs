//! The one way in which a drain removes a pod.

use std::time::Duration;

use berth_engine::schedule::State;
use berth_model::Probes;
use berth_model::api::Pod;
use http::StatusCode;

use super::context::Drain;
use super::progress::Progress;
use crate::answer::Answer;
use crate::error::Error;
use crate::retry::Retry;

/// What has become of an eviction.
pub(super) enum Eviction {
    Accepted,
    /// The pod no longer exists, or another has its name.
    Gone,
    /// Not now, as a budget says.
    Postponed {
        why: String,
        retry_after: Option<Duration>,
    },
    /// The pod may be going all the same: the answer was lost, or a webhook has left the move to an operator.
    InDoubt {
        error: Error,
        retry_after: Option<Duration>,
    },
}

/// What the API server would say to each eviction, if it came first.
#[derive(Default)]
pub struct DryRun {
    /// The evictions that would have to wait for a budget.
    pub postponed: Vec<String>,
    /// Those that it refuses.
    pub refused: Vec<String>,
}

impl Drain<'_> {
    pub(super) async fn evict(&self, pod: &Pod) -> Result<Eviction, Error> {
        self.request_eviction(pod, false).await
    }

    async fn request_eviction(&self, pod: &Pod, is_dry_run: bool) -> Result<Eviction, Error> {
        match self.connection.post_eviction(pod, self.options.grace_period, is_dry_run).await {
            Ok(answer) => self.interpret(pod, &answer),
            Err(error) if error.is_passing() => Ok(Eviction::InDoubt { error, retry_after: None }),
            Err(error) => Err(error),
        }
    }

    fn interpret(&self, pod: &Pod, answer: &Answer) -> Result<Eviction, Error> {
        if answer.status.is_success() {
            return Ok(Eviction::Accepted);
        }
        let (message, retry_after) = (answer.message(), answer.retry_after);
        let error = self.connection.refused(&format!("evict {}", pod.metadata.qualified_name()), answer);
        // A webhook chooses its status freely, so a 404 from one does not mean that the pod is gone.
        if answer.is_denial() {
            return if answer.asks_to_wait() { Ok(Eviction::InDoubt { error, retry_after }) } else { Err(error) };
        }
        let why = answer.body["details"]["causes"][0]["message"].as_str().unwrap_or(&message).to_owned();
        match answer.status {
            StatusCode::NOT_FOUND => Ok(Eviction::Gone),
            StatusCode::CONFLICT if message.contains("UID") => Ok(Eviction::Gone),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::CONFLICT => Ok(Eviction::Postponed { why, retry_after }),
            StatusCode::FORBIDDEN if message.contains("is being terminated") => {
                Ok(Eviction::Postponed { why, retry_after })
            }
            _ if error.is_passing() => Ok(Eviction::InDoubt { error, retry_after }),
            _ => Err(error),
        }
    }

    /// Evicts a finished pod, which no budget protects.
    pub(super) async fn clear(&self, pod: &Pod) -> Result<(), Error> {
        let mut retry = Retry::through_outage();
        loop {
            let (error, retry_after) = match self.evict(pod).await? {
                Eviction::Accepted | Eviction::Gone => break,
                Eviction::Postponed { why, retry_after } => {
                    (Error::Unavailable { cluster: self.connection.description().into(), cause: why }, retry_after)
                }
                Eviction::InDoubt { error, retry_after } => (error, retry_after),
            };
            if !retry.wait(retry_after).await {
                return Err(error);
            }
        }
        self.tell(Progress::evicted(pod));
        Ok(())
    }

    /// Asks the admission chain about the drain, as far as the user may.
    pub async fn probe(&self, state: &State) -> Result<Probes, Error> {
        self.connection.probe(state, &[], &self.options.pods_on(state, &self.options.nodes)).await
    }

    /// Asks the API server about each eviction, and changes nothing.
    pub async fn dry_run(&self, state: &State) -> Result<DryRun, Error> {
        let mut dry_run = DryRun::default();
        for pod in self.options.pods_on(state, &self.options.nodes) {
            match self.request_eviction(&pod, true).await {
                Ok(Eviction::Accepted | Eviction::Gone) => {}
                Ok(Eviction::Postponed { why, .. }) => {
                    let name = pod.metadata.qualified_name();
                    dry_run.postponed.push(format!("the API server would not evict {name} now: {why}"));
                }
                Ok(Eviction::InDoubt { error, .. }) | Err(error) => match error {
                    Error::Denied { .. } | Error::Request { .. } => dry_run.refused.push(error.to_string()),
                    no_answer => return Err(no_answer),
                },
            }
        }
        Ok(dry_run)
    }
}
