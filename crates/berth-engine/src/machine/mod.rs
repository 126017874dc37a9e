//! The size of a machine type, and what its platform leaves of that for pods.

pub(crate) mod aws;
pub(crate) mod azure;
mod google;
mod nominal;
mod reservation;

use berth_model::MachineType;
use berth_model::api::{NodeStatus, resource};
pub(crate) use nominal::{Cloud, GPU, Machine};
pub(crate) use reservation::Settings;

/// What a node of some type would offer.
#[derive(Clone, Debug)]
pub(crate) struct Size {
    pub status: NodeStatus,
    /// Whether it comes from a formula, and not from a real node or from the user's own figures.
    pub is_estimate: bool,
}

/// What the name of a type tells, on any cloud.
pub(crate) fn named(name: &str) -> Option<Machine> {
    aws::named(name).or_else(|| azure::named(name)).or_else(|| google::named(name))
}

impl Size {
    /// That of a real node, but for what `settings` change.
    pub fn of_node(node: &NodeStatus, machine: Option<&Machine>, cloud: Cloud, settings: &Settings) -> Self {
        let mut status = NodeStatus { conditions: vec![], ..node.clone() };
        status.capacity.fill_from(&node.allocatable);
        let machine = machine.cloned().unwrap_or_else(|| Machine::with(cloud, &status.capacity));
        let changed = settings.changed_resources();
        let capacity = settings.capacity(&machine);
        for name in changed.iter().filter(|name| [resource::PODS, resource::EPHEMERAL_STORAGE].contains(name)) {
            status.capacity.insert(*name, capacity.get(name).copied().unwrap_or_default());
        }
        let allocatable = settings.allocatable(&machine, &status.capacity);
        for name in changed {
            status.allocatable.insert(name, allocatable.get(name).copied().unwrap_or_default());
        }
        Self { status, is_estimate: settings.has_reservations() }
    }

    /// That of a type which the configuration describes. `by_name` is what its name tells.
    pub fn configured(given: &MachineType, by_name: Option<&Machine>, cloud: Cloud, settings: &Settings) -> Self {
        let machine = Machine::configured(given, by_name, cloud);
        let mut status = Self::estimated(&machine, settings).status;
        status.capacity.fill_from(&given.resources);
        status.allocatable.fill_from(&given.resources);
        for (name, amount) in given.allocatable.iter() {
            status.allocatable.insert(name.clone(), *amount);
        }
        let is_given = [resource::CPU, resource::MEMORY].iter().all(|name| given.allocatable.contains(name));
        Self { status, is_estimate: !is_given }
    }

    /// By its platform's formula.
    pub fn estimated(machine: &Machine, settings: &Settings) -> Self {
        let capacity = settings.capacity(machine);
        let allocatable = settings.allocatable(machine, &capacity);
        Self { status: NodeStatus { capacity, allocatable, ..NodeStatus::default() }, is_estimate: true }
    }
}
