//! Routing at admission: as a webhook server, or as a native policy that needs none.

mod certificates;
mod metrics;
pub mod policy;
pub mod review;
mod server;
mod watch;

pub use certificates::{Certificates, Managed};
pub use server::{Options, serve};
pub use watch::ConfigFile;

/// Why the server cannot start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A port cannot be had.
    #[error("cannot listen on {address}: {cause}")]
    Listen {
        /// The address.
        address: std::net::SocketAddr,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The configuration or the certificate files are unusable.
    #[error("{0}")]
    Files(String),
    /// Signals cannot be received.
    #[error("cannot handle signals: {0}")]
    Signals(std::io::Error),
}
