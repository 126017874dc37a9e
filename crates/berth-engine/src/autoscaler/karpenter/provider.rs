//! What each cloud's provider of Karpenter knows, and how it labels a machine type.

use berth_model::api::{NodeClassRef, NodePool, label};
use berth_model::{Labels, Name};

use crate::machine::aws::{self, Family};
use crate::machine::azure::{self, Sku};
use crate::machine::{Cloud, Machine};

pub(super) const CAPACITY_TYPE: &str = "karpenter.sh/capacity-type";
pub(super) const ZONE_ID: &str = "topology.k8s.aws/zone-id";
const WELL_KNOWN: &[&str] = &[
    NodePool::LABEL,
    CAPACITY_TYPE,
    label::ZONE,
    label::REGION,
    label::ARCH,
    label::OS,
    label::INSTANCE_TYPE,
    "node.kubernetes.io/windows-build",
];
/// The families whose every size can be told from its name.
const REGULAR_CATEGORIES: &[&str] = &["c", "m", "r", "t"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Provider {
    Aws,
    AutoMode,
    Azure,
    Other,
}

impl Provider {
    pub fn of(class: &NodeClassRef) -> Self {
        match class.kind.as_str() {
            "EC2NodeClass" => Self::Aws,
            "NodeClass" if class.group == "eks.amazonaws.com" => Self::AutoMode,
            "AKSNodeClass" => Self::Azure,
            _ => Self::Other,
        }
    }

    pub fn cloud(self) -> Cloud {
        match self {
            Self::Aws | Self::AutoMode => Cloud::Aws,
            Self::Azure => Cloud::Azure,
            Self::Other => Cloud::Google,
        }
    }

    /// How the keys start that describe a machine type.
    fn prefix(self) -> Option<&'static str> {
        match self {
            Self::Aws => Some("karpenter.k8s.aws/instance-"),
            Self::AutoMode => Some("eks.amazonaws.com/instance-"),
            Self::Azure => Some("karpenter.azure.com/sku-"),
            Self::Other => None,
        }
    }

    /// The key for a property of a machine type, such as `family`.
    pub fn key(self, property: &str) -> Name {
        [self.prefix().unwrap_or_default(), property].concat().into()
    }

    pub fn property(self, key: &str) -> Option<&str> {
        key.strip_prefix(self.prefix()?)
    }

    /// Whether the label's value follows from the machine type.
    pub fn is_of_type(self, key: &str) -> bool {
        key == label::INSTANCE_TYPE || key == label::ARCH || self.property(key).is_some()
    }

    /// Whether a node gets the label although its pool does not name it.
    pub fn is_well_known(self, key: &str) -> bool {
        let is_its_own = match self {
            Self::Aws => key == ZONE_ID || key.starts_with("karpenter.k8s.aws/capacity-reservation-"),
            Self::AutoMode => key == ZONE_ID,
            Self::Azure => key.starts_with("kubernetes.azure.com/"),
            Self::Other => false,
        };
        is_its_own || WELL_KNOWN.contains(&key) || self.is_of_type(key)
    }

    /// Whether its nodes carry an older key, or a CSI driver's, beside the one that it stands for.
    pub fn sets_alias(self, key: &str) -> bool {
        match key.strip_prefix("topology.").and_then(|rest| rest.split_once('/')) {
            Some(("ebs.csi.aws.com", _)) => self == Self::Aws,
            Some(("ebs.csi.eks.amazonaws.com", _)) => self == Self::AutoMode,
            Some(_) => self == Self::Azure,
            None => true,
        }
    }

    /// The labels of all its nodes.
    pub fn fixed_labels(self) -> Labels {
        let own = if self == Self::AutoMode { Some(("eks.amazonaws.com/compute-type", "auto")) } else { None };
        own.into_iter().map(|(key, value)| (key.into(), value.into())).collect()
    }

    /// The types that every region is assumed to have.
    pub fn common_types(self) -> Vec<String> {
        match self {
            Self::Aws | Self::AutoMode => aws::common_families().flat_map(|family| aws::types_of(&family)).collect(),
            Self::Azure => azure::common_types().collect(),
            Self::Other => vec![],
        }
    }

    /// Whether the name of a family tells which types it has.
    pub fn has_families(self) -> bool {
        self.cloud() == Cloud::Aws
    }

    /// Whether the common types stand for all types of such a category.
    pub fn is_regular(self, category: &str) -> bool {
        self.has_families() && REGULAR_CATEGORIES.contains(&category)
    }

    /// The labels that the name of a type tells. `None` as a value means that the type lacks the label.
    pub fn type_labels(self, name: &Name, machine: Option<&Machine>) -> Vec<(Name, Option<Name>)> {
        let mut properties = match self {
            Self::Aws | Self::AutoMode => aws_properties(name, machine),
            Self::Azure => azure_properties(name),
            Self::Other => vec![],
        };
        if let Some(machine) = machine
            && self != Self::Other
        {
            properties.push(("cpu", Some(machine.cpus.to_string())));
            properties.push(("memory", Some(machine.memory.to_string())));
            let has_gpus = machine.gpus > 0;
            properties.push(("gpu-count", has_gpus.then(|| machine.gpus.to_string())));
            properties.push(("gpu-manufacturer", has_gpus.then(|| "nvidia".into())));
            if !has_gpus {
                let absent =
                    ["gpu-name", "gpu-memory", "accelerator-name", "accelerator-count", "accelerator-manufacturer"];
                properties.extend(absent.map(|property| (property, None)));
            }
        }
        let own = properties.into_iter().map(|(property, value)| (self.key(property), value.map(Name::from)));
        own.chain(machine.map(|machine| (label::ARCH.into(), Some(machine.arch().into())))).collect()
    }
}

