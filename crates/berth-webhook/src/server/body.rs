//! Receives a request's body, within the limits on its size, its time and the memory of all bodies.

use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use crate::refusal::Refusal;

/// The API server takes 3 MiB, but escaping can make that six times as much.
const MAX_BODY_BYTES: usize = 20 << 20;
pub(super) const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// The first bytes of every body come from a budget of their own, so that large bodies cannot starve usual ones.
const USUAL_BODY_BYTES: usize = 64 << 10;
const USUAL_BUDGET_BYTES: usize = 32 << 20;
const LARGE_BUDGET_BYTES: usize = 64 << 20;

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
pub(super) struct Buffer<'a> {
    pub bytes: Vec<u8>,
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
            let growth = u32::try_from(capacity - held).map_err(|_| too_large())?;
            let Ok(permit) = pool.try_acquire_many(growth) else {
                return Err((Refusal::Overloaded, "too many bodies are being received at once".into()));
            };
            self.permits.push(permit);
            self.bytes.reserve_exact(capacity - self.bytes.len());
        }
        self.bytes.extend_from_slice(data);
        Ok(())
    }
}

fn too_large() -> (Refusal, String) {
    (Refusal::TooLarge, format!("the body is larger than {} MiB", MAX_BODY_BYTES >> 20))
}

/// The whole body, or why it is refused and what to tell the client.
pub(super) async fn receive(body: Incoming, budget: &Budget) -> Result<Buffer<'_>, (Refusal, String)> {
    match timeout(BODY_TIMEOUT, collect(body, budget)).await {
        Ok(result) => result,
        Err(_) => Err((Refusal::Stalled, format!("the body did not arrive within {} seconds", BODY_TIMEOUT.as_secs()))),
    }
}

async fn collect(mut body: Incoming, budget: &Budget) -> Result<Buffer<'_>, (Refusal, String)> {
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let mut buffer = Buffer { bytes: Vec::new(), permits: Vec::new() };
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| (Refusal::Malformed, format!("the body is cut off: {error}")))?;
        if let Some(data) = frame.data_ref() {
            buffer.append(data, budget)?;
        }
    }
    Ok(buffer)
}
