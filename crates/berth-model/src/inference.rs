//! Works out a cluster's features from whatever tells its version.

use crate::api::{Node, Pod, Resources};
use crate::{Cluster, Feature, Features, Kind, Version};

pub(crate) fn features_of(cluster: &Cluster) -> Features {
    let mut features = match cluster.version().cloned().or_else(|| scheduler_version(cluster)) {
        Some(version) => Features::of(&version),
        None => by_kubelets(cluster).unwrap_or_default(),
    };
    if !features.has(Feature::PodLevelResources) {
        let mut stored = cluster.all::<Pod>().filter(|pod| pod.metadata.is_stored());
        features.shows_pod_level_resources = stored.any(|pod| pod.spec.resources != Resources::default());
    }
    features
}

/// A control plane that runs as static pods shows its images.
fn scheduler_version(cluster: &Cluster) -> Option<Version> {
    let mirrors = cluster.all_in::<Pod>(&"kube-system".into()).filter(|pod| pod.is_mirror());
    let schedulers =
        mirrors.flat_map(|pod| &pod.spec.containers).filter(|container| container.name == "kube-scheduler");
    let tags = schedulers.filter_map(|container| Some(container.image.split('@').next()?.rsplit_once(':')?.1));
    tags.filter_map(|tag| tag.parse().ok()).max()
}

/// No kubelet is newer than its control plane, but all of them can be older.
fn by_kubelets(cluster: &Cluster) -> Option<Features> {
    let versions =
        cluster.all::<Node>().filter_map(|node| node.status.node_info.kubelet_version.parse::<Version>().ok());
    let features = Features::of(&versions.max()?);
    let has_devices = cluster.objects_of(Kind::ResourceSlice).next().is_some();
    if has_devices && !features.has(Feature::DeviceClaims) { None } else { Some(features) }
}
