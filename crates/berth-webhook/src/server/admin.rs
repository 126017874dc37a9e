//! Health, readiness and metrics.

use std::{convert::Infallible, sync::Arc, time::Duration};

use http_body_util::Full;
use hyper::{Request, Response, StatusCode, body::Bytes, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{net::TcpListener, time::timeout};

use super::{
    connection::MAX_HEADER_BYTES,
    listener::LimitedListener,
    response::{respond, respond_in_words},
    shared::Shared,
};

const MAX_CONNECTIONS: usize = 64;
/// A connection carries one request, and gets this long for it.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(5);
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) async fn serve(listener: TcpListener, shared: &Arc<Shared>) {
    let mut listener = LimitedListener::new(listener, MAX_CONNECTIONS);
    loop {
        let (stream, slot) = listener.accept(|| {}).await;
        let shared = shared.clone();
        tokio::spawn(async move {
            let service = service_fn(|request| std::future::ready(Ok::<_, Infallible>(answer(&request, &shared))));
            let mut builder = http1::Builder::new();
            let connection = builder
                .keep_alive(false)
                .max_buf_size(MAX_HEADER_BYTES)
                .serve_connection(TokioIo::new(stream), service);
            slot.displaced.run_until_cancelled(timeout(CONNECTION_TIMEOUT, connection)).await;
        });
    }
}

fn answer<B>(request: &Request<B>, shared: &Shared) -> Response<Full<Bytes>> {
    match request.uri().path() {
        "/readyz" if shared.leaving.is_cancelled() => {
            respond_in_words(StatusCode::SERVICE_UNAVAILABLE, "shutting down")
        }
        "/readyz" if !shared.started.is_cancelled() => {
            respond_in_words(StatusCode::SERVICE_UNAVAILABLE, "waiting for a certificate that the API server trusts")
        }
        "/healthz" | "/readyz" => respond_in_words(StatusCode::OK, "ok"),
        "/metrics" => respond(StatusCode::OK, OPEN_METRICS, shared.metrics.render()),
        _ => respond_in_words(StatusCode::NOT_FOUND, "there are /healthz, /readyz and /metrics"),
    }
}
