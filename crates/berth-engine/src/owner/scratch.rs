//! The emptyDirs that an operator or an injector has given a pod, and that hold nothing to keep.

use berth_model::api::{Pod, Volume};

use super::operators::KnownOperator;

/// Those of Istio's, Linkerd's and Vault's sidecars.
const OF_SIDECARS: &[&str] = &[
    "credential-socket",
    "istio-data",
    "istio-envoy",
    "workload-certs",
    "workload-socket",
    "linkerd-identity-end-entity",
    "linkerd-proxy-init-xtables-lock",
    "home-init",
    "home-sidecar",
    "vault-secrets",
];

/// Whether a volume is an emptyDir in which the pod's own containers may keep data.
pub fn is_data_in_empty_dir(pod: &Pod, volume: &Volume) -> bool {
    volume.empty_dir.is_some()
        && !OF_SIDECARS.contains(&volume.name.as_str())
        && !KnownOperator::of(pod).is_some_and(|operator| operator.is_scratch(&volume.name))
}
