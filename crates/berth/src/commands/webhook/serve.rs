//! `berth webhook serve`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use berth_http::ListenAddress;
use berth_kube::{Connection, TrustStore};
use berth_webhook::{Certificates, ConfigFile, Managed, Options};
use clap::Args;

use crate::config::Config;
use crate::duration::parse_duration;
use crate::globals::Globals;
use crate::output;

/// A renewal takes a few seconds, and starts when a third of the lifetime is left.
const LIFETIMES: std::ops::RangeInclusive<Duration> = Duration::from_secs(30)..=Duration::from_hours(100 * 365 * 24);
/// More threads would only raise the bound on memory; more load is met with more replicas.
const MAX_THREADS: usize = 4;

/// Run the admission webhook
///
/// With --tls-cert and --tls-key it needs no access to a cluster. Without them it keeps a certificate of its own in
/// a Secret of its namespace, and keeps the webhook configuration's caBundle right. Its own namespace is exempt.
#[derive(Args)]
pub struct Serve {
    /// The address for /mutate and /validate, over TLS
    #[arg(long, default_value = ":8443", value_name = "ADDRESS")]
    listen: ListenAddress,
    /// The address for /healthz, /readyz and /metrics
    #[arg(long, default_value = ":8080", value_name = "ADDRESS")]
    admin_listen: ListenAddress,
    /// How long to go on serving after SIGTERM, while the Service stops sending connections
    #[arg(long, default_value = "5s", value_name = "DURATION", value_parser = parse_duration)]
    shutdown_delay: Duration,
    /// For /validate, list the namespace's workloads and budgets, to warn of a budget that needs every replica
    #[arg(long)]
    look_up_replicas: bool,
    /// The serving certificate, in PEM form; read again when it changes
    #[arg(long, requires = "tls_key", value_name = "FILE", help_heading = "Certificate files")]
    tls_cert: Option<PathBuf>,
    /// Its private key
    #[arg(long, requires = "tls_cert", value_name = "FILE", help_heading = "Certificate files")]
    tls_key: Option<PathBuf>,
    #[command(flatten)]
    managed: ManagedFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Its own certificate")]
#[group(multiple = true, conflicts_with = "tls_cert")]
struct ManagedFlags {
    /// The Secret that holds it
    #[arg(long, default_value = "berth-tls", value_name = "NAME")]
    secret: String,
    /// The Service by which the API server calls the webhook
    #[arg(long, default_value = "berth", value_name = "NAME")]
    service: String,
    /// A further DNS name or IP address to put in it; may be repeated
    #[arg(long = "tls-name", value_name = "NAME")]
    names: Vec<String>,
    /// The mutating webhook configuration whose caBundle is kept right
    #[arg(long, default_value = "berth", value_name = "NAME")]
    webhook_configuration: String,
    /// Do the same for the validating webhook configuration of that name
    #[arg(long)]
    validating: bool,
    /// How long it is valid; it is renewed after two thirds of that
    #[arg(long, default_value = "2160h", value_name = "DURATION", value_parser = parse_duration)]
    certificate_lifetime: Duration,
}

impl Serve {
    pub fn run(&self, globals: &Globals) -> Result<()> {
        ensure!(
            LIFETIMES.contains(&self.managed.certificate_lifetime),
            "--certificate-lifetime must be between 30 seconds and 100 years"
        );
        output::start_log();
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
        runtime.block_on(async { Ok(berth_webhook::serve(self.options(globals).await?).await?) })
    }

    async fn options(&self, globals: &Globals) -> Result<Options> {
        let mut namespace = globals.cluster.namespace().map(String::from);
        let certificates = if let (Some(certificate), Some(key)) = (self.tls_cert.clone(), self.tls_key.clone()) {
            Certificates::Files { certificate, key }
        } else {
            let connection = Connection::open(&globals.cluster.target()).await?;
            let home = namespace.get_or_insert_with(|| connection.namespace().into()).clone();
            Certificates::Managed(Box::new(self.managed.in_namespace(connection, home)))
        };
        let config = globals.config.path.clone().map(|path| ConfigFile {
            path: path.clone(),
            parse: Box::new(move |bytes| Config::parse(&path, bytes).map(|config| config.routing)),
        });
        let lookups =
            if self.look_up_replicas { Some(Connection::open(&globals.cluster.target()).await?) } else { None };
        let Self { listen, admin_listen, shutdown_delay, .. } = *self;
        Ok(Options { listen, admin_listen, config, namespace, certificates, lookups, shutdown_delay })
    }
}

impl ManagedFlags {
    fn in_namespace(&self, connection: Connection, namespace: String) -> Managed {
        let names = [format!("{}.{namespace}.svc", self.service)].into_iter().chain(self.names.clone()).collect();
        let store = TrustStore {
            connection,
            namespace,
            secret: self.secret.clone(),
            configuration: self.webhook_configuration.clone(),
            is_validating: self.validating,
        };
        Managed { store, names, lifetime: self.certificate_lifetime }
    }
}
