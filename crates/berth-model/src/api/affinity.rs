//! A pod's wishes about nodes and about other pods.

use super::{LabelSelector, NodeSelector, NodeSelectorTerm};
use crate::Name;

api_enums! {
    pub enum WhenUnsatisfiable { DoNotSchedule, ScheduleAnyway }

    pub enum InclusionPolicy { Honor, Ignore }
}

api_structs! {
    pub struct Affinity {
        pub node_affinity: NodeAffinity,
        pub pod_affinity: PodAffinity,
        pub pod_anti_affinity: PodAffinity,
    }

    pub struct NodeAffinity {
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        pub required: Option<NodeSelector>,
        #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
        pub preferred: Vec<PreferredNodeTerm>,
    }

    pub struct PreferredNodeTerm {
        pub weight: i32,
        pub preference: NodeSelectorTerm,
    }

    /// Affinity or anti-affinity.
    pub struct PodAffinity {
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        pub required: Vec<PodAffinityTerm>,
        #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
        pub preferred: Vec<PreferredPodTerm>,
    }

    pub struct PreferredPodTerm {
        pub weight: i32,
        pub pod_affinity_term: PodAffinityTerm,
    }

    pub struct PodAffinityTerm {
        pub label_selector: Option<LabelSelector>,
        pub namespaces: Vec<Name>,
        pub namespace_selector: Option<LabelSelector>,
        pub topology_key: Name,
        pub match_label_keys: Vec<Name>,
        pub mismatch_label_keys: Vec<Name>,
    }

    pub struct SpreadConstraint {
        pub max_skew: i32,
        pub topology_key: Name,
        pub when_unsatisfiable: Option<WhenUnsatisfiable>,
        pub label_selector: Option<LabelSelector>,
        pub min_domains: Option<u32>,
        pub node_affinity_policy: Option<InclusionPolicy>,
        pub node_taints_policy: Option<InclusionPolicy>,
        pub match_label_keys: Vec<Name>,
    }
}

impl Affinity {
    /// The preferred terms about other pods, with negative weights for anti-affinity.
    pub fn preferences(&self) -> impl Iterator<Item = (i64, &PodAffinityTerm)> {
        [(1, &self.pod_affinity), (-1, &self.pod_anti_affinity)].into_iter().flat_map(|(sign, affinity)| {
            affinity
                .preferred
                .iter()
                .map(move |preferred| (sign * i64::from(preferred.weight), &preferred.pod_affinity_term))
        })
    }
}

impl PodAffinity {
    /// Required and preferred terms alike.
    pub fn terms_mut(&mut self) -> impl Iterator<Item = &mut PodAffinityTerm> {
        self.required.iter_mut().chain(self.preferred.iter_mut().map(|preferred| &mut preferred.pod_affinity_term))
    }
}

impl SpreadConstraint {
    pub fn is_hard(&self) -> bool {
        self.when_unsatisfiable != Some(WhenUnsatisfiable::ScheduleAnyway)
    }

    pub fn honors_node_affinity(&self) -> bool {
        self.node_affinity_policy != Some(InclusionPolicy::Ignore)
    }

    pub fn honors_taints(&self) -> bool {
        self.node_taints_policy == Some(InclusionPolicy::Honor)
    }
}
