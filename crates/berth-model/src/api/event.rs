//! Events that tell why a pod is not created or does not start, and what an autoscaler has done. No other is kept.

use jiff::Timestamp;

use super::{Message, ObjectMeta};
use crate::{Kind, Name, ObjectRef};

const REASONS: &[&str] = &[Event::FAILED_CREATE, "FailedAttachVolume", "FailedMount", "FailedCreatePodSandBox"];

api_structs! {
    pub struct Event {
        pub metadata: ObjectMeta,
        pub involved_object: InvolvedObject,
        pub reason: Name,
        pub message: Message,
        pub last_timestamp: Option<Timestamp>,
    }

    pub struct InvolvedObject {
        pub api_version: Name,
        pub kind: Name,
        pub name: Name,
        pub uid: Name,
    }
}

/// What an autoscaler has reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scaling {
    /// It has launched or found a node for the pod.
    Serves,
    /// It launches no node for the pod, or the launch has failed.
    Refuses,
    /// The claim got no machine.
    ClaimFailed,
    /// The pool allows no machine type that exists.
    NoMachineTypes,
    /// No replacement for the node would cost less.
    NothingCheaper,
}

impl Event {
    pub const FAILED_CREATE: &str = "FailedCreate";

    /// The reasons of the autoscalers' Events that are kept although they are no warnings.
    pub const NORMAL_SCALING_REASONS: [&str; 4] =
        ["Nominated", "NotTriggerScaleUp", "TriggeredScaleUp", "Unconsolidatable"];

    /// The object that it is about, unless that is of a custom kind.
    pub fn subject(&self) -> Option<ObjectRef> {
        let InvolvedObject { api_version, kind, name, .. } = &self.involved_object;
        let kind = Kind::of(api_version, kind)?;
        let namespace = if kind.is_namespaced() { self.metadata.namespace.clone() } else { Name::default() };
        Some(ObjectRef { kind, namespace, name: name.clone() })
    }

    /// What it reports, if it is an autoscaler's.
    pub fn scaling(&self) -> Option<Scaling> {
        Some(match self.reason.as_str() {
            "Nominated" | "TriggeredScaleUp" => Scaling::Serves,
            "NotTriggerScaleUp" | "FailedScaleUp" => Scaling::Refuses,
            // The scheduler has the same reason.
            "FailedScheduling" if self.message.is_of_karpenter() => Scaling::Refuses,
            "InsufficientCapacityError" => Scaling::ClaimFailed,
            "NoCompatibleInstanceTypes" => Scaling::NoMachineTypes,
            "Unconsolidatable" if self.message.is_of_prices() => Scaling::NothingCheaper,
            _ => return None,
        })
    }

    /// When it last happened.
    pub fn time(&self) -> Option<Timestamp> {
        self.last_timestamp.or(self.metadata.creation_timestamp)
    }

    pub(crate) fn is_kept(&self) -> bool {
        (REASONS.contains(&self.reason.as_str()) || self.scaling().is_some()) && self.subject().is_some()
    }
}
