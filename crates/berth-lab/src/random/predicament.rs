//! A small cluster with one workload that one or two random faults keep from running.
//!
//! A taint keeps each to its own nodes, whatever a remedy does to its selectors.

use serde_json::{Value, json};

use super::cluster::RandomCluster;
use super::dice::{Dice, tidy};
use super::world::{HOSTNAME, ZONE, ZONES};
use crate::Kubelet;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

type Fault = fn(&mut Draft);

/// No two faults of one row go together.
const FAULTS: [&[Fault]; 6] = [
    &[Draft::taint, Draft::cordon, Draft::gate],
    &[Draft::misspelt_selector, Draft::unmet_affinity],
    &[Draft::large_request, Draft::sidecar_first, Draft::huge_request],
    &[Draft::uneven_spread, Draft::too_few_nodes, Draft::lonely, Draft::deadlock],
    &[Draft::host_port, Draft::host_network, Draft::full_node],
    &[
        Draft::wrong_class,
        Draft::wrong_volume,
        Draft::wrong_volume,
        Draft::stale_node,
        Draft::released_volume,
        Draft::misnamed_node,
    ],
];

struct Draft {
    name: String,
    dice: Dice,
    nodes: Vec<Value>,
    kind: &'static str,
    spec: Value,
    pod: Value,
    /// What is there before the workload.
    others: Vec<Value>,
    /// A patch of the workload, once it runs.
    update: Option<Value>,
}

impl RandomCluster {
    /// The predicament of a seed.
    pub fn stuck(seed: u64) -> Self {
        let (name, dice) = (format!("stuck-{seed}"), Dice::new(seed));
        let nodes = dice.several(2..=3, |number| {
            let mut node = Kubelet::node(&format!("{name}-node-{number}"), "2", "8Gi");
            let labels = [
                (HOSTNAME, format!("{name}-host-{number}")),
                (ZONE, ZONES[number].into()),
                (Self::GROUP, name.clone()),
                ("disktype", "ssd".into()),
            ];
            labels
                .into_iter()
                .chain([(name.as_str(), format!("rack-{number}"))])
                .for_each(|(key, value)| node["metadata"]["labels"][key] = value.into());
            node["spec"]["taints"] = json!([{"key": name, "effect": "NoSchedule"}]);
            node
        });
        let kind = dice.pick(&[
            "Pod",
            "Deployment",
            "Deployment",
            "StatefulSet",
            "StatefulSet",
            "Job",
            "ReplicationController",
        ]);
        let pod = pod_spec(&name);
        let mut draft = Draft { name, dice, nodes, kind, spec: json!({}), pod, others: vec![], update: None };
        let first = draft.dice.pick(&[0, 1, 2, 3, 3, 4, 5, 5, 5]);
        let second = Some(draft.dice.number(0..=2)).filter(|row| *row != first && draft.dice.chance(50));
        for row in second.into_iter().chain([first]) {
            draft.dice.pick(FAULTS[row])(&mut draft);
        }
        let workload = draft.workload(draft.kind, "app", draft.spec.clone(), draft.pod.clone());
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": draft.name}});
        let mut stages = vec![vec![tidy(workload.clone())]];
        stages.extend(draft.update.map(|spec| {
            vec![json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": workload["metadata"], "spec": spec})]
        }));
        let objects = [vec![namespace], draft.nodes, draft.others].concat().into_iter().map(tidy).collect();
        Self { objects, stages, ..Self::empty(draft.name, draft.dice) }
    }
}

fn pod_spec(cluster: &str) -> Value {
    json!({"containers": [{"name": "main", "image": "main"}], "tolerations": [{"key": cluster, "operator": "Exists"}]})
}

impl Draft {
    fn object(&self, api_version: &str, kind: &str, name: &str, spec: &Value) -> Value {
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": self.name, "labels": {"app": name}}, "spec": spec})
    }

    fn workload(&self, kind: &str, name: &str, mut spec: Value, mut pod: Value) -> Value {
        let api_version = match kind {
            "Pod" => return self.object("v1", kind, name, &pod),
            "Job" => "batch/v1",
            "ReplicationController" => "v1",
            _ => "apps/v1",
        };
        pod["restartPolicy"] = if kind == "Job" { "Never" } else { "Always" }.into();
        spec["template"] = json!({"metadata": {"labels": {"app": name}}, "spec": pod});
        spec["selector"] = if api_version == "apps/v1" { json!({"matchLabels": {"app": name}}) } else { Value::Null };
        self.object(api_version, kind, name, &spec)
    }

