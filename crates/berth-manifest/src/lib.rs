//! Text to objects and back.
//!
//! A stream is decoded (`encoding`), cut into documents and list items (`json`, `yaml`), and decoded piece by piece
//! (`piece`), so that a dump of any size is never held whole. `documents` knows what makes a list.
//! Only a text that has a finding or a fix is read again, whole, into an `outline` of where each value is written.

mod config;
mod documents;
mod edit;
mod encoding;
mod environments;
mod error;
mod json;
mod limits;
mod loader;
mod outline;
mod piece;
mod snapshot;
mod sources;
mod yaml;

pub use config::read_config;
pub use edit::{Declined, TextFile, edit};
pub use environments::Environment;
pub use error::{LoadError, ReadError};
pub use loader::{Loader, Skipped};
pub use snapshot::Snapshot;
pub use sources::{Place, Sources};
pub use yaml::{read_item_both_ways, write_yaml};
