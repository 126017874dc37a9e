//! One pod for each thing that the versions of the scheduler judge or word differently.

use serde_json::{Value, json};

use super::world::{DRIVERS, HOSTNAME, NAMESPACES};

/// Each has room for 2 CPUs and one volume. The second is tainted.
const NODES: [&str; 2] = ["open", "tainted"];

pub(super) fn all() -> Vec<Value> {
    let port = json!([{"containerPort": 80, "hostPort": 80}]);
    let named = json!({"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [NODES[1]]}]}]});
    let mut objects: Vec<_> = NODES.into_iter().flat_map(node).collect();
    for name in ["attached", "second"] {
        objects.extend(volume(name, "ReadWriteOnce", NODES[0], DRIVERS[0]));
    }
    objects.extend(volume("far", "ReadWriteOnce", NODES[1], DRIVERS[1]));
    objects.extend(volume("sole", "ReadWriteOncePod", NODES[0], DRIVERS[1]));
    let mut holder = mounting("sole");
    holder["nodeName"] = NODES[0].into();
    holder["containers"] = json!([{"name": "main", "image": "main", "ports": port}]);
    let mut holder = pod("holder", holder);
    let resizing = json!({"name": "main", "image": "main", "imageID": "", "ready": true, "restartCount": 0, "resources": {"requests": {"cpu": "1"}}});
    holder["status"] = json!({"containerStatuses": [resizing]});
    objects.extend([
        json!({
            "apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "left-behind"},
            "spec": {"attacher": DRIVERS[0], "nodeName": NODES[0], "source": {"persistentVolumeName": "attached"}},
        }),
        holder,
        pod(
            "probe-resize",
            json!({"containers": [{"name": "main", "image": "main", "resources": {"requests": {"cpu": "2"}}}]}),
        ),
        pod("probe-attachment", mounting("second")),
        pod("probe-volume-affinity", mounting("far")),
        pod("probe-claim-in-use", mounting("sole")),
        pod(
            "probe-skipped-nodes",
            json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": named}}}),
        ),
        pod(
            "probe-sidecar-port",
            json!({"initContainers": [{"name": "side", "image": "side", "restartPolicy": "Always", "ports": port}]}),
        ),
        pod("probe-pod-resources", json!({"resources": {"requests": {"cpu": "3"}}})),
        pod("probe-taint", json!({"nodeSelector": {HOSTNAME: NODES[1]}})),
    ]);
    objects
}

fn node(name: &str) -> [Value; 2] {
    let taints =
        if name == NODES[1] { json!([{"key": "team", "value": "a", "effect": "NoSchedule"}]) } else { json!([]) };
    [
        json!({
            "apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": {HOSTNAME: name}},
            "spec": {"taints": taints}, "status": {"capacity": {"cpu": "2", "memory": "4Gi", "pods": "110"}},
        }),
        json!({
            "apiVersion": "storage.k8s.io/v1", "kind": "CSINode", "metadata": {"name": name},
            "spec": {"drivers": [{"name": DRIVERS[0], "nodeID": name, "allocatable": {"count": 1}}]},
        }),
    ]
}

/// A volume that one node reaches, and the claim of the same name that is bound to it.
fn volume(name: &str, mode: &str, node: &str, driver: &str) -> [Value; 2] {
    let term = json!({"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [node]}]});
    [
        json!({
            "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name},
            "spec": {
                "capacity": {"storage": "1Gi"}, "accessModes": [mode], "csi": {"driver": driver, "volumeHandle": name},
                "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
            },
        }),
        json!({
            "apiVersion": "v1", "kind": "PersistentVolumeClaim",
            "metadata": {"name": name, "namespace": NAMESPACES[0], "annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
            "spec": {"accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}, "volumeName": name},
            "status": {"phase": "Bound"},
        }),
    ]
}

fn mounting(claim: &str) -> Value {
    json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]})
}

fn pod(name: &str, mut spec: Value) -> Value {
    if spec.get("containers").is_none() {
        spec["containers"] = json!([{"name": "main", "image": "main"}]);
    }
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": NAMESPACES[0]}, "spec": spec})
}
