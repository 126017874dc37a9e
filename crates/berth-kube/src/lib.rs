//! All talk with the Kubernetes API server.

mod connection;
mod credentials;
pub mod drain;
mod error;
mod kubeconfig;
mod list;
mod objects;
mod plugin;
mod proxy;
mod session;
mod transport;
mod trust;
mod update;

pub use connection::Connection;
pub use error::Error;
pub use kubeconfig::Target;
pub use list::Unreadable;
pub use objects::{Answer, guarded_diff, path_of};
pub use trust::{Bundles, ConfigurationKind, StoredSecret, TrustStore};
