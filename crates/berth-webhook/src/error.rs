//! What keeps the server from starting.

use std::io;

use berth_http::ListenError;

/// Why the server cannot start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A port cannot be had.
    #[error(transparent)]
    Listen(#[from] ListenError),
    /// The configuration or the certificate files are unusable.
    #[error("{0}")]
    Files(String),
    /// Signals cannot be received.
    #[error("cannot handle signals: {0}")]
    Signals(io::Error),
}
