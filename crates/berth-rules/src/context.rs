//! What every rule is given.

use std::sync::{Arc, OnceLock};

use berth_engine::route::Routing;
use berth_engine::schedule::State;
use berth_model::api::{PersistentVolume, Workload};
use berth_model::{Cluster, Coverage, Field, Kind, ObjectRef};

use crate::Label;
use crate::healthy_cluster::HealthyCluster;
use crate::owner::CheckedOwner;
use crate::placement::Placement;

pub struct Context<'a> {
    pub state: &'a State,
    pub cluster: &'a Cluster,
    pub routing: &'a Routing,
    pub owners: Vec<CheckedOwner>,
    healthy: OnceLock<HealthyCluster>,
    pub placement: OnceLock<Placement>,
}

impl<'a> Context<'a> {
    pub fn new(state: &'a State, routing: &'a Routing) -> Self {
        let cluster = state.cluster();
        Self {
            state,
            cluster,
            routing,
            owners: CheckedOwner::all(cluster),
            healthy: OnceLock::new(),
            placement: OnceLock::new(),
        }
    }

    /// Whether the input shows a cluster, and not just manifests for one. Only then does a missing object mean much.
    pub fn has_nodes(&self) -> bool {
        self.cluster.coverage(Kind::Node) == Coverage::Present
    }

    pub fn workloads(&self) -> impl Iterator<Item = (&CheckedOwner, &Workload)> {
        self.owners.iter().filter_map(|owner| Some((owner, owner.workload.as_deref()?)))
    }

    pub fn local_volumes(&self) -> impl Iterator<Item = &Arc<PersistentVolume>> {
        self.cluster.all::<PersistentVolume>().filter(|volume| volume.spec.local.is_some())
    }

    /// The cluster as budgets would see it on a good day.
    pub fn healthy(&self) -> &HealthyCluster {
        self.healthy.get_or_init(|| HealthyCluster::new(self.cluster, &self.owners))
    }
}

/// A remark on a field of a volume.
pub fn on_volume(volume: &PersistentVolume, keys: &str, text: impl Into<String>) -> Label {
    Label::new(&ObjectRef::new(Kind::PersistentVolume, &volume.metadata), Field::new(keys), text)
}
