//! What a placed pod holds of a resource, which during an in-place resize is not what its spec says.

use berth_model::api::{Condition, Container, ContainerStatus, Pod, resource};
use berth_model::{Feature, Features, Quantity};

/// Without its overhead.
pub(super) fn held(pod: &Pod, name: &str, features: Features) -> Quantity {
    if let Some(&asked) = pod.spec.resources.requests.get(name)
        && resource::is_pod_level(name)
    {
        return granted_to_pod(pod, name).map_or(asked, |granted| larger(pod, granted, asked));
    }
    if features.has(Feature::ResizeByTotals) {
        return largest_total(pod, name);
    }
    if !features.has(Feature::InPlaceResize) {
        return pod.spec.peak_request(name, |container| container.request(name)).0;
    }
    pod.spec.peak_request(name, |container| held_by_container(pod, container, name)).0
}

pub(super) fn held_by_container(pod: &Pod, container: &Container, name: &str) -> Quantity {
    let Some(status) = status_of(pod, container) else { return container.request(name) };
    let granted = actual(status, name).max(status.allocated_resources.get(name).copied());
    larger(pod, granted.unwrap_or_default(), container.request(name))
}

fn largest_total(pod: &Pod, name: &str) -> Quantity {
    let total = |granted: &dyn Fn(&ContainerStatus) -> Option<Quantity>| {
        let of = |container: &Container| status_of(pod, container).and_then(granted).unwrap_or(container.request(name));
        pod.spec.peak_request(name, of).0
    };
    let allocated = |status: &ContainerStatus| status.allocated_resources.get(name).copied();
    let of_containers = || total(&allocated).max(total(&|status| actual(status, name).or(allocated(status))));
    larger(pod, granted_to_pod(pod, name).unwrap_or_else(of_containers), total(&|_| None))
}

fn granted_to_pod(pod: &Pod, name: &str) -> Option<Quantity> {
    pod.status.resources.as_ref()?.requests.get(name).max(pod.status.allocated_resources.get(name)).copied()
}

fn status_of<'a>(pod: &'a Pod, container: &Container) -> Option<&'a ContainerStatus> {
    pod.status.containers().find(|status| status.name == container.name && status.resources.is_some())
}

fn actual(status: &ContainerStatus, name: &str) -> Option<Quantity> {
    status.resources.as_ref()?.requests.get(name).copied()
}

/// What the kubelet has refused is not held.
fn larger(pod: &Pod, granted: Quantity, asked: Quantity) -> Quantity {
    let is_refused =
        pod.status.condition(Condition::RESIZE_PENDING).is_some_and(|resize| resize.reason == "Infeasible");
    if is_refused { granted } else { granted.max(asked) }
}
