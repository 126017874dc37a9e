//! What a Terraform plan or a pair of CloudFormation templates does to node groups.
//!
//! A plan holds secrets in clear. These types have no room for any attribute that does not bear on nodes.

use crate::api::{IntOrPercent, Taint};
use crate::{Labels, Name};

/// A change to a cluster's infrastructure.
#[derive(Clone, Debug, Default)]
pub struct Infrastructure {
    /// Every node group that the change knows, also those that stay as they are.
    pub groups: Vec<GroupChange>,
    /// The addresses of changed resources that can touch nodes, and that berth does not understand.
    pub unmodelled: Vec<Name>,
    /// Whether unrelated groups are deleted only after the others are created. Terraform promises no order.
    pub deletes_last: bool,
}

/// The service that manages a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "named after the services")]
pub enum Service {
    Eks,
    Gke,
    Aks,
}

/// What happens to one group.
#[derive(Clone, Debug)]
pub struct GroupChange {
    /// The resource's address or logical id.
    pub address: Name,
    /// Who manages the group.
    pub service: Service,
    /// The cluster's name, if it is known.
    pub cluster: Name,
    /// The gravest thing that happens to its nodes.
    pub action: GroupAction,
    /// The attributes that cause that.
    pub causes: Vec<Name>,
    /// The group as it is. A new one has none.
    pub before: Option<GroupSpec>,
    /// The group as it will be. A deleted one has none.
    pub after: Option<GroupSpec>,
    /// The attributes that matter, and whose new values are unknown or secret.
    pub unknown: Vec<Name>,
    /// Why the change will be refused, although it can be planned.
    pub refusal: Option<ApplyRefusal>,
}

/// What happens to a group's nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupAction {
    /// Nothing.
    None,
    /// Their number changes.
    Resize,
    /// Their labels or taints change while they run.
    Update,
    /// They are replaced a few at a time.
    Roll,
    /// The group is deleted, and made again.
    Replace(Order),
    /// The group is new.
    Create,
    /// The group goes.
    Delete,
}

/// How a group is replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The old group goes first.
    DeleteFirst,
    /// The new group comes first.
    CreateFirst,
    /// A temporary group stands in, while the group is deleted and made again.
    Rotate,
}

/// Why a planned change fails when it is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApplyRefusal {
    /// The new group is created first, under the name that the old one still has.
    DuplicateName,
    /// AKS cannot rotate a pool without a temporary name.
    NoTemporaryName,
    /// The pool's deletion policy forbids its deletion.
    DeletionPrevented,
    /// CloudFormation does not change a group's version together with anything else.
    VersionWithOthers,
}

/// A group's name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GroupName {
    /// It is given.
    Fixed(Name),
    /// It is generated, and begins so.
    Prefix(Name),
}

/// The attributes of a group that bear on pods.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupSpec {
    /// Its name.
    pub name: GroupName,
    /// Its machine types. The first is preferred.
    pub machines: Vec<Name>,
    /// The architecture that its image is for, if the image says.
    pub arch: Option<Name>,
    /// Whether its nodes run Windows.
    pub is_windows: bool,
    /// Whether they are spot machines.
    pub is_spot: bool,
    /// The labels that it gives them.
    pub labels: Labels,
    /// The taints that it gives them.
    pub taints: Vec<Taint>,
    /// How many nodes it wants. On GKE, that is for each zone.
    pub size: Option<usize>,
    /// How many it may have at most, counted alike.
    pub max_size: Option<usize>,
    /// Its zones, if the attributes name them. On AKS they are numbers.
    pub zones: Vec<Name>,
    /// How many pods a node takes, if that is set.
    pub max_pods: Option<usize>,
    /// How it is rolled.
    pub roll: RollSettings,
    /// The name of the group that stands in during a rotation.
    pub temporary_name: Option<Name>,
}

/// How a group's nodes are replaced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RollSettings {
    /// How many may be missing at a time.
    pub max_unavailable: Option<IntOrPercent>,
    /// How many are added for the time.
    pub max_surge: Option<IntOrPercent>,
    /// No node is added first.
    pub is_minimal: bool,
    /// A whole new set of nodes comes first.
    pub is_blue_green: bool,
    /// Pods that do not leave in time are killed.
    pub is_forced: bool,
    /// How long a node's drain may take, if not the service's default.
    pub drain_seconds: Option<u64>,
}

impl GroupName {
    /// The name, or what is known of it.
    pub fn text(&self) -> &Name {
        let (Self::Fixed(text) | Self::Prefix(text)) = self;
        text
    }
}

impl GroupSpec {
    /// A group with this name and nothing else.
    pub fn named(name: GroupName) -> Self {
        Self {
            name,
            machines: vec![],
            arch: None,
            is_windows: false,
            is_spot: false,
            labels: Labels::default(),
            taints: vec![],
            size: None,
            max_size: None,
            zones: vec![],
            max_pods: None,
            roll: RollSettings::default(),
            temporary_name: None,
        }
    }
}
