//! Facts about where pods go. Nothing here does I/O, reads a clock or words an answer.
//!
//! [`schedule`] is the model of kube-scheduler, [`rollout`] places a workload's replicas with it, and [`evict`] is the
//! Eviction API. [`simulation`] sets them all in motion, and [`plan`] asks it about drains and upgrades. [`caveat`]
//! tells what any of that rests on.

pub mod autoscaler;
pub mod caveat;
pub mod evict;
pub mod gates;
mod machine;
pub mod owner;
pub mod plan;
pub mod platform;
pub mod rollout;
pub mod route;
pub mod schedule;
pub mod scope;
pub mod simulation;
pub mod supply;
mod tie_break;
