//! Writes that outlast conflicts, throttling and a restart of the API server.

use std::time::Duration;

use http::{Method, StatusCode};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::{Connection, Error};

/// How long the API server may be away.
const OUTAGE: Duration = Duration::from_mins(2);
const PAUSE: Duration = Duration::from_millis(500);

/// Repeats something that is safe to repeat for as long as it fails and the API server may only be restarting.
pub(crate) async fn persist<T, F: Future<Output = Result<T, Error>>>(attempt: impl Fn() -> F) -> Result<T, Error> {
    let deadline = Instant::now() + OUTAGE;
    loop {
        match attempt().await {
            Err(error) if error.is_passing() && Instant::now() < deadline => sleep(PAUSE).await,
            settled => return settled,
        }
    }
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
        persist(|| async {
            loop {
                let Some(object) = self.read(path).await? else { return Ok(None) };
                let Some(mut patch) = decide(&object) else { return Ok(Some(object)) };
                patch["metadata"]["resourceVersion"] = object["metadata"]["resourceVersion"].clone();
                let answer = self.write(Method::PATCH, &format!("{path}?fieldManager=berth"), &patch).await?;
                match answer.status {
                    StatusCode::OK => return Ok(Some(answer.body)),
                    StatusCode::CONFLICT | StatusCode::NOT_FOUND => {}
                    _ => return Err(self.refused(&format!("patch {path}"), &answer)),
                }
            }
        })
        .await
    }
}
