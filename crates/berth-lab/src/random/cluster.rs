//! A small random cluster with running workloads, to be drained or upgraded.
//!
//! Each keeps to its own namespace, nodes and volumes, so that many can share one control plane.

use serde_json::{Value, json};

use super::dice::{Dice, tidy};
use super::world::{HOSTNAME, ZONE, ZONES};
use crate::Kubelet;

/// The objects of one such cluster.
pub struct RandomCluster {
    /// Its namespace, its node group, and the start of its nodes' and volumes' names.
    pub name: String,
    /// In an order in which they can be created.
    pub objects: Vec<Value>,
    /// More objects, or patches of existing ones, each batch once the cluster has settled.
    pub stages: Vec<Vec<Value>>,
    /// What happens to it last, when its pods run.
    pub changes: Vec<Change>,
    /// The app whose nodes are likely to be drained first.
    pub exposed: Option<&'static str>,
    /// Whether its control plane must have [`crate::Options::every_gate`].
    pub needs_every_gate: bool,
    /// For the choices that are left: which pods turn unready, and which nodes go first.
    pub dice: Dice,
}

/// Something that is done to a running cluster.
pub enum Change {
    /// An object is patched with these fields.
    Patch(Value),
    /// An object is deleted, and its finalizers are left to their controllers.
    Delete(Value),
    /// This configuration of a webhook is registered, and served.
    Webhook(Value),
    /// A quota is made.
    Quota {
        /// Its name.
        name: &'static str,
        /// What it limits.
        key: &'static str,
        /// How much more than is in use it allows, in pods or millicores.
        spare: i64,
    },
}

impl RandomCluster {
    /// The label that holds a node's group.
    pub const GROUP: &str = "eks.amazonaws.com/nodegroup";

    pub(super) fn empty(name: String, dice: Dice) -> Self {
        Self { name, objects: vec![], stages: vec![], changes: vec![], exposed: None, needs_every_gate: false, dice }
    }

