//! Karpenter, as its version 1.14 decides.

mod budgets;
mod catalog;
mod choice;
mod claims;
mod class;
mod cron;
mod daemons;
mod demand;
mod disruption;
mod launch;
mod narrow;
mod pool;
mod protection;
mod provider;
mod relocation;
mod requirements;
mod topology;
mod usage;

pub use budgets::allowance;
pub(super) use launch::Karpenter;
pub use protection::{is_drained, is_protected_for_a_time, pod_holds, protection};
pub use relocation::{Relocation, Terms};
pub use usage::DISRUPTED;
