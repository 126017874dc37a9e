//! Pure decisions about where pods go. Nothing here does I/O or reads a clock.
//!
//! [`schedule`] is the model of kube-scheduler, [`rollout`] places a workload's replicas with it, [`explain`] puts
//! its reasons into words, and [`why`] assembles the answer that `berth why` prints.

pub mod explain;
pub mod rollout;
pub mod schedule;
pub mod scope;
pub mod why;
pub mod words;
