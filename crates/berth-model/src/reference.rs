//! Identities: of an object, of a pod, and of a pod's owner.

use std::fmt;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::api::{ObjectMeta, OwnerReference};
use crate::kind::group_of;
use crate::{Kind, Name};

/// An object's identity, shown as `Kind/namespace/name` or `Kind/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String")]
pub struct ObjectRef {
    /// The kind.
    pub kind: Kind,
    /// Empty for a kind without namespaces.
    pub namespace: Name,
    /// The name.
    pub name: Name,
}

/// A pod's identity, shown as `namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String")]
pub struct PodRef {
    /// The namespace.
    pub namespace: Name,
    /// The name.
    pub name: Name,
}

/// The identity of something that owns pods or objects, shown as `Kind/namespace/name`. Its kind can be a custom one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String")]
pub struct OwnerRef {
    /// The kind.
    pub kind: OwnerKind,
    /// The namespace of what it owns.
    pub namespace: Name,
    /// The name.
    pub name: Name,
}

/// The kind of an owner.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum OwnerKind {
    /// One that berth reads.
    Known(Kind),
    /// Any other.
    Custom {
        /// Its API group.
        group: Name,
        /// Its name.
        kind: Name,
    },
}

impl ObjectRef {
    /// The identity of the object with this metadata.
    pub fn new(kind: Kind, metadata: &ObjectMeta) -> Self {
        Self { kind, namespace: metadata.namespace.clone(), name: metadata.name.clone() }
    }
}

impl OwnerRef {
    /// The owner that an object in `namespace` refers to.
    pub fn new(namespace: &Name, owner: &OwnerReference) -> Self {
        let kind = match owner.known_kind() {
            Some(kind) => OwnerKind::Known(kind),
            None => OwnerKind::Custom { group: group_of(&owner.api_version).into(), kind: owner.kind.clone() },
        };
        Self { kind, namespace: namespace.clone(), name: owner.name.clone() }
    }

    /// The same as an object, if it is a workload.
    pub fn workload(&self) -> Option<ObjectRef> {
        match self.kind {
            OwnerKind::Known(kind) if kind.is_workload() => {
                Some(ObjectRef { kind, namespace: self.namespace.clone(), name: self.name.clone() })
            }
            OwnerKind::Known(_) | OwnerKind::Custom { .. } => None,
        }
    }
}

impl From<ObjectRef> for OwnerRef {
    fn from(ObjectRef { kind, namespace, name }: ObjectRef) -> Self {
        Self { kind: OwnerKind::Known(kind), namespace, name }
    }
}

impl OwnerKind {
    /// The name in an object's `kind` field.
    pub fn name(&self) -> &str {
        match self {
            Self::Known(kind) => kind.name(),
            Self::Custom { kind, .. } => kind,
        }
    }
}

impl PartialEq<Kind> for OwnerKind {
    fn eq(&self, kind: &Kind) -> bool {
        *self == Self::Known(*kind)
    }
}

impl fmt::Display for OwnerKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

fn write_path(f: &mut fmt::Formatter<'_>, kind: &str, namespace: &str, name: &str) -> fmt::Result {
    if namespace.is_empty() { write!(f, "{kind}/{name}") } else { write!(f, "{kind}/{namespace}/{name}") }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_path(f, self.kind.name(), &self.namespace, &self.name)
    }
}

impl fmt::Display for OwnerRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_path(f, self.kind.name(), &self.namespace, &self.name)
    }
}

impl fmt::Display for PodRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

impl Serialize for ObjectRef {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Serialize for OwnerRef {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Serialize for PodRef {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
