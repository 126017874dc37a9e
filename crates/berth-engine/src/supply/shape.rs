//! How a group's new nodes differ from its old ones.

use std::sync::Arc;

use berth_model::api::{Effect, NodeStatus, ResourceSlice, Taint, label, resource};
use berth_model::{Labels, Name, Quantity};

use super::template::NodeTemplate;
use crate::machine::{self, Cloud, GPU, Settings, Size};
use crate::platform::{self, Platform};
use crate::schedule::State;

/// The labels that have an older name too, which a node may carry beside them.
const OLDER_NAMES: [(&str, &str); 4] = [
    (label::INSTANCE_TYPE, "beta.kubernetes.io/instance-type"),
    (label::ARCH, "beta.kubernetes.io/arch"),
    (label::OS, "beta.kubernetes.io/os"),
    (platform::AKS_GROUP, "agentpool"),
];
const GKE_FAMILY: &str = "cloud.google.com/machine-family";

/// Changes to a node. The default changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// Another machine type.
    pub machine: Option<NewMachine>,
    /// Another number of pod slots.
    pub max_pods: Option<usize>,
    /// Each label with its new value, or with none if it goes.
    pub labels: Vec<(Name, Option<Name>)>,
    /// The taints that go. One without an effect stands for all with its key.
    pub removed_taints: Vec<Taint>,
    /// The taints that come.
    pub taints: Vec<Taint>,
}

/// A machine type, and where its size comes from.
#[derive(Clone, Debug)]
pub struct NewMachine {
    /// Its name.
    pub name: Name,
    /// Whether a node of that type or the configuration tells its size, or its name does.
    pub certainty: Certainty,
    seen: Option<NodeStatus>,
    /// The devices of that node.
    slices: Vec<Arc<ResourceSlice>>,
    arch: Option<Name>,
}

/// How well a machine type's size is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// A node of that type shows it.
    Seen,
    /// It is worked out.
    Estimated,
    /// Not at all, so the old size stands in.
    Unknown,
}

impl NewMachine {
    /// Looks the type up.
    pub fn new(state: &State, name: &Name) -> Self {
        let of_type = state.index().topology(label::INSTANCE_TYPE).members(name).iter().map(|id| state.node(*id));
        let seen = of_type
            .filter(|node| node.allocatable.get(resource::CPU) > 0)
            .min_by_key(|node| node.allocatable.get(resource::MEMORY));
        let (given, named) = (state.cluster().autoscaling().machines.get(name), machine::named(name));
        let arch = seen
            .and_then(|node| node.labels().get(label::ARCH))
            .or(given.and_then(|given| given.arch.as_ref()))
            .cloned();
        Self {
            name: name.clone(),
            certainty: match (seen, given.is_some() || named.is_some()) {
                (Some(_), _) => Certainty::Seen,
                (None, true) => Certainty::Estimated,
                (None, false) => Certainty::Unknown,
            },
            seen: seen.map(|node| NodeStatus { conditions: vec![], ..node.node.status.clone() }),
            slices: seen.map(|node| state.slices_of(node.name()).to_vec()).unwrap_or_default(),
            arch: arch.or(named.map(|named| named.arch().into())),
        }
    }

