//! The routing decision as a `MutatingAdmissionPolicy`.

use berth_engine::route::{ExemptSelector, Routing};
use berth_manifest::ReadError;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The part that does not depend on the settings. The chart uses the same file.
const LOGIC: &str = include_str!("../../../deploy/chart/files/policy.yaml");

/// What differs between installations, beside the routing itself.
pub struct Options<'a> {
    /// The name of the policy and of its binding.
    pub name: &'a str,
    /// The version of both.
    pub version: Version,
    /// What the API server does with a pod if the policy fails.
    pub failure_policy: FailurePolicy,
}

/// A version of `admissionregistration.k8s.io`.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "named as in the API")]
pub enum Version {
    V1,
    V1Beta1,
}

/// What the API server does with a pod if the policy fails.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum FailurePolicy {
    /// It admits the pod unrouted.
    Ignore,
    /// It refuses the pod.
    Fail,
}

/// The policy and its binding.
pub fn objects(routing: &Routing, options: &Options<'_>) -> Result<[Value; 2], ReadError> {
    let mut spec: Value = berth_manifest::read_config(LOGIC.as_bytes())?;
    let logic = spec["variables"].as_array().cloned().unwrap_or_default();
    spec["variables"] = settings(routing).chain(logic).collect();
    spec["failurePolicy"] = json!(options.failure_policy);
    if !routing.exempt.namespaces.is_empty() {
        let namespaces = routing.exempt.namespaces.iter().unique().collect_vec();
        let outside = json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": namespaces});
        spec["matchConstraints"]["namespaceSelector"] = json!({"matchExpressions": [outside]});
    }
    let api_version = match options.version {
        Version::V1 => "admissionregistration.k8s.io/v1",
        Version::V1Beta1 => "admissionregistration.k8s.io/v1beta1",
    };
    let metadata = json!({"name": options.name});
    let object = |kind, spec| json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec});
    Ok([
        object("MutatingAdmissionPolicy", spec),
        object("MutatingAdmissionPolicyBinding", json!({"policyName": options.name})),
    ])
}

/// The settings as variables. JSON is valid CEL as long as each list and map holds one type.
fn settings(routing: &Routing) -> impl Iterator<Item = Value> {
    let variables = [
        ("mode", json!(routing.mode)),
        ("requests", json!(routing.require.requests)),
        ("limits", json!(routing.require.limits)),
        ("label", json!(routing.pool.label)),
        ("taint", json!(routing.pool.taint)),
        ("selectors", routing.exempt.selectors.iter().map(conditions).collect()),
    ];
    variables.into_iter().map(|(name, value)| json!({"name": name, "expression": value.to_string()}))
}

/// Each of a selector's conditions as `[key, operator, values...]`.
fn conditions(selector: &ExemptSelector) -> Value {
    let conditions = selector.requirements().map(|requirement| {
        let mut condition = vec![json!(requirement.key), json!(requirement.operator)];
        condition.extend(requirement.values.iter().map(|value| json!(value)));
        condition
    });
    conditions.collect()
}
