//! What every explanation of a reason is made from, and made into.

use berth_engine::schedule::State;
use berth_model::Name;
use berth_model::api::Pod;
use schemars::JsonSchema;
use serde::Serialize;

/// A reason in words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Explanation {
    /// One clause, without a capital or a full stop.
    pub message: String,
    /// For a claim that finds no volume: why each of the nearest candidates does not serve it.
    pub volumes: Vec<NearMiss>,
}

/// A volume that a user might expect to serve a claim.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct NearMiss {
    /// The volume's name.
    pub volume: Name,
    /// Every way in which it fails, as a predicate: `is too small`.
    pub message: String,
}

impl From<String> for Explanation {
    fn from(message: String) -> Self {
        Self { message, volumes: vec![] }
    }
}

/// Explains the reasons that one pod met in one state.
#[derive(Clone, Copy)]
pub struct Explainer<'a> {
    /// The state in which the pod was judged.
    pub state: &'a State,
    /// The pod.
    pub pod: &'a Pod,
}
