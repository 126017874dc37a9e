//! Objects as a cluster stores them, with all the fields that berth must read past.

use serde_json::{Value, json};

pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const GROUP: &str = "eks.amazonaws.com/nodegroup";
const TIME: &str = "2026-01-01T~time~Z";

pub fn stored(api_version: &str, kind: &str, namespace: Option<&str>, name: &str) -> Value {
    let mut metadata = json!({"name": name, "uid": format!("uid-{kind}-{name}"), "creationTimestamp": "2026-01-01T00:00:00Z", "resourceVersion": "123456789"});
    if let Some(namespace) = namespace {
        metadata["namespace"] = namespace.into();
    }
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
}

/// Its keys are `node`, `group` and `zone`.
pub fn node() -> Value {
    let mut node = stored("v1", "Node", None, "~node~");
    node["metadata"]["labels"] = json!({
        HOSTNAME: "~node~", ZONE: "~zone~", GROUP: "~group~", "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
        "node.kubernetes.io/instance-type": "m6i.4xlarge", "topology.kubernetes.io/region": "region-1",
    });
    let room = json!({"cpu": "16", "memory": "64Gi", "pods": "110", "ephemeral-storage": "100Gi"});
    let conditions = ["MemoryPressure", "DiskPressure", "PIDPressure", "Ready"].map(|kind| {
        json!({"type": kind, "status": if kind == "Ready" { "True" } else { "False" }, "reason": "KubeletReport", "lastHeartbeatTime": "2026-01-01T00:00:00Z"})
    });
    let images: Vec<_> = (0..20).map(|number| json!({"names": [format!("images.invalid/app-{number}@sha256:{number:064}")], "sizeBytes": 123_456_789})).collect();
    node["status"] = json!({"capacity": room, "allocatable": room, "conditions": conditions, "images": images});
    node
}

pub fn pod_spec(app: &str, cpu: &str) -> Value {
    let probe = json!({"httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"}, "periodSeconds": 10, "timeoutSeconds": 1, "failureThreshold": 3, "successThreshold": 1});
    let env: Vec<_> = ["LOG_LEVEL", "REGION", "UPSTREAM", "POOL_SIZE", "FEATURES"]
        .iter()
        .map(|name| json!({"name": name, "value": format!("value-for-{app}")}))
        .collect();
    json!({
        "containers": [{
            "name": "main", "image": format!("images.invalid/{app}:1.0"), "imagePullPolicy": "IfNotPresent", "env": env,
            "ports": [{"containerPort": 8080, "name": "http", "protocol": "TCP"}], "livenessProbe": probe, "readinessProbe": probe,
            "resources": {"requests": {"cpu": cpu, "memory": "512Mi"}, "limits": {"cpu": "64", "memory": "1Gi"}},
            "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
        }],
        "dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler", "serviceAccountName": "default", "securityContext": {},
        "terminationGracePeriodSeconds": 30,
    })
}

pub fn workload(kind: &str, namespace: &str, name: &str, app: &str, replicas: usize, pod: &Value) -> Value {
    let mut workload = stored("apps/v1", kind, Some(namespace), name);
    let labels = json!({"app": app});
    workload["spec"] = json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    workload
}

pub fn owned_by(mut object: Value, owner: &Value) -> Value {
    let (kind, metadata) = (&owner["kind"], &owner["metadata"]);
    object["metadata"]["ownerReferences"] = json!([{"apiVersion": "apps/v1", "kind": kind, "name": metadata["name"], "uid": metadata["uid"], "controller": true}]);
    object
}

