//! What placement needs of a Kubernetes cluster, and nothing else.
//!
//! The types in [`api`] mirror the API's JSON but keep few of its fields. That makes a [`Cluster`] small, and it
//! makes a serialised one safe to share: a field that is not declared here cannot leak.

pub mod admission;
pub mod api;
mod autoscaling;
mod builder;
mod change;
mod cluster;
mod declared;
pub mod digest;
mod features;
mod field;
mod inference;
pub mod infrastructure;
mod kind;
mod kind_table;
mod map;
mod object;
mod ownership;
mod pool;
mod probes;
mod quantity;
mod reference;
mod version;

pub use autoscaling::{Autoscaling, MachineType};
pub use builder::ClusterBuilder;
pub use change::{Change, Edit, Misfit};
pub use cluster::{Cluster, Coverage};
pub use declared::{Declaration, DeclaredKind};
pub use features::{Feature, Features};
pub use field::{Field, PathStep};
pub use kind::{Kind, Need, group_of};
pub use map::{Labels, Map, ResourceList};
pub use object::{DecodeError, Object, Resource, decode_json};
pub use probes::{CreationProbe, EvictionProbe, ProbeRefusal, Probes};
pub use quantity::{InvalidQuantity, Quantity};
pub use reference::{ObjectRef, OwnerKind, OwnerRef, PodRef};
pub use version::{InvalidVersion, Version};

/// A short immutable string that is cheap to clone. As in Go, the empty string means "not set".
pub type Name = smol_str::SmolStr;