    fn replicas(&mut self, count: usize) {
        self.kind = self.dice.pick(&["Deployment", "Deployment", "StatefulSet"]);
        self.spec["replicas"] = count.into();
    }

    fn taint_node(node: &mut Value, key: &str) {
        node["spec"]["taints"]
            .as_array_mut()
            .into_iter()
            .for_each(|taints| taints.push(json!({"key": key, "value": "x", "effect": "NoSchedule"})));
    }

    fn taint(&mut self) {
        self.nodes.iter_mut().for_each(|node| Self::taint_node(node, self.dice.pick(&["dedicated", "team"])));
    }

    fn cordon(&mut self) {
        self.nodes.iter_mut().for_each(|node| node["spec"]["unschedulable"] = true.into());
    }

    fn gate(&mut self) {
        self.pod["schedulingGates"] = json!([{"name": "example.com/hold"}]);
    }

    fn misspelt_selector(&mut self) {
        self.pod["nodeSelector"] =
            self.dice.pick(&[json!({"disk-type": "ssd"}), json!({"disktype": "sdd"}), json!({"gpu": "true"})]);
    }

    fn unmet_affinity(&mut self) {
        let (key, value) =
            self.dice.pick(&[(ZONE, json!("elsewhere")), (HOSTNAME, self.nodes[0]["metadata"]["name"].clone())]);
        let term = json!({"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]});
        self.pod["affinity"]["nodeAffinity"][REQUIRED] = json!({"nodeSelectorTerms": [term]});
    }

    fn large_request(&mut self) {
        let amounts = self.dice.pick(&[
            json!({"cpu": "2300m"}),
            json!({"memory": "9Gi"}),
            json!({"cpu": "2100m", "memory": "10G"}),
        ]);
        self.pod["containers"][0]["resources"][self.dice.pick(&["requests", "limits"])] = amounts;
    }

    fn huge_request(&mut self) {
        self.pod["containers"][0]["resources"] = json!({"requests": {"cpu": self.dice.pick(&["3", "3", "16"])}});
    }

    fn sidecar_first(&mut self) {
        let container = |name: &str, cpu: &str, policy: Option<&str>| json!({"name": name, "image": name, "restartPolicy": policy, "resources": {"requests": {"cpu": cpu}}});
        self.pod["initContainers"] = json!([
            container("proxy", "600m", Some("Always")),
            container("logs", "100m", Some("Always")),
            container("migrate", "1500m", None)
        ]);
    }

    fn uneven_spread(&mut self) {
        self.replicas(self.nodes.len() + 1);
        let min_domains = self.dice.maybe(40, || 5);
        if min_domains.is_null() {
            Self::taint_node(&mut self.nodes[0], "node-role.kubernetes.io/control-plane");
        }
        self.pod["topologySpreadConstraints"] = json!([{
            "topologyKey": self.name, "maxSkew": 1, "minDomains": min_domains, "whenUnsatisfiable": "DoNotSchedule",
            "labelSelector": {"matchLabels": {"app": "app"}},
        }]);
    }

    fn apart(&mut self, replicas: usize) {
        self.replicas(replicas);
        self.pod["affinity"]["podAntiAffinity"][REQUIRED] =
            json!([{"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": "app"}}}]);
    }

    fn too_few_nodes(&mut self) {
        self.apart(self.nodes.len() + 1);
    }

    fn deadlock(&mut self) {
        self.apart(self.nodes.len());
        self.kind = "Deployment";
        self.update = Some(json!({"template": {"metadata": {"labels": {"version": "2"}}}}));
    }

