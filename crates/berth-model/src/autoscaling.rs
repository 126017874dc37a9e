//! What the user says of autoscaling. The doc comments of [`MachineType`] become the configuration's schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Name, Quantity, ResourceList};

/// It is the user's and not the cluster's, so no snapshot keeps it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Autoscaling {
    /// Whether answers are to count on no autoscaler.
    pub is_off: bool,
    /// By the name of the type.
    pub machines: BTreeMap<Name, MachineType>,
}

/// The size of a machine type, as its vendor gives it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map")]
pub struct MachineType {
    /// Its CPUs, such as 8.
    #[schemars(with = "Value")]
    pub cpu: Quantity,
    /// Its memory, such as 32Gi.
    #[schemars(with = "Value")]
    pub memory: Quantity,
    /// How many pods it takes, if not the usual number for its size.
    #[serde(default)]
    pub pods: Option<u16>,
    /// Its architecture, if its name does not tell and it is not amd64.
    #[serde(default)]
    pub arch: Option<Name>,
    /// Its other resources, such as `nvidia.com/gpu: 8`.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Value>")]
    pub resources: ResourceList,
    /// What is left for pods, for each resource of which that is not to be estimated.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Value>")]
    pub allocatable: ResourceList,
}
