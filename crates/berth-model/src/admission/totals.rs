//! What a whole pod requests, and is limited to.

use crate::{
    Quantity,
    api::{PodSpec, Side, resource},
};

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
    let (mut sidecars, mut peak) = (Quantity::default(), Quantity::default());
    for container in &spec.init_containers {
        let running = sidecars + container.resources.amount(side, name);
        peak = peak.max(running);
        if container.is_sidecar() {
            sidecars = running;
        }
    }
    let others: Quantity = spec.containers.iter().map(|container| container.resources.amount(side, name)).sum();
    Some(peak.max(sidecars + others))
}
