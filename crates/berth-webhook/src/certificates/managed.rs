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

use berth_kube::TrustStore;
use itertools::Itertools;
use pem::{EncodeConfig, LineEnding, Pem};

use super::{Serving, identity::Identity, server_config};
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
        let served = progress.served.as_ref();
        let is_served = served.is_some_and(|(identity, _)| *identity == wanted);
        let keep_others =
            !is_served || served.is_some_and(|(_, since)| since.elapsed() < OVERLAP.min(self.lifetime / 3));
        let needed = served.map(|(identity, _)| identity).into_iter().chain([&wanted]).collect_vec();
        let mut is_trusted = true;
        for kind in self.store.kinds() {
            is_trusted &= self.ensure_trust(kind, &needed, keep_others).await.map_err(|error| error.to_string())?;
        }
        if !is_trusted || is_served {
            progress.next = None;
            return Ok(());
        }
        let next = progress.next.take().filter(|(identity, _)| *identity == wanted);
        let (identity, trusted_since) = next.unwrap_or_else(|| (wanted, Instant::now()));
        if trusted_since.elapsed() < SETTLING {
            progress.next = Some((identity, trusted_since));
            return Ok(());
        }
        serving.send_replace(Some(server_config(&identity.certificate, &identity.key)?));
        progress.served = Some((identity, Instant::now()));
        metrics.certificate_updates.count(true);
        tracing::info!(secret = self.store.secret, "serving the Secret's certificate");
        Ok(())
    }

    /// The Secret's certificate, renewed if it is due. `None` if another replica wrote at the same time.
    async fn current_identity(&self) -> Result<Option<Identity>, String> {
        let Some(secret) = self.store.read_secret().await.map_err(|error| error.to_string())? else { return Ok(None) };
        let now = SystemTime::now();
        if let Some(stored) =
            Identity::stored_in(&secret).filter(|stored| stored.is_valid(&self.names, now + self.lifetime / 3))
        {
            return Ok(Some(stored));
        }
        let new = Identity::issue(&self.names, now, self.lifetime).map_err(|error| error.to_string())?;
        if !new.is_valid(&self.names, now) {
            return Err(format!("no certificate can be made for the names {}", self.names.join(", ")));
        }
        let won = self.store.write_secret(&secret, &new.entries()).await.map_err(|error| error.to_string())?;
        if won {
            tracing::info!(secret = self.store.secret, "issued a certificate");
        }
        Ok(won.then_some(new))
    }

    /// Whether the bundle now holds the authorities of these identities.
    async fn ensure_trust(
        &self,
        kind: &'static str,
        needed: &[&Identity],
        keep_others: bool,
    ) -> Result<bool, berth_kube::Error> {
        // Without a configuration nothing calls the server, so there is nobody to wait for.
        let Some(present) = self.store.read_bundles(kind).await? else { return Ok(true) };
        let others = present.each.iter().filter(|_| keep_others);
        let authorities = others.chain(needed.iter().map(|identity| &identity.authority)).flat_map(|text| parse(text));
        let bundle = authorities.unique_by(|authority| authority.contents().to_vec()).collect_vec();
        if present.each.iter().all(|own| parse(own) == bundle) {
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
