//! The platforms: the labels and taints of their nodes, and which procedure each has for replacing a group.

use berth_model::api::{Effect, Taint, annotation};
use berth_model::{Labels, Name};
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) const EKS_GROUP: &str = "eks.amazonaws.com/nodegroup";
pub(crate) const GKE_GROUP: &str = "cloud.google.com/gke-nodepool";
pub(crate) const AKS_GROUP: &str = "kubernetes.azure.com/agentpool";
pub(crate) const EKSCTL_GROUP: &str = "alpha.eksctl.io/nodegroup-name";
pub(crate) const KOPS_GROUP: &str = "kops.k8s.io/instancegroup";

/// The label of the nodes that Karpenter has launched.
pub const KARPENTER_POOL: &str = berth_model::api::NodePool::LABEL;

/// The taint of a node that Cluster Autoscaler is removing.
pub(crate) const TO_BE_DELETED: &str = "ToBeDeletedByClusterAutoscaler";
/// The same for Karpenter.
pub(crate) const DISRUPTED: &str = "karpenter.sh/disrupted";
/// The taints with which the autoscalers mark a node that they are removing.
pub(crate) const LEAVING_TAINTS: [&str; 2] = [TO_BE_DELETED, DISRUPTED];

/// The labels that name a node's group, each with the platform that it shows. The first that a node has counts.
const GROUP_LABELS: &[(&str, Platform)] = &[
    (EKS_GROUP, Platform::Eks),
    (EKSCTL_GROUP, Platform::Generic),
    (KARPENTER_POOL, Platform::Generic),
    (GKE_GROUP, Platform::Gke),
    (AKS_GROUP, Platform::Aks),
    ("agentpool", Platform::Aks),
    (KOPS_GROUP, Platform::Kops),
    // Rancher and Cluster API put these on Machines. A node has them only if they are propagated.
    ("rke.cattle.io/rke-machine-pool-name", Platform::Generic),
    ("cluster.x-k8s.io/deployment-name", Platform::Generic),
];

/// The labels whose values are the very thing that an upgrade changes.
pub(crate) const VERSION_LABELS: &[&str] =
    &["eks.amazonaws.com/nodegroup-image", "kubernetes.azure.com/node-image-version"];

/// The ends of the domains whose labels Kubernetes and the platforms set.
const SYSTEM_DOMAINS: &[&str] = &[
    "kubernetes.io",
    "k8s.io",
    "amazonaws.com",
    "k8s.aws",
    "eksctl.io",
    "karpenter.sh",
    "google.com",
    "gke.io",
    "azure.com",
];

/// The starts of the keys of taints that tell of a node's present condition, or that it is on its way out.
const PASSING_TAINTS: &[&str] = &[
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    TO_BE_DELETED,
    "ignore-taint.cluster-autoscaler.kubernetes.io/",
    "startup-taint.cluster-autoscaler.kubernetes.io/",
    "status-taint.cluster-autoscaler.kubernetes.io/",
    "DeletionCandidateOfClusterAutoscaler",
    "karpenter.sh/disrupt",
    EKS_GROUP,
];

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
    /// A surge upgrade, which fails after 15 minutes.
    Kops,
    /// A surge upgrade with no limit.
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
    /// Each machine is drained, and comes back with its name and its disks.
    #[serde(rename = "in-place")]
    InPlace,
    /// A whole set of new nodes comes first.
    #[serde(rename = "blue-green")]
    BlueGreen,
}

/// How a platform replaces the nodes of a group.
#[derive(Debug)]
pub struct Procedure {
    /// What people call the platform, unless it is no particular one.
    pub brand: Option<&'static str>,
    /// When new nodes come, under [`Strategy::Default`].
    pub surge: Surge,
    /// A taint that may mark the old nodes instead of a cordon.
    pub other_cordon: Option<Taint>,
    /// How long a node's drain may take.
    pub drain_limit: Option<DrainLimit>,
    /// The seconds between a node's drain and its end.
    pub pause: u64,
}

/// When the new nodes come that make room for the old ones' pods.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Surge {
    /// One for each node of a batch, just before that batch.
    BeforeEachBatch,
    /// This many for each zone at the start, or one for each node of a batch if that is more. As many go at the end.
    PerZone(usize),
}

