//! Builders of the autoscalers' objects.

use serde_json::{Value, json};

use super::objects::{ZONE, merged, node, object};

pub const POOL: &str = "karpenter.sh/nodepool";
pub const MACHINE: &str = "node.kubernetes.io/instance-type";
const EKS_GROUP: &str = "eks.amazonaws.com/nodegroup";

pub fn requirement(key: &str, operator: &str, values: &[&str]) -> Value {
    json!({"key": key, "operator": operator, "values": values})
}

/// A NodePool with these requirements. `spec` is merged into its own.
pub fn pool(name: &str, requirements: &[Value], spec: Value) -> Value {
    let class = json!({"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"});
    let spec = merged(json!({"template": {"spec": {"nodeClassRef": class, "requirements": requirements}}}), spec);
    object("karpenter.sh/v1", "NodePool", name, json!({"metadata": {"namespace": null}, "spec": spec}))
}

/// A node of four CPUs in a pool, and its claim.
pub fn claimed_node(name: &str, pool: &str, claim: Value) -> [Value; 2] {
    let labels = json!({POOL: pool, MACHINE: "c5.xlarge", ZONE: "zone-a"});
    let conditions =
        ["Launched", "Registered", "Initialized", "Consolidatable"].map(|kind| json!({"type": kind, "status": "True"}));
    let base = json!({"metadata": {"namespace": null, "uid": name, "labels": labels}, "status": {"nodeName": name, "conditions": conditions}});
    [
        node(name, json!({"metadata": {"labels": labels}})),
        object("karpenter.sh/v1", "NodeClaim", &format!("{pool}-{name}"), merged(base, claim)),
    ]
}

/// A node of four CPUs in a managed node group of EKS.
pub fn group_node(name: &str, group: &str) -> Value {
    node(name, json!({"metadata": {"labels": {EKS_GROUP: group}}}))
}

/// Cluster Autoscaler's status, for groups given by name, size and largest size.
pub fn status(time: &str, groups: &[(String, usize, usize)]) -> Value {
    let groups = groups.iter().map(|(name, size, most)| {
        let health = json!({"status": "Healthy", "nodeCounts": {"registered": {"total": size}}, "cloudProviderTarget": size, "maxSize": most});
        json!({"name": format!("eks-{name}-00000000-0000-0000-0000-000000000000"), "health": health})
    });
    let status = json!({"time": format!("{time} +0000 UTC"), "autoscalerStatus": "Running",
"clusterWide": {"health": {"status": "Healthy"}}, "nodeGroups": groups.collect::<Vec<_>>()});
    let fields = json!({"metadata": {"namespace": "kube-system"}, "data": {"status": status.to_string()}});
    object("v1", "ConfigMap", "cluster-autoscaler-status", fields)
}
