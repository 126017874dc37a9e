//! Shares one node's devices out among a pod's requests, depth first and with backtracking.

use std::sync::Arc;

use berth_model::api::{Device, DeviceClass, DeviceConstraint, DeviceDemand, DeviceId, ResourceClaim};
use berth_model::{Cluster, Name, PodRef, Quantity};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::claims::PodClaim;
use super::facts::{DeviceBlocker, DeviceError, DeviceFault, DeviceReason, Shortage};
use super::index::DeviceIndex;
use super::offers::{Offer, Offers};
use super::selector::Selection;

/// The search on one node is given up after this many looks at a device. The scheduler's bound is ten seconds.
const MAX_STEPS: usize = 50_000;
/// Each device that is picked costs a level of recursion.
const MAX_PICKS: usize = 256;

/// One request of a claim that has no devices yet.
#[derive(Clone)]
pub(in crate::schedule) struct Request {
    pub claim: PodClaim,
    name: Name,
    pub alternatives: Vec<Alternative>,
}

#[derive(Clone)]
pub(in crate::schedule) struct Alternative {
    /// The request's name, and after a slash its own, if it has one.
    name: Name,
    pub demand: DeviceDemand,
    /// The class's selectors, and then its own.
    pub expressions: Arc<[Name]>,
    of_class: usize,
}

/// One device, given to one alternative of one request. All three are positions.
#[derive(Clone, Copy)]
pub(in crate::schedule) struct Pick {
    pub request: usize,
    pub alternative: usize,
    pub device: usize,
}

pub(in crate::schedule) struct Allocator<'a> {
    requests: &'a [Request],
    offers: &'a Offers<'a>,
    /// The devices that other claims hold.
    held: &'a FxHashMap<DeviceId, &'a ResourceClaim>,
    /// By request, alternative and device.
    selections: Vec<Vec<Vec<Selection>>>,
    picks: Vec<Pick>,
    steps: usize,
}

impl Request {
    pub fn all_of(cluster: &Cluster, claim: &PodClaim) -> Result<Vec<Self>, DeviceBlocker> {
        let alternative = |request: &Name, demand: &DeviceDemand| {
            let name =
                if demand.name.is_empty() { request.clone() } else { format!("{request}/{}", demand.name).into() };
            let Some(class) = cluster.get::<DeviceClass>(&demand.device_class_name) else {
                return Err(DeviceBlocker::ClassMissing { request: name, class: demand.device_class_name.clone() });
            };
            let selectors = class.spec.selectors.iter().chain(&demand.selectors);
            let expressions = selectors.map(|selector| selector.cel.expression.clone()).collect();
            Ok(Alternative { name, demand: demand.clone(), expressions, of_class: class.spec.selectors.len() })
        };
        let requests = claim.claim.spec.devices.requests.iter().map(|request| {
            let alternatives = request.alternatives().map(|demand| alternative(&request.name, demand)).try_collect()?;
            Ok(Self { claim: claim.clone(), name: request.name.clone(), alternatives })
        });
        requests.collect()
    }

    pub fn is_of(&self, claim: &PodClaim) -> bool {
        Arc::ptr_eq(&self.claim.claim, &claim.claim)
    }
}

impl<'a> Allocator<'a> {
    pub fn new(
        requests: &'a [Request],
        offers: &'a Offers<'a>,
        held: &'a FxHashMap<DeviceId, &'a ResourceClaim>,
        index: &DeviceIndex,
    ) -> Self {
        let select = |request: &Request| {
            request.alternatives.iter().map(|alternative| offers.select(index, &alternative.expressions)).collect()
        };
        Self { requests, offers, held, selections: requests.iter().map(select).collect(), picks: vec![], steps: 0 }
    }

    pub fn allocate(mut self) -> Result<Vec<Pick>, DeviceReason> {
        self.check_sizes()?;
        if self.serve(0)? { Ok(self.picks) } else { Err(self.explain()) }
    }

