//! The serving certificate: from files, or made and renewed by the replicas themselves.

mod identity;
mod managed;

use std::{
    path::PathBuf,
    sync::{Arc, LazyLock},
};

pub use managed::Managed;
use rustls::{
    ServerConfig,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio::sync::watch;

use crate::{Error, metrics::Metrics, watch::Watched};

#[expect(deprecated, reason = "ring is the provider that kube is built with, and a second one would clash")]
static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| rustls::crypto::ring::default_provider().into());

/// The TLS settings for new connections; `None` until there is a certificate that the API server trusts.
pub(crate) type Serving = watch::Sender<Option<Arc<ServerConfig>>>;

/// Where the serving certificate comes from.
pub enum Certificates {
    /// PEM files that something else renews. The server then needs no access to a cluster.
    Files {
        /// The certificate, followed by any intermediates.
        certificate: PathBuf,
        /// Its private key.
        key: PathBuf,
    },
    /// A Secret that the replicas share.
    Managed(Box<Managed>),
}

impl Certificates {
    /// Keeps `serving` up to date, for ever. Only unusable files at the start are an error.
    pub(crate) async fn maintain(self, serving: &Serving, metrics: &Metrics) -> Result<(), Error> {
        match self {
            Self::Managed(managed) => managed.maintain(serving, metrics).await,
            Self::Files { certificate, key } => {
                let names = format!("{} and {}", certificate.display(), key.display());
                let adopt = |files: &[Vec<u8>]| {
                    let config =
                        server_config(&files[0], &files[1]).map_err(|cause| format!("cannot use {names}: {cause}"))?;
                    serving.send_replace(Some(config));
                    Ok(())
                };
                let (watched, ()) = Watched::open([certificate, key], adopt).map_err(Error::Files)?;
                watched.follow("certificate", &metrics.certificate_updates, adopt).await;
            }
        }
        Ok(())
    }
}

/// Fails unless the key belongs to the certificate, as it does not while a pair of files is half replaced.
fn server_config(certificate: &[u8], key: &[u8]) -> Result<Arc<ServerConfig>, String> {
    let chain = CertificateDer::pem_slice_iter(certificate)
        .collect::<Result<Vec<_>, _>>()
        .ok()
        .filter(|chain| !chain.is_empty());
    let chain = chain.ok_or("there is no certificate in PEM form")?;
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| "there is no private key in PEM form")?;
    let mut config = (ServerConfig::builder_with_provider(PROVIDER.clone()).with_safe_default_protocol_versions())
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| error.to_string())?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config))
}
