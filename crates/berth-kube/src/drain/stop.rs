//! Why a drain ends early.

use berth_answer::plan::drain::Report;

use crate::error::Error;

/// Why a drain ends early.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    /// A fresh rehearsal blocks, strands, or shows an outage that the first did not.
    #[error("the cluster has changed, and the rest would no longer go as planned")]
    Plan(Box<Report>),
    /// A pod is in the way, time is up, or the user has said so.
    #[error("{0}")]
    Unfinished(String),
    /// Another drain has the nodes.
    #[error("{0}")]
    Taken(String),
    /// The API server has refused something, or is gone.
    #[error(transparent)]
    Cluster(#[from] Error),
}
