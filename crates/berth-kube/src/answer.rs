//! What the API server says to a request.

use std::time::Duration;

use http::header::RETRY_AFTER;
use http::{Response, StatusCode};
use serde_json::Value;

/// Strimzi's drain cleaner denies with 500, and has its operator move the pod within minutes.
const STRIMZI: &str = "\"strimzi-drain-cleaner.strimzi.io\"";

pub(crate) struct Answer {
    pub status: StatusCode,
    /// The object, or a `Status`.
    pub body: Value,
    /// How long it asks the client to wait.
    pub retry_after: Option<Duration>,
}

impl Answer {
    pub fn of(response: &Response<Vec<u8>>) -> Self {
        let body = serde_json::from_slice(response.body()).unwrap_or_default();
        Self { status: response.status(), body, retry_after: retry_after(response) }
    }

    /// Why it refused.
    pub fn message(&self) -> String {
        self.body["message"].as_str().map_or_else(|| self.status.to_string(), Into::into)
    }

    /// Whether an admission webhook or policy has said no. Those choose their own status, so only the API server's
    /// words around their message tell.
    pub fn is_denial(&self) -> bool {
        let message = self.message();
        (message.contains("admission webhook \"") && message.contains("\" denied the request"))
            || (message.contains("ValidatingAdmissionPolicy '") && message.contains("' denied request"))
    }

    /// Whether a webhook has denied an eviction only for now.
    pub fn asks_to_wait(&self) -> bool {
        self.is_denial() && (self.status == StatusCode::TOO_MANY_REQUESTS || self.message().contains(STRIMZI))
    }

    /// Whether an eviction has got as far as its budgets.
    pub fn is_of_budget(&self) -> bool {
        self.message().contains("disruption budget") || self.is_of_several_budgets()
    }

    /// Whether several budgets select the pod, so that no eviction of it can succeed.
    pub fn is_of_several_budgets(&self) -> bool {
        self.message().contains("more than one PodDisruptionBudget")
    }
}

pub(crate) fn retry_after(response: &Response<Vec<u8>>) -> Option<Duration> {
    response.headers().get(RETRY_AFTER)?.to_str().ok()?.parse().ok().map(Duration::from_secs)
}
