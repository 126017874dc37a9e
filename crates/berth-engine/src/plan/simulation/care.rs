//! What `berth drain` does that `kubectl drain` does not: it keeps a service's last ready pod until another is there.

use std::sync::Arc;

use berth_model::{
    Change, Edit, Field, ObjectRef,
    api::{Phase, Pod},
};

use super::{Simulation, key_of};
use crate::evict::{self, surge};

impl Simulation {
    /// Evicts a pod if it may go now, or starts the further replica that it must wait for.
    pub(super) fn evict_with_care(&mut self, pod: &Arc<Pod>) {
        if let Some((deployment, extra)) = self.surges.get(&key_of(pod)).cloned() {
            if self.pod(&extra).is_some_and(|extra| extra.is_healthy()) && evict::decide(&self.state, pod).is_ok() {
                self.surges.remove(&key_of(pod));
                self.end(pod);
                self.rescale(&deployment, -1);
            }
            return;
        }
        if pod.metadata.is_terminating() {
            return;
        }
        let is_coming = |other: &&Arc<Pod>| {
            let is_starting = other.status.phase == Phase::Pending && !other.node_name.is_empty();
            self.ledger.story_of(&key_of(other)).is_some() && (is_starting || self.is_vacant(other))
        };
        let has_surge = |other: &&Arc<Pod>| self.surges.contains_key(&key_of(other));
        if surge::replicas_of(&self.state, pod).iter().any(has_surge) {
            return;
        }
        let is_recovering = surge::replicas_of(&self.state, pod).iter().any(is_coming);
        match surge::wanted_for(&self.state, pod)
            .filter(|_| self.method.surge && !is_recovering)
            .map(|deployment| deployment.reference())
        {
            Some(deployment) => {
                self.rescale(&deployment, 1);
                self.ledger.open(pod);
                let extra = self.replace(pod);
                self.surged.insert(deployment.clone());
                self.surges.insert(key_of(pod), (deployment, extra));
            }
            None if is_recovering && surge::is_last_ready(&self.state, pod) => {}
            None if evict::decide(&self.state, pod).is_ok() => self.terminate(pod),
            None => {}
        }
        // So that the next pod sees whether this one's replacement has found a node.
        self.react();
    }

    fn rescale(&mut self, deployment: &ObjectRef, by: isize) {
        let replicas = self.state.cluster().workload(deployment).map(|own| own.replicas().saturating_add_signed(by));
        // The Deployment was found a moment ago, and a count fits any.
        let _ = self
            .state
            .apply(&Change::Patch(deployment.clone(), vec![Edit::set(Field::new("spec.replicas"), replicas)]));
    }

    /// Why a pod's further replica is not there to take over, if it has one.
    pub(super) fn failed_surge(&self, pod: &Pod) -> Option<String> {
        let extra = self.pod(&self.surges.get(&key_of(pod))?.1)?;
        extra
            .node_name
            .is_empty()
            .then(|| format!("the replica that is to take over finds no node: {}", self.cause(&extra)))
    }

    /// Why surge is not used for a pod, as words to follow its refusal.
    pub(super) fn why_no_surge(&self, pod: &Pod) -> String {
        let cluster = self.state.cluster();
        let deployment =
            cluster.top_owner(pod).filter(|top| self.method.surge && top.kind == berth_model::Kind::Deployment);
        let hindrance = deployment.and_then(|top| surge::hindrance(&self.state, cluster.workload(&top)?, pod));
        hindrance.map(|hindrance| format!("; it gets no further replica, because {hindrance}")).unwrap_or_default()
    }
}
