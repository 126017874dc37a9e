//! What a pool's node class sets: the kubelet, the disk, the zones and the images.

use berth_model::api::{
    AksNodeClass, AutoModeNodeClass, Ec2NodeClass, NodeClassRef, NodeClassSpec, NodeClassStatus, label,
};
use berth_model::{Cluster, Kind, Name, Quantity};

use super::provider::{Provider, ZONE_ID};
use super::requirements::{Requirements, Values};
use crate::machine::Settings;

const AUTO_MODE_PODS: i64 = 110;
const AUTO_MODE_DISK: i64 = 80 << 30;
/// Bottlerocket keeps pods on a disk of their own.
const BOTTLEROCKET_DATA_DISK: &str = "/dev/xvdb";

#[derive(Clone, Default)]
pub(super) struct NodeClass {
    spec: NodeClassSpec,
    pub status: NodeClassStatus,
}

impl NodeClass {
    pub fn find(cluster: &Cluster, reference: &NodeClassRef) -> Option<Self> {
        let name = &reference.name;
        let (spec, status) = match Provider::of(reference) {
            Provider::Aws => cluster.get::<Ec2NodeClass>(name).map(|class| (&class.spec, &class.status)),
            Provider::AutoMode => cluster.get::<AutoModeNodeClass>(name).map(|class| (&class.spec, &class.status)),
            Provider::Azure => cluster.get::<AksNodeClass>(name).map(|class| (&class.spec, &class.status)),
            Provider::Other => None,
        }?;
        Some(Self { spec: spec.clone(), status: status.clone() })
    }

    pub fn kind(provider: Provider) -> Option<Kind> {
        match provider {
            Provider::Aws => Some(Kind::EC2NodeClass),
            Provider::AutoMode => Some(Kind::NodeClass),
            Provider::Azure => Some(Kind::AKSNodeClass),
            Provider::Other => None,
        }
    }

    fn has_image(&self, family: &str) -> bool {
        let mut aliases = self.spec.ami_selector_terms.iter().map(|term| &term.alias).chain([&self.spec.ami_family]);
        aliases.any(|alias| alias.to_ascii_lowercase().starts_with(family))
    }

    /// Whether pods get the machine's own disks, whose size its name does not tell.
    pub fn uses_instance_store(&self) -> bool {
        !self.spec.instance_store_policy.is_empty()
    }

    pub fn settings(&self, provider: Provider) -> Settings {
        let spec = &self.spec;
        let mut settings = Settings { kubelet: spec.kubelet.clone(), ..Settings::default() };
        match provider {
            Provider::Aws => {
                let is_bottlerocket = self.has_image("bottlerocket");
                let disks = &spec.block_device_mappings;
                let data = disks.iter().find(|disk| is_bottlerocket && disk.device_name == BOTTLEROCKET_DATA_DISK);
                let disk = disks.iter().find(|disk| disk.root_volume).or(data).or(disks.first());
                settings.disk = disk.and_then(|disk| disk.ebs.volume_size);
                settings.reserves_for_max_pods = is_bottlerocket;
            }
            Provider::AutoMode => {
                settings.disk = spec.ephemeral_storage.size.or(Some(Quantity::from_value(AUTO_MODE_DISK)));
                settings.pod_limit = Some(AUTO_MODE_PODS);
                settings.reserves_for_max_pods = true;
            }
            Provider::Azure => {
                settings.kubelet.max_pods = spec.max_pods;
                settings.disk = spec.os_disk_size_gb.map(|size| Quantity::from_value(size.saturating_mul(1 << 30)));
            }
            Provider::Other => {}
        }
        settings
    }

    /// What the class leaves of the zones, systems and architectures.
    pub fn requirements(&self, provider: Provider) -> Requirements {
        let mut all = Requirements::of_labels(&provider.fixed_labels());
        let subnets = &self.status.subnets;
        if !subnets.is_empty() {
            all.add(&label::ZONE.into(), Values::only(subnets.iter().map(|subnet| subnet.zone.clone())));
        }
        if !subnets.is_empty() && subnets.iter().all(|subnet| !subnet.zone_id.is_empty()) {
            all.add(&ZONE_ID.into(), Values::only(subnets.iter().map(|subnet| subnet.zone_id.clone())));
        }
        let system = if self.has_image("windows") { "windows" } else { "linux" };
        if provider != Provider::Other && !self.has_image("custom") {
            all.add(&label::OS.into(), Values::only([system.into()]));
        }
        let architectures =
            self.status.amis.iter().map(|image| image.requirements.iter().find(|found| found.key == label::ARCH));
        if let Some(found) = architectures.collect::<Option<Vec<_>>>().filter(|found| !found.is_empty()) {
            all.add(&label::ARCH.into(), Values::only(found.into_iter().flat_map(|arch| arch.values.clone())));
        }
        all
    }

    pub fn zone_id(&self, zone: &Name) -> Option<&Name> {
        self.status
            .subnets
            .iter()
            .find(|subnet| subnet.zone == *zone)
            .map(|subnet| &subnet.zone_id)
            .filter(|id| !id.is_empty())
    }
}
