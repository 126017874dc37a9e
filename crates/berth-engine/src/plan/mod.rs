//! Rehearsals: what a change would do to a cluster, played on a fork of it.

pub mod drain;
pub mod route;
pub mod upgrade;
