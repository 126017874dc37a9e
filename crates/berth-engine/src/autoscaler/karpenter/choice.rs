//! The smallest machine type of a pool that holds a pod.

use berth_model::Name;
use berth_model::api::{Pod, label, resource};
use itertools::Itertools;

use super::catalog::Match;
use super::pool::{Offer, Pool, Stock};
use super::requirements::{Requirements, Values};
use crate::autoscaler::decision::{Decision, Limit, Refusal, Shortage, Unknown};
use crate::machine::GPU;
use crate::schedule::Amounts;

/// No cloud has a machine with more millicores, or more bytes of memory.
const LARGEST: [(&str, i64); 2] = [(resource::CPU, 896_000), (resource::MEMORY, 32 << 40)];
/// Resources that a provider gives to types whose names do not show it.
const PROVIDED: &[&str] = &["vpc.amazonaws.com/"];
/// Devices that the providers know of. Other devices need a `NodeOverlay`.
const DEVICES: &[&str] = &[GPU, "amd.com/gpu", "aws.amazon.com/neuron", "aws.amazon.com/neuroncore", "habana.ai/gaudi"];

pub(super) struct Choice<'a> {
    pub pool: &'a Pool,
    pub stock: &'a Stock,
    pub requirements: Requirements,
    pub pod: &'a Pod,
    /// The capacity of the pool's nodes, and their number.
    pub used: &'a Amounts,
    pub relaxes_min_values: bool,
    pub has_overlays: bool,
}

