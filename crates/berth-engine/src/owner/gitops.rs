//! The tools that put an object back to what a repository says.

use berth_model::api::{ObjectMeta, annotation};

/// A tool that keeps objects as a repository has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GitOps {
    /// Argo CD.
    ArgoCd,
    /// Flux.
    Flux,
}

/// Argo CD's older default, `app.kubernetes.io/instance`, is missing because every Helm chart sets it too.
const LABELS: &[(&str, GitOps)] = &[
    ("argocd.argoproj.io/instance", GitOps::ArgoCd),
    ("kustomize.toolkit.fluxcd.io/name", GitOps::Flux),
    ("helm.toolkit.fluxcd.io/name", GitOps::Flux),
];

impl GitOps {
    /// The tool that tracks an object.
    pub fn of(metadata: &ObjectMeta) -> Option<Self> {
        if metadata.annotations.contains(annotation::ARGO_CD_TRACKING) {
            return Some(Self::ArgoCd);
        }
        LABELS.iter().find(|(key, _)| metadata.labels.contains(key)).map(|(_, tool)| *tool)
    }
}

/// Whether an object belongs to a release of Helm.
pub fn is_from_helm(metadata: &ObjectMeta) -> bool {
    metadata.labels.get("app.kubernetes.io/managed-by").is_some_and(|manager| manager == "Helm")
}
