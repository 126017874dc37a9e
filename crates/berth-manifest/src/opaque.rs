//! Recognises the manifests that make pods, and of which berth cannot see the pods.

use berth_model::group_of;
use serde_json::Value;

/// By API group, the kinds that stand for other manifests or for an operator's pods, and show no container.
const MAKERS: &[(&str, &[&str])] = &[
    ("argoproj.io", &["Application", "ApplicationSet", "CronWorkflow", "Workflow"]),
    ("elasticsearch.k8s.elastic.co", &["Elasticsearch"]),
    ("helm.cattle.io", &["HelmChart"]),
    ("helm.toolkit.fluxcd.io", &["HelmRelease"]),
    ("kafka.strimzi.io", &["Kafka", "KafkaConnect"]),
    ("kubevirt.io", &["VirtualMachine"]),
    ("kustomize.toolkit.fluxcd.io", &["Kustomization"]),
    ("monitoring.coreos.com", &["Alertmanager", "Prometheus"]),
    ("postgresql.cnpg.io", &["Cluster"]),
];

/// For an object of a kind that berth does not read. The pods of one that comes from a cluster are in its dump.
pub(crate) fn makes_pods(api_version: &str, kind: &str, json: &[u8]) -> bool {
    let group = group_of(api_version);
    let is_listed = MAKERS.iter().any(|(known, kinds)| *known == group && kinds.contains(&kind));
    if !is_listed && memchr::memmem::find(json, b"\"containers\"").is_none() {
        return false;
    }
    let object: Value = serde_json::from_slice(json).unwrap_or_default();
    object["metadata"].get("uid").is_none() && (is_listed || has_container(&object["spec"]))
}

/// A definition or a policy can speak of containers too, but names no image.
fn has_container(value: &Value) -> bool {
    let is_image = |image: &str| !image.contains(['*', '{']);
    match value {
        Value::Object(fields) => {
            value["containers"][0]["image"].as_str().is_some_and(is_image) || fields.values().any(has_container)
        }
        Value::Array(items) => items.iter().any(has_container),
        _ => false,
    }
}
