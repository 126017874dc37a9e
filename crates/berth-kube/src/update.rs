//! Writes that outlast conflicts, throttling and a restart of the API server.

use http::{Method, StatusCode};
use serde_json::Value;

use crate::answer::Answer;
use crate::connection::Connection;
use crate::error::Error;
use crate::retry::Retry;

enum Attempt {
    /// With the object as it is now, if there is one.
    Done(Option<Value>),
    Failed {
        verb: &'static str,
        answer: Answer,
    },
}

/// A merge patch that the API server takes only while the object is as it was read.
pub(crate) fn conditional(mut patch: Value, stored: &Value) -> Value {
    patch["metadata"]["resourceVersion"] = stored["metadata"]["resourceVersion"].clone();
    patch
}

impl Connection {
    /// Reads an object and sends the merge patch that `decide` makes of it, on condition that it has not changed.
    ///
    /// `decide` is asked again after every failure, also one that may have hidden a success, so it must go by the
    /// object alone. The result is the object as it is at the end, or `None` if there is none.
    pub(crate) async fn update(
        &self,
        path: &str,
        decide: impl Fn(&Value) -> Option<Value>,
    ) -> Result<Option<Value>, Error> {
        let (mut outage, mut conflicts) = (Retry::through_outage(), Retry::through_conflicts());
        loop {
            let (verb, answer) = match self.try_update(path, &decide).await {
                Ok(Attempt::Done(object)) => return Ok(object),
                Ok(Attempt::Failed { verb, answer }) => (verb, answer),
                Err(error) if error.is_passing() && outage.wait(None).await => continue,
                Err(error) => return Err(error),
            };
            let error = self.refused(&format!("{verb} {path}"), &answer);
            let tries_again = match answer.status {
                _ if answer.is_denial() => false,
                // A server that is starting forbids everything for a moment.
                StatusCode::CONFLICT | StatusCode::NOT_FOUND | StatusCode::FORBIDDEN => conflicts.wait(None).await,
                _ => error.is_passing() && outage.wait(answer.retry_after).await,
            };
            if !tries_again {
                return Err(error);
            }
        }
    }

    async fn try_update(&self, path: &str, decide: &impl Fn(&Value) -> Option<Value>) -> Result<Attempt, Error> {
        let read = Answer::of(&self.get_once(path).await?);
        match read.status {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND => return Ok(Attempt::Done(None)),
            _ => return Ok(Attempt::Failed { verb: "read", answer: read }),
        }
        let Some(patch) = decide(&read.body) else { return Ok(Attempt::Done(Some(read.body))) };
        let answer = self.merge(path, &conditional(patch, &read.body)).await?;
        if answer.status.is_success() {
            return Ok(Attempt::Done(Some(answer.body)));
        }
        Ok(Attempt::Failed { verb: "patch", answer })
    }

    /// Sends a merge patch once.
    pub(crate) async fn merge(&self, path: &str, patch: &Value) -> Result<Answer, Error> {
        self.write(Method::PATCH, &format!("{path}?fieldManager=berth"), patch).await
    }
}
