//! Puts facts into words, with real names and numbers.
//!
//! Each function returns a clause in which "it" is the pod, so that replicas can share one.

mod admission;
mod budget;
mod cause;
pub mod change;
mod claims;
pub(crate) mod devices;
mod explainer;
mod labels;
mod neighbours;
pub mod operators;
pub(crate) mod outcome;
pub(crate) mod ranking;
mod reasons;
pub mod removal;
mod resources;
pub mod scale_up;
mod start;
mod volumes;

pub use admission::{not_created, refusal};
pub(crate) use admission::{quota_amount, quote};
pub use budget::budget_arithmetic;
pub(crate) use cause::of_routing;
pub use cause::{cause, cause_among};
pub use claims::unserved_claim;
pub use explainer::{Explainer, Explanation, NearMiss};
pub use start::{failing_container, start_failure};
pub(crate) use volumes::data_of_deleted_claim;
pub use volumes::reach;
