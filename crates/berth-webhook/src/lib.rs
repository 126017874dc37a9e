//! Routing at admission: as a webhook server, or as a native policy that needs none.

mod certificates;
mod config;
mod error;
pub mod installed;
mod metrics;
mod neighbours;
pub mod policy;
mod refusal;
pub mod review;
mod server;
mod watch;

pub use certificates::{Certificates, Managed};
pub use config::ConfigFile;
pub use error::Error;
pub use server::{Options, serve};
