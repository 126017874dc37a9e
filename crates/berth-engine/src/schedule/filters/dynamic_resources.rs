//! Keeps a pod to the nodes on which all of its device claims can be served.

use berth_model::api::{AllocatedDevice, Allocation, DeviceId, Pod, ResourceClaim, ResourceSlice};
use berth_model::{Cluster, Coverage, Feature, Kind};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::filter::Filter;
use crate::schedule::devices::{
    self, Allocator, DeviceBlocker, DeviceDoubt, DeviceReason, ExtendedRequest, Offers, PodClaim, Request, Selection,
};
use crate::schedule::{Amounts, Blocker, NodeInfo, Reason, State};

pub struct DynamicResources<'a> {
    state: &'a State,
    pod: &'a Pod,
    claims: Vec<PodClaim>,
    /// Those of the claims that have no devices yet.
    requests: Vec<Request>,
    extended: Vec<ExtendedRequest>,
    /// Preemption takes no device away, so this holds whatever pods are supposed to leave.
    held: FxHashMap<DeviceId, &'a ResourceClaim>,
}

impl<'a> DynamicResources<'a> {
    pub fn pre_filter(state: &'a State, pod: &'a Pod, blockers: &mut Vec<Blocker>) -> Option<Self> {
        let cluster = state.cluster();
        // Nearly every cluster is spared the rest.
        if cluster.coverage(Kind::DeviceClass) != Coverage::Present || !is_readable(cluster, pod) {
            return None;
        }
        match Self::new(state, pod) {
            Ok(filter) => filter,
            Err(blocker) => {
                // A pod whose claims are not there does not get as far as any PreFilter.
                let before_filters = blockers.iter().take_while(|other| other.plugin().is_none()).count();
                let position = if blocker.is_of_pre_filter() { blockers.len() } else { before_filters };
                blockers.insert(position, Blocker::Devices(blocker));
                None
            }
        }
    }

    fn new(state: &'a State, pod: &'a Pod) -> Result<Option<Self>, DeviceBlocker> {
        let cluster = state.cluster();
        let claims: Vec<_> =
            pod.spec.resource_claims.iter().map(|wanted| PodClaim::find(cluster, pod, wanted)).try_collect()?;
        let claims = claims.into_iter().unique_by(|found| found.claim.metadata.name.clone()).collect_vec();
        let mut requests = Vec::new();
        for claim in &claims {
            if !claim.is_reserved_for(pod) && !pod.node_name.is_empty() {
                return Err(DeviceBlocker::Bypassed(claim.name.clone()));
            }
            if !claim.is_reserved_for(pod) && claim.claim.status.reserved_for.len() >= ResourceClaim::MAX_CONSUMERS {
                return Err(DeviceBlocker::ClaimFull(claim.name.clone()));
            }
            if !claim.is_allocated() {
                requests.extend(Request::all_of(cluster, claim)?);
            }
        }
        let extended = devices::extended_requests(cluster, &Amounts::asked_by(pod));
        if claims.is_empty() && extended.is_empty() {
            return Ok(None);
        }
        let held =
            cluster.all::<ResourceClaim>().flat_map(|claim| claim.held_devices().map(move |id| (id, claim.as_ref())));
        Ok(Some(Self { state, pod, claims, requests, extended, held: held.collect() }))
    }

    /// The pod's claims as they would be stored once it is on a node that passes.
    pub fn plan(&self, node: &NodeInfo) -> Vec<ResourceClaim> {
        self.allocate(node).unwrap_or_default()
    }

