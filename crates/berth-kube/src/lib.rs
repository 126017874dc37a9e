//! All talk with the Kubernetes API server.

mod connection;
pub mod drain;
mod error;
mod list;
mod objects;
mod trust;
mod update;

pub use connection::{Connection, Target};
pub use error::Error;
pub use list::Unreadable;
pub use objects::{Answer, guarded_diff, path_of};
pub use trust::{Bundles, StoredSecret, TrustStore};
