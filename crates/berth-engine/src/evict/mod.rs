//! Evictions: whether the API server allows one, and whether a careful drain asks for one.

mod budget;
mod decision;
mod policy;
pub mod surge;

pub use budget::{BudgetStatus, ScaleFailure};
pub use decision::{EvictionRefusal, decide, operator_response};
pub use policy::{DrainPolicy, DrainSettings, NextMove, Replicas, SurgeState};