    /// What a node of this type has, in the place of `old`.
    fn status(&self, state: &State, old: &NodeTemplate, max_pods: Option<i64>) -> NodeStatus {
        let (platform, slots) =
            (Platform::of(&old.labels), old.status.allocatable.get(resource::PODS).map(|pods| pods.value()));
        // On AWS the type sets the number of pods, unless the group has overridden that.
        let of_old_type = old.labels.get(label::INSTANCE_TYPE).and_then(|name| machine::named(name));
        let follows_type = of_old_type.is_some_and(|old| old.cloud == Cloud::Aws && Some(old.pods) == slots);
        let mut settings = Settings::default();
        settings.kubelet.max_pods = max_pods.or(if follows_type { None } else { slots });

        let named = machine::named(&self.name);
        let cloud = match platform {
            Platform::Gke => Cloud::Google,
            Platform::Aks => Cloud::Azure,
            Platform::Eks | Platform::Kops | Platform::Generic => {
                named.as_ref().map_or(Cloud::Aws, |named| named.cloud)
            }
        };
        let mut status = match (&self.seen, state.cluster().autoscaling().machines.get(&self.name), &named) {
            (Some(seen), ..) => seen.clone(),
            (None, Some(given), _) => Size::configured(given, named.as_ref(), cloud, &settings).status,
            (None, None, Some(named)) => Size::estimated(named, &settings).status,
            (None, None, None) => return old.status.clone(),
        };

        // The disk is the group's, and so is the number of pods where the type does not set it.
        for (new, old) in
            [(&mut status.capacity, &old.status.capacity), (&mut status.allocatable, &old.status.allocatable)]
        {
            if let Some(disk) = old.get(resource::EPHEMERAL_STORAGE) {
                new.insert(resource::EPHEMERAL_STORAGE, *disk);
            }
            if let Some(pods) = settings.kubelet.max_pods {
                new.insert(resource::PODS, Quantity::from_value(pods));
            }
            // A GPU that GKE attaches does not come with the type.
            if let Some(gpus) = old.get(GPU)
                && platform == Platform::Gke
                && !new.contains(GPU)
            {
                new.insert(GPU, *gpus);
            }
        }
        status
    }
}

impl Shape {
    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.machine.is_none()
            && self.max_pods.is_none()
            && self.labels.is_empty()
            && self.taints.is_empty()
            && self.removed_taints.is_empty()
    }

    /// Changes the labels and taints of a node, which may be running.
    pub fn edit(&self, labels: &mut Labels, taints: &mut Vec<Taint>) {
        for (key, value) in &self.labels {
            set(labels, key, value.as_ref());
        }
        let is_meant = |other: &Taint, taint: &Taint| {
            other.key == taint.key && [Effect::Any, taint.effect].contains(&other.effect)
        };
        taints.retain(|taint| !self.removed_taints.iter().chain(&self.taints).any(|other| is_meant(other, taint)));
        taints.extend(self.taints.iter().cloned());
    }

    /// The node that is launched in the place of `template`.
    pub fn apply(&self, state: &State, mut template: NodeTemplate) -> NodeTemplate {
        let max_pods = self.max_pods.and_then(|pods| i64::try_from(pods).ok());
        if let Some(machine) = &self.machine {
            template.status = machine.status(state, &template, max_pods);
            template.slices.clone_from(&machine.slices);
            set(&mut template.labels, label::INSTANCE_TYPE, Some(&machine.name));
            if let Some(arch) = &machine.arch {
                set(&mut template.labels, label::ARCH, Some(arch));
            }
            if Platform::of(&template.labels) == Platform::Gke {
                follow_gke(&mut template, &machine.name);
            }
        } else if let Some(pods) = max_pods {
            template.status.allocatable.insert(resource::PODS, Quantity::from_value(pods));
        }
        self.edit(&mut template.labels, &mut template.taints);
        template
    }
}

fn set(labels: &mut Labels, key: &str, value: Option<&Name>) {
    let older = OLDER_NAMES
        .into_iter()
        .filter(|(newer, older)| *newer == key && labels.contains(older))
        .map(|(_, older)| older);
    for key in older.chain([key]).collect::<Vec<_>>() {
        match value {
            Some(value) => labels.insert(key, value.clone()),
            None => labels.remove(key),
        }
    }
}

/// GKE labels a node with its family, and keeps pods off an Arm node unless they ask for one.
fn follow_gke(template: &mut NodeTemplate, machine: &str) {
    template.labels.insert(GKE_FAMILY, machine.split('-').next().unwrap_or_default());
    template.taints.retain(|taint| taint.key != label::ARCH);
    if template.labels.get(label::ARCH).is_some_and(|arch| arch == "arm64") {
        template.taints.push(Taint { key: label::ARCH.into(), value: "arm64".into(), effect: Effect::NoSchedule });
    }
}
