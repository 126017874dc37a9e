//! Pods.

use std::mem;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Condition, ObjectMeta, Phase, PodSpec, PodStatus, Volume, annotation, label};
use crate::{Kind, Name, PodRef};

/// A pod, with what differs between replicas kept apart from what they share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "WirePod", into = "WirePod")]
pub struct Pod {
    pub metadata: ObjectMeta,
    /// Empty until the pod is bound.
    pub node_name: Name,
    pub start_time: Option<Timestamp>,
    pub spec: Arc<PodSpec>,
    pub status: Arc<PodStatus>,
}

api_structs! {
    /// A pod in the API's own layout.
    pub struct WirePod {
        pub metadata: ObjectMeta,
        pub spec: PodSpec,
        pub status: PodStatus,
    }
}

impl From<WirePod> for Pod {
    fn from(WirePod { mut metadata, mut spec, mut status }: WirePod) -> Self {
        let restart_policy = spec.restart_policy;
        spec.normalize();
        if metadata.controller().is_some_and(|controller| controller.known_kind().is_none_or(Kind::is_declared)) {
            spec.restart_policy = restart_policy;
        }
        // Token volumes have a random name in every replica. A bare pod keeps them, so that an edit finds its place.
        spec.volumes.retain(|volume| volume.matters() || metadata.controller().is_none());
        spec.volumes.shrink_to_fit();
        spec.apply_pod_defaults();
        status.normalize(&spec);
        metadata.owner_references.shrink_to_fit();
        Self {
            metadata,
            node_name: mem::take(&mut spec.node_name),
            start_time: status.start_time.take(),
            spec: Arc::new(spec),
            status: Arc::new(status),
        }
    }
}

impl From<Pod> for WirePod {
    fn from(pod: Pod) -> Self {
        Self {
            metadata: pod.metadata,
            spec: PodSpec { node_name: pod.node_name, ..Arc::unwrap_or_clone(pod.spec) },
            status: PodStatus { start_time: pod.start_time, ..Arc::unwrap_or_clone(pod.status) },
        }
    }
}

impl Pod {
    pub fn name(&self) -> &Name {
        &self.metadata.name
    }

    pub fn namespace(&self) -> &Name {
        &self.metadata.namespace
    }

    /// Namespace and name, which identify and order pods.
    pub fn key(&self) -> (&Name, &Name) {
        (self.namespace(), self.name())
    }

    pub fn reference(&self) -> PodRef {
        PodRef { namespace: self.namespace().clone(), name: self.name().clone() }
    }

    pub fn priority(&self) -> i32 {
        self.spec.priority.unwrap_or_default()
    }

    /// Whether the pod has yet to pass through an API server.
    pub fn is_manifest(&self) -> bool {
        !self.metadata.is_stored() && self.status.phase == Phase::Unset
    }

    /// A finished pod holds nothing on its node.
    pub fn is_finished(&self) -> bool {
        matches!(self.status.phase, Phase::Succeeded | Phase::Failed)
    }

    /// Whether the pod counts as a replica: neither finished nor on its way out.
    pub fn is_active(&self) -> bool {
        !self.is_finished() && !self.metadata.is_terminating()
    }

    /// Whether the pod is waiting for a node.
    pub fn is_unscheduled(&self) -> bool {
        self.node_name.is_empty() && self.is_active()
    }

    /// A pod that was written by hand seldom has conditions, and counts as ready if it has a node.
    pub fn is_ready(&self) -> bool {
        let is_implied = || {
            !self.metadata.is_stored()
                && !self.node_name.is_empty()
                && matches!(self.status.phase, Phase::Unset | Phase::Running)
        };
        self.status.condition(Condition::READY).map_or_else(is_implied, Condition::is_true)
    }

    /// Whether the pod counts towards a disruption budget.
    pub fn is_healthy(&self) -> bool {
        self.is_ready() && !self.metadata.is_terminating()
    }

    /// Whether the pod belongs to its node, so that a drain leaves it there.
    pub fn is_node_agent(&self) -> bool {
        self.is_mirror() || self.is_from_daemon_set()
    }

    pub fn is_mirror(&self) -> bool {
        self.metadata.annotations.contains(annotation::MIRROR)
    }

    pub fn is_from_daemon_set(&self) -> bool {
        self.metadata.controller().is_some_and(|owner| owner.known_kind().map(Kind::acts_as) == Some(Kind::DaemonSet))
    }

    /// Whether this pod runs as a manifest asks. One that waits does not: a manifest for it is a new attempt.
    pub(crate) fn fulfils(&self, manifest: &Self) -> bool {
        let on_wanted_node = manifest.node_name.is_empty() || manifest.node_name == self.node_name;
        !self.node_name.is_empty() && on_wanted_node && manifest.spec.could_become(&self.spec)
    }

    /// Whether the scheduler must give both pods the same answer.
    pub fn is_placed_like(&self, other: &Self) -> bool {
        let is_plain = |pod: &Self| {
            pod.status.nominated_node_name.is_empty()
                && pod.status.resource_claim_statuses.is_empty()
                && pod.spec.volumes.iter().all(|volume| volume.ephemeral.is_none())
        };
        (self.namespace(), &self.node_name, &self.metadata.labels, &self.spec, self.is_manifest())
            == (other.namespace(), &other.node_name, &other.metadata.labels, &other.spec, other.is_manifest())
            && is_plain(self)
            && is_plain(other)
    }

    /// The same pod in another phase.
    #[must_use]
    pub fn in_phase(&self, phase: Phase, ready: bool) -> Self {
        let status = Name::new_static(if ready { "True" } else { "False" });
        let condition = Condition { kind: Name::new_static(Condition::READY), status, ..Condition::default() };
        Self {
            status: Arc::new(PodStatus {
                phase,
                conditions: vec![condition],
                resource_claim_statuses: self.status.resource_claim_statuses.clone(),
                ..PodStatus::default()
            }),
            ..self.clone()
        }
    }

    /// The hash of the template that it was made from, if its controller records that.
    pub fn revision(&self) -> Option<&Name> {
        let labels = &self.metadata.labels;
        [label::ROLLOUT_TEMPLATE_HASH, label::POD_TEMPLATE_HASH, label::CONTROLLER_REVISION_HASH]
            .iter()
            .find_map(|key| labels.get(key))
    }

    /// For a StatefulSet's pod, the number that ends its name.
    pub fn ordinal(&self) -> Option<usize> {
        self.name().rsplit('-').next()?.parse().ok()
    }

    /// The name of the claim behind one of this pod's volumes.
    pub fn claim_name(&self, volume: &Volume) -> Option<Name> {
        match (&volume.persistent_volume_claim, &volume.ephemeral) {
            (Some(source), _) => Some(source.claim_name.clone()),
            (None, Some(_)) => Some(smol_str::format_smolstr!("{}-{}", self.name(), volume.name)),
            (None, None) => None,
        }
    }

    /// The names of all its claims, ephemeral ones included.
    pub fn claim_names(&self) -> impl Iterator<Item = Name> {
        self.spec.volumes.iter().filter_map(|volume| self.claim_name(volume))
    }
}
