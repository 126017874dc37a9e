//! The defaults and bounds that a LimitRange sets for containers, pods and claims.

use super::totals::total;
use super::{Bound, LimitBreach, Limited};
use crate::api::{LimitRange, LimitRangeItem, LimitType, PersistentVolumeClaim, PodSpec, Side};
use crate::{Cluster, Name, Quantity};

/// One entry of a LimitRange's `limits`.
#[derive(Clone, Copy)]
struct Entry<'a> {
    range: &'a Name,
    position: usize,
    item: &'a LimitRangeItem,
}

fn entries<'a>(cluster: &'a Cluster, namespace: &Name, kind: LimitType) -> impl Iterator<Item = Entry<'a>> + use<'a> {
    let all = cluster.all_in::<LimitRange>(namespace).flat_map(|range| {
        let items = range.spec.limits.iter().enumerate();
        items.map(|(position, item)| Entry { range: &range.metadata.name, position, item })
    });
    all.filter(move |entry| entry.item.kind == kind)
}

pub(super) fn apply_defaults(cluster: &Cluster, namespace: &Name, spec: &mut PodSpec) {
    for entry in entries(cluster, namespace, LimitType::Container) {
        let (limits, requests) = (entry.item.default_limits(), entry.item.default_requests());
        for container in spec.all_containers_mut() {
            container.resources.limits.fill_from(&limits);
            container.resources.requests.fill_from(&requests);
        }
    }
}

/// The LimitRange whose default a limit is, if any.
pub(super) fn source_of(cluster: &Cluster, namespace: &Name, resource: &str, limit: Quantity) -> Option<Name> {
    let mut entries = entries(cluster, namespace, LimitType::Container);
    entries.find(|entry| entry.item.default_limits().get(resource) == Some(&limit)).map(|entry| entry.range.clone())
}

pub(super) fn check_pod(cluster: &Cluster, namespace: &Name, spec: &PodSpec) -> Result<(), Box<LimitBreach>> {
    for entry in entries(cluster, namespace, LimitType::Container) {
        for container in spec.all_containers() {
            let amount = |side, name: &str| container.resources.of(side).get(name).copied();
            entry.check(&Limited::Container(container.name.clone()), amount)?;
        }
    }
    for entry in entries(cluster, namespace, LimitType::Pod) {
        entry.check(&Limited::Pod, |side, name| total(spec, side, name))?;
    }
    Ok(())
}

/// Whether a new claim is within the bounds of its namespace.
pub fn check_claim(cluster: &Cluster, claim: &PersistentVolumeClaim) -> Result<(), Box<LimitBreach>> {
    for entry in entries(cluster, &claim.metadata.namespace, LimitType::PersistentVolumeClaim) {
        // A claim's limits count for nothing, so its request stands for both.
        entry
            .check(&Limited::Claim(claim.name().clone()), |_, name| claim.spec.resources.requests.get(name).copied())?;
    }
    Ok(())
}

impl Entry<'_> {
    fn check(
        self,
        limited: &Limited,
        amount_of: impl Fn(Side, &str) -> Option<Quantity>,
    ) -> Result<(), Box<LimitBreach>> {
        let bounds = [
            (Bound::Min, &self.item.min),
            (Bound::Max, &self.item.max),
            (Bound::Ratio, &self.item.max_limit_request_ratio),
        ];
        for (bound, values) in bounds {
            for (resource, &value) in values.iter() {
                let (request, limit) = (amount_of(Side::Requests, resource), amount_of(Side::Limits, resource));
                if let Some((side, amount)) = breach_of(bound, value, request, limit) {
                    let (range, limited, resource) = (self.range.clone(), limited.clone(), resource.clone());
                    return Err(Box::new(LimitBreach {
                        range,
                        position: self.position,
                        limited,
                        resource,
                        bound,
                        value,
                        side,
                        amount,
                    }));
                }
            }
        }
        Ok(())
    }
}

/// The side at fault, and its amount unless the fault is that it has none.
fn breach_of(
    bound: Bound,
    value: Quantity,
    request: Option<Quantity>,
    limit: Option<Quantity>,
) -> Option<(Side, Option<Quantity>)> {
    match (bound, request, limit) {
        (Bound::Min | Bound::Ratio, None, _) => Some((Side::Requests, None)),
        (Bound::Max | Bound::Ratio, _, None) => Some((Side::Limits, None)),
        (Bound::Min, Some(amount), _) if amount < value => Some((Side::Requests, request)),
        (Bound::Min, _, Some(amount)) if amount < value => Some((Side::Limits, limit)),
        (Bound::Max, Some(amount), _) if amount > value => Some((Side::Requests, request)),
        (Bound::Max, _, Some(amount)) if amount > value => Some((Side::Limits, limit)),
        (Bound::Ratio, Some(amount), _) if amount.is_zero() => Some((Side::Requests, None)),
        (Bound::Ratio, _, Some(amount)) if amount.is_zero() => Some((Side::Limits, None)),
        (Bound::Ratio, Some(low), Some(high)) if exceeds_ratio(low, high, value) => Some((Side::Limits, limit)),
        _ => None,
    }
}

#[expect(clippy::cast_precision_loss, reason = "the API server's own arithmetic, which decides the ties")]
fn exceeds_ratio(request: Quantity, limit: Quantity, ratio: Quantity) -> bool {
    limit.milli() as f64 / request.milli() as f64 * 1000.0 > ratio.milli() as f64
}
