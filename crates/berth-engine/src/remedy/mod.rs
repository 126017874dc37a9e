//! Changes that cure, and the commands that make them.

mod budget;
mod command;
mod edits;

pub use budget::{Loosening, loosenings};
pub use command::{commands, local_pv_command, shell};
pub use edits::{affinity_by_hostname, drain_taint_tolerated_by, narrowed_tolerations, rolling_without_surge};
