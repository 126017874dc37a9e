//! A pod's volumes, and the disks that volumes of either sort can name.

use super::{ConfigMapRef, PersistentVolumeClaim, ProjectedSource};
use crate::Name;

api_structs! {
    pub struct Volume {
        pub name: Name,
        pub persistent_volume_claim: Option<ClaimSource>,
        pub ephemeral: Option<Box<EphemeralSource>>,
        pub empty_dir: Option<EmptyDirSource>,
        pub host_path: Option<PathSource>,
        pub aws_elastic_block_store: Option<Box<DiskSource>>,
        pub azure_disk: Option<Box<DiskSource>>,
        pub cinder: Option<Box<DiskSource>>,
        pub gce_persistent_disk: Option<Box<DiskSource>>,
        pub portworx_volume: Option<Box<DiskSource>>,
        pub iscsi: Option<Box<DiskSource>>,
        pub rbd: Option<Box<DiskSource>>,
        pub config_map: Option<Box<ConfigMapRef>>,
        pub projected: Option<Box<ProjectedSource>>,
        pub azure_file: Option<OtherSource>,
        pub cephfs: Option<OtherSource>,
        pub fc: Option<OtherSource>,
        pub flex_volume: Option<OtherSource>,
        pub flocker: Option<OtherSource>,
        pub git_repo: Option<OtherSource>,
        pub glusterfs: Option<OtherSource>,
        pub nfs: Option<OtherSource>,
        pub photon_persistent_disk: Option<OtherSource>,
        pub quobyte: Option<OtherSource>,
        #[serde(rename = "scaleIO")]
        pub scale_io: Option<OtherSource>,
        pub storageos: Option<OtherSource>,
        pub vsphere_volume: Option<OtherSource>,
    }

    /// A source of which only the type matters.
    pub struct OtherSource {}

    pub struct ClaimSource {
        pub claim_name: Name,
    }

    pub struct EphemeralSource {
        pub volume_claim_template: PersistentVolumeClaim,
    }

    pub struct EmptyDirSource {
        pub medium: Name,
    }

    pub struct PathSource {
        pub path: Name,
    }

    /// The identifying fields of every in-tree disk type; each type sets its own.
    pub struct DiskSource {
        #[serde(rename = "volumeID")]
        pub volume_id: Name,
        #[serde(rename = "diskURI")]
        pub disk_uri: Name,
        pub pd_name: Name,
        pub iqn: Name,
        pub monitors: Vec<Name>,
        pub pool: Name,
        pub image: Name,
        pub read_only: bool,
    }
}

/// An in-tree volume plugin whose work a CSI driver has taken over.
#[derive(Debug, PartialEq, Eq)]
pub struct MigratedPlugin {
    pub name: &'static str,
    pub driver: &'static str,
    /// The node label by which the driver reports zones, if it does.
    pub zone_key: Option<&'static str>,
}

/// In the order in which [`MigratedPlugin::find`] takes their sources.
pub const MIGRATED_PLUGINS: &[MigratedPlugin; 5] = &[
    MigratedPlugin {
        name: "kubernetes.io/aws-ebs",
        driver: "ebs.csi.aws.com",
        zone_key: Some("topology.ebs.csi.aws.com/zone"),
    },
    MigratedPlugin { name: "kubernetes.io/azure-disk", driver: "disk.csi.azure.com", zone_key: None },
    MigratedPlugin {
        name: "kubernetes.io/cinder",
        driver: "cinder.csi.openstack.org",
        zone_key: Some("topology.cinder.csi.openstack.org/zone"),
    },
    MigratedPlugin {
        name: "kubernetes.io/gce-pd",
        driver: "pd.csi.storage.gke.io",
        zone_key: Some("topology.gke.io/zone"),
    },
    MigratedPlugin { name: "kubernetes.io/portworx-volume", driver: "pxd.portworx.com", zone_key: None },
];

impl MigratedPlugin {
    /// The plugin and disk of whichever source is set.
    pub(super) fn find(sources: [&Option<Box<DiskSource>>; 5]) -> Option<(&'static Self, &str)> {
        MIGRATED_PLUGINS.iter().zip(sources).find_map(|(plugin, source)| Some((plugin, source.as_ref()?.id())))
    }
}

impl DiskSource {
    /// What tells this disk from others of its type.
    pub fn id(&self) -> &str {
        // EBS volumes are also written aws://ZONE/ID.
        let volume_id = self.volume_id.rsplit('/').next().unwrap_or_default();
        let ids = [volume_id, &self.disk_uri, &self.pd_name, &self.iqn, &self.image];
        ids.into_iter().find(|id| !id.is_empty()).unwrap_or_default()
    }
}

impl Volume {
    /// Whether the volume bears on a pod's way to a node or holds data, unlike a Secret or a token.
    pub fn matters(&self) -> bool {
        *self != Self { name: self.name.clone(), ..Self::default() }
    }

    /// Whether it is of a type that mounts storage without a claim or a CSI driver.
    pub fn has_in_tree_driver(&self) -> bool {
        let disks = [
            &self.aws_elastic_block_store,
            &self.azure_disk,
            &self.cinder,
            &self.gce_persistent_disk,
            &self.portworx_volume,
            &self.iscsi,
            &self.rbd,
        ];
        let others = [
            &self.azure_file,
            &self.cephfs,
            &self.fc,
            &self.flex_volume,
            &self.flocker,
            &self.git_repo,
            &self.glusterfs,
            &self.nfs,
            &self.photon_persistent_disk,
            &self.quobyte,
            &self.scale_io,
            &self.storageos,
            &self.vsphere_volume,
        ];
        disks.into_iter().any(Option::is_some) || others.into_iter().any(Option::is_some)
    }

    pub(super) fn config_maps(&self) -> impl Iterator<Item = &ConfigMapRef> {
        let projected = self.projected.iter().flat_map(|projected| &projected.sources);
        self.config_map.as_deref().into_iter().chain(projected.flat_map(|source| &source.config_map))
    }

    pub(super) fn normalize(&mut self) {
        if let Some(projected) = &mut self.projected {
            projected.sources.retain(|source| source.config_map.is_some());
        }
        // The token's volume has the cluster's own certificate, which a controller keeps in every namespace.
        self.projected.take_if(|projected| projected.sources.is_empty() || self.name.starts_with("kube-api-access-"));
    }

    /// The inline disk, if a CSI driver attaches it.
    pub fn migrated_disk(&self) -> Option<(&'static MigratedPlugin, &str)> {
        MigratedPlugin::find([
            &self.aws_elastic_block_store,
            &self.azure_disk,
            &self.cinder,
            &self.gce_persistent_disk,
            &self.portworx_volume,
        ])
    }
}
