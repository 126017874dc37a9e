//! Why a pod does not get its devices.
//!
//! A claim goes by its own name, or while it does not exist yet, by the name that the pod gives it.

use std::sync::Arc;

use berth_model::api::DeviceId;
use berth_model::{Name, PodRef};

/// Why one node cannot serve a pod's claims.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum DeviceReason {
    /// One request finds too few devices, even by itself.
    Shortage(Shortage),
    /// Each request could be served, but not all together. Constraints compare these `attributes`.
    Conflict { attributes: Vec<Name> },
    /// The claim of this name has its devices already, and they are out of the node's reach.
    Elsewhere(Name),
    /// The pool of this name is invalid, and the others do not suffice.
    InvalidPool(Name),
    /// The search was given up.
    TooManyWays,
    /// The scheduler would stop with an error.
    Error(Arc<DeviceError>),
}

/// The arithmetic of a request that finds too few devices. Of several alternatives, it is the nearest one's.
#[derive(Clone, Debug)]
pub struct Shortage {
    /// The class that it asks for.
    pub class: Name,
    /// How many devices it needs. `None` stands for all that match.
    pub wanted: Option<usize>,
    /// How many of the node's devices are of that class.
    pub of_class: usize,
    /// How many of those it selects.
    pub matching: usize,
    /// How many of those other claims hold.
    pub held: usize,
    /// How many of the rest have a taint that it does not tolerate.
    pub tainted: usize,
    /// The pods for which the held ones are reserved.
    pub holders: Vec<PodRef>,
}

/// What the scheduler takes for an error, and not for a node that does not fit.
#[derive(Clone, Debug)]
pub struct DeviceError {
    /// The claim.
    pub claim: Name,
    /// Its request.
    pub request: Name,
    /// What is wrong.
    pub cause: DeviceFault,
}

/// The cause of such an error.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum DeviceFault {
    /// The selector at `position`, of a `class` or else of the request, reads a `key` that a `device` lacks.
    NoSuchKey { class: Option<Name>, position: usize, device: DeviceId, key: Name },
    /// The claim asks for this many devices, which is more than one can have.
    TooMany(usize),
    /// It asks for all devices, and a `pool` of a `driver` is incomplete or invalid.
    PoolUnsettled { driver: Name, pool: Name, is_invalid: bool },
    /// A pool has two devices of this name.
    RepeatedDevice(DeviceId),
    /// It asks for all devices, and this one breaks a constraint.
    AllBreakConstraint(DeviceId),
}

/// What keeps a pod's claim from being used on any node.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum DeviceBlocker {
    /// The claim of this name does not exist.
    ClaimMissing(Name),
    /// The template of this name does not exist.
    TemplateMissing(Name),
    /// The claim of this name is being deleted.
    ClaimTerminating(Name),
    /// The claim of this name has as many pods as can share one.
    ClaimFull(Name),
    /// A `request` names a `class` that does not exist.
    ClassMissing { request: Name, class: Name },
    /// The pod names its node, so no scheduler will ever reserve the claim of this name for it.
    Bypassed(Name),
    /// The scheduler stops with an error.
    Error(Arc<DeviceError>),
}

/// What berth cannot tell of a pod's devices.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DeviceDoubt {
    /// The input lacks the classes, the slices or the claims, or has them in an older API version.
    Unread,
    /// This selector could not be evaluated, and is taken to match.
    Selector(Name),
    /// Devices of this class are shared by capacity, and are taken to have room.
    SharedCapacity(Name),
    /// The search was given up on some node.
    TooManyWays,
}

impl DeviceReason {
    /// The error, if it is one.
    pub fn error(&self) -> Option<&Arc<DeviceError>> {
        if let Self::Error(error) = self { Some(error) } else { None }
    }

    /// Whether the node could not serve the pod even if it were empty.
    pub fn is_lasting(&self) -> bool {
        match self {
            Self::Shortage(shortage) => shortage.matching < shortage.wanted.unwrap_or(1),
            Self::Elsewhere(_) | Self::Error(_) => true,
            Self::Conflict { .. } | Self::InvalidPool(_) | Self::TooManyWays => false,
        }
    }
}

impl DeviceBlocker {
    /// Whether the scheduler finds it before it looks at nodes, and then says that none is available.
    pub fn is_of_pre_filter(&self) -> bool {
        matches!(self, Self::ClaimFull(_) | Self::ClassMissing { .. })
    }
}
