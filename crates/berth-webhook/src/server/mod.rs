//! The server's life: valid TLS before it binds, a separate port for health, and a graceful end.

mod admin;
mod body;
mod connection;
mod request;
mod shared;

use std::sync::Arc;
use std::time::Duration;

use berth_http::ListenAddress;
use berth_kube::Connection;
use shared::Shared;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};

use crate::certificates::Certificates;
use crate::config::{self, ConfigFile};
use crate::error::Error;
use crate::neighbours::Neighbours;

/// How long requests in flight may take once the port has closed.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(15);

/// How to run the server.
pub struct Options {
    /// For `/mutate` and `/validate`, over TLS.
    pub listen: ListenAddress,
    /// For `/healthz`, `/readyz` and `/metrics`, over plain HTTP.
    pub admin_listen: ListenAddress,
    /// Without one, the defaults hold.
    pub config: Option<ConfigFile>,
    /// The server's own namespace, which is always exempt.
    pub namespace: Option<String>,
    /// Where the certificate comes from.
    pub certificates: Certificates,
    /// The cluster in which a warning may look up replicas.
    pub lookups: Option<Connection>,
    /// How long to go on serving after SIGTERM, while the Service stops sending connections.
    pub shutdown_delay: Duration,
}

/// Serves until SIGTERM or SIGINT.
pub async fn serve(options: Options) -> Result<(), Error> {
    let Options { listen, admin_listen, config, namespace, certificates, lookups, shutdown_delay } = options;
    let shared = Arc::new(Shared::new(lookups.map(Neighbours::new)));
    let (admin, address) = admin_listen.bind().await?;
    tracing::info!(%address, "serving health and metrics");
    // Only the last of these ends without an error. The configuration comes first, so that it is in force in time.
    tokio::select! {
        biased;
        result = config::maintain(config, namespace, &shared.routing, &shared.metrics) => result,
        result = certificates.maintain(&shared.serving, &shared.metrics) => result,
        () = admin::serve(admin, shared.clone()) => Ok(()),
        result = admit(listen, &shared) => result,
        result = shut_down(shutdown_delay, &shared) => result,
    }
}

async fn admit(address: ListenAddress, shared: &Arc<Shared>) -> Result<(), Error> {
    // The sender outlives this wait, so it cannot fail.
    let _ = shared.serving.subscribe().wait_for(Option::is_some).await;
    let (listener, address) = address.bind().await?;
    tracing::info!(%address, "serving admission");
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
