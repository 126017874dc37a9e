//! Rehearsals: what a change would do to a cluster, played on a fork of it.

mod assumptions;
mod cures;
pub mod drain;
mod findings;
pub mod route;
mod simulation;
mod units;
pub mod upgrade;

pub use findings::{Blocking, BlockingKind, Findings, Loss, Move, Outage, Stranded};

use crate::words;

/// A question that cannot be rehearsed.
#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    /// There is no such node or group.
    #[error("no {what} named {name}{hint}")]
    Unknown {
        /// `node` or `node group`.
        what: &'static str,
        /// The name that was asked for.
        name: String,
        /// The near names, in words.
        hint: String,
    },
    /// A selector matches no node.
    #[error("no node has {0}")]
    NothingSelected(String),
    /// No node is in any group.
    #[error("no node has {0}; name the label that holds a node's group with --group-label")]
    NoGroups(String),
}

impl PlanError {
    fn unknown<'a>(what: &'static str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> Self {
        let hint = match words::near(name, known.clone()).as_slice() {
            [] if known.clone().next().is_none() => "; there are none".into(),
            [] => format!("; there are {}", words::list(known)),
            near => words::suggestion(near),
        };
        Self::Unknown { what, name: name.into(), hint }
    }
}
