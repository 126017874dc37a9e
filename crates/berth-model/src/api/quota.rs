//! What a namespace may use: in all, and in each pod, container or claim.

use super::{ObjectMeta, Operator};
use crate::{Kind, Name, ObjectRef, ResourceList};

api_enums! {
    pub enum LimitType {
        #[serde(rename = "")]
        Unset,
        Container,
        Pod,
        PersistentVolumeClaim,
        #[serde(other)]
        Unknown,
    }

    pub enum QuotaScope {
        #[serde(rename = "")]
        Unset,
        Terminating,
        NotTerminating,
        BestEffort,
        NotBestEffort,
        PriorityClass,
        CrossNamespacePodAffinity,
        VolumeAttributesClass,
        #[serde(other)]
        Unknown,
    }
}

api_structs! {
    pub struct LimitRange {
        pub metadata: ObjectMeta,
        pub spec: LimitRangeSpec,
    }

    pub struct LimitRangeSpec {
        pub limits: Vec<LimitRangeItem>,
    }

    pub struct LimitRangeItem {
        #[serde(rename = "type")]
        pub kind: LimitType,
        pub min: ResourceList,
        pub max: ResourceList,
        pub default: ResourceList,
        pub default_request: ResourceList,
        pub max_limit_request_ratio: ResourceList,
    }

    pub struct ResourceQuota {
        pub metadata: ObjectMeta,
        pub spec: QuotaSpec,
        pub status: QuotaStatus,
    }

    pub struct QuotaSpec {
        pub hard: ResourceList,
        pub scopes: Vec<QuotaScope>,
        pub scope_selector: ScopeSelector,
    }

    pub struct ScopeSelector {
        pub match_expressions: Vec<ScopeRequirement>,
    }

    pub struct ScopeRequirement {
        pub scope_name: QuotaScope,
        pub operator: Option<Operator>,
        pub values: Vec<Name>,
    }

    pub struct QuotaStatus {
        pub used: ResourceList,
    }
}

impl LimitRangeItem {
    /// The limits of a container that sets none. The API server fills a LimitRange's own gaps in this order.
    pub fn default_limits(&self) -> ResourceList {
        let mut limits = self.default.clone();
        limits.fill_from(&self.max);
        limits
    }

    /// The same for its requests.
    pub fn default_requests(&self) -> ResourceList {
        let mut requests = self.default_request.clone();
        requests.fill_from(&self.default_limits());
        requests.fill_from(&self.min);
        requests
    }
}

impl ResourceQuota {
    pub fn reference(&self) -> ObjectRef {
        ObjectRef::new(Kind::ResourceQuota, &self.metadata)
    }
}
