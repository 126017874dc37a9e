//! The answers of `berth plan`. Their JSON is a public interface: add keys, never change them.

pub mod accept;
mod causes;
pub mod change;
pub mod clusters;
pub mod drain;
mod findings;
pub mod nodes;
pub mod outage;
pub mod route;
pub mod upgrade;

pub use findings::{Batch, Blocking, BlockingKind, Findings, Loss, Move, Outage, Stranded};
