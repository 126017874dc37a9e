//! What a pod needs to exist beside it. Only their names are kept.

use serde::{Serialize, Serializer};

use super::{AutoscalerStatus, ObjectMeta, annotation};
use crate::Name;

api_structs! {
    pub struct ServiceAccount {
        pub metadata: ObjectMeta,
    }

    pub struct ConfigMap {
        pub metadata: ObjectMeta,
        /// Only Cluster Autoscaler's has any: see [`crate::digest`].
        #[serde(rename = "data", skip_deserializing, serialize_with = "as_data")]
        pub autoscaler_status: Option<Box<AutoscalerStatus>>,
    }

    pub struct ConfigMapRef {
        pub name: Name,
        pub optional: bool,
    }

    /// One that comes from a ConfigMap, without its own name. No other is kept.
    pub struct EnvVar {
        pub value_from: EnvSource,
    }

    pub struct EnvSource {
        pub config_map_key_ref: Option<ConfigMapRef>,
    }

    pub struct EnvFrom {
        pub config_map_ref: Option<ConfigMapRef>,
    }

    pub struct ProjectedSource {
        pub sources: Vec<Projection>,
    }

    pub struct Projection {
        pub config_map: Option<ConfigMapRef>,
    }
}

impl ConfigMap {
    /// The usual namespace and name of Cluster Autoscaler's.
    pub const AUTOSCALER_STATUS: (&str, &str) = ("kube-system", "cluster-autoscaler-status");

    /// Whether it is Cluster Autoscaler's status, by its name or its annotation.
    pub fn is_of_autoscaler(&self) -> bool {
        self.metadata.name == Self::AUTOSCALER_STATUS.1 || self.metadata.annotations.contains(annotation::LAST_UPDATED)
    }
}

/// JSON is YAML too, so a snapshot's copy is read as the autoscaler's own is.
fn as_data<S: Serializer>(status: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map([("status", serde_json::json!(status).to_string())])
}
