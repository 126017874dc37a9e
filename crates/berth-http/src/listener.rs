//! Accepts connections up to a limit.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

/// A connection's place within the limit. Dropping it frees the place.
#[derive(Default)]
pub struct Slot {
    /// Cancelled when the place has been given to a newer connection.
    pub displaced: CancellationToken,
    /// Whether it has delivered a whole review.
    pub has_delivered: AtomicBool,
}

/// At its limit, a new connection displaces the oldest that has delivered nothing, so a flood of silent connections
/// cannot lock the API server out.
pub struct LimitedListener {
    listener: TcpListener,
    limit: usize,
    slots: VecDeque<Weak<Slot>>,
}

impl LimitedListener {
    /// It keeps at most `limit` connections.
    pub fn new(listener: TcpListener, limit: usize) -> Self {
        Self { listener, limit, slots: VecDeque::new() }
    }

    /// The next connection. `on_displacement` is called if another has to go for it.
    pub async fn accept(&mut self, on_displacement: impl Fn()) -> (TcpStream, Arc<Slot>) {
        let stream = loop {
            match self.listener.accept().await {
                Ok((stream, _)) => break stream,
                // Out of file descriptors, most likely, which passes as connections end.
                Err(_) => sleep(Duration::from_millis(50)).await,
            }
        };
        if self.slots.len() >= self.limit {
            self.slots.retain(|slot| slot.strong_count() > 0);
        }
        if self.slots.len() >= self.limit {
            self.displace_one();
            on_displacement();
        }
        let slot = Arc::default();
        self.slots.push_back(Arc::downgrade(&slot));
        (stream, slot)
    }

    fn displace_one(&mut self) {
        let is_silent =
            |slot: &Weak<Slot>| slot.upgrade().is_some_and(|slot| !slot.has_delivered.load(Ordering::Relaxed));
        let oldest = self.slots.iter().position(is_silent).unwrap_or_default();
        if let Some(slot) = self.slots.remove(oldest).and_then(|slot| slot.upgrade()) {
            slot.displaced.cancel();
        }
    }
}
