//! Why a pod is not created.

use crate::{Kind, Name, Quantity};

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
    /// A container requests more than its limit.
    RequestAboveLimit { container: Name, resource: Name, request: Quantity, limit: Quantity },
    /// Its containers request more in `total` than the whole pod.
    ContainersAbovePod { resource: Name, total: Quantity, request: Quantity },
    /// A container's `amount` is beyond a `bound` of a LimitRange, which is its minimum or its maximum.
    OutsideLimitRange { range: Name, container: Name, resource: Name, amount: Quantity, bound: Quantity },
}
