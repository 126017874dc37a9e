//! The serving certificate: from files, or made and renewed by the replicas themselves.

mod identity;
mod managed;
mod tls;

use std::path::PathBuf;

pub use managed::Managed;
pub(crate) use tls::Serving;
use tls::server_config;

use crate::error::Error;
use crate::metrics::Metrics;
use crate::watch::Watched;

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
                let watched = Watched::open([certificate, key], adopt).map_err(Error::Files)?;
                watched.follow("certificate", &metrics.certificate_updates, adopt).await;
            }
        }
        Ok(())
    }
}
