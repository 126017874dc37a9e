//! Text to objects and back.
//!
//! A stream is decoded (`encoding`), cut into documents and list items (`json`, `yaml`), and decoded piece by piece
//! (`piece`), so that a dump of any size is never held whole. `documents` knows what makes a list.

mod config;
mod documents;
mod encoding;
mod error;
mod json;
mod loader;
mod piece;
mod snapshot;
mod yaml;

pub use config::read_config;
pub use error::{LoadError, ReadError};
pub use loader::{Loader, Skipped};
pub use snapshot::Snapshot;
pub use yaml::write_yaml;