/// A running or waiting replica. Its keys are `id`, `node`, `address` and `time`.
pub fn pod(owner: &Value, is_running: bool) -> Value {
    let name = format!("{}-~id~", berth_lab::text(owner, "/metadata/name"));
    let mut pod = owned_by(stored("v1", "Pod", owner["metadata"]["namespace"].as_str(), &name), owner);
    let (template, token) =
        (&owner["spec"]["template"], if is_running { "kube-api-access-~id~" } else { "kube-api-access" });
    (pod["metadata"]["labels"], pod["metadata"]["creationTimestamp"], pod["spec"]) =
        (template["metadata"]["labels"].clone(), TIME.into(), template["spec"].clone());
    let sources = json!([
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}]}},
    ]);
    pod["spec"]["volumes"] = json!([{"name": token, "projected": {"defaultMode": 420, "sources": sources}}]);
    pod["spec"]["containers"][0]["volumeMounts"] =
        json!([{"name": token, "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "readOnly": true}]);
    pod["spec"]["priority"] = template["spec"]["priority"].as_i64().unwrap_or_default().into();
    if pod["spec"]["tolerations"].is_null() {
        let toleration = |key| json!({"key": format!("node.kubernetes.io/{key}"), "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300});
        pod["spec"]["tolerations"] = ["not-ready", "unreachable"].map(toleration).into();
    }
    pod["status"] = json!({"phase": "Pending", "qosClass": "Burstable"});
    if is_running {
        let conditions = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"];
        let container = json!({
            "name": "main", "image": template["spec"]["containers"][0]["image"], "imageID": format!("images.invalid/app@sha256:{:064}", 7),
            "containerID": format!("containerd://{:056}~id~", 0), "ready": true, "restartCount": 0, "started": true, "lastState": {},
            "state": {"running": {"startedAt": TIME}},
        });
        pod["spec"]["nodeName"] = "~node~".into();
        pod["status"] = json!({
            "phase": "Running", "qosClass": "Burstable", "startTime": TIME, "hostIP": "~address~", "podIP": "~address~", "podIPs": [{"ip": "~address~"}],
            "conditions": conditions.map(|kind| json!({"type": kind, "status": "True", "lastProbeTime": null, "lastTransitionTime": TIME})),
            "containerStatuses": [container],
        });
    }
    pod
}

pub fn budget(namespace: &str, app: &str, max_unavailable: usize) -> Value {
    let mut budget = stored("policy/v1", "PodDisruptionBudget", Some(namespace), app);
    budget["spec"] = json!({"maxUnavailable": max_unavailable, "selector": {"matchLabels": {"app": app}}});
    budget
}

/// A bound claim and its volume, which is tied to the nodes with one value of a label.
pub fn storage(namespace: &str, claim: &str, (key, value): (&str, &str)) -> [Value; 2] {
    let name = format!("{namespace}-{claim}");
    let (mut volume, mut claim) =
        (stored("v1", "PersistentVolume", None, &name), stored("v1", "PersistentVolumeClaim", Some(namespace), claim));
    let term = json!({"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]});
    volume["spec"] = json!({
        "storageClassName": "disk", "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "10Gi"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
        "claimRef": {"namespace": namespace, "name": claim["metadata"]["name"], "uid": claim["metadata"]["uid"]},
    });
    let (source, details) = if key == HOSTNAME {
        ("local", json!({"path": "/data"}))
    } else {
        ("csi", json!({"driver": "disk.invalid", "volumeHandle": name}))
    };
    volume["spec"][source] = details;
    claim["spec"] = json!({"storageClassName": "disk", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "10Gi"}}, "volumeName": name});
    (volume["status"], claim["status"]) = (json!({"phase": "Bound"}), json!({"phase": "Bound"}));
    [volume, claim]
}

/// The review of a new pod of 8 KB, with all its resources or with none.
pub fn review(is_declared: bool) -> Value {
    let mut spec = pod_spec("web", "250m");
    let variable = |number| json!({"name": format!("SETTING_{number}"), "value": format!("value-{number:032}")});
    spec["containers"][0]["env"] = (0..90).map(variable).collect();
    if !is_declared {
        spec["containers"][0]["resources"] = json!({});
    }
    let mut pod = pod(&workload("ReplicaSet", "default", "web", "web", 1, &spec), false);
    pod["metadata"] = json!({"generateName": "web-", "namespace": "default", "labels": {"app": "web"}});
    let request =
        json!({"uid": "1", "operation": "CREATE", "kind": {"kind": "Pod"}, "namespace": "default", "object": pod});
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
}
