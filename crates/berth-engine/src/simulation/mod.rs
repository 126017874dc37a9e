//! A cluster in motion: evictions, controllers, the scheduler and kubelets, on a simulated clock.
//!
//! A [`Scenario`] is played from a [`Start`], and gives an [`Outcome`]. [`Start::play_worst`] plays it several ways.
//!
//! A run always ends. Time moves only from one event to the next, each pod causes a bounded number of them, and a
//! replacement that comes back to a draining node is named instead of being evicted again.

mod autoscalers;
mod blame;
mod clock;
mod controllers;
mod daemons;
mod drainer;
mod drift;
mod excuses;
mod history;
mod job;
mod kubelet;
mod operators;
mod outage;
mod outcome;
mod queue;
mod refusals;
mod rehearsal;
mod scaling;
mod scenario;
mod scheduler;
mod taints;
mod world;

pub use clock::Seconds;
pub(crate) use drainer::movable_pods;
pub use job::{JobFailure, JobLimit};
pub use outcome::*;
pub use rehearsal::{Effort, Extent, Gravity, Rehearsal, Start, Trial};
pub use scenario::{Action, Scenario};
pub use world::Drifted;
