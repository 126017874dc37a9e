//! Tells a slip in a built-in kind from a kind that is custom, or newer than berth.

use berth_model::{Kind, group_of};
use serde_json::Value;

/// By built-in group, the kinds that berth does not read, up to Kubernetes 1.34.
#[rustfmt::skip]
const OTHER_KINDS: [(&str, &[&str]); 21] = [
    ("", &[
        "Binding", "ComponentStatus", "Endpoints", "List", "PodTemplate", "Secret", "Status",
    ]),
    ("admissionregistration.k8s.io", &[
        "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
        "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
    ]),
    ("apiextensions.k8s.io", &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io", &["APIService"]),
    ("apps", &["ControllerRevision"]),
    ("authentication.k8s.io", &["SelfSubjectReview", "TokenRequest", "TokenReview"]),
    ("authorization.k8s.io", &[
        "LocalSubjectAccessReview", "SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview",
    ]),
    ("autoscaling", &["Scale"]),
    ("batch", &[]),
    ("certificates.k8s.io", &["CertificateSigningRequest", "ClusterTrustBundle", "PodCertificateRequest"]),
    ("coordination.k8s.io", &["Lease", "LeaseCandidate"]),
    ("discovery.k8s.io", &["EndpointSlice"]),
    ("events.k8s.io", &["Event"]),
    ("flowcontrol.apiserver.k8s.io", &["FlowSchema", "PriorityLevelConfiguration"]),
    ("networking.k8s.io", &["IPAddress", "Ingress", "IngressClass", "NetworkPolicy", "ServiceCIDR"]),
    ("node.k8s.io", &[]),
    ("policy", &["Eviction", "PodSecurityPolicy"]),
    ("rbac.authorization.k8s.io", &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"]),
    ("resource.k8s.io", &[
        "ResourceClass",
    ]),
    ("scheduling.k8s.io", &[]),
    ("storage.k8s.io", &["VolumeAttributesClass"]),
];

/// What was probably meant.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Slip {
    /// Another kind of the same group.
    Kind(&'static str),
    /// The same kind, of another group.
    Group(Kind),
    Both(Kind),
}

fn other_kinds_of(group: &str) -> Option<&'static [&'static str]> {
    OTHER_KINDS.iter().find(|(name, _)| *name == group).map(|(_, kinds)| *kinds)
}

/// The slip in the type of an object that berth does not read, if there is one.
pub(crate) fn slip_in(api_version: &str, name: &str) -> Option<Slip> {
    let group = group_of(api_version);
    let other_kinds = match other_kinds_of(group) {
        Some(kinds) => kinds,
        // The name of a custom group must have a dot.
        None if group.contains('.') => return None,
        None => &[],
    };
    if other_kinds.contains(&name) || name.ends_with("List") {
        return None;
    }
    let built_in = || Kind::all().filter(|kind| other_kinds_of(kind.group()).is_some());
    if let Some(kind) = built_in().find(|kind| kind.name() == name) {
        return Some(Slip::Group(kind));
    }
    let is_meant = |kind: &Kind| is_near(name, kind.name()) || Kind::from_argument(name) == Some(*kind);
    let read_kinds = built_in().filter(|kind| is_meant(kind) && Kind::of(api_version, kind.name()).is_some());
    let candidates = read_kinds.map(Kind::name).chain(other_kinds.iter().copied().filter(|kind| is_near(name, kind)));
    if let Some(meant) = candidates.min_by_key(|meant| distance(name, meant)) {
        return Some(Slip::Kind(meant));
    }
    built_in().find(is_meant).map(Slip::Both)
}

fn distance(name: &str, meant: &str) -> usize {
    let letters: String = name.chars().map(narrow).filter(|c| c.is_alphanumeric()).collect();
    strsim::osa_distance(&letters.to_lowercase(), &meant.to_lowercase())
}

/// An input method for Chinese or Japanese can type letters in full width.
fn narrow(letter: char) -> char {
    ('\u{ff01}'..='\u{ff5e}').zip('!'..='~').find(|(wide, _)| *wide == letter).map_or(letter, |(_, plain)| plain)
}

/// Two real kinds can be this near, as `ResourceClaim` and `ResourceClass` are, so both must be in the table.
fn is_near(name: &str, meant: &str) -> bool {
    let allowed = if meant.len() < 8 { 1 } else { 2 };
    name.chars().count() <= 2 * meant.len() && distance(name, meant) <= allowed
}

/// Whether a document that lacks `apiVersion` or `kind` has all else of a manifest that berth would read.
pub(crate) fn is_meant_as_manifest(document: &Value) -> bool {
    let field = |wanted: &str| {
        let mut fields = document.as_object().into_iter().flatten();
        fields.find(|(key, _)| key.eq_ignore_ascii_case(wanted)).and_then(|(_, value)| value.as_str())
    };
    let has_known_kind = field("kind").is_some_and(|name| Kind::required().any(|kind| kind.name() == name));
    let has_known_group =
        field("apiVersion").is_some_and(|version| ["apps", "batch", "policy"].contains(&group_of(version)));
    (has_known_kind || has_known_group) && document["metadata"]["name"].is_string() && document["spec"].is_object()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_caught_in_every_built_in_group() {
        for (api_version, name, meant) in [
            ("apps/v1", "Deploymnet", Slip::Kind("Deployment")),
            ("apps/v1", "Deployments", Slip::Kind("Deployment")),
            ("apps/v1", "Stateful Set", Slip::Kind("StatefulSet")),
            ("extensions/v1beta1", "Daemonset", Slip::Kind("DaemonSet")),
            ("batch/v1", "Jbo", Slip::Kind("Job")),
            ("policy/v1", "PDB", Slip::Kind("PodDisruptionBudget")),
            ("v1", "Servcie", Slip::Kind("Service")),
            ("v1", "Ｎｏｄｅ", Slip::Kind("Node")),
            ("v1", "configmap", Slip::Kind("ConfigMap")),
            ("storage.k8s.io/v1", "StorageClas", Slip::Kind("StorageClass")),
            ("rbac.authorization.k8s.io/v1", "Rolebinding", Slip::Kind("RoleBinding")),
            ("storage.k8s.io/v1", "PersistentVolume", Slip::Group(Kind::PersistentVolume)),
            ("app/v1", "Deployment", Slip::Group(Kind::Deployment)),
            ("v1", "deployment", Slip::Both(Kind::Deployment)),
        ] {
            assert_eq!(slip_in(api_version, name), Some(meant), "{api_version} {name}");
        }
    }

    #[test]
    fn custom_newer_and_older_kinds_are_none() {
        for (api_version, name) in [
            ("example.com/v1", "Deploymnet"),
            ("metrics.k8s.io/v1beta1", "Node"),
            ("scheduling.k8s.io/v1alpha1", "Workload"),
            ("scheduling.k8s.io/v1alpha2", "PodGroup"),
            ("resource.k8s.io/v1alpha2", "ResourceClass"),
            ("extensions/v1beta1", "Ingress"),
            ("apps/v1alpha1", "PetSet"),
            ("v1", "Route"),
            ("v1", "DeploymentConfig"),
            ("v1", "Config"),
            ("v1", "ServiceList"),
        ] {
            assert_eq!(slip_in(api_version, name), None, "{api_version} {name}");
        }
    }
}
