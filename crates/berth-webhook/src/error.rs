//! What keeps the server from starting.

use std::{io, net::SocketAddr};

/// Why the server cannot start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A port cannot be had.
    #[error("cannot listen on {address}: {cause}")]
    Listen {
        /// The address.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// The configuration or the certificate files are unusable.
    #[error("{0}")]
    Files(String),
    /// Signals cannot be received.
    #[error("cannot handle signals: {0}")]
    Signals(io::Error),
}
