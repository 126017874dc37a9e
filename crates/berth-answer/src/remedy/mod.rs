//! Changes that help, each tried on a fork before it is offered, and the commands that make them.
//!
//! `propose` and `disruption` turn one fact into small proposals. A `Candidate` is a fork with some of them adopted.
//! `search` looks for candidates after which a pod fits, and `solver` for those after which a cause is gone.

mod adoption;
mod alternatives;
mod annotations;
mod budget;
mod candidate;
mod change;
mod command;
mod disruption;
mod editor;
mod edits;
mod kind;
mod operators;
mod outage;
mod proposal;
mod propose;
mod rehearsal;
mod removal;
mod report;
mod room;
mod search;
mod solver;
mod start;
mod trial;
mod unready;
mod webhook;

pub use budget::{Loosening, loosenings};
pub(crate) use change::for_change;
pub use command::{AND_THEN, commands, local_pv_command, shell};
pub use edits::{affinity_by_hostname, drain_taint_tolerated_by, narrowed_tolerations, rolling_without_surge};
pub(crate) use outage::for_outage;
pub use rehearsal::Together;
pub(crate) use rehearsal::{Goal, Remedies, by_careful_drain, by_surge, for_rehearsal};
pub(crate) use removal::for_node;
pub use report::{Action, ObjectChange, Remedy};
pub(crate) use search::for_pod;
