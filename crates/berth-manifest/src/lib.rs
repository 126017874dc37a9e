//! Text to objects and back.
//!
//! `loader` finds the files, also in an `archive` or through `kustomize`. Each is decoded (`encoding`), cut into
//! documents and list items (`split`), and decoded piece by piece (`piece`), so that a dump of any size is never held
//! whole. `documents` knows what makes a list, and `capture` what makes only a part of a cluster.
//! Only a text that has a finding or a fix is read again, whole, into an `outline` of where each value is written.

mod archive;
mod capture;
mod config;
mod documents;
mod edit;
mod encoding;
mod environments;
mod error;
mod files;
mod infrastructure;
mod kustomize;
mod limits;
mod loader;
mod locator;
mod opaque;
mod outline;
mod overlay;
mod piece;
mod snapshot;
mod sources;
mod spelling;
mod split;
mod template;
mod tool_output;
mod tracer;
mod validation;
mod yaml;

pub use capture::{Gap, GapCause};
pub use config::read_config;
pub use edit::{Declined, TextFile, edit};
pub use environments::Environment;
pub use error::{LoadError, ReadError, SkipReason, Skipped};
pub use infrastructure::{PlanError, Template, compare_templates, read_plan};
pub use loader::{Loaded, Loader};
pub use locator::Place;
pub use snapshot::Snapshot;
pub use sources::{Sources, Uneditable};
pub use tool_output::Line;
pub use validation::Defect;
pub use yaml::{read_item_both_ways, write_yaml};