    fn lonely(&mut self) {
        let term = json!({"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"role": "cache"}}, "matchLabelKeys": self.dice.maybe(50, || json!(["app"]))});
        self.pod["affinity"]["podAffinity"][REQUIRED] = json!([term]);
    }

    fn hold_port(&mut self) {
        let mut agent = pod_spec(&self.name);
        agent["containers"][0]["ports"] = json!([{"containerPort": 80, "hostPort": 9100}]);
        self.others.push(self.workload("DaemonSet", "agent", json!({}), agent));
    }

    fn host_port(&mut self) {
        self.hold_port();
        self.pod["containers"][0]["ports"] = json!([{"containerPort": 81}, {"containerPort": 80, "hostPort": 9100}]);
    }

    fn host_network(&mut self) {
        self.hold_port();
        (self.pod["hostNetwork"], self.pod["containers"][0]["ports"]) = (true.into(), json!([{"containerPort": 9100}]));
    }

    fn full_node(&mut self) {
        self.nodes[0]["status"]["capacity"]["pods"] = "1".into();
        let mut filler = pod_spec(&self.name);
        let preference = json!({"matchExpressions": [{"key": ZONE, "operator": "In", "values": [ZONES[0]]}]});
        filler["affinity"] = json!({"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": preference}]}});
        self.others.push(self.workload("Deployment", "filler", json!({"replicas": 2}), filler));
        self.kind = "DaemonSet";
    }

    /// A class, a volume and a claim that would fit each other, but for `spoil`.
    fn storage(&mut self, has_template: bool, spoil: impl FnOnce(&Self, &mut Value, &mut Value)) {
        let (class, modes, size) =
            (format!("{}-local", self.name), json!(["ReadWriteOnce"]), json!({"storage": "5Gi"}));
        let term = json!({"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [self.nodes[1]["metadata"]["labels"][HOSTNAME]]}]});
        let mut volume = json!({
            "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": class},
            "spec": {"storageClassName": class, "accessModes": modes, "capacity": size, "local": {"path": "/data"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}},
        });
        let mut claim = self.object(
            "v1",
            "PersistentVolumeClaim",
            "data",
            &json!({"storageClassName": class, "accessModes": modes, "resources": {"requests": size}}),
        );
        // A claim without a class would take another cluster's volume without one.
        (volume["metadata"]["labels"], claim["spec"]["selector"]) =
            (json!({"cluster": self.name}), json!({"matchLabels": {"cluster": self.name}}));
        spoil(self, &mut volume, &mut claim);
        let class = json!({
            "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": class},
            "provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": self.dice.pick(&["WaitForFirstConsumer", "WaitForFirstConsumer", "Immediate"]),
        });
        self.others.extend([class, volume]);
        if has_template && self.kind == "StatefulSet" {
            self.spec["volumeClaimTemplates"] = json!([{"metadata": {"name": "data"}, "spec": claim["spec"]}]);
        } else {
            self.pod["volumes"] = json!([{"name": "token", "secret": {"secretName": "token"}}, {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
            self.others.push(claim);
        }
    }

    fn wrong_class(&mut self) {
        self.storage(true, |draft, _, claim| {
            claim["spec"]["storageClassName"] = draft.dice.maybe(60, || format!("{}-locl", draft.name));
        });
    }

    fn wrong_volume(&mut self) {
        self.storage(true, |draft, volume, claim| match draft.dice.number(1..=5) {
            1 => volume["spec"]["storageClassName"] = "manual".into(),
            2 => volume["spec"]["accessModes"] = json!(["ReadWriteMany"]),
            3 => claim["spec"]["accessModes"] = json!(["ReadWriteMany"]),
            4 => volume["spec"]["capacity"]["storage"] = "4Gi".into(),
            _ => volume["metadata"]["labels"] = Value::Null,
        });
    }

    fn stale_node(&mut self) {
        self.storage(false, |_, _, claim| {
            claim["metadata"]["annotations"] = json!({"volume.kubernetes.io/selected-node": "gone"});
        });
    }

    fn released_volume(&mut self) {
        self.storage(false, |draft, volume, _| {
            volume["spec"]["claimRef"] =
                json!({"namespace": draft.name, "name": draft.dice.pick(&["data", "old"]), "uid": "deleted"});
        });
    }

    fn misnamed_node(&mut self) {
        self.storage(false, |draft, volume, claim| {
            volume["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"][0]["matchExpressions"][0]["values"][0] =
                draft.nodes[1]["metadata"]["name"].clone();
            claim["spec"]["volumeName"] = draft.dice.maybe(60, || volume["metadata"]["name"].clone());
        });
    }
}
