//! Small builders of manifests. Each takes the fields that differ, merged in as a merge patch would be.

use berth_lab::{Kubelet, Trial, text};
use serde_json::{Value, json};

pub const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";

pub fn merged(mut base: Value, patch: Value) -> Value {
    match (base.as_object_mut(), patch) {
        (Some(fields), Value::Object(changes)) => {
            for (key, change) in changes {
                let old = fields.remove(&key).unwrap_or_default();
                fields.extend((!change.is_null()).then(|| (key, merged(old, change))));
            }
            base
        }
        (_, patch) => patch,
    }
}

pub fn list(objects: &[Value]) -> String {
    Trial::list(objects)
}

/// A node with 4 CPUs and 8Gi.
pub fn node(name: &str, patch: Value) -> Value {
    merged(Kubelet::node(name, "4", "8Gi"), patch)
}

pub fn nodes(names: &[&str]) -> Vec<Value> {
    names.iter().map(|name| node(name, json!({}))).collect()
}

/// An object of any kind, in the namespace `default` if it is of a core or apps kind that has namespaces.
pub fn object(api_version: &str, kind: &str, name: &str, patch: Value) -> Value {
    let global = kind.ends_with("Class")
        || kind.starts_with("Cluster")
        || ["PersistentVolume", "Namespace", "CSINode"].contains(&kind);
    let metadata = if global { json!({"name": name}) } else { json!({"name": name, "namespace": "default"}) };
    merged(json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}), patch)
}

/// The part of a pod spec that gives it one container with this CPU request.
pub fn requesting(cpu: &str) -> Value {
    json!({"containers": [{"name": "main", "image": "main", "resources": {"requests": {"cpu": cpu}}}]})
}

fn pod_spec(patch: Value) -> Value {
    merged(json!({"containers": [{"name": "main", "image": "main"}]}), patch)
}

pub fn pod(name: &str, spec: Value) -> Value {
    object("v1", "Pod", name, json!({"metadata": {"labels": {"app": name}}, "spec": pod_spec(spec)}))
}

/// A pod as a cluster holds it.
pub fn stored_pod(name: &str, spec: Value, status: Value) -> Value {
    let status = merged(json!({"phase": if spec.get("nodeName").is_some() { "Running" } else { "Pending" }}), status);
    merged(pod(name, spec), json!({"metadata": {"uid": name}, "status": status}))
}

pub fn workload(kind: &str, name: &str, spec: Value, pod: Value) -> Value {
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod_spec(pod)});
    let (api_version, base) = match kind {
        "Job" => ("batch/v1", json!({"template": merged(template, json!({"spec": {"restartPolicy": "Never"}}))})),
        _ => ("apps/v1", json!({"selector": {"matchLabels": {"app": name}}, "template": template})),
    };
    object(api_version, kind, name, json!({"spec": merged(base, spec)}))
}

/// The part of a pod spec that allows one pod of an app on each node.
pub fn one_per_node(app: &str) -> Value {
    json!({"affinity": {"podAntiAffinity": {REQUIRED: [{"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": app}}}]}}})
}

pub fn mounting(claim: &str) -> Value {
    json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]})
}

pub fn claim_spec(patch: Value) -> Value {
    merged(json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "5Gi"}}}), patch)
}

pub fn claim(name: &str, spec: Value) -> Value {
    object("v1", "PersistentVolumeClaim", name, json!({"spec": claim_spec(spec)}))
}

/// The default class `local`, which waits for a consumer and creates nothing.
pub fn local_class() -> Value {
    object(
        "storage.k8s.io/v1",
        "StorageClass",
        "local",
        json!({
            "metadata": {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
            "provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": "WaitForFirstConsumer",
        }),
    )
}

pub fn local_volume(name: &str, node: &str, spec: Value) -> Value {
    let term = json!({"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [node]}]});
    let base = json!({
        "storageClassName": "local", "capacity": {"storage": "10Gi"}, "accessModes": ["ReadWriteOnce"],
        "local": {"path": "/data"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
    });
    object("v1", "PersistentVolume", name, json!({"spec": merged(base, spec)}))
}

/// A node of the default pool for pods that declare no resources.
pub fn pool_node(name: &str) -> Value {
    let taint = json!({"key": "resource-unset", "value": "yes", "effect": "NoSchedule"});
    node(name, json!({"metadata": {"labels": {"pool-type": "unset-resource"}}, "spec": {"taints": [taint]}}))
}

/// The part of a pod spec that gives it one container with every request and limit.
pub fn declared() -> Value {
    json!({"containers": [{"name": "main", "image": "main", "resources": {"limits": {"cpu": "100m", "memory": "64Mi"}}}]})
}

/// A workload as a cluster holds it, after a ready pod of `spec` on each of `nodes`. An empty name leaves it Pending.
pub fn running(workload: &Value, spec: &Value, nodes: &[&str]) -> Vec<Value> {
    let (kind, name) = (text(workload, "/kind"), text(workload, "/metadata/name"));
    let (owner_kind, owner) =
        if kind == "Deployment" { ("ReplicaSet", format!("{name}-abc")) } else { (kind, name.into()) };
    let metadata = json!({
        "labels": {"app": name, "pod-template-hash": "abc"},
        "ownerReferences": [{"apiVersion": workload["apiVersion"], "kind": owner_kind, "name": owner, "controller": true}],
    });
    let pods = nodes.iter().enumerate().map(|(ordinal, node)| {
        let spec = merged(spec.clone(), json!({"nodeName": (!node.is_empty()).then_some(node)}));
        merged(
            stored_pod(&format!("{name}-{ordinal}"), spec, readiness(!node.is_empty())),
            json!({"metadata": metadata}),
        )
    });
    pods.chain([merged(workload.clone(), json!({"metadata": {"uid": name}}))]).collect()
}

/// A workload with one replica on each of `nodes`.
pub fn app(kind: &str, name: &str, spec: Value, pod: &Value, nodes: &[&str]) -> Vec<Value> {
    running(&workload(kind, name, merged(json!({"replicas": nodes.len()}), spec), pod.clone()), pod, nodes)
}

/// The part of a pod's status that says whether it is ready.
pub fn readiness(ready: bool) -> Value {
    json!({"conditions": [{"type": "Ready", "status": if ready { "True" } else { "False" }}]})
}

/// A budget for the pods of an app.
pub fn budget(app: &str, spec: Value) -> Value {
    object(
        "policy/v1",
        "PodDisruptionBudget",
        app,
        json!({"spec": merged(json!({"selector": {"matchLabels": {"app": app}}}), spec)}),
    )
}
