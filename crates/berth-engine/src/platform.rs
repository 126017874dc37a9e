//! How each platform replaces the nodes of a group.

use berth_model::{
    Name,
    api::{Effect, Taint},
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::schedule::NodeInfo;

const EKS_GROUP: &str = "eks.amazonaws.com/nodegroup";

/// Whose procedure is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    /// A managed node group: surge nodes in every zone, all old nodes cordoned at once, 15 minutes for a drain.
    Eks,
    /// A surge upgrade: a new node before each old one, which is forced after an hour.
    Gke,
    /// The same, but the upgrade fails after 30 minutes.
    Aks,
    /// The same, with no limit.
    Generic,
}

/// Whether new nodes come before the old ones go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// They do.
    #[default]
    Default,
    /// Each comes only after its predecessor has gone.
    Minimal,
}

impl Platform {
    /// The platform whose label a node carries.
    pub fn of(node: &NodeInfo) -> Self {
        let labels = [
            (EKS_GROUP, Self::Eks),
            ("cloud.google.com/gke-nodepool", Self::Gke),
            ("kubernetes.azure.com/agentpool", Self::Aks),
            ("agentpool", Self::Aks),
        ];
        labels.into_iter().find(|(key, _)| node.labels().contains(key)).map_or(Self::Generic, |(_, platform)| platform)
    }

    /// What people call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Eks => "EKS",
            Self::Gke => "GKE",
            Self::Aks => "AKS",
            Self::Generic => "a generic rolling upgrade",
        }
    }

    /// How many seconds a node's drain may take.
    pub fn drain_limit(self) -> Option<u64> {
        match self {
            Self::Eks => Some(15 * 60),
            Self::Gke => Some(60 * 60),
            Self::Aks => Some(30 * 60),
            Self::Generic => None,
        }
    }

    /// The seconds between a node's drain and its end.
    pub(crate) fn pause(self) -> u64 {
        if self == Self::Eks { 60 } else { 0 }
    }

    /// The taint with which earlier editions of the EKS guide have old nodes marked, instead of a cordon.
    pub(crate) fn other_cordon(self) -> Option<Taint> {
        let taint = Taint {
            key: Name::new_static(EKS_GROUP),
            value: Name::new_static("unschedulable"),
            effect: Effect::NoSchedule,
        };
        (self == Self::Eks).then_some(taint)
    }
}
