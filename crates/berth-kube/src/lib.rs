//! All talk with the Kubernetes API server.

mod connection;
pub mod drain;
mod error;
mod kubeconfig;
mod list;
mod objects;
mod trust;
mod update;

pub use connection::Connection;
pub use error::Error;
pub use kubeconfig::Target;
pub use list::Unreadable;
pub use objects::{Answer, guarded_diff, path_of};
pub use trust::{Bundles, StoredSecret, TrustStore};
