//! All talk with the Kubernetes API server.

mod answer;
mod connection;
mod credentials;
pub mod drain;
mod error;
mod evict;
pub mod fix;
mod kubeconfig;
mod list;
mod objects;
mod plugin;
mod probe;
mod proxy;
mod retry;
mod rights;
mod session;
mod transport;
mod trust;
mod update;

pub use connection::Connection;
pub use error::Error;
pub use kubeconfig::Target;
pub use list::Unreadable;
pub use trust::{Bundles, ConfigurationKind, StoredSecret, TrustStore};
