//! What a real admission chain has answered to dry runs. It is true only for a moment, so no snapshot keeps it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::api::{Message, Pod, PodTemplate};
use crate::{Name, OwnerRef, PodRef};

/// The answers of one probing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Probes {
    /// By the controller of the new pod.
    pub creations: BTreeMap<OwnerRef, CreationProbe>,
    /// For the pods whose evictions a webhook intercepts.
    pub evictions: BTreeMap<PodRef, EvictionProbe>,
    /// The namespaces in which the user may not create pods.
    pub forbidden: Vec<Name>,
    /// The controllers whose pods could not be asked about for another reason.
    pub unanswered: Vec<OwnerRef>,
}

/// The answer about one controller's next pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CreationProbe {
    /// The template that was sent, unless a copy of a pod was. The answer holds for no other.
    pub template: Option<PodTemplate>,
    /// The pod as it would be stored.
    pub answer: Result<Arc<Pod>, ProbeRefusal>,
}

/// A dry run that was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProbeRefusal {
    /// What the API server said.
    pub message: Message,
    /// Whether berth's own model refuses the pod too, and so can tell when the cause is mended.
    pub is_modelled: bool,
    /// Whether it was asked in the user's name. A policy may treat the controller otherwise.
    pub is_as_user: bool,
}

/// What the webhooks say to an eviction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EvictionProbe {
    /// They leave it to the budgets.
    Allowed,
    /// One asks to wait, as it does while an operator moves the pod.
    Deferred(Message),
    /// One denies it.
    Denied(Message),
}
