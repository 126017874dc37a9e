//! What a careful drain does next about one pod.

use berth_engine::{evict::surge::wanted_for, schedule::State};
use berth_model::{ObjectRef, api::Pod};

pub(super) enum Move {
    /// Ask the Eviction API, which may still say no.
    Evict,
    WaitForReplica,
    /// Give this Deployment one more replica first.
    Surge(ObjectRef),
}

/// How the other replicas of a pod's owner stand.
pub(super) struct Siblings {
    /// Whether one is ready, and has not been evicted.
    pub is_any_ready: bool,
    /// Whether a drain has caused one to be on its way, by a surge or an eviction.
    pub is_any_owed: bool,
    /// Whether a young one is starting, for whatever reason.
    pub is_any_starting: bool,
}

pub(super) fn next_move(state: &State, pod: &Pod, siblings: &Siblings, may_surge: bool) -> Move {
    if may_surge
        && !siblings.is_any_owed
        && let Some(deployment) = wanted_for(state, pod)
    {
        return Move::Surge(deployment.reference());
    }
    let is_last_ready = pod.is_healthy() && !siblings.is_any_ready;
    if is_last_ready && (siblings.is_any_owed || siblings.is_any_starting) {
        return Move::WaitForReplica;
    }
    Move::Evict
}
