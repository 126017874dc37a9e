//! The server's life: valid TLS before it binds, a separate port for health, and a graceful end.

mod admin;
mod connection;
mod request;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use berth_engine::route::Routing;
use http_body_util::Full;
use hyper::{Response, StatusCode, body::Bytes, header};
pub(crate) use request::Refusal;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
    sync::watch,
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{Certificates, ConfigFile, Error, certificates::Serving, metrics::Metrics, watch::Watched};

/// How long requests in flight may take once the port has closed.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(15);

/// How to run the server.
pub struct Options {
    /// For `/mutate` and `/validate`, over TLS.
    pub listen: SocketAddr,
    /// For `/healthz`, `/readyz` and `/metrics`, over plain HTTP.
    pub admin_listen: SocketAddr,
    /// Without one, the defaults hold.
    pub config: Option<ConfigFile>,
    /// The server's own namespace, which is always exempt.
    pub namespace: Option<String>,
    /// Where the certificate comes from.
    pub certificates: Certificates,
    /// How long to go on serving after SIGTERM, while the Service stops sending connections.
    pub shutdown_delay: Duration,
}

/// What every task shares.
struct Shared {
    routing: watch::Sender<Arc<Routing>>,
    serving: Serving,
    metrics: Metrics,
    budget: request::Budget,
    /// Cancelled once the admission port is open.
    started: CancellationToken,
    /// Cancelled at the signal: the server is no longer ready, and asks clients to reconnect.
    leaving: CancellationToken,
    /// Cancelled when the port closes.
    closing: CancellationToken,
    connections: TaskTracker,
}

/// Serves until SIGTERM or SIGINT.
pub async fn serve(options: Options) -> Result<(), Error> {
    let Options { listen, admin_listen, config, namespace, certificates, shutdown_delay } = options;
    let shared = Arc::new(Shared {
        routing: watch::Sender::default(),
        serving: Serving::default(),
        metrics: Metrics::new(),
        budget: request::Budget::new(),
        started: CancellationToken::new(),
        leaving: CancellationToken::new(),
        closing: CancellationToken::new(),
        connections: TaskTracker::new(),
    });
    let admin = bind(admin_listen).await?;
    tracing::info!(address = %admin.local_addr().unwrap_or(admin_listen), "serving health and metrics");
    // Only the last of these ends without an error. The configuration comes first, so that it is in force in time.
    tokio::select! {
        biased;
        result = follow_config(config, namespace, &shared) => result,
        result = certificates.maintain(&shared.serving, &shared.metrics) => result,
        () = admin::serve(admin, &shared) => Ok(()),
        result = admit(listen, &shared) => result,
        result = shut_down(shutdown_delay, &shared) => result,
    }
}

async fn bind(address: SocketAddr) -> Result<TcpListener, Error> {
    TcpListener::bind(address).await.map_err(|cause| Error::Listen { address, cause })
}

async fn follow_config(file: Option<ConfigFile>, namespace: Option<String>, shared: &Shared) -> Result<(), Error> {
    let install = |mut routing: Routing| {
        routing.exempt.namespaces.extend(namespace.clone());
        shared.routing.send_replace(Arc::new(routing));
    };
    let Some(ConfigFile { path, parse }) = file else {
        install(Routing::default());
        return std::future::pending().await;
    };
    let (watched, ()) = Watched::open([path], |files| parse(&files[0]).map(install)).map_err(Error::Files)?;
    let adopt = |files: &[Vec<u8>]| match files[0].as_slice() {
        // An editor empties a file before it fills it, and the defaults are not what anyone meant by that.
        [] => Err("the file is empty".into()),
        bytes => parse(bytes).map(install),
    };
    watched.follow("configuration", &shared.metrics.config_reloads, adopt).await;
    Ok(())
}

async fn admit(address: SocketAddr, shared: &Arc<Shared>) -> Result<(), Error> {
    // The sender outlives this wait, so it cannot fail.
    let _ = shared.serving.subscribe().wait_for(Option::is_some).await;
    let listener = bind(address).await?;
    tracing::info!(address = %listener.local_addr().unwrap_or(address), "serving admission");
    shared.started.cancel();
    shared.closing.run_until_cancelled(connection::accept(listener, shared)).await;
    std::future::pending().await
}

async fn shut_down(delay: Duration, shared: &Shared) -> Result<(), Error> {
    let mut terminate = signal(SignalKind::terminate()).map_err(Error::Signals)?;
    let mut interrupt = signal(SignalKind::interrupt()).map_err(Error::Signals)?;
    let delay = tokio::select! {
        _ = terminate.recv() => if shared.started.is_cancelled() { delay } else { Duration::ZERO },
        _ = interrupt.recv() => Duration::ZERO,
    };
    tracing::info!(delay_seconds = delay.as_secs_f64(), "shutting down");
    shared.leaving.cancel();
    sleep(delay).await;
    shared.closing.cancel();
    shared.connections.close();
    if timeout(DRAIN_TIMEOUT, shared.connections.wait()).await.is_err() {
        tracing::warn!(connections = shared.connections.len(), "cutting off the last connections");
    }
    Ok(())
}

fn respond(status: StatusCode, content_type: &'static str, body: impl Into<Bytes>) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static(content_type));
    response
}

fn respond_in_words(status: StatusCode, message: &str) -> Response<Full<Bytes>> {
    respond(status, "text/plain; charset=utf-8", format!("{message}\n"))
}
