//! What a pod needs to exist beside it. Only their names are kept.

use super::ObjectMeta;
use crate::Name;

api_structs! {
    pub struct ServiceAccount {
        pub metadata: ObjectMeta,
    }

    pub struct ConfigMap {
        pub metadata: ObjectMeta,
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
