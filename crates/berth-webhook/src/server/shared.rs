//! What the server's tasks share.

use std::sync::Arc;

use berth_engine::route::Routing;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::body::Budget;
use crate::certificates::Serving;
use crate::metrics::Metrics;
use crate::neighbours::Neighbours;

pub(super) struct Shared {
    pub routing: watch::Sender<Arc<Routing>>,
    pub serving: Serving,
    pub metrics: Metrics,
    pub budget: Budget,
    pub neighbours: Option<Neighbours>,
    /// Cancelled once the admission port is open.
    pub started: CancellationToken,
    /// Cancelled at the signal: the server is no longer ready, and asks clients to reconnect.
    pub leaving: CancellationToken,
    /// Cancelled when the port closes.
    pub closing: CancellationToken,
    pub connections: TaskTracker,
}

impl Shared {
    pub fn new(neighbours: Option<Neighbours>) -> Self {
        Self {
            routing: watch::Sender::default(),
            serving: Serving::default(),
            metrics: Metrics::new(),
            budget: Budget::new(),
            neighbours,
            started: CancellationToken::new(),
            leaving: CancellationToken::new(),
            closing: CancellationToken::new(),
            connections: TaskTracker::new(),
        }
    }
}
