//! How much of a node a pod takes.

use berth_model::api::{Container, Pod, resource};
use berth_model::{Features, Name, Quantity, ResourceList};
use itertools::Itertools;

use super::resize;

static CPU: Name = Name::new_static(resource::CPU);
static MEMORY: Name = Name::new_static(resource::MEMORY);

/// What scoring assumes of a container that requests no CPU or no memory.
const SCORING_DEFAULTS: [(&str, i64); 2] = [(resource::CPU, 100), (resource::MEMORY, (200 << 20) * 1000)];

/// Amounts in the scheduler's units: thousandths for CPU, whole units for the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Amounts {
    cpu: i64,
    memory: i64,
    others: Vec<(Name, i64)>,
}

impl Amounts {
    /// What a pod that is still to be placed asks for.
    pub fn asked_by(pod: &Pod) -> Self {
        Self::total(pod, |name| pod_total(pod, name, |container| container.request(name)))
    }

    /// What a placed pod holds, which during an in-place resize can be more than its spec says.
    pub fn held_by(pod: &Pod, features: Features) -> Self {
        Self::total(pod, |name| resize::held(pod, name, features) + overhead(pod, name))
    }

    /// The same amounts, and one of a node's pod slots.
    #[must_use]
    pub fn with_slot(mut self) -> Self {
        self.add_amount(resource::PODS, 1);
        self
    }

    /// Whether `offered` has this much left beside `taken`.
    pub fn fits_beside(&self, taken: &Self, offered: &Self) -> bool {
        let mut fits = true;
        self.fit_beside(taken, offered, |_, _, _, _| fits = false);
        fits
    }

    /// The CPU and memory that scoring counts, where no container is free.
    pub fn scored_for(pod: &Pod) -> Self {
        let mut amounts = Self::default();
        for (name, default) in SCORING_DEFAULTS {
            let request = |container: &Container| {
                if container.resources.requests.contains(name) {
                    resize::held_by_container(pod, container, name)
                } else {
                    Quantity::from_milli(default)
                }
            };
            amounts.add_quantity(name, pod_total(pod, name, request));
        }
        amounts
    }

    fn total(pod: &Pod, amount_of: impl Fn(&str) -> Quantity) -> Self {
        let spec = &pod.spec;
        let lists = spec.all_containers().map(|container| &container.resources.requests);
        let names = lists.chain([&spec.resources.requests, &spec.overhead]).flat_map(ResourceList::keys);
        let others = names.map(Name::as_str).filter(|name| ![resource::CPU, resource::MEMORY].contains(name));
        let mut amounts = Self::default();
        for name in [resource::CPU, resource::MEMORY].into_iter().chain(others.sorted().dedup()) {
            amounts.add_quantity(name, amount_of(name));
        }
        amounts
    }

    /// The amount of one resource.
    #[inline]
    pub fn get(&self, name: &str) -> i64 {
        match name {
            resource::CPU => self.cpu,
            resource::MEMORY => self.memory,
            _ => self.others.iter().find(|(known, _)| known == name).map_or(0, |(_, amount)| *amount),
        }
    }

    /// Tells `lacks` of each amount that is more than `offered` has left beside `taken`: the resource, the amount,
    /// what is left, and what is offered.
    pub fn fit_beside(&self, taken: &Self, offered: &Self, mut lacks: impl FnMut(&Name, i64, i64, i64)) {
        let mut check = |name: &Name, amount: i64, taken: i64, offered: i64| {
            let free = offered.saturating_sub(taken);
            if amount > 0 && amount > free {
                lacks(name, amount, free, offered);
            }
        };
        check(&CPU, self.cpu, taken.cpu, offered.cpu);
        check(&MEMORY, self.memory, taken.memory, offered.memory);
        self.others.iter().for_each(|(name, amount)| check(name, *amount, taken.get(name), offered.get(name)));
    }

    /// The resources of which there is some.
    pub fn iter(&self) -> impl Iterator<Item = (Name, i64)> {
        let common = [(CPU.clone(), self.cpu), (MEMORY.clone(), self.memory)];
        common.into_iter().chain(self.others.iter().cloned()).filter(|(_, amount)| *amount > 0)
    }

    /// Adds `other`, or with a `sign` of -1 takes it away.
    pub fn add(&mut self, other: &Self, sign: i64) {
        self.cpu = self.cpu.saturating_add(other.cpu.max(0) * sign);
        self.memory = self.memory.saturating_add(other.memory.max(0) * sign);
        for (name, amount) in other.others.iter().filter(|(_, amount)| *amount > 0) {
            self.add_amount(name, amount * sign);
        }
    }

    fn add_quantity(&mut self, name: &str, quantity: Quantity) {
        self.add_amount(name, if name == resource::CPU { quantity.milli() } else { quantity.value() });
    }

    fn add_amount(&mut self, name: &str, amount: i64) {
        let slot = match name {
            resource::CPU => &mut self.cpu,
            resource::MEMORY => &mut self.memory,
            _ => match self.others.iter_mut().find(|(known, _)| known == name) {
                Some((_, slot)) => slot,
                None => return self.others.push((name.into(), amount)),
            },
        };
        *slot = slot.saturating_add(amount);
    }
}

impl From<&ResourceList> for Amounts {
    fn from(list: &ResourceList) -> Self {
        let mut amounts = Self::default();
        list.iter().for_each(|(name, quantity)| amounts.add_quantity(name, *quantity));
        amounts
    }
}

fn pod_total(pod: &Pod, name: &str, request: impl Fn(&Container) -> Quantity) -> Quantity {
    let pod_level = if resource::is_pod_level(name) { pod.spec.resources.requests.get(name).copied() } else { None };
    let total = pod_level.unwrap_or_else(|| pod.spec.peak_request(name, request).0);
    total + overhead(pod, name)
}

fn overhead(pod: &Pod, name: &str) -> Quantity {
    pod.spec.overhead.get(name).copied().unwrap_or_default()
}
