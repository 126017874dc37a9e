//! Connections to the admission port, and the limits on them.

use std::{
    collections::VecDeque,
    convert::Infallible,
    pin::pin,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use hyper::{Version, header, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo},
    server::conn::auto,
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::Notify,
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use super::{Refusal, Shared, request};

const MAX_CONNECTIONS: usize = 512;
const MAX_STREAMS: u32 = 64;
pub(super) const MAX_HEADER_BYTES: usize = 64 << 10;
/// How much of its HTTP/2 bodies a client may send before they are read.
const WINDOW_BYTES: u32 = 256 << 10;
/// For the handshake, and again for the first request's headers.
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than the API server's own 90 seconds, so that it is never the server that closes a connection in use.
const IDLE_TIMEOUT: Duration = Duration::from_mins(2);

/// A connection's place within the limit. Dropping it frees the place.
#[derive(Default)]
pub(super) struct Pass {
    /// Cancelled when the place has been given to a newer connection.
    pub evicted: CancellationToken,
    /// Whether it has delivered a whole review.
    proven: AtomicBool,
}

/// Accepts connections up to a limit. At the limit, a new one displaces the oldest that has proved nothing, so a
/// flood of silent connections cannot lock the API server out.
pub(super) struct Gate {
    listener: TcpListener,
    limit: usize,
    passes: VecDeque<Weak<Pass>>,
}

impl Gate {
    pub fn new(listener: TcpListener, limit: usize) -> Self {
        Self { listener, limit, passes: VecDeque::new() }
    }

    /// The next connection. `on_eviction` is called if another has to go for it.
    pub async fn admit(&mut self, on_eviction: impl Fn()) -> (TcpStream, Arc<Pass>) {
        let stream = loop {
            match self.listener.accept().await {
                Ok((stream, _)) => break stream,
                // Out of file descriptors, most likely, which passes as connections end.
                Err(_) => sleep(Duration::from_millis(50)).await,
            }
        };
        if self.passes.len() >= self.limit {
            self.passes.retain(|pass| pass.strong_count() > 0);
        }
        if self.passes.len() >= self.limit {
            let is_unproven =
                |pass: &Weak<Pass>| pass.upgrade().is_some_and(|pass| !pass.proven.load(Ordering::Relaxed));
            let oldest = self.passes.iter().position(is_unproven).unwrap_or_default();
            self.passes.remove(oldest).and_then(|pass| pass.upgrade()).inspect(|pass| pass.evicted.cancel());
            on_eviction();
        }
        let pass = Arc::default();
        self.passes.push_back(Arc::downgrade(&pass));
        (stream, pass)
    }
}

pub(super) async fn accept(listener: TcpListener, shared: &Arc<Shared>) {
    let mut gate = Gate::new(listener, MAX_CONNECTIONS);
    loop {
        let (stream, pass) = gate.admit(|| shared.metrics.count_refusal(Refusal::TooManyConnections)).await;
        let own = shared.clone();
        shared.connections.spawn(async move {
            own.metrics.connections.inc();
            pass.evicted.run_until_cancelled(converse(stream, &own, &pass)).await;
            own.metrics.connections.dec();
        });
    }
}

async fn converse(stream: TcpStream, shared: &Arc<Shared>, pass: &Arc<Pass>) {
    let Some(tls) = shared.serving.borrow().clone() else { return };
    // Without it, answers only wait longer.
    let _ = stream.set_nodelay(true);
    let stream = match timeout(GREETING_TIMEOUT, TlsAcceptor::from(tls).accept(stream)).await {
        Ok(Ok(stream)) => stream,
        Ok(Err(_)) => return shared.metrics.count_refusal(Refusal::Handshake),
        Err(_) => return shared.metrics.count_refusal(Refusal::Stalled),
    };
    let activity = Arc::new(Notify::new());
    let service = service_fn(|request: hyper::Request<_>| {
        let (shared, pass) = (shared.clone(), pass.clone());
        activity.notify_one();
        async move {
            let is_http1 = request.version() < Version::HTTP_2;
            let mut response = request::answer(request, &shared).await;
            pass.proven.fetch_or(response.status().is_success(), Ordering::Relaxed);
            // Closing an idle connection can cross with a request on it; saying so in an answer cannot.
            if is_http1 && shared.leaving.is_cancelled() {
                response.headers_mut().insert(header::CONNECTION, header::HeaderValue::from_static("close"));
            }
            Ok::<_, Infallible>(response)
        }
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().max_buf_size(MAX_HEADER_BYTES);
    builder.http2().max_concurrent_streams(MAX_STREAMS).initial_connection_window_size(WINDOW_BYTES);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));

    let mut patience = GREETING_TIMEOUT;
    loop {
        tokio::select! {
            _ = connection.as_mut() => return,
            () = activity.notified() => patience = IDLE_TIMEOUT,
            () = sleep(patience) => {
                if patience == GREETING_TIMEOUT {
                    return shared.metrics.count_refusal(Refusal::Stalled);
                }
                break;
            }
            () = shared.closing.cancelled() => break,
        }
    }
    connection.as_mut().graceful_shutdown();
    // Either way the connection is over.
    let _ = timeout(request::BODY_TIMEOUT, connection).await;
}
