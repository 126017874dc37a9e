//! Connections to the admission port, and the limits on them.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use berth_http::{LimitedListener, MAX_HEADER_BYTES, Slot};
use hyper::service::service_fn;
use hyper::{Version, header};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::body::BODY_TIMEOUT;
use super::request;
use super::shared::Shared;
use crate::refusal::Refusal;

const MAX_CONNECTIONS: usize = 512;
const MAX_STREAMS: u32 = 64;
/// How much of its HTTP/2 bodies a client may send before they are read.
const WINDOW_BYTES: u32 = 256 << 10;
/// For the handshake, and again for the first request's headers.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than the API server's own 90 seconds, so that it is never the server that closes a connection in use.
const IDLE_TIMEOUT: Duration = Duration::from_mins(2);

pub(super) async fn accept(listener: TcpListener, shared: &Arc<Shared>) {
    let mut listener = LimitedListener::new(listener, MAX_CONNECTIONS);
    loop {
        let (stream, slot) = listener.accept(|| shared.metrics.count_refusal(Refusal::TooManyConnections)).await;
        let (connections, shared) = (&shared.connections, shared.clone());
        connections.spawn(async move {
            shared.metrics.connections.inc();
            slot.displaced.run_until_cancelled(serve(stream, &shared, &slot)).await;
            shared.metrics.connections.dec();
        });
    }
}

async fn serve(stream: TcpStream, shared: &Arc<Shared>, slot: &Arc<Slot>) {
    let Some(tls) = shared.serving.borrow().clone() else { return };
    // Without it, answers only wait longer.
    let _ = stream.set_nodelay(true);
    let stream = match timeout(HANDSHAKE_TIMEOUT, TlsAcceptor::from(tls).accept(stream)).await {
        Ok(Ok(stream)) => stream,
        Ok(Err(_)) => return shared.metrics.count_refusal(Refusal::Handshake),
        Err(_) => return shared.metrics.count_refusal(Refusal::Stalled),
    };
    let activity = Arc::new(Notify::new());
    let service = service_fn(|request: hyper::Request<_>| {
        let (shared, slot) = (shared.clone(), slot.clone());
        activity.notify_one();
        async move {
            let is_http1 = request.version() < Version::HTTP_2;
            let mut response = request::answer(request, &shared).await;
            slot.has_delivered.fetch_or(response.status().is_success(), Ordering::Relaxed);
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

    let mut has_asked = false;
    loop {
        tokio::select! {
            _ = connection.as_mut() => return,
            () = activity.notified() => has_asked = true,
            () = sleep(HANDSHAKE_TIMEOUT), if !has_asked => return shared.metrics.count_refusal(Refusal::Stalled),
            () = sleep(IDLE_TIMEOUT) => break,
            () = shared.closing.cancelled() => break,
        }
    }
    connection.as_mut().graceful_shutdown();
    // Either way the connection is over.
    let _ = timeout(BODY_TIMEOUT, connection).await;
}
