//! What can go wrong between berth and a cluster.

use std::error::Error as StdError;
use std::iter;

use hyper_util::client::legacy;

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
    /// The server does not accept the credentials, although they were renewed if they can be.
    #[error("{cluster} rejects the credentials; log in again")]
    Unauthorized {
        /// The context and its server.
        cluster: String,
    },
    /// An admission webhook or policy has denied a write.
    #[error("cannot {action} on {cluster}: {cause}")]
    Denied {
        /// What was tried, such as `evict shop/web-0`.
        action: String,
        /// The context and its server.
        cluster: String,
        /// What it said.
        cause: String,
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
        matches!(self, Self::Unreachable { .. } | Self::Unavailable { .. })
    }
}

/// An error with its sources, since the outer layers of an HTTP client say little.
pub(crate) fn with_sources(error: &(dyn StdError + 'static)) -> String {
    let mut messages: Vec<String> = Vec::new();
    for layer in iter::successors(Some(error), |error| (*error).source()).filter(|layer| !is_wrapper(*layer)) {
        let message = layer.to_string();
        // Some layers quote their source, and some do not.
        if messages.last().is_none_or(|outer| !outer.contains(&message)) {
            messages.push(message);
        }
    }
    messages.join(": ")
}

/// Whether a layer only names the part of a library that passed the error on.
fn is_wrapper(layer: &(dyn StdError + 'static)) -> bool {
    let is_passed_on = matches!(layer.downcast_ref(), Some(kube::Error::Service(_))) || layer.is::<legacy::Error>();
    is_passed_on && layer.source().is_some()
}
