//! The engine's facts as answers: sentences, remedies with their commands, and the public JSON.
//!
//! A sentence is made last, from facts, and nothing reads it again.

pub mod caveat;
pub mod explain;
pub mod launched;
pub mod local_pv;
pub mod plan;
pub mod remedy;
pub mod why;
pub mod words;
