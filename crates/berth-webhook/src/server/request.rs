//! One request to the admission port, and the limits on it.

use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Full};
use hyper::{
    Method, Request, Response, StatusCode,
    body::{Body, Bytes, Incoming},
};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::timeout,
};

use super::{Shared, respond, respond_in_words};
use crate::review::{self, Outcome};

/// The API server takes 3 MiB, but escaping can make that six times as much.
const MAX_BODY_BYTES: usize = 20 << 20;
pub(super) const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// The first bytes of every body come from a budget of their own, so that large bodies cannot starve usual ones.
const USUAL_BODY_BYTES: usize = 64 << 10;
const USUAL_BUDGET_BYTES: usize = 32 << 20;
const LARGE_BUDGET_BYTES: usize = 64 << 20;

/// Why a request or a connection is turned away.
#[derive(Clone, Copy)]
pub enum Refusal {
    Malformed,
    TooLarge,
    Stalled,
    Overloaded,
    TooManyConnections,
    Handshake,
}

impl Refusal {
    pub const ALL: [Self; 6] =
        [Self::Malformed, Self::TooLarge, Self::Stalled, Self::Overloaded, Self::TooManyConnections, Self::Handshake];

    pub fn name(self) -> &'static str {
        match self {
            Self::Malformed => "malformed",
            Self::TooLarge => "too_large",
            Self::Stalled => "stalled",
            Self::Overloaded => "overloaded",
            Self::TooManyConnections => "too_many_connections",
            Self::Handshake => "handshake",
        }
    }

    fn status(self) -> StatusCode {
        match self {
            Self::Malformed | Self::Handshake => StatusCode::BAD_REQUEST,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Stalled => StatusCode::REQUEST_TIMEOUT,
            Self::Overloaded | Self::TooManyConnections => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

/// The memory that all bodies together may take.
pub(super) struct Budget {
    usual: Semaphore,
    large: Semaphore,
}

impl Budget {
    pub fn new() -> Self {
        Self { usual: Semaphore::new(USUAL_BUDGET_BYTES), large: Semaphore::new(LARGE_BUDGET_BYTES) }
    }
}

/// A body, and its share of the budget.
struct Buffer<'a> {
    bytes: Vec<u8>,
    permits: Vec<SemaphorePermit<'a>>,
}

impl<'a> Buffer<'a> {
    /// Grows by doubling as bytes arrive, so that a client is charged for what it sends and not for what it announces.
    fn append(&mut self, data: &[u8], budget: &'a Budget) -> Result<(), (Refusal, String)> {
        let (needed, held) = (self.bytes.len() + data.len(), self.bytes.capacity());
        if needed > MAX_BODY_BYTES {
            return Err(too_large());
        }
        if needed > held {
            let capacity = needed.next_power_of_two().min(MAX_BODY_BYTES);
            let pool = if capacity <= USUAL_BODY_BYTES { &budget.usual } else { &budget.large };
            let permit = u32::try_from(capacity - held).ok().and_then(|bytes| pool.try_acquire_many(bytes).ok());
            self.permits
                .push(permit.ok_or((Refusal::Overloaded, "too many bodies are being received at once".into()))?);
            self.bytes.reserve_exact(capacity - self.bytes.len());
        }
        self.bytes.extend_from_slice(data);
        Ok(())
    }
}

fn too_large() -> (Refusal, String) {
    (Refusal::TooLarge, format!("the body is larger than {} MiB", MAX_BODY_BYTES >> 20))
}

pub(super) async fn answer(request: Request<Incoming>, shared: &Shared) -> Response<Full<Bytes>> {
    let review = match request.uri().path() {
        "/mutate" => review::answer,
        "/validate" => review::warn,
        _ => return respond_in_words(StatusCode::NOT_FOUND, "reviews go to /mutate or /validate"),
    };
    if request.method() != Method::POST {
        return respond_in_words(StatusCode::METHOD_NOT_ALLOWED, "reviews are sent with POST");
    }
    let started = Instant::now();
    let stalled = || (Refusal::Stalled, format!("the body did not arrive within {} seconds", BODY_TIMEOUT.as_secs()));
    let body =
        timeout(BODY_TIMEOUT, receive(request.into_body(), &shared.budget)).await.unwrap_or_else(|_| Err(stalled()));
    let routing = shared.routing.borrow().clone();
    match body.and_then(|body| review(&routing, &body.bytes).map_err(|cause| (Refusal::Malformed, cause))) {
        Ok(answer) => {
            shared.metrics.count_review(answer.outcome);
            shared.metrics.review_duration.observe(started.elapsed().as_secs_f64());
            if matches!(answer.outcome, Outcome::Routed | Outcome::NotUnderstood) {
                let (uid, namespace) = (clip(&answer.uid), clip(&answer.namespace));
                tracing::info!(uid, namespace, outcome = answer.outcome.name(), "reviewed a pod");
            }
            respond(StatusCode::OK, "application/json", review::to_bytes(&answer.body))
        }
        // The cause can quote the body, so it goes to the client and never to the log.
        Err((refusal, cause)) => {
            shared.metrics.count_refusal(refusal);
            respond_in_words(refusal.status(), &cause)
        }
    }
}

/// No real uid or namespace is longer, and a log line should not be as long as a client likes.
fn clip(text: &str) -> &str {
    &text[..text.floor_char_boundary(63)]
}

async fn receive(mut body: Incoming, budget: &Budget) -> Result<Buffer<'_>, (Refusal, String)> {
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let mut buffer = Buffer { bytes: Vec::new(), permits: Vec::new() };
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| (Refusal::Malformed, format!("the body is cut off: {error}")))?;
        frame.data_ref().map_or(Ok(()), |data| buffer.append(data, budget))?;
    }
    Ok(buffer)
}
