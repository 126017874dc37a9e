//! The level and the version that a namespace enforces.

use std::fmt;

use crate::api::Namespace;
use crate::{Cluster, Name};

const VERSION_LABEL: &str = "pod-security.kubernetes.io/enforce-version";

/// A level of the Pod Security Standards, from the most lenient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "named as in the standards")]
pub enum SecurityLevel {
    Privileged,
    Baseline,
    Restricted,
}

/// What a namespace enforces. It displays as the API server writes it: `baseline:latest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SecurityPolicy {
    /// The level.
    pub level: SecurityLevel,
    /// The minor version that the namespace names, unless it follows the latest.
    pinned: Option<u32>,
    /// The minor version whose controls apply.
    pub(super) minor: u32,
}

impl SecurityLevel {
    /// The label of a namespace that holds it.
    pub const LABEL: &str = "pod-security.kubernetes.io/enforce";

    /// Its value in that label.
    pub fn name(self) -> &'static str {
        match self {
            Self::Privileged => "privileged",
            Self::Baseline => "baseline",
            Self::Restricted => "restricted",
        }
    }
}

impl SecurityPolicy {
    /// `None` without a label. The API server's own default then applies, which no object shows.
    pub fn of(cluster: &Cluster, namespace: &Name) -> Option<Self> {
        let labels = &cluster.get::<Namespace>(namespace)?.metadata.labels;
        let level = match labels.get(SecurityLevel::LABEL)?.as_str() {
            "privileged" => SecurityLevel::Privileged,
            "baseline" => SecurityLevel::Baseline,
            // So is any word that the API server does not know.
            _ => SecurityLevel::Restricted,
        };
        let pinned = labels.get(VERSION_LABEL).and_then(|version| version.strip_prefix("v1.")?.parse::<u32>().ok());
        let latest = cluster.features().minor();
        Some(Self { level, pinned, minor: pinned.unwrap_or(latest).min(latest) })
    }

    /// The same version of another level.
    #[must_use]
    pub fn at(self, level: SecurityLevel) -> Self {
        Self { level, ..self }
    }
}

impl fmt::Display for SecurityPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.pinned {
            Some(minor) => write!(f, "{}:v1.{minor}", self.level.name()),
            None => write!(f, "{}:latest", self.level.name()),
        }
    }
}
