//! Empties nodes for real.
//!
//! Everything that a drain changes is recorded on the changed object, in the same write. So whatever becomes of this
//! process, another can finish the work or take it back.

mod batch;
mod context;
mod eviction;
mod locks;
mod options;
mod owner;
mod pods;
mod postponed;
mod progress;
mod record;
mod replicas;
mod rights;
mod run;
mod stop;
mod surge;
mod turns;

pub use context::Drain;
pub use eviction::DryRun;
pub use options::DrainOptions;
pub use progress::{Event, Progress};
pub use run::{Ending, has_records};
pub use stop::Stop;
pub use turns::must_take_turns;
