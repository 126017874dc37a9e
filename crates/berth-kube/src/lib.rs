//! All talk with the Kubernetes API server.

mod connection;
mod error;
mod list;
mod trust;

pub use connection::{Connection, Target};
pub use error::Error;
pub use list::Unreadable;
pub use trust::{Bundles, StoredSecret, TrustStore};