/// How long a node's drain may take, and what happens then.
#[derive(Clone, Copy, Debug)]
pub struct DrainLimit {
    /// The time.
    pub seconds: u64,
    /// What happens.
    pub then: Overrun,
}

/// What a platform does when a drain takes too long.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Overrun {
    /// The upgrade fails, with this error code if it has one.
    Fails(Option<&'static str>),
    /// The pods are killed.
    Forces,
}

impl Platform {
    /// Every platform, with its name in the JSON.
    pub const ALL: [(&str, Self); 5] =
        [("eks", Self::Eks), ("gke", Self::Gke), ("aks", Self::Aks), ("kops", Self::Kops), ("generic", Self::Generic)];

    /// The platform that a node's labels show.
    pub fn of(labels: &Labels) -> Self {
        let shown = GROUP_LABELS.iter().find(|(key, platform)| *platform != Self::Generic && labels.contains(key));
        shown.map_or(Self::Generic, |(_, platform)| *platform)
    }

    /// How it replaces the nodes of a group.
    pub fn procedure(self) -> Procedure {
        let generic =
            Procedure { brand: None, surge: Surge::BeforeEachBatch, other_cordon: None, drain_limit: None, pause: 0 };
        let limit = |minutes: u64, then| Some(DrainLimit { seconds: minutes * 60, then });
        match self {
            Self::Eks => Procedure {
                brand: Some("EKS"),
                surge: Surge::PerZone(2),
                // Earlier editions of the EKS guide have old nodes marked with this.
                other_cordon: Some(Taint {
                    key: Name::new_static(EKS_GROUP),
                    value: Name::new_static("unschedulable"),
                    effect: Effect::NoSchedule,
                }),
                drain_limit: limit(15, Overrun::Fails(Some("PodEvictionFailure"))),
                pause: 60,
            },
            Self::Gke => Procedure { brand: Some("GKE"), drain_limit: limit(60, Overrun::Forces), ..generic },
            Self::Aks => Procedure { brand: Some("AKS"), drain_limit: limit(30, Overrun::Fails(None)), ..generic },
            Self::Kops => Procedure { brand: Some("kOps"), drain_limit: limit(15, Overrun::Fails(None)), ..generic },
            Self::Generic => generic,
        }
    }

    /// How many seconds a node's drain may take.
    pub fn drain_seconds(self) -> Option<u64> {
        self.procedure().drain_limit.map(|limit| limit.seconds)
    }
}

/// A node's group, by the platforms' own labels.
pub(crate) fn group_of(labels: &Labels) -> Option<&Name> {
    GROUP_LABELS.iter().find_map(|(key, _)| labels.get(key))
}

/// Whether a fresh node of the same group would have a taint too.
pub fn is_lasting(taint: &Taint) -> bool {
    !PASSING_TAINTS.iter().any(|start| taint.key.starts_with(start))
}

/// The taints with which any platform marks a node that it is emptying, the cordon's own first.
pub fn drain_taints() -> impl Iterator<Item = Taint> {
    let others = Platform::ALL.into_iter().filter_map(|(_, platform)| platform.procedure().other_cordon);
    [Taint::CORDON].into_iter().chain(others)
}

/// Whether a node's label is one that neither Kubernetes nor a platform sets.
pub(crate) fn is_users_label(key: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let is_reserved =
        SYSTEM_DOMAINS.iter().any(|system| domain.ends_with(system)) && domain != "node-role.kubernetes.io";
    !is_reserved && !domain.starts_with("topology.") && !is_group_label(key)
}

/// Whether the label names a node's group.
pub(crate) fn is_group_label(key: &str) -> bool {
    GROUP_LABELS.iter().any(|(known, _)| *known == key)
}

/// The group of a node of Cluster API. Its owner is a set of machines, whose name changes at its end with each rollout.
pub(crate) fn group_by_owner(annotations: &Labels) -> Option<Name> {
    let owner = annotations.get(annotation::MACHINE_OWNER)?;
    let is_set = annotations.get(annotation::MACHINE_OWNER_KIND).is_none_or(|kind| kind == "MachineSet");
    Some(if is_set { owner.rsplit_once('-').map_or(owner.clone(), |(group, _)| group.into()) } else { owner.clone() })
}