    /// Before it searches, the scheduler counts the devices that each claim needs at the least.
    fn check_sizes(&self) -> Result<(), DeviceReason> {
        let mut least = 0_usize;
        for (request, Request { claim, alternatives, .. }) in self.requests.iter().enumerate() {
            let size = |alternative: usize| match alternatives[alternative].demand.count() {
                Some(count) => Ok(count),
                None => self.all_matching(request, alternative).map(|devices| devices.len()),
            };
            let sizes: Vec<_> = (0..alternatives.len()).map(size).try_collect()?;
            least = least.saturating_add(sizes.into_iter().min().unwrap_or_default());
            if self.requests.get(request + 1).is_some_and(|next| next.is_of(claim)) {
                continue;
            }
            if least > ResourceClaim::MAX_DEVICES {
                return Err(self.error(request, 0, DeviceFault::TooMany(least)));
            }
            least = 0;
        }
        Ok(())
    }

    /// Serves this request and all later ones.
    fn serve(&mut self, request: usize) -> Result<bool, DeviceReason> {
        let Some(Request { alternatives, claim, .. }) = self.requests.get(request) else { return Ok(true) };
        let so_far = self.picks.iter().filter(|pick| self.requests[pick.request].is_of(claim)).count();
        for (alternative, Alternative { demand, .. }) in alternatives.iter().enumerate() {
            let is_served = match demand.count() {
                Some(count) if so_far.saturating_add(count) > ResourceClaim::MAX_DEVICES => false,
                Some(count) => self.pick_some(Pick { request, alternative, device: 0 }, count)?,
                None => self.pick_all(request, alternative)?,
            };
            if is_served {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Picks `count` devices from `first` on. Their order makes no difference, so each set is tried once.
    fn pick_some(&mut self, first: Pick, count: usize) -> Result<bool, DeviceReason> {
        if count == 0 {
            return self.serve(first.request + 1);
        }
        let free = (first.device..self.offers.devices.len()).map(|device| Pick { device, ..first });
        let free = free.filter(|pick| self.is_free(*pick)).collect_vec();
        let mut left = free.iter().filter(|pick| self.selection(**pick).is_selected()).count();
        for pick in free {
            self.count_step()?;
            if !self.selects(pick)? {
                continue;
            }
            if let Some(repeated) = &self.offers.pools[self.offer(pick).pool].repeated {
                return Err(self.error(pick.request, pick.alternative, DeviceFault::RepeatedDevice(repeated.clone())));
            }
            if left >= count && self.is_usable(pick) && self.keeps_constraints(pick) {
                self.picks.push(pick);
                if self.pick_some(Pick { device: pick.device + 1, ..pick }, count - 1)? {
                    return Ok(true);
                }
                self.picks.pop();
            }
            left -= 1;
        }
        Ok(false)
    }

    fn pick_all(&mut self, request: usize, alternative: usize) -> Result<bool, DeviceReason> {
        let (all, before) = (self.all_matching(request, alternative)?, self.picks.len());
        for &pick in &all {
            self.count_step()?;
            if !self.is_free(pick) || !self.is_usable(pick) {
                break;
            }
            if !self.keeps_constraints(pick) {
                return Err(self.error(
                    request,
                    alternative,
                    DeviceFault::AllBreakConstraint(self.offer(pick).id.clone()),
                ));
            }
            self.picks.push(pick);
        }
        if !all.is_empty() && self.picks.len() == before + all.len() && self.serve(request + 1)? {
            return Ok(true);
        }
        self.picks.truncate(before);
        Ok(false)
    }

    fn all_matching(&self, request: usize, alternative: usize) -> Result<Vec<Pick>, DeviceReason> {
        if let Some(pool) = self.offers.pools.iter().find(|pool| !pool.is_complete || pool.repeated.is_some()) {
            let (driver, name) = (pool.slices[0].spec.driver.clone(), pool.slices[0].spec.pool.name.clone());
            let fault = DeviceFault::PoolUnsettled { driver, pool: name, is_invalid: pool.is_complete };
            return Err(self.error(request, alternative, fault));
        }
        let mut matching = Vec::new();
        for pick in self.every_pick(request, alternative) {
            if self.selects(pick)? {
                matching.push(pick);
            }
        }
        Ok(matching)
    }

    fn every_pick(&self, request: usize, alternative: usize) -> impl Iterator<Item = Pick> + use<> {
        (0..self.offers.devices.len()).map(move |device| Pick { request, alternative, device })
    }

    fn count_step(&mut self) -> Result<(), DeviceReason> {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.picks.len() > MAX_PICKS { Err(DeviceReason::TooManyWays) } else { Ok(()) }
    }

    fn offer(&self, pick: Pick) -> &'a Offer<'a> {
        &self.offers.devices[pick.device]
    }

    fn alternative(&self, pick: Pick) -> &'a Alternative {
        &self.requests[pick.request].alternatives[pick.alternative]
    }

    fn selection(&self, pick: Pick) -> &Selection {
        &self.selections[pick.request][pick.alternative][pick.device]
    }

    fn error(&self, request: usize, alternative: usize, cause: DeviceFault) -> DeviceReason {
        let Request { claim, name, alternatives } = &self.requests[request];
        let name = alternatives.get(alternative).map_or(name, |alternative| &alternative.name);
        DeviceReason::Error(Arc::new(DeviceError { claim: claim.name.clone(), request: name.clone(), cause }))
    }

    fn selects(&self, pick: Pick) -> Result<bool, DeviceReason> {
        let Selection::NoSuchKey(position, key) = self.selection(pick) else {
            return Ok(self.selection(pick).is_selected());
        };
        let Alternative { demand, of_class, .. } = self.alternative(pick);
        let (class, position) = match position.checked_sub(*of_class) {
            Some(own) => (None, own),
            None => (Some(demand.device_class_name.clone()), *position),
        };
        let fault = DeviceFault::NoSuchKey { class, position, device: self.offer(pick).id.clone(), key: key.clone() };
        Err(self.error(pick.request, pick.alternative, fault))
    }

    fn is_free(&self, pick: Pick) -> bool {
        let mut rivals = self.picks.iter().filter(|other| other.device == pick.device);
        if self.alternative(pick).demand.admin_access {
            return !rivals.any(|other| self.requests[other.request].is_of(&self.requests[pick.request].claim));
        }
        let offer = self.offer(pick);
        offer.device.allow_multiple_allocations || (rivals.next().is_none() && !self.held.contains_key(&offer.id))
    }

    fn is_tolerated(&self, pick: Pick) -> bool {
        self.offer(pick).taints.iter().all(|taint| self.alternative(pick).demand.tolerates(taint))
    }

    fn is_usable(&self, pick: Pick) -> bool {
        let capacity = &self.offer(pick).device.capacity;
        let mut wanted = self.alternative(pick).demand.capacity.requests.iter();
        self.is_tolerated(pick)
            && wanted.all(|(name, amount)| capacity.get(name).is_some_and(|offered| offered.value >= *amount))
            && self.has_counters_for(self.offer(pick))
    }

    /// The partitions of one physical device draw on the same counters.
    fn has_counters_for(&self, offer: &Offer<'_>) -> bool {
        let slices = &self.offers.pools[offer.pool].slices;
        let is_counted = |id: &DeviceId| {
            *id == offer.id || self.held.contains_key(id) || self.picks.iter().any(|pick| self.offer(*pick).id == *id)
        };
        let drawn = |device: &Device, set: &Name, counter: &Name| -> Quantity {
            let uses = device.consumes_counters.iter().filter(|used| used.counter_set == *set);
            uses.filter_map(|used| used.counters.get(counter)).map(|amount| amount.value).sum()
        };
        offer.device.consumes_counters.iter().all(|used| {
            let set =
                slices.iter().flat_map(|slice| &slice.spec.shared_counters).find(|set| set.name == used.counter_set);
            used.counters.keys().all(|counter| {
                let devices = slices
                    .iter()
                    .flat_map(|slice| slice.spec.devices.iter().filter(|device| is_counted(&slice.id_of(device))));
                let total: Quantity = devices.map(|device| drawn(device, &used.counter_set, counter)).sum();
                set.and_then(|set| set.counters.get(counter)).is_some_and(|available| total <= available.value)
            })
        })
    }

    fn keeps_constraints(&self, pick: Pick) -> bool {
        let claim = &self.requests[pick.request].claim;
        let covers = |constraint: &DeviceConstraint, pick: Pick| {
            let (request, named) = (&self.requests[pick.request], &constraint.requests);
            request.is_of(claim)
                && (named.is_empty() || named.contains(&request.name) || named.contains(&self.alternative(pick).name))
        };
        claim.claim.spec.devices.constraints.iter().filter(|constraint| covers(constraint, pick)).all(|constraint| {
            let value_of =
                |pick: Pick| self.offer(pick).device.attribute(&self.offer(pick).id.driver, constraint.attribute());
            let must_match = constraint.distinct_attribute.is_empty();
            let mut others = self.picks.iter().filter(|other| covers(constraint, **other));
            value_of(pick).is_some() && others.all(|other| (value_of(*other) == value_of(pick)) == must_match)
        })
    }

    /// Why the search has failed.
    fn explain(&self) -> DeviceReason {
        let is_skipped = |position: usize| self.offers.devices.iter().all(|offer| offer.pool != position);
        let mut skipped = self.offers.pools.iter().enumerate().filter(|(position, _)| is_skipped(*position));
        if let Some(repeated) = skipped.find_map(|(_, pool)| pool.repeated.as_ref()) {
            return DeviceReason::InvalidPool(repeated.pool.clone());
        }
        for (request, Request { alternatives, .. }) in self.requests.iter().enumerate() {
            let shortages: Option<Vec<_>> =
                (0..alternatives.len()).map(|alternative| self.shortage(request, alternative)).collect();
            if let Some(nearest) = shortages.into_iter().flatten().min_by_key(|shortage| shortage.matching == 0) {
                return DeviceReason::Shortage(nearest);
            }
        }
        let constraints = self.requests.iter().flat_map(|request| &request.claim.claim.spec.devices.constraints);
        DeviceReason::Conflict { attributes: constraints.map(DeviceConstraint::attribute).unique().cloned().collect() }
    }

    /// `None` if the alternative could be served by itself.
    fn shortage(&self, request: usize, alternative: usize) -> Option<Shortage> {
        let Alternative { demand, of_class, .. } = &self.requests[request].alternatives[alternative];
        let all = || self.every_pick(request, alternative);
        let matching = all().filter(|pick| self.selection(*pick).is_selected()).collect_vec();
        let (free, held): (Vec<Pick>, Vec<Pick>) = matching.iter().partition(|pick| self.is_free(**pick));
        if free.iter().filter(|pick| self.is_usable(**pick)).count() >= demand.count().unwrap_or(matching.len().max(1))
        {
            return None;
        }
        let claims = held.iter().filter_map(|pick| self.held.get(&self.offer(*pick).id));
        let holders = claims.flat_map(|claim| {
            let pods = claim.status.reserved_for.iter();
            pods.map(|pod| PodRef { namespace: claim.metadata.namespace.clone(), name: pod.name.clone() })
        });
        let is_of_class =
            |pick: &Pick| !matches!(self.selection(*pick), Selection::Refused(position) if position < of_class);
        Some(Shortage {
            class: demand.device_class_name.clone(),
            wanted: demand.count(),
            of_class: all().filter(is_of_class).count(),
            matching: matching.len(),
            held: held.len(),
            tainted: free.iter().filter(|pick| !self.is_tolerated(**pick)).count(),
            holders: holders.sorted().dedup().collect(),
        })
    }
}
