//! The device claims of a pod, from before they exist until it has gone.

use std::sync::Arc;

use berth_model::api::{
    Consumer, DeviceClass, DeviceDemand, DeviceRequest, ObjectMeta, Pod, PodResourceClaim, ResourceClaim,
    ResourceClaimSpec, ResourceClaimTemplate, resource,
};
use berth_model::{Cluster, Feature, Kind, Name, ObjectRef};
use itertools::Itertools;

use super::facts::DeviceBlocker;
use crate::schedule::requests::Amounts;

/// A claim that a pod uses.
#[derive(Clone)]
pub(in crate::schedule) struct PodClaim {
    /// Its own name, or while it does not exist, the name that the pod gives it.
    pub name: Name,
    pub claim: Arc<ResourceClaim>,
}

/// An extended resource that a pod asks for, and that a class of devices can serve.
pub(in crate::schedule) struct ExtendedRequest {
    pub resource: Name,
    class: Name,
    count: usize,
}

impl PodClaim {
    /// Looks one up, or makes it from its template as the controller would.
    pub fn find(cluster: &Cluster, pod: &Pod, wanted: &PodResourceClaim) -> Result<Self, DeviceBlocker> {
        let made = pod.status.resource_claim_statuses.iter().find(|made| made.name == wanted.name);
        let name = &made.unwrap_or(wanted).resource_claim_name;
        if name.is_empty() {
            let name = &wanted.resource_claim_template_name;
            let template = cluster.get_in::<ResourceClaimTemplate>(pod.namespace(), name);
            let template = template.ok_or_else(|| DeviceBlocker::TemplateMissing(name.clone()))?;
            return Ok(Self::made_for(cluster, pod, &wanted.name, &template.spec.spec));
        }
        match cluster.get_in::<ResourceClaim>(pod.namespace(), name) {
            None => Err(DeviceBlocker::ClaimMissing(name.clone())),
            Some(claim) if claim.metadata.is_terminating() => Err(DeviceBlocker::ClaimTerminating(name.clone())),
            Some(claim) => Ok(Self { name: name.clone(), claim: claim.clone() }),
        }
    }

    /// The one that the scheduler makes for extended resources.
    pub fn of_extended<'a>(cluster: &Cluster, pod: &Pod, wanted: impl Iterator<Item = &'a ExtendedRequest>) -> Self {
        let mut spec = ResourceClaimSpec::default();
        for ExtendedRequest { resource, class, count } in wanted {
            let demand = DeviceDemand { device_class_name: class.clone(), count: *count, ..DeviceDemand::default() };
            spec.devices.requests.push(DeviceRequest {
                name: resource.clone(),
                exactly: Some(demand),
                first_available: vec![],
            });
        }
        Self::made_for(cluster, pod, &"extended-resources".into(), &spec)
    }

    fn made_for(cluster: &Cluster, pod: &Pod, name: &Name, spec: &ResourceClaimSpec) -> Self {
        // No real name has a slash.
        let own_name = format!("{}/{name}", pod.name()).into();
        let claim = cluster.get_in::<ResourceClaim>(pod.namespace(), &own_name).cloned().unwrap_or_else(|| {
            let metadata = ObjectMeta {
                name: own_name,
                namespace: pod.namespace().clone(),
                owner_references: vec![pod.metadata.as_controller(Kind::Pod)],
                ..ObjectMeta::default()
            };
            Arc::new(ResourceClaim { metadata, spec: spec.clone(), ..ResourceClaim::default() })
        });
        Self { name: name.clone(), claim }
    }

    pub fn is_allocated(&self) -> bool {
        self.claim.status.allocation.is_some()
    }

    pub fn is_reserved_for(&self, pod: &Pod) -> bool {
        self.claim.status.reserved_for.contains(&consumer(pod))
    }

    /// The claim once the pod is among those that use it.
    pub fn reserved_for(&self, pod: &Pod) -> ResourceClaim {
        let mut claim = ResourceClaim::clone(&self.claim);
        if !self.is_reserved_for(pod) {
            claim.status.reserved_for.push(consumer(pod));
        }
        claim
    }
}

fn consumer(pod: &Pod) -> Consumer {
    Consumer { name: pod.name().clone(), uid: pod.metadata.uid.clone() }
}

pub(in crate::schedule) fn extended_requests(cluster: &Cluster, asked: &Amounts) -> Vec<ExtendedRequest> {
    if !cluster.features().has(Feature::ExtendedResourceDevices) {
        return vec![];
    }
    let extended = asked.iter().filter(|(name, _)| resource::is_extended(name));
    let requests = extended.filter_map(|(resource, count)| {
        let classes = cluster.all::<DeviceClass>().filter(|class| class.serves(&resource));
        // Of several, it is the newest, and then the first by name.
        let class = classes.min_by_key(|class| std::cmp::Reverse(class.metadata.creation_timestamp))?;
        Some(ExtendedRequest { resource, class: class.metadata.name.clone(), count: count.try_into().ok()? })
    });
    requests.collect()
}

/// Takes a pod off its claims. A claim gives its devices back when its last pod has gone.
pub(in crate::schedule) fn release(cluster: &mut Cluster, pod: &Pod) {
    let gone = consumer(pod);
    let used =
        cluster.all_in::<ResourceClaim>(pod.namespace()).filter(|claim| claim.status.reserved_for.contains(&gone));
    for mut claim in used.map(|claim| ResourceClaim::clone(claim)).collect_vec() {
        claim.status.reserved_for.retain(|other| *other != gone);
        if claim.status.reserved_for.is_empty() {
            claim.status.allocation = None;
        }
        if claim.metadata.controller().is_some() && !claim.metadata.is_stored() {
            cluster.remove(&ObjectRef::new(Kind::ResourceClaim, &claim.metadata));
        } else {
            cluster.insert(claim);
        }
    }
}
