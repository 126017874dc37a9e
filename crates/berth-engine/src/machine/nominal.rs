//! A machine as its vendor describes it.

use berth_model::api::resource;
use berth_model::{MachineType, ResourceList};

/// The resource of the only GPUs that a name tells.
pub(crate) const GPU: &str = "nvidia.com/gpu";
/// The kubelet's default.
const USUAL_PODS: i64 = 110;

/// Whose formula says what a machine leaves for pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cloud {
    Aws,
    Azure,
    Google,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Machine {
    pub cloud: Cloud,
    pub cpus: i64,
    /// In MiB.
    pub memory: i64,
    pub is_arm: bool,
    pub gpus: i64,
    /// How many pods it takes unless its kubelet is told otherwise.
    pub pods: i64,
    /// Whether it gets only a share of its CPUs, as the smallest of GKE do.
    pub has_shared_cores: bool,
}

impl Machine {
    pub(super) fn new(cloud: Cloud, cpus: i64, memory: i64) -> Self {
        Self { cloud, cpus, memory, is_arm: false, gpus: 0, pods: USUAL_PODS, has_shared_cores: false }
    }

    /// One with these resources. No machine comes near the bound, which keeps the formulas from overflowing.
    pub(super) fn with(cloud: Cloud, resources: &ResourceList) -> Self {
        let amount = |name, unit: i64| resources.get(name).map(|amount| (amount.value() / unit).clamp(0, 1 << 30));
        let (cpus, memory) = (amount(resource::CPU, 1), amount(resource::MEMORY, 1 << 20));
        let machine = Self::new(cloud, cpus.unwrap_or_default(), memory.unwrap_or_default());
        Self { pods: amount(resource::PODS, 1).unwrap_or(USUAL_PODS), ..machine }
    }

    /// One that the configuration describes. `by_name` is what its name tells.
    pub fn configured(given: &MachineType, by_name: Option<&Self>, cloud: Cloud) -> Self {
        let mut nominal = given.resources.clone();
        nominal.insert(resource::CPU, given.cpu);
        nominal.insert(resource::MEMORY, given.memory);
        let mut machine = Self::with(cloud, &nominal);
        machine.pods = given.pods.map(i64::from).or(by_name.map(|known| known.pods)).unwrap_or(machine.pods);
        machine.is_arm = given.arch.as_ref().map_or(by_name.is_some_and(|known| known.is_arm), |arch| arch == "arm64");
        machine.gpus = given.resources.get(GPU).map_or(0, |gpus| gpus.value());
        machine
    }

    /// As a node's label has it.
    pub fn arch(&self) -> &'static str {
        if self.is_arm { "arm64" } else { "amd64" }
    }
}