    /// The cluster of a seed.
    pub fn new(seed: u64) -> Self {
        let mut cluster = Self::empty(format!("seed-{seed}"), Dice::new(seed));
        let (dice, name) = (&cluster.dice, &cluster.name);
        let cpu = dice.pick(&["2", "3", "4", "8"]);
        let nodes = dice.several(3..=5, |number| {
            let mut node = Kubelet::node(&format!("{name}-node-{number}"), cpu, "16Gi");
            node["metadata"]["labels"][ZONE] = ZONES[number % 2].into();
            node["metadata"]["labels"][Self::GROUP] = name.clone().into();
            node
        });
        let mut objects = vec![json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})];
        objects.extend(nodes.iter().cloned());
        if dice.chance(50) {
            let agent = cluster.pod_spec(
                json!({"tolerations": [{"operator": "Exists"}], "priorityClassName": "system-node-critical"}),
                100,
            );
            objects.push(cluster.workload("DaemonSet", "agent", json!({}), &agent));
        }
        objects.extend(dice.several(2..=4, |number| cluster.app(&format!("app{number}"), &nodes)).concat());
        cluster.objects = objects.into_iter().map(tidy).collect();
        cluster
    }

    pub(super) fn object(&self, api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
        let mut object =
            json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": self.name}});
        object["spec"] = spec;
        object
    }

    pub(super) fn pod_spec(&self, mut spec: Value, millicores: usize) -> Value {
        spec["nodeSelector"][Self::GROUP] = self.name.clone().into();
        spec["containers"] =
            json!([{"name": "main", "image": "main", "resources": {"requests": {"cpu": format!("{millicores}m")}}}]);
        spec
    }

    pub(super) fn workload(&self, kind: &str, app: &str, mut spec: Value, pod: &Value) -> Value {
        let labels = json!({"app": app});
        spec["template"] = json!({"metadata": {"labels": labels}, "spec": pod});
        match kind {
            "Job" => return self.object("batch/v1", kind, &format!("{app}-job"), spec),
            "ReplicationController" => return self.object("v1", kind, app, spec),
            _ => spec["selector"] = json!({"matchLabels": labels}),
        }
        self.object("apps/v1", kind, app, spec)
    }

    /// A workload, with whatever volumes, budgets and stray pods go with it.
    fn app(&self, app: &str, nodes: &[Value]) -> Vec<Value> {
        let (dice, selector) = (&self.dice, json!({"matchLabels": {"app": app}}));
        let apart = json!({"topologyKey": HOSTNAME, "labelSelector": selector});
        let spread = json!([{"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector}]);
        let pod = json!({
            "affinity": {"podAntiAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": dice.maybe(18, || json!([apart])),
                "preferredDuringSchedulingIgnoredDuringExecution": dice.maybe(15, || json!([{"weight": 50, "podAffinityTerm": apart}])),
            }},
            "topologySpreadConstraints": dice.maybe(12, || spread),
            "nodeSelector": {ZONE: dice.maybe(8, || dice.pick(&ZONES[..2]))},
            "tolerations": dice.maybe(2, || json!([{"operator": "Exists"}])),
            "priorityClassName": dice.maybe(10, || "system-cluster-critical"),
        });
        let pod = self.pod_spec(pod, dice.pick(&[100, 250, 250, 500, 500, 900]));
        let (kind, replicas) = (
            dice.pick(&[
                "Deployment",
                "Deployment",
                "Deployment",
                "StatefulSet",
                "StatefulSet",
                "ReplicationController",
            ]),
            dice.number(1..=4),
        );
        let (mut spec, mut objects) = (json!({"replicas": replicas}), Vec::new());
        if kind == "StatefulSet" {
            spec["podManagementPolicy"] = dice.maybe(30, || "Parallel");
            if dice.chance(40) {
                objects.extend(self.volumes(app, &mut spec, nodes, replicas));
            }
        }
        objects.push(self.workload(kind, app, spec, &pod));
        objects.extend(dice.several(0..=1, |_| self.budget(app, &selector)));
        if dice.chance(4) {
            objects.push(self.budget(&format!("{app}-too"), &selector));
        }
        // A ReplicationController would adopt these.
        if kind != "ReplicationController" && dice.chance(5) {
            let mut finishing = self.pod_spec(json!({"restartPolicy": "Never"}), 0);
            finishing["containers"][0]["image"] = "finishes".into();
            objects.push(self.workload("Job", app, json!({}), &finishing));
        }
        if kind == "Deployment" && dice.chance(8) {
            let mut bare = self.object("v1", "Pod", &format!("{app}-bare"), self.pod_spec(json!({}), 100));
            bare["metadata"]["labels"] = json!({"app": app});
            objects.push(bare);
        }
        objects
    }

    fn budget(&self, name: &str, selector: &Value) -> Value {
        let dice = &self.dice;
        let (key, value) = match dice.number(1..=10) {
            1..=5 => ("maxUnavailable", json!(1)),
            6 => ("maxUnavailable", dice.pick(&[json!(0), json!(2), json!("30%")])),
            7 | 8 => ("minAvailable", json!(dice.number(1..=2))),
            _ => ("minAvailable", json!(dice.pick(&["30%", "50%", "70%"]))),
        };
        let spec =
            json!({"selector": selector, key: value, "unhealthyPodEvictionPolicy": dice.maybe(20, || "AlwaysAllow")});
        self.object("policy/v1", "PodDisruptionBudget", name, spec)
    }

    /// A class, and one zonal or local volume for each replica.
    pub(super) fn volumes(&self, app: &str, spec: &mut Value, nodes: &[Value], replicas: usize) -> Vec<Value> {
        let (class, key) = (format!("{}-{app}", self.name), if self.dice.chance(70) { ZONE } else { HOSTNAME });
        let (modes, size) = (json!(["ReadWriteOnce"]), json!({"storage": "1Gi"}));
        let claim = json!({"storageClassName": class, "accessModes": modes, "resources": {"requests": size}});
        spec["volumeClaimTemplates"] = json!([{"metadata": {"name": "data"}, "spec": claim}]);
        let volumes = nodes.iter().cycle().take(replicas).enumerate().map(|(number, node)| {
            let term = json!({"matchExpressions": [{"key": key, "operator": "In", "values": [node["metadata"]["labels"][key]]}]});
            json!({
                "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": format!("{class}-{number}")},
                "spec": {
                    "storageClassName": class, "accessModes": modes, "capacity": size,
                    "nfs": {"server": "lab.invalid", "path": "/"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
                },
            })
        });
        let class = json!({
            "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": class},
            "provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": "WaitForFirstConsumer",
        });
        [class].into_iter().chain(volumes).collect()
    }
}