impl<'a> Choice<'a> {
    /// The type for pods that ask for `amounts` together, or why there is none.
    pub fn pick(&self, amounts: &Amounts) -> Result<&'a Offer, Decision> {
        // The size rules out most types, and costs less than their labels.
        let large_enough = || self.stock.offers.iter().filter(|offer| holds(offer, amounts) && self.allows(offer));
        let fitting = || large_enough().filter(|offer| self.port_clash(offer).is_none());
        let affordable = || fitting().filter(|offer| self.passed_limit(&offer.machine.capacity).is_none());
        if let Some(offer) = affordable().next() {
            return self.check_min_values(affordable).map(|()| offer);
        }
        let limits = fitting().filter_map(|offer| self.passed_limit(&offer.machine.capacity));
        if let Some(limit) =
            limits.reduce(
                |least, next| if next.resource == least.resource && next.needed < least.needed { next } else { least },
            )
        {
            return Err(Decision::Refuses(Refusal::AtLimit(limit)));
        }
        if let Some(clash) = large_enough().find_map(|offer| self.port_clash(offer)) {
            return Err(Decision::Refuses(clash));
        }
        Err(match self.unknown(amounts) {
            // Whatever the type is, it has at least what the pod asks for.
            Some(unknown) => self
                .passed_limit(amounts)
                .map_or(Decision::Unknown(unknown), |limit| Decision::Refuses(Refusal::AtLimit(limit))),
            None => Decision::Refuses(
                self.shortage(amounts).map_or(Refusal::NoMachine, |found| Refusal::TooSmall(Box::new(found))),
            ),
        })
    }

    fn matches(&self, offer: &Offer) -> Match<'_> {
        offer.machine.meets(self.pool.provider, &self.requirements)
    }

    fn allowed(&self) -> impl Iterator<Item = &'a Offer> {
        self.stock.offers.iter().filter(|offer| self.allows(offer))
    }

    fn allows(&self, offer: &Offer) -> bool {
        offer.machine.size.is_some() && self.matches(offer) == Match::Yes
    }

    fn passed_limit(&self, capacity: &Amounts) -> Option<Limit> {
        self.pool.object.spec.limits.iter().find_map(|(name, most)| {
            let most = if name == resource::CPU { most.milli() } else { most.value() };
            let needed = if name == Limit::NODES { 1 } else { capacity.get(name) };
            Some(Limit { is_cluster_wide: false, resource: name.clone(), used: self.used.get(name), most, needed })
                .filter(Limit::is_passed)
        })
    }

    fn port_clash(&self, offer: &Offer) -> Option<Refusal> {
        self.pod.spec.host_ports().find_map(|port| {
            let mut daemons =
                self.stock.daemons.iter().filter(|daemon| daemon.runs_on(self.pool.provider, &offer.machine));
            let holder = daemons.find(|daemon| daemon.pod.spec.host_ports().any(|held| held.clashes_with(port)))?;
            Some(Refusal::HostPort { port: port.clone(), holder: holder.pod.clone() })
        })
    }

    fn check_min_values<I: Iterator<Item = &'a Offer>>(&self, offers: impl Fn() -> I) -> Result<(), Decision> {
        if self.relaxes_min_values {
            return Ok(());
        }
        let written = self.pool.object.spec.template.spec.requirements.iter();
        for (key, wanted) in written.filter_map(|requirement| Some((&requirement.key, requirement.min_values?))) {
            let allowed = self.requirements.get(key).and_then(Values::finite).map(<[Name]>::len);
            let is_of_type = self.pool.provider.is_of_type(key);
            let shown = offers().filter_map(|offer| offer.machine.label(key)).unique().take(wanted).count();
            if !is_of_type || shown >= wanted {
                continue;
            }
            let is_certain =
                allowed.is_some_and(|allowed| allowed < wanted) || (self.is_closed() && self.unsized_type().is_none());
            return Err(if is_certain {
                Decision::Refuses(Refusal::MinValues { key: key.clone(), wanted, left: shown })
            } else {
                Decision::Unknown(Unknown::OtherMachines)
            });
        }
        Ok(())
    }

    fn listed(&self, key: &str) -> Option<&[Name]> {
        self.requirements.get(key).and_then(Values::finite)
    }

    /// Whether the catalog holds every type that the requirements allow.
    fn is_closed(&self) -> bool {
        let provider = self.pool.provider;
        let by_family = provider.has_families() && self.listed(&provider.key("family")).is_some();
        by_family || self.listed(label::INSTANCE_TYPE).or(self.listed(&provider.key("name"))).is_some()
    }

    fn unsized_type(&self) -> Option<&Name> {
        let mut offers = self.stock.offers.iter();
        offers
            .find(|offer| offer.machine.size.is_none() && self.matches(offer) != Match::No)
            .map(|offer| &offer.machine.name)
    }

    /// What keeps a "no" from being certain.
    fn unknown(&self, amounts: &Amounts) -> Option<Unknown> {
        let provider = self.pool.provider;
        let is_unseen = |name: &Name| match name.as_str() {
            resource::EPHEMERAL_STORAGE => self.pool.class.uses_instance_store(),
            _ => {
                resource::is_extended(name)
                    && (self.has_overlays || PROVIDED.iter().any(|start| name.starts_with(start)))
            }
        };
        if let Some((name, _)) = amounts.iter().find(|(name, _)| is_unseen(name)) {
            return Some(Unknown::Resource(name));
        }
        let is_beyond_all = amounts.iter().any(|(name, amount)| self.most_of(&name).is_some_and(|most| amount > most));
        if is_beyond_all {
            return None;
        }
        for offer in self.stock.offers.iter().filter(|offer| holds(offer, amounts)) {
            if let Match::Perhaps(key) = self.matches(offer) {
                return Some(Unknown::Label(key.clone()));
            }
        }
        if let Some(name) = self.unsized_type() {
            return Some(Unknown::Machine(name.clone()));
        }
        let is_regular = self
            .listed(&provider.key("category"))
            .is_some_and(|all| all.iter().all(|found| provider.is_regular(found)));
        let is_told = self.is_closed() || (is_regular && self.allowed().next().is_some());
        if is_told { None } else { Some(Unknown::OtherMachines) }
    }

    /// The most that any type could have of a resource, known or not.
    fn most_of(&self, name: &str) -> Option<i64> {
        let bound = |property, unit: i64| {
            let values = self.requirements.get(&self.pool.provider.key(property))?;
            let listed = values.finite().and_then(|listed| listed.iter().filter_map(|value| value.parse().ok()).max());
            Some(values.most.or(listed)?.saturating_mul(unit))
        };
        let largest = LARGEST.iter().find(|(known, _)| *known == name).map(|(_, most)| *most);
        match name {
            resource::CPU => bound("cpu", 1000).or(largest),
            resource::MEMORY => bound("memory", 1 << 20).or(largest),
            resource::PODS => None,
            _ if DEVICES.contains(&name) => None,
            // The class sets the disk, and no type brings another resource.
            _ => self.stock.offers.iter().map(|offer| offer.machine.allocatable.get(name)).max(),
        }
    }

    /// On the type that comes closest.
    fn shortage(&self, amounts: &Amounts) -> Option<Shortage> {
        let of_offer = |offer: &Offer| {
            let mut found = Vec::new();
            amounts.fit_beside(&offer.overhead, &offer.machine.allocatable, |name, requested, _, allocatable| {
                found.push(Shortage {
                    machine: Some(offer.machine.name.clone()),
                    resource: name.clone(),
                    requested,
                    allocatable,
                    overhead: offer.overhead.get(name),
                    is_estimate: offer.machine.size.as_ref().is_some_and(|size| size.is_estimate),
                });
            });
            found.into_iter().min_by_key(Shortage::share_met)
        };
        self.allowed()
            .filter_map(of_offer)
            .reduce(|best, next| if next.share_met() > best.share_met() { next } else { best })
    }
}

fn holds(offer: &Offer, amounts: &Amounts) -> bool {
    amounts.fits_beside(&offer.overhead, &offer.machine.allocatable)
}
