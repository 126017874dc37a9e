//! The routing decision as a `MutatingAdmissionPolicy`.

use berth_engine::route::{ExemptSelector, Routing};
use berth_manifest::ReadError;
use berth_model::api::{annotation, label};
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
        let outside = json!({"key": label::NAMESPACE_NAME, "operator": "NotIn", "values": namespaces});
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

/// The CEL of one of a policy's variables.
fn expression<'a>(policy: &'a Value, name: &str) -> Option<&'a str> {
    policy["spec"]["variables"].as_array()?.iter().find(|variable| variable["name"] == name)?["expression"].as_str()
}

/// Whether a policy is one that [`objects`] or the chart has written, in any release.
pub(crate) fn is_of_berth(policy: &Value) -> bool {
    expression(policy, "marks").is_some_and(|marks| marks.contains(annotation::ROUTED_ADDED))
}

/// The settings from which such a policy was written.
pub(crate) fn routing_of(policy: &Value) -> Option<Routing> {
    let setting = |name: &str| serde_json::from_str::<Value>(expression(policy, name)?).ok();
    let selector = |conditions: Vec<Vec<String>>| {
        let expressions = conditions.iter().map(|words| {
            json!({"key": words.first(), "operator": words.get(1), "values": words.get(2..).unwrap_or_default()})
        });
        json!({"matchExpressions": expressions.collect_vec()})
    };
    let selectors: Vec<_> = serde_json::from_value(setting("selectors")?).ok()?;
    let mut outside =
        policy["spec"]["matchConstraints"]["namespaceSelector"]["matchExpressions"].as_array().into_iter().flatten();
    let exempt =
        outside.find(|condition| condition["key"] == label::NAMESPACE_NAME && condition["operator"] == "NotIn");
    let routing = json!({
        "mode": setting("mode")?,
        "require": {"requests": setting("requests")?, "limits": setting("limits")?},
        "pool": {"label": setting("label")?, "taint": setting("taint")?},
        "exempt": {
            "namespaces": exempt.map_or(json!([]), |condition| condition["values"].clone()),
            "selectors": selectors.into_iter().map(selector).collect_vec(),
        },
    });
    serde_json::from_value(routing).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_settings_are_read_back_from_their_policy() {
        let selector = json!({"matchExpressions": [{"key": "tier", "operator": "In", "values": ["a", "b"]}]});
        let custom =
            json!({"mode": "prefer", "require": {"limits": []}, "exempt": {"namespaces": [], "selectors": [selector]}});
        for routing in [Routing::default(), serde_json::from_value(custom).unwrap()] {
            let options = Options { name: "any", version: Version::V1, failure_policy: FailurePolicy::Ignore };
            let [policy, binding] = objects(&routing, &options).unwrap();
            assert!(is_of_berth(&policy) && !is_of_berth(&binding));
            assert_eq!(routing_of(&policy), Some(routing));
        }
    }
}
