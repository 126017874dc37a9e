//! How drains name the owner of a pod to one another.

use std::fmt;

use berth_engine::owner::Owner;
use berth_engine::schedule::State;
use berth_model::api::Pod;
use berth_model::{Name, ObjectRef, OwnerRef};
use serde::{Deserialize, Serialize};

/// A namespace, a kind and a name.
type Stored = (Name, Name, Name);

/// What keeps a pod's replicas serving: a workload, or a custom controller's object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub(super) struct OwnerKey {
    pub namespace: Name,
    pub kind: Name,
    pub name: Name,
}

impl OwnerKey {
    /// `None` for a pod that is no replica: a finished one, a Job's, a node's own, and a bare one.
    pub fn of(state: &State, pod: &Pod) -> Option<Self> {
        if pod.is_finished() {
            return None;
        }
        let OwnerRef { kind, namespace, name } = Owner::served_by(state.cluster(), pod)?;
        Some(Self { namespace, kind: kind.name().into(), name })
    }
}

impl From<&ObjectRef> for OwnerKey {
    fn from(workload: &ObjectRef) -> Self {
        Self { namespace: workload.namespace.clone(), kind: workload.kind.name().into(), name: workload.name.clone() }
    }
}

impl From<Stored> for OwnerKey {
    fn from((namespace, kind, name): Stored) -> Self {
        Self { namespace, kind, name }
    }
}

impl From<OwnerKey> for Stored {
    fn from(key: OwnerKey) -> Self {
        (key.namespace, key.kind, key.name)
    }
}

impl fmt::Display for OwnerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.kind, self.namespace, self.name)
    }
}
