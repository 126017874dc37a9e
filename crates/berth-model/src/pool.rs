//! Makes replicas share their data.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::api::{PodSpec, PodStatus};
use crate::{Labels, Name, Object};

/// One copy of each value seen so far. It lives only while a cluster is read, so nothing stays interned for ever.
#[derive(Default)]
pub(crate) struct Pool {
    names: Seen<Name>,
    labels: Seen<Labels>,
    specs: Seen<Arc<PodSpec>>,
    statuses: Seen<Arc<PodStatus>>,
}

#[derive(Default)]
struct Seen<T> {
    all: FxHashSet<T>,
    /// Replicas are listed one after another, and comparing is quicker than hashing.
    last: T,
}

impl Pool {
    pub(crate) fn share(&mut self, object: &mut Object) {
        let metadata = object.metadata_mut();
        share(&mut self.labels, &mut metadata.labels);
        share(&mut self.labels, &mut metadata.annotations);
        for owner in &mut metadata.owner_references {
            share(&mut self.names, &mut owner.name);
            share(&mut self.names, &mut owner.uid);
        }
        if let Object::Pod(pod) = object {
            let pod = Arc::make_mut(pod);
            share(&mut self.names, &mut pod.node_name);
            share(&mut self.specs, &mut pod.spec);
            share(&mut self.statuses, &mut pod.status);
        }
    }
}

fn share<T: Clone + Eq + Hash>(seen: &mut Seen<T>, value: &mut T) {
    if *value != seen.last {
        seen.last = seen.all.get(value).cloned().unwrap_or_else(|| {
            seen.all.insert(value.clone());
            value.clone()
        });
    }
    *value = seen.last.clone();
}
