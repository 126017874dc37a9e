//! The routing decision as a `MutatingAdmissionPolicy`.

use berth_engine::route::Routing;
use berth_manifest::ReadError;
use itertools::Itertools;
use serde_json::{Value, json};

/// The part that does not depend on the settings. The chart uses the same file.
const LOGIC: &str = include_str!("../../../deploy/chart/files/policy.yaml");

/// What differs between installations, beside the routing itself.
pub struct Options<'a> {
    /// The name of the policy and of its binding.
    pub name: &'a str,
    /// `v1` or `v1beta1`.
    pub version: &'a str,
    /// `Ignore` or `Fail`.
    pub failure_policy: &'a str,
}

/// The policy and its binding.
pub fn objects(routing: &Routing, options: &Options<'_>) -> Result<[Value; 2], ReadError> {
    let mut spec: Value = berth_manifest::read_config(LOGIC.as_bytes())?;
    let logic = spec["variables"].as_array().cloned().unwrap_or_default();
    spec["variables"] = settings(routing).chain(logic).collect();
    spec["failurePolicy"] = options.failure_policy.into();
    if !routing.exempt.namespaces.is_empty() {
        let outside = json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": routing.exempt.namespaces.iter().unique().collect_vec()});
        spec["matchConstraints"]["namespaceSelector"] = json!({"matchExpressions": [outside]});
    }
    let api_version = format!("admissionregistration.k8s.io/{}", options.version);
    let object = |kind: &str, spec: Value| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": options.name}, "spec": spec});
    Ok([
        object("MutatingAdmissionPolicy", spec),
        object("MutatingAdmissionPolicyBinding", json!({"policyName": options.name})),
    ])
}

/// The settings as variables. JSON is valid CEL as long as each list and map holds one type.
fn settings(routing: &Routing) -> impl Iterator<Item = Value> {
    let selectors = routing.exempt.selectors.iter().map(|selector| {
        let flat = selector.requirements().map(|wanted| {
            [json!(wanted.key), json!(wanted.operator)]
                .into_iter()
                .chain(wanted.values.iter().map(|value| json!(value)))
                .collect::<Value>()
        });
        flat.collect::<Value>()
    });
    let variables = [
        ("mode", json!(routing.mode)),
        ("requests", json!(routing.require.requests)),
        ("limits", json!(routing.require.limits)),
        ("label", json!(routing.pool.label)),
        ("taint", json!(routing.pool.taint)),
        ("selectors", selectors.collect()),
    ];
    variables.into_iter().map(|(name, value)| json!({"name": name, "expression": value.to_string()}))
}
