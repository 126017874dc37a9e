//! Rehearsals: what a change would do to a cluster, played on a fork of it.

pub mod change;
pub mod drain;
pub mod outage;
mod procedure;
pub mod route;
pub mod upgrade;
