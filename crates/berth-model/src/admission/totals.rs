//! What a whole pod requests, and is limited to.

use crate::Quantity;
use crate::api::{Container, PodSpec, Side, resource};

/// The pod's own amount, or else the most that its containers have at one time. `None` if nothing sets one.
pub(super) fn total(spec: &PodSpec, side: Side, name: &str) -> Option<Quantity> {
    if resource::is_pod_level(name)
        && let Some(amount) = spec.resources.of(side).get(name)
    {
        return Some(*amount);
    }
    if !spec.all_containers().any(|container| container.resources.of(side).contains(name)) {
        return None;
    }
    let amount = |container: &Container| container.resources.amount(side, name);
    Some(spec.peak(amount, amount).0)
}
