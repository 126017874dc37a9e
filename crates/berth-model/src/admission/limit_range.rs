//! The defaults and bounds that a LimitRange sets for containers.

use super::AdmissionRefusal;
use crate::{
    Cluster, Name,
    api::{Container, LimitRange, LimitRangeItem, PodSpec},
};

pub(super) fn apply(cluster: &Cluster, namespace: &Name, spec: &mut PodSpec) -> Result<(), AdmissionRefusal> {
    let items = || {
        cluster.all_in::<LimitRange>(namespace).flat_map(|range| {
            range.spec.limits.iter().filter(|item| item.kind == "Container").map(|item| (&range.metadata.name, item))
        })
    };
    for (_, item) in items() {
        // The API server fills a LimitRange's own gaps in this order.
        let mut limits = item.default.clone();
        limits.fill_from(&item.max);
        let mut requests = item.default_request.clone();
        requests.fill_from(&limits);
        requests.fill_from(&item.min);
        for container in spec.all_containers_mut() {
            container.resources.limits.fill_from(&limits);
            container.resources.requests.fill_from(&requests);
        }
    }
    items().try_for_each(|(range, item)| spec.all_containers().try_for_each(|container| check(range, item, container)))
}

fn check(range: &Name, item: &LimitRangeItem, container: &Container) -> Result<(), AdmissionRefusal> {
    for (resource, &amount) in container.resources.requests.iter().chain(container.resources.limits.iter()) {
        let below = item.min.get(resource).filter(|min| amount < **min);
        let above = item.max.get(resource).filter(|max| amount > **max);
        if let Some(&bound) = below.or(above) {
            let (range, container, resource) = (range.clone(), container.name.clone(), resource.clone());
            return Err(AdmissionRefusal::OutsideLimitRange { range, container, resource, amount, bound });
        }
    }
    Ok(())
}
