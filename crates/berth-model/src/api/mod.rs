//! Slim mirrors of the Kubernetes API's types. Unknown fields are passed over.
#![allow(missing_docs, reason = "fields and variants are named and documented as in the API")]

/// Declares structs that read and write the API's JSON: camelCase, every field optional, defaults left out.
macro_rules! api_structs {
    ($(
        $(#[$attribute:meta])*
        pub struct $name:ident { $($(#[$field_attribute:meta])* pub $field:ident: $type:ty,)* }
    )*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(remote = "Self", default, rename_all = "camelCase", expecting = "a map")]
        $(#[$attribute])*
        pub struct $name {
            $($(#[$field_attribute])* #[serde(skip_serializing_if = "crate::api::is_default")] pub $field: $type,)*
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                Self::serialize(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Self::deserialize(crate::api::map_only::MapOnly(deserializer))
            }
        }
    )*};
}

/// Declares the API's closed sets of words. The first is the default.
macro_rules! api_enums {
    ($($(#[$attribute:meta])* pub enum $name:ident { $($(#[$variant_attribute:meta])* $variant:ident),* $(,)? })*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$attribute])*
        pub enum $name {
            #[default]
            $($(#[$variant_attribute])* $variant),*
        }
    )*};
}

mod affinity;
mod cluster_autoscaler;
mod container;
mod csi;
mod dependencies;
mod device;
mod device_claim;
mod event;
mod first_format;
mod karpenter;
mod likeness;
mod map_only;
mod message;
mod meta;
mod node;
mod operators;
mod pod;
mod pod_spec;
mod pod_status;
mod policy;
mod quota;
mod security;
mod selector;
mod storage;
mod taint;
mod volume;
mod webhook;
mod workload;

pub use affinity::*;
pub use cluster_autoscaler::*;
pub use container::*;
pub use csi::*;
pub use dependencies::*;
pub use device::*;
pub use device_claim::*;
pub use event::*;
pub use karpenter::*;
pub use message::*;
pub use meta::*;
pub use node::*;
pub use operators::*;
pub use pod::*;
pub use pod_spec::*;
pub use pod_status::*;
pub use policy::*;
pub use quota::*;
pub use security::*;
pub use selector::*;
pub use storage::*;
pub use taint::*;
pub use volume::*;
pub use webhook::*;
pub use workload::*;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
