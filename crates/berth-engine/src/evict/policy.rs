//! How nodes are emptied, and what a drain does next about one pod. The rehearsal and the real drain both ask here.

use berth_model::ObjectRef;
use berth_model::api::{LabelSelector, Pod};

use super::surge;
use crate::owner::KnownOperator;
use crate::schedule::State;

/// How nodes are emptied. The default is the way of `kubectl drain`.
#[derive(Clone, Debug)]
pub struct DrainSettings {
    /// How many nodes at a time; at least one.
    pub batch: usize,
    /// How much care is taken of workloads.
    pub policy: DrainPolicy,
    /// Only these pods are evicted.
    pub pods: LabelSelector,
    /// Whether a pod that never ends is left behind.
    pub leaves_stuck_pods: bool,
}

impl Default for DrainSettings {
    fn default() -> Self {
        Self { batch: 1, policy: DrainPolicy::Kubectl, pods: LabelSelector::default(), leaves_stuck_pods: false }
    }
}

/// How much care a drain takes of workloads, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DrainPolicy {
    /// Every pod is evicted as soon as its budget allows.
    Kubectl,
    /// An owner's last ready pod waits for a replacement that is on its way.
    Careful,
    /// The same, and a Deployment gets one more replica where that helps.
    Surge,
}

/// What a drain knows of the replicas of a pod's owner. It knows more than the cluster shows, such as what it has
/// just evicted.
#[derive(Clone, Copy, Debug)]
pub struct Replicas {
    /// Whether the drain has added one.
    pub surge: SurgeState,
    /// Whether one is missing and on its way.
    pub is_recovering: bool,
    /// Whether the pod is the only one that is ready.
    pub is_last_ready: bool,
}

/// How far the further replica of a surge has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SurgeState {
    /// There is none.
    None,
    /// It cannot take over from the pod yet.
    Starting,
    /// It can.
    Ready,
}

/// What a drain does next about one pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NextMove {
    /// It asks for the eviction, which a budget may still refuse.
    Evict,
    /// It gives this Deployment one more replica.
    Surge(ObjectRef),
    /// It waits for another replica to get ready.
    Wait,
}

impl DrainPolicy {
    /// What to do next about a pod that is not terminating.
    pub fn next_move(self, state: &State, pod: &Pod, replicas: Replicas) -> NextMove {
        if self == Self::Kubectl {
            return NextMove::Evict;
        }
        if replicas.surge == SurgeState::Starting {
            return NextMove::Wait;
        }
        if replicas.is_recovering && replicas.is_last_ready {
            return NextMove::Wait;
        }
        // A switchover puts the old primary under the replicas' budget, which then allows a second eviction.
        let is_instance = KnownOperator::of(pod).is_some_and(KnownOperator::spares_one_instance);
        if replicas.is_recovering && is_instance && pod.is_healthy() {
            return NextMove::Wait;
        }
        // One further replica at a time, and none while one that is on its way may do as well.
        if self == Self::Surge
            && replicas.surge == SurgeState::None
            && !replicas.is_recovering
            && let Some(deployment) = surge::wanted_for(state, pod)
        {
            return NextMove::Surge(deployment);
        }
        NextMove::Evict
    }
}

#[cfg(test)]
mod tests {
    use berth_model::{Cluster, decode_json};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_database_waits_for_its_missing_instance_although_others_are_ready() {
        let replicas = Replicas { surge: SurgeState::None, is_recovering: true, is_last_ready: false };
        for (api_version, expected) in [("postgresql.cnpg.io/v1", NextMove::Wait), ("example.com/v1", NextMove::Evict)]
        {
            let owner = json!({"apiVersion": api_version, "kind": "Cluster", "name": "db", "controller": true});
            let status = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
            let pod = json!({"metadata": {"name": "db-1", "ownerReferences": [owner]}, "status": status});
            let pod: Pod = decode_json(pod.to_string().as_bytes()).unwrap();
            assert_eq!(DrainPolicy::Careful.next_move(&State::new(&Cluster::default()), &pod, replicas), expected);
        }
    }
}
