//! What every rule is given.

use std::sync::{Arc, OnceLock};

use berth_engine::{route::Routing, schedule::State};
use berth_model::{
    Cluster, Coverage, Field, Kind, ObjectRef,
    api::{PersistentVolume, Workload},
};

use crate::{Label, author::Author, workforce::Workforce};

pub struct Context<'a> {
    pub state: &'a State,
    pub cluster: &'a Cluster,
    pub routing: &'a Routing,
    pub authors: Vec<Author>,
    workforce: OnceLock<Workforce>,
}

impl<'a> Context<'a> {
    pub fn new(state: &'a State, routing: &'a Routing) -> Self {
        let cluster = state.cluster();
        Self { state, cluster, routing, authors: Author::all(cluster), workforce: OnceLock::new() }
    }

    /// Whether the input shows a cluster, and not just manifests for one. Only then does a missing object mean much.
    pub fn has_nodes(&self) -> bool {
        self.cluster.coverage(Kind::Node) == Coverage::Present
    }

    pub fn workloads(&self) -> impl Iterator<Item = (&Author, &Workload)> {
        self.authors.iter().filter_map(|author| Some((author, author.workload.as_deref()?)))
    }

    pub fn local_volumes(&self) -> impl Iterator<Item = &Arc<PersistentVolume>> {
        self.cluster.all::<PersistentVolume>().filter(|volume| volume.spec.local.is_some())
    }

    /// The cluster as budgets would see it on a good day.
    pub fn workforce(&self) -> &Workforce {
        self.workforce.get_or_init(|| Workforce::new(self.cluster, &self.authors))
    }
}

/// A remark on a field of a volume.
pub fn on_volume(volume: &PersistentVolume, keys: &str, text: impl Into<String>) -> Label {
    Label::new(&ObjectRef::new(Kind::PersistentVolume, &volume.metadata), Field::new(keys), text)
}
