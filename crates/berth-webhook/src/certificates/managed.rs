//! Replicas that make, share and renew their own certificate, with no leader.
//!
//! Each replica repeats three steps, in an order that never leaves a served certificate untrusted:
//!
//! 1. If the Secret's certificate is missing or two thirds through its life, write a new one. One writer wins.
//! 2. Keep in the `caBundle` the authorities of both the Secret's certificate and the one being served.
//! 3. Serve the Secret's certificate once the bundle has held its authority for [`SETTLING`].
//!
//! Other authorities leave the bundle when the new certificate has been served for [`OVERLAP`].

use std::time::{Duration, Instant, SystemTime};

use berth_kube::{ConfigurationKind, TrustStore};
use itertools::Itertools;
use pem::{EncodeConfig, LineEnding, Pem};

use super::identity::Identity;
use super::tls::{Serving, server_config};
use crate::metrics::Metrics;

const INTERVAL: Duration = Duration::from_secs(2);
/// Time for every API server to see a changed bundle.
const SETTLING: Duration = Duration::from_secs(3);
/// Time for every replica to switch, also one that could not reach the API server for a while.
const OVERLAP: Duration = Duration::from_mins(10);

/// A certificate that the replicas keep in a Secret.
pub struct Managed {
    /// The Secret and the webhook configuration.
    pub store: TrustStore,
    /// The DNS names and addresses for which it must be valid.
    pub names: Vec<String>,
    /// How long a new one is valid.
    pub lifetime: Duration,
}

/// What one replica remembers.
#[derive(Default)]
struct Progress {
    /// What it serves, and since when.
    served: Option<(Identity, Instant)>,
    /// What it is about to serve, and since when the bundle has trusted that.
    next: Option<(Identity, Instant)>,
}

impl Managed {
    pub(super) async fn maintain(&self, serving: &Serving, metrics: &Metrics) {
        let (mut progress, mut last_error) = (Progress::default(), None);
        loop {
            let error = self.step(&mut progress, serving, metrics).await.err();
            if let Some(error) = &error {
                metrics.certificate_updates.count(false);
                if last_error.as_ref() != Some(error) {
                    tracing::error!(error, "cannot maintain the certificate; trying again");
                }
            }
            last_error = error;
            tokio::time::sleep(INTERVAL).await;
        }
    }

    async fn step(&self, progress: &mut Progress, serving: &Serving, metrics: &Metrics) -> Result<(), String> {
        let Some(wanted) = self.current_identity().await? else { return Ok(()) };
        let (is_served, keep_others) = match &progress.served {
            Some((identity, since)) if *identity == wanted => (true, since.elapsed() < OVERLAP.min(self.lifetime / 3)),
            _ => (false, true),
        };
        let needed = progress.served.iter().map(|(identity, _)| identity).chain([&wanted]).collect_vec();
        let mut is_trusted = true;
        for &kind in self.store.kinds() {
            is_trusted &= self.ensure_trust(kind, &needed, keep_others).await.map_err(|error| error.to_string())?;
        }
        if !is_trusted || is_served {
            progress.next = None;
            return Ok(());
        }
        let trusted_since = match progress.next.take() {
            Some((identity, since)) if identity == wanted => since,
            _ => Instant::now(),
        };
        if trusted_since.elapsed() < SETTLING {
            progress.next = Some((wanted, trusted_since));
            return Ok(());
        }
        serving.send_replace(Some(server_config(&wanted.certificate, &wanted.key)?));
        progress.served = Some((wanted, Instant::now()));
        metrics.certificate_updates.count(true);
        tracing::info!(secret = self.store.secret, "serving the Secret's certificate");
        Ok(())
    }

    /// The Secret's certificate, renewed if it is due. `None` if another replica wrote at the same time.
    async fn current_identity(&self) -> Result<Option<Identity>, String> {
        let Some(secret) = self.store.read_secret().await.map_err(|error| error.to_string())? else { return Ok(None) };
        let now = SystemTime::now();
        if let Some(stored) = Identity::stored_in(&secret)
            && stored.is_valid(&self.names, now + self.lifetime / 3)
        {
            return Ok(Some(stored));
        }
        let new = Identity::issue(&self.names, now, self.lifetime).map_err(|error| error.to_string())?;
        if !new.is_valid(&self.names, now) {
            return Err(format!("no certificate can be made for the names {}", self.names.join(", ")));
        }
        if !self.store.write_secret(&secret, &new.entries()).await.map_err(|error| error.to_string())? {
            return Ok(None);
        }
        tracing::info!(secret = self.store.secret, "issued a certificate");
        Ok(Some(new))
    }

    /// Whether the bundle now holds the authorities of these identities.
    async fn ensure_trust(
        &self,
        kind: ConfigurationKind,
        needed: &[&Identity],
        keep_others: bool,
    ) -> Result<bool, berth_kube::Error> {
        // Without a configuration nothing calls the server, so there is nobody to wait for.
        let Some(present) = self.store.read_bundles(kind).await? else { return Ok(true) };
        let others = if keep_others { present.each.as_slice() } else { &[] };
        let authorities =
            others.iter().chain(needed.iter().map(|identity| &identity.authority)).flat_map(|text| parse(text));
        let bundle = authorities.unique_by(|authority| authority.contents().to_vec()).collect_vec();
        if present.each.iter().all(|text| parse(text) == bundle) {
            return Ok(true);
        }
        tracing::info!(authorities = bundle.len(), configuration = self.store.configuration, "updating the caBundle");
        let text = pem::encode_many_config(&bundle, EncodeConfig::new().set_line_ending(LineEnding::LF));
        self.store.write_bundles(&present, text.as_bytes()).await
    }
}

fn parse(bundle: &[u8]) -> Vec<Pem> {
    pem::parse_many(bundle).unwrap_or_default()
}
