//! How each kind of controller treats its pods.

use berth_model::api::Pod;
use berth_model::{Kind, OwnerKind, OwnerRef};

use super::operators::KnownOperator;

/// How a controller treats its pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Behaviour {
    /// When it replaces a pod that is evicted.
    pub replacement: Replacement,
    /// Whether its pods are replicas of which one should always be ready, unlike a Job's or a node's own.
    pub serves: bool,
    /// Whether the disruption controller can ask it how many replicas it wants.
    pub has_scale: bool,
}

/// When a pod is replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replacement {
    /// It has no controller.
    Never,
    /// As soon as it is terminating.
    AtOnce,
    /// Once it has ended, and under the same name.
    AfterItsEnd,
    /// It belongs to its node, and no other takes it.
    OnItsNode,
}

impl Behaviour {
    const BARE: Self = Self { replacement: Replacement::Never, serves: false, has_scale: false };
    const AGENT: Self = Self { replacement: Replacement::OnItsNode, serves: false, has_scale: false };
    const BATCH: Self = Self { replacement: Replacement::AtOnce, serves: false, has_scale: false };
    const REPLICATED: Self = Self { replacement: Replacement::AtOnce, serves: true, has_scale: true };
    const STATEFUL: Self = Self { replacement: Replacement::AfterItsEnd, serves: true, has_scale: true };

    /// That of a pod's own controller.
    pub fn of(pod: &Pod) -> Self {
        if pod.is_mirror() {
            return Self::AGENT;
        }
        let Some(controller) = pod.metadata.controller() else { return Self::BARE };
        let kind = OwnerRef::new(pod.namespace(), controller).kind;
        if matches!(kind, OwnerKind::Custom { .. })
            && KnownOperator::of(pod).is_some_and(KnownOperator::has_pod_on_each_node)
        {
            return Self::AGENT;
        }
        let behaviour = Self::of_kind(&kind);
        Self { serves: behaviour.serves && !pod.spec.runs_to_completion(), ..behaviour }
    }

    /// That of any controller of a kind.
    pub fn of_kind(kind: &OwnerKind) -> Self {
        match kind {
            OwnerKind::Known(Kind::DaemonSet | Kind::AdvancedDaemonSet | Kind::Node) => Self::AGENT,
            OwnerKind::Known(Kind::Job | Kind::CronJob) => Self::BATCH,
            // A custom controller is assumed to be as careful as a StatefulSet.
            OwnerKind::Known(Kind::StatefulSet | Kind::AdvancedStatefulSet | Kind::Declared(_))
            | OwnerKind::Custom { .. } => Self::STATEFUL,
            OwnerKind::Known(_) => Self::REPLICATED,
        }
    }
}
