//! Each platform's formula for what a kubelet keeps back from pods.

use berth_model::api::{KubeletSettings, resource};
use berth_model::{Name, Quantity, ResourceList};

use super::nominal::{Cloud, GPU, Machine};

const MEBI: i64 = 1 << 20;
const GIBI: i64 = 1 << 30;
/// What Karpenter assumes that the hypervisor and the kernel take of the nominal memory, in thousandths.
const MEMORY_OVERHEAD: i64 = 75;

/// Marginal rates: up to each amount, so many ten-thousandths.
type Tiers = [(i64, i64)];
const CPU_TIERS: &Tiers = &[(1000, 600), (2000, 100), (4000, 50), (i64::MAX, 25)];
const AZURE_CPU_TIERS: &Tiers = &[(1000, 600), (2000, 400), (4000, 200), (i64::MAX, 100)];
/// In MiB.
const MEMORY_TIERS: &Tiers = &[(4096, 2500), (8192, 2000), (16384, 1000), (131_072, 600), (i64::MAX, 200)];

/// What a node's class says of its kubelet and its disk.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Settings {
    pub kubelet: KubeletSettings,
    /// The size of the disk that pods write to.
    pub disk: Option<Quantity>,
    /// No machine takes more pods, whatever its size.
    pub pod_limit: Option<i64>,
    /// Whether memory is reserved for `maxPods`, and not for as many pods as the machine has addresses for.
    pub reserves_for_max_pods: bool,
}

fn tiered(amount: i64, tiers: &Tiers) -> i64 {
    let (mut reserved, mut start) = (0, 0);
    for &(end, rate) in tiers {
        reserved += (amount.min(end) - start).max(0) * rate / 10_000;
        start = end;
    }
    reserved
}

impl Settings {
    pub(super) fn has_reservations(&self) -> bool {
        let kubelet = &self.kubelet;
        !(kubelet.kube_reserved.is_empty() && kubelet.system_reserved.is_empty() && kubelet.eviction_hard.is_empty())
    }

    /// The resources of which a node of another class would have another amount.
    pub(super) fn changed_resources(&self) -> Vec<&'static str> {
        let mut changed = Vec::new();
        if self.has_reservations() {
            changed.extend([resource::CPU, resource::MEMORY]);
        }
        if self.kubelet.max_pods.or(self.kubelet.pods_per_core).is_some() {
            changed.push(resource::PODS);
        }
        if self.disk.is_some() {
            changed.push(resource::EPHEMERAL_STORAGE);
        }
        changed
    }

    fn pods(&self, machine: &Machine) -> i64 {
        let per_core = self.kubelet.pods_per_core.filter(|pods| *pods > 0);
        let limits = [per_core.map(|pods| pods.saturating_mul(machine.cpus)), self.pod_limit];
        limits.into_iter().flatten().fold(self.kubelet.max_pods.unwrap_or(machine.pods), i64::min).clamp(0, 1 << 30)
    }

    pub(super) fn capacity(&self, machine: &Machine) -> ResourceList {
        // Graviton's firmware takes this much.
        let memory = machine.memory - if machine.cloud == Cloud::Aws && machine.is_arm { 64 } else { 0 };
        let usual_disk = match machine.cloud {
            Cloud::Aws => 20,
            Cloud::Azure => 128,
            Cloud::Google => 100,
        };
        let mut amounts = vec![
            (resource::CPU, machine.cpus),
            (resource::MEMORY, (memory - (memory * MEMORY_OVERHEAD + 999) / 1000) * MEBI),
            (resource::EPHEMERAL_STORAGE, self.disk.map_or(usual_disk * GIBI, Quantity::value)),
            (resource::PODS, self.pods(machine)),
        ];
        if machine.gpus > 0 {
            amounts.push((GPU, machine.gpus));
        }
        amounts.into_iter().map(|(name, amount)| (Name::new_static(name), Quantity::from_value(amount))).collect()
    }

    pub(super) fn allocatable(&self, machine: &Machine, capacity: &ResourceList) -> ResourceList {
        let left = |(name, &whole): (&Name, &Quantity)| {
            let kubelet = &self.kubelet;
            let for_kubernetes = kubelet.kube_reserved.get(name).copied();
            let reserved = for_kubernetes.unwrap_or_else(|| self.usually_reserved(machine, name, whole))
                + kubelet.system_reserved.get(name).copied().unwrap_or_default()
                + self.eviction_threshold(machine, name, whole);
            (name.clone(), (whole - reserved).max(Quantity::default()))
        };
        capacity.iter().map(left).collect()
    }

    fn usually_reserved(&self, machine: &Machine, name: &str, whole: Quantity) -> Quantity {
        match (name, machine.cloud) {
            (resource::CPU, _) if machine.has_shared_cores => Quantity::from_milli(1060),
            (resource::CPU, Cloud::Azure) => Quantity::from_milli(tiered(machine.cpus * 1000, AZURE_CPU_TIERS)),
            (resource::CPU, _) => Quantity::from_milli(tiered(machine.cpus * 1000, CPU_TIERS)),
            (resource::MEMORY, Cloud::Aws) => {
                let pods = if self.reserves_for_max_pods { self.pods(machine) } else { machine.pods };
                Quantity::from_value((11 * pods + 255) * MEBI)
            }
            (resource::MEMORY, _) => Quantity::from_value(tiered(machine.memory, MEMORY_TIERS) * MEBI),
            (resource::EPHEMERAL_STORAGE, Cloud::Aws) => Quantity::from_value(GIBI),
            (resource::EPHEMERAL_STORAGE, Cloud::Google) => {
                let disk = whole.value();
                Quantity::from_value((disk / 2).min(disk / 100 * 35 + 6 * GIBI).min(100 * GIBI))
            }
            _ => Quantity::default(),
        }
    }

    fn eviction_threshold(&self, machine: &Machine, name: &str, whole: Quantity) -> Quantity {
        let (signal, usual) = match name {
            resource::MEMORY if machine.cloud == Cloud::Azure => ("memory.available", 750 * MEBI),
            resource::MEMORY => ("memory.available", 100 * MEBI),
            resource::EPHEMERAL_STORAGE => ("nodefs.available", whole.value() / 10),
            _ => return Quantity::default(),
        };
        let given = self.kubelet.eviction_hard.get(signal).and_then(|text| match text.strip_suffix('%') {
            Some(share) => {
                let share = share.parse::<Quantity>().ok()?.milli();
                Some(Quantity::from_value((whole.value() / 100_000).saturating_mul(share)))
            }
            None => text.parse().ok(),
        });
        given.unwrap_or(Quantity::from_value(usual))
    }
}
