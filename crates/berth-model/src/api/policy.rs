//! Objects that set rules for pods.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Condition, LabelSelector, ObjectMeta, Pod, PreemptionPolicy, Toleration};
use crate::{Kind, Labels, Name, ObjectRef, ResourceList};

api_enums! {
    pub enum UnhealthyPodEvictionPolicy {
        #[serde(rename = "")]
        Unset,
        IfHealthyBudget,
        AlwaysAllow,
        #[serde(other)]
        Unknown,
    }
}

api_structs! {
    pub struct PodDisruptionBudget {
        pub metadata: ObjectMeta,
        pub spec: BudgetSpec,
        pub status: StoredBudgetStatus,
    }

    pub struct BudgetSpec {
        pub selector: Option<LabelSelector>,
        pub min_available: Option<IntOrPercent>,
        pub max_unavailable: Option<IntOrPercent>,
        pub unhealthy_pod_eviction_policy: UnhealthyPodEvictionPolicy,
    }

    /// What the disruption controller last wrote, which can be out of date.
    pub struct StoredBudgetStatus {
        pub disruptions_allowed: i32,
        pub current_healthy: usize,
        pub desired_healthy: usize,
        pub expected_pods: usize,
        pub conditions: Vec<Condition>,
    }

    pub struct HorizontalPodAutoscaler {
        pub metadata: ObjectMeta,
        pub spec: AutoscalerSpec,
    }

    pub struct AutoscalerSpec {
        pub scale_target_ref: ScaleTarget,
        pub min_replicas: Option<u32>,
        pub max_replicas: u32,
    }

    pub struct ScaleTarget {
        pub kind: Name,
        pub name: Name,
    }

    pub struct PriorityClass {
        pub metadata: ObjectMeta,
        pub value: i32,
        pub global_default: bool,
        pub preemption_policy: PreemptionPolicy,
    }

    pub struct RuntimeClass {
        pub metadata: ObjectMeta,
        pub overhead: RuntimeOverhead,
        pub scheduling: RuntimeScheduling,
    }

    pub struct RuntimeOverhead {
        pub pod_fixed: ResourceList,
    }

    pub struct RuntimeScheduling {
        pub node_selector: Labels,
        pub tolerations: Vec<Toleration>,
    }
}

impl HorizontalPodAutoscaler {
    pub fn reference(&self) -> ObjectRef {
        ObjectRef::new(Kind::HorizontalPodAutoscaler, &self.metadata)
    }

    /// The fewest replicas that it leaves, while there are any.
    pub fn minimum(&self) -> usize {
        self.spec.min_replicas.unwrap_or(1).max(1) as usize
    }
}

impl PodDisruptionBudget {
    pub fn reference(&self) -> ObjectRef {
        ObjectRef::new(Kind::PodDisruptionBudget, &self.metadata)
    }

    pub fn selects(&self, pod: &Pod) -> bool {
        self.metadata.namespace == *pod.namespace()
            && self.spec.selector.as_ref().is_some_and(|selector| selector.matches(&pod.metadata.labels))
    }

    pub(crate) fn normalize(&mut self, api_version: &str) {
        // An empty selector meant no pod before policy/v1, and means every pod since.
        if api_version == "policy/v1beta1" {
            self.spec.selector.take_if(|selector| selector.is_empty());
        }
    }
}

/// A number of pods, or a share of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "IntOrString", into = "IntOrString")]
pub enum IntOrPercent {
    Int(u32),
    Percent(u32),
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a whole number or a percentage")]
enum IntOrString {
    Int(u32),
    String(String),
}

impl IntOrPercent {
    /// The number out of `total`, a share rounded up.
    pub fn ceil_of(self, total: usize) -> usize {
        match self {
            Self::Int(count) => count as usize,
            Self::Percent(share) => total.saturating_mul(share as usize).div_ceil(100),
        }
    }

    /// The number out of `total`, a share rounded down.
    pub fn floor_of(self, total: usize) -> usize {
        match self {
            Self::Int(count) => count as usize,
            Self::Percent(share) => total.saturating_mul(share as usize) / 100,
        }
    }
}

impl TryFrom<IntOrString> for IntOrPercent {
    type Error = String;

    fn try_from(value: IntOrString) -> Result<Self, String> {
        match value {
            IntOrString::Int(count) => Ok(Self::Int(count)),
            IntOrString::String(text) => (text.strip_suffix('%').and_then(|share| share.parse().ok()))
                .map(Self::Percent)
                .ok_or_else(|| format!("{text:?} is neither an unquoted whole number nor a percentage")),
        }
    }
}

impl From<IntOrPercent> for IntOrString {
    fn from(value: IntOrPercent) -> Self {
        match value {
            IntOrPercent::Int(count) => Self::Int(count),
            IntOrPercent::Percent(_) => Self::String(value.to_string()),
        }
    }
}

impl fmt::Display for IntOrPercent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(count) => write!(f, "{count}"),
            Self::Percent(share) => write!(f, "{share}%"),
        }
    }
}