/// `name` is that of a type or of a family.
fn aws_properties(name: &str, machine: Option<&Machine>) -> Vec<(&'static str, Option<String>)> {
    let (family, size) = name.split_once('.').map_or((name, None), |(family, size)| (family, Some(size)));
    let mut told = vec![("family", family.to_owned())];
    told.extend(size.map(|size| ("size", size.to_owned())));
    let mut absent = None;
    if let Some(family) = Family::parse(family) {
        told.extend([("category", family.category.to_owned()), ("generation", family.generation.to_string())]);
        if let Some(machine) = machine {
            let maker = match (family.is_arm(), family.is_amd()) {
                (true, _) => "aws",
                (false, true) => "amd",
                (false, false) => "intel",
            };
            let hypervisor = if name.contains(".metal") { "" } else { "nitro" };
            told.extend([("cpu-manufacturer", maker.into()), ("hypervisor", hypervisor.into())]);
            told.push(("capability-flex", family.is_flex.to_string()));
            told.extend(gpu_name(family.name).map(|gpu| ("gpu-name", gpu.to_owned())));
            if machine.gpus == 0 && !family.options.contains('d') {
                absent = Some(("local-nvme", None));
            }
        }
    }
    told.into_iter().map(|(property, value)| (property, Some(value))).chain(absent).collect()
}

fn gpu_name(family: &str) -> Option<&'static str> {
    let names = [("g4dn", "t4"), ("g5", "a10g"), ("g6", "l4"), ("g6e", "l40s")];
    names.into_iter().find(|(known, _)| *known == family).map(|(_, gpu)| gpu)
}

fn azure_properties(name: &str) -> Vec<(&'static str, Option<String>)> {
    let mut told = vec![("name", name.to_owned())];
    if let Some(sku) = Sku::parse(name) {
        told.push(("family", sku.family.chars().take(1).collect()));
        told.push(("version", sku.version.to_string()));
        told.push(("series", format!("{}{}_v{}", sku.family, sku.features, sku.version)));
    }
    told.into_iter().map(|(property, value)| (property, Some(value))).collect()
}
