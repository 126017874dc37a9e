//! Pure decisions about where pods go. Nothing here does I/O or reads a clock.
//!
//! [`schedule`] is the model of kube-scheduler, [`rollout`] places a workload's replicas with it, [`explain`] puts
//! its reasons into words, and [`route`] decides which pods belong in their own pool. [`why`] and [`plan`] assemble
//! the answers that the commands of those names print.

pub mod evict;
pub mod explain;
pub mod local_pv;
mod luck;
pub mod plan;
pub mod platform;
pub mod remedy;
pub mod rollout;
pub mod route;
pub mod schedule;
pub mod scope;
pub mod why;
pub mod words;
