//! What can go wrong between berth and a cluster.

use std::error::Error as StdError;

/// A failure, with what the user needs in order to act on it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no usable kubeconfig or context.
    #[error("cannot use the kubeconfig: {0}")]
    Kubeconfig(String),
    /// The client could not be set up, as when a credential plugin fails.
    #[error("cannot get credentials for {cluster}: {cause}")]
    Credentials {
        /// The context and its server.
        cluster: String,
        /// What failed.
        cause: String,
    },
    /// The server gave no answer.
    #[error("cannot reach {cluster}: {cause}")]
    Unreachable {
        /// The context and its server.
        cluster: String,
        /// What failed.
        cause: String,
    },
    /// The server is overloaded, starting or ending.
    #[error("{cluster} is unavailable: {cause}")]
    Unavailable {
        /// The context and its server.
        cluster: String,
        /// What it said.
        cause: String,
    },
    /// The server does not accept the credentials.
    #[error("{cluster} rejects the credentials; log in again")]
    Unauthorized {
        /// The context and its server.
        cluster: String,
    },
    /// The server answered a request with an error, or with something unreadable.
    #[error("cannot {action} on {cluster}: {cause}")]
    Request {
        /// What was tried, such as `list pods`.
        action: String,
        /// The context and its server.
        cluster: String,
        /// What failed.
        cause: String,
    },
}

impl Error {
    /// Whether the API server may only be restarting, so that a further try can succeed.
    pub(crate) fn is_passing(&self) -> bool {
        matches!(self, Self::Unreachable { .. } | Self::Unavailable { .. } | Self::Unauthorized { .. })
    }
}

/// An error with its sources, since the outer layers of an HTTP client say little.
pub(crate) fn with_sources(error: &(dyn StdError + 'static)) -> String {
    let mut text = String::new();
    for message in std::iter::successors(Some(error), |error| (*error).source()).map(ToString::to_string) {
        if !text.contains(&message) {
            text = if text.is_empty() { message } else { format!("{text}: {message}") };
        }
    }
    text.trim_start_matches("ServiceError: ").trim_start_matches("client error (Connect): ").to_owned()
}
