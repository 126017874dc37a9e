//! Rehearsals: what a change would do to a cluster, played on a fork of it.

mod new_node;
pub mod route;
mod units;
