//! The engine's facts as answers: sentences, remedies with their commands, and the public JSON.
//!
//! A sentence is made last, from facts, and nothing reads it again.

mod cause;
mod cause_answer;
pub mod caveat;
pub mod explain;
pub mod launched;
pub mod local_pv;
mod options;
pub mod plan;
pub mod remedy;
pub mod why;
pub mod words;

pub use cause::Fate;
pub use cause_answer::{CauseAnswer, CauseKind, Harm};
pub use options::Options;
