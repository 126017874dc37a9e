//! Why a pod is not created.

use super::{SecurityPolicy, Undeclared, Violation};
use crate::api::{Message, Side};
use crate::{Kind, Name, ObjectRef, Quantity};

/// Why the API server would not create a pod.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum AdmissionRefusal {
    /// It has no containers.
    NoContainers,
    /// The class that it names does not exist.
    UnknownClass { kind: Kind, name: Name },
    /// Its `nodeSelector` has `selected` under a `key` for which its RuntimeClass has another value.
    RuntimeSelectorConflict { class: Name, key: Name, selected: Name, required: Name },
    /// A container requests more than its limit, which may be the default of a LimitRange.
    RequestAboveLimit { container: Name, resource: Name, request: Quantity, limit: Quantity, default_of: Option<Name> },
    /// Its containers request more in `total` than the whole pod.
    ContainersAbovePod { resource: Name, total: Quantity, request: Quantity },
    /// The limit of a `container`, or else the request of the pod, is above the pod's own limit.
    AbovePodLimit { container: Option<Name>, resource: Name, amount: Quantity, limit: Quantity },
    /// It, or a claim that is made for it, is outside the bounds of a LimitRange.
    OutsideLimitRange(Box<LimitBreach>),
    /// The ServiceAccount of this name does not exist.
    NoServiceAccount(Name),
    /// It does not meet what its namespace enforces.
    PodSecurity { policy: SecurityPolicy, violations: Vec<Violation> },
    /// A `quota` makes requests or limits mandatory that it lacks.
    QuotaUndeclared { quota: Name, undeclared: Vec<Undeclared> },
    /// A `quota` has no room for it, or for a `claim` that is made for it.
    QuotaExceeded { quota: Name, claim: Option<Name>, shortfalls: Vec<Shortfall> },
    /// A webhook that must be asked is down.
    WebhookDown(Box<WebhookDown>),
    /// Its name is still held by a pod that cannot end, since this node is not ready.
    PredecessorOnDeadNode(Name),
    /// The API server has refused such a pod, for a reason that berth does not model and that nothing shows to be mended.
    Reported(Message),
}

/// A webhook that fails closed, and whose Service has no ready pod.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WebhookDown {
    /// Its configuration.
    pub configuration: ObjectRef,
    /// Its position there.
    pub position: usize,
    /// Its name.
    pub webhook: Name,
    /// Its Service.
    pub service: ObjectRef,
}

/// One key of a quota that has too little left.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shortfall {
    /// Such as `requests.cpu`.
    pub key: Name,
    /// What one more needs.
    pub requested: Quantity,
    /// What is in use.
    pub used: Quantity,
    /// What is allowed.
    pub hard: Quantity,
}

/// A bound of a LimitRange that is not kept.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LimitBreach {
    /// The LimitRange.
    pub range: Name,
    /// The position of the entry in its `limits`.
    pub position: usize,
    /// What does not keep it.
    pub limited: Limited,
    /// The resource.
    pub resource: Name,
    /// Which bound.
    pub bound: Bound,
    /// Its value.
    pub value: Quantity,
    /// Whether the request or the limit is at fault.
    pub side: Side,
    /// That request or limit. `None` if the fault is that there is none.
    pub amount: Option<Quantity>,
}

/// What a LimitRange bounds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Limited {
    /// The container of this name.
    Container(Name),
    /// The pod as a whole.
    Pod,
    /// The claim of this name.
    Claim(Name),
}

/// A kind of bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    /// `min`.
    Min,
    /// `max`.
    Max,
    /// `maxLimitRequestRatio`.
    Ratio,
}
