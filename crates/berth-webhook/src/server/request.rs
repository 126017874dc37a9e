//! One request to the admission port.

use std::time::Instant;

use berth_http::{Response, respond, respond_in_words};
use berth_model::Object;
use hyper::body::Incoming;
use hyper::{Method, Request, StatusCode};

use super::body;
use super::shared::Shared;
use crate::refusal::Refusal;
use crate::review::{self, Outcome};

pub(super) async fn answer(request: Request<Incoming>, shared: &Shared) -> Response {
    let is_validation = match request.uri().path() {
        "/mutate" => false,
        "/validate" => true,
        _ => return respond_in_words(StatusCode::NOT_FOUND, "reviews go to /mutate or /validate"),
    };
    if request.method() != Method::POST {
        return respond_in_words(StatusCode::METHOD_NOT_ALLOWED, "reviews are sent with POST");
    }
    let started = Instant::now();
    let body = match body::receive(request.into_body(), &shared.budget).await {
        Ok(body) => body,
        Err((refusal, cause)) => return refuse(refusal, &cause, shared),
    };
    let routing = shared.routing.borrow().clone();
    let answer = if is_validation {
        review::warn(&routing, &body.bytes, &look_up(&body.bytes, shared).await)
    } else {
        review::answer(&routing, &body.bytes)
    };
    let answer = match answer {
        Ok(answer) => answer,
        Err(cause) => return refuse(Refusal::Malformed, &cause, shared),
    };
    shared.metrics.count_review(answer.outcome);
    shared.metrics.review_duration.observe(started.elapsed().as_secs_f64());
    if matches!(answer.outcome, Outcome::Routed | Outcome::NotUnderstood) {
        let (uid, namespace) = (clip(&answer.uid), clip(&answer.namespace));
        tracing::info!(uid, namespace, outcome = answer.outcome.name(), "reviewed a pod");
    }
    respond(StatusCode::OK, "application/json", review::to_bytes(&answer.body))
}

async fn look_up(body: &[u8], shared: &Shared) -> Vec<Object> {
    let Some(neighbours) = &shared.neighbours else { return vec![] };
    let Some(namespace) = review::namespace_to_look_into(body) else { return vec![] };
    neighbours.in_namespace(clip(&namespace), &shared.metrics.lookups).await
}

/// The cause can quote the body, so it goes to the client and never to the log.
fn refuse(refusal: Refusal, cause: &str, shared: &Shared) -> Response {
    shared.metrics.count_refusal(refusal);
    respond_in_words(refusal.status(), cause)
}

/// No real uid or namespace is longer, and a log line should not be as long as a client likes.
fn clip(text: &str) -> &str {
    &text[..text.floor_char_boundary(63)]
}
