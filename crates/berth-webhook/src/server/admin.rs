//! Health, readiness and metrics.

use std::sync::Arc;
use std::time::Duration;

use berth_http::{Response, StatusCode, respond_in_words, respond_with_metrics, serve_plain};
use tokio::net::TcpListener;

use super::shared::Shared;

const CONNECTION_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) async fn serve(listener: TcpListener, shared: Arc<Shared>) {
    serve_plain(listener, CONNECTION_TIMEOUT, move |path| answer(path, &shared)).await;
}

fn answer(path: &str, shared: &Shared) -> Response {
    match path {
        "/readyz" if shared.leaving.is_cancelled() => {
            respond_in_words(StatusCode::SERVICE_UNAVAILABLE, "shutting down")
        }
        "/readyz" if !shared.started.is_cancelled() => {
            respond_in_words(StatusCode::SERVICE_UNAVAILABLE, "waiting for a certificate that the API server trusts")
        }
        "/healthz" | "/readyz" => respond_in_words(StatusCode::OK, "ok"),
        "/metrics" => respond_with_metrics(&shared.metrics.registry),
        _ => respond_in_words(StatusCode::NOT_FOUND, "there are /healthz, /readyz and /metrics"),
    }
}