    fn allocate(&self, node: &NodeInfo) -> Result<Vec<ResourceClaim>, DeviceReason> {
        let (cluster, index) = (self.state.cluster(), self.state.devices());
        let (mut claims, mut requests) = (self.claims.clone(), self.requests.clone());
        let mut extended = self.extended.iter().filter(|wanted| node.allocatable.get(&wanted.resource) == 0).peekable();
        if extended.peek().is_some() {
            let claim = PodClaim::of_extended(cluster, self.pod, extended);
            // Its classes have just been found.
            requests.extend(Request::all_of(cluster, &claim).unwrap_or_default());
            claims.push(claim);
        }
        let offers = if requests.is_empty() { Offers::default() } else { Offers::on(&node.node, cluster, index) };
        let picks = Allocator::new(&requests, &offers, &self.held, index).allocate()?;
        let stored = claims.iter().map(|claim| {
            let mut stored = claim.reserved_for(self.pod);
            let allocation = stored.status.allocation.get_or_insert_with(|| {
                let own = picks.iter().filter(|pick| requests[pick.request].is_of(claim)).collect_vec();
                let mut allocation = Allocation::default();
                for pick in &own {
                    let DeviceId { driver, pool, device } = offers.devices[pick.device].id.clone();
                    let admin_access = requests[pick.request].alternatives[pick.alternative].demand.admin_access;
                    allocation.devices.results.push(AllocatedDevice { driver, pool, device, admin_access });
                }
                allocation.node_selector =
                    offers.reach_of(&own.iter().map(|pick| pick.device).collect_vec(), &node.node);
                allocation
            });
            if allocation.node_selector.as_ref().is_some_and(|selector| !devices::reaches(selector, &node.node)) {
                return Err(DeviceReason::Elsewhere(claim.name.clone()));
            }
            Ok(stored)
        });
        stored.collect()
    }
}

impl Filter for DynamicResources<'_> {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        reasons.extend(self.allocate(node).err().map(|reason| Reason::Devices(reason.into())));
    }
}

/// Whether the input holds all that a pod's devices depend on.
fn is_readable(cluster: &Cluster, pod: &Pod) -> bool {
    let has = |kind| cluster.coverage(kind) == Coverage::Present;
    let is_told = |wanted| match PodClaim::find(cluster, pod, wanted) {
        Err(DeviceBlocker::ClaimMissing(_)) => has(Kind::ResourceClaim),
        // The first format of a snapshot has only the name that the pod gives a claim.
        Err(DeviceBlocker::TemplateMissing(name)) => has(Kind::ResourceClaimTemplate) && !name.is_empty(),
        _ => true,
    };
    cluster.features().has(Feature::DeviceClaims)
        && has(Kind::DeviceClass)
        && has(Kind::ResourceSlice)
        && cluster.coverage(Kind::ResourceClaim) != Coverage::Unreadable
        && pod.spec.resource_claims.iter().all(is_told)
}

/// What berth cannot tell of the devices of a pod, or of its successor.
pub fn device_doubts(state: &State, pod: &Pod) -> Vec<DeviceDoubt> {
    let cluster = state.cluster();
    let extended = devices::extended_requests(cluster, &Amounts::asked_by(pod));
    if pod.spec.resource_claims.is_empty() && extended.is_empty() {
        return vec![];
    }
    let has_claim =
        |other: &Pod| !other.node_name.is_empty() && other.is_active() && !other.spec.resource_claims.is_empty();
    let lacks_claims = cluster.coverage(Kind::ResourceClaim) == Coverage::Absent
        && cluster.all::<Pod>().any(|other| !other.is_manifest() && has_claim(other));
    if lacks_claims || !is_readable(cluster, pod) {
        return vec![DeviceDoubt::Unread];
    }
    let claims = pod.spec.resource_claims.iter().flat_map(|wanted| PodClaim::find(cluster, pod, wanted));
    let claims = claims.chain([PodClaim::of_extended(cluster, pod, extended.iter())]);
    let requests = claims.flat_map(|claim| Request::all_of(cluster, &claim).unwrap_or_default());
    let mut doubts = Vec::new();
    for alternative in requests.flat_map(|request| request.alternatives) {
        for slice in cluster.all::<ResourceSlice>() {
            let selections = state.devices().select(&alternative.expressions, slice);
            for (selection, device) in selections.iter().zip(slice.spec.devices.iter()) {
                if let Selection::Unknown(position) = selection {
                    doubts.push(DeviceDoubt::Selector(alternative.expressions[*position].clone()));
                } else if selection.is_selected() && device.allow_multiple_allocations && !device.capacity.is_empty() {
                    doubts.push(DeviceDoubt::SharedCapacity(alternative.demand.device_class_name.clone()));
                }
            }
        }
    }
    doubts.into_iter().unique().collect()
}
