//! Old nodes with running apps, and new nodes to move them to, apart from any other such site on the control plane.

use std::collections::BTreeMap;

use berth_lab::random::RandomCluster;
use berth_lab::{Api, ControlPlane, Kubelet, Process, Tally, text, wait_until};
use serde_json::{Value, json};

use crate::berth_live;
use crate::support::objects::{budget, merged, workload};
use crate::support::{Run, command};

pub struct Site<'a> {
    pub plane: &'a ControlPlane,
    /// Its namespace, and the group of its old nodes.
    pub name: String,
}

impl<'a> Site<'a> {
    pub fn new(plane: &'a ControlPlane, name: &str, old_nodes: usize) -> Self {
        let site = Self { plane, name: name.into() };
        plane.api.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})).unwrap();
        site.add_nodes("old", old_nodes);
        site
    }

    pub fn add_nodes(&self, sort: &str, count: usize) {
        let group = if sort == "old" { self.name.clone() } else { format!("{}-{sort}", self.name) };
        for number in 0..count {
            let node = Kubelet::node(&format!("{}-{sort}-{number:02}", self.name), "4", "8Gi");
            self.plane
                .api
                .create(&merged(
                    node,
                    json!({"metadata": {"labels": {RandomCluster::GROUP: group, "site": self.name}}}),
                ))
                .unwrap();
        }
    }

    pub fn create(&self, object: Value) -> Value {
        self.plane.api.create(&merged(object, json!({"metadata": {"namespace": self.name}}))).unwrap()
    }

    pub fn pod_spec(&self, patch: Value) -> Value {
        let container = json!({"name": "main", "image": "slow", "resources": {"requests": {"cpu": "100m"}}});
        merged(json!({"nodeSelector": {"site": self.name}, "containers": [container]}), patch)
    }

    /// Creates a workload and any budget, and returns the workload's path.
    pub fn app(&self, kind: &str, name: &str, replicas: usize, pod: Value, rule: Value) -> String {
        if !rule.is_null() {
            self.create(budget(name, rule));
        }
        Api::path_of(&self.create(workload(kind, name, json!({"replicas": replicas}), self.pod_spec(pod))))
    }

    pub fn list(&self, api_version: &str, kind: &str) -> Vec<Value> {
        self.plane.api.list_in(&self.name, api_version, kind).unwrap()
    }

    /// Waits until every workload has just its replicas, all ready, and then starts to count them.
    pub fn settle(&self) -> Tally {
        let is_whole = |workload: &Value| {
            ["replicas", "readyReplicas"].iter().all(|key| workload["status"][key] == workload["spec"]["replicas"])
        };
        wait_until("the apps", || {
            Ok(["Deployment", "StatefulSet"]
                .iter()
                .flat_map(|kind| self.list("apps/v1", kind))
                .all(|workload| is_whole(&workload)))
        })
        .unwrap();
        Tally::start(&self.plane.api, &self.name).unwrap()
    }

    pub fn drain(&self, flags: &[&str]) -> Run {
        berth_live(self.plane, &[&["drain", "--group", &self.name], flags].concat(), "")
    }

    pub fn spawn_drain(&self, flags: &[&str]) -> Process {
        let mut drain = command();
        drain
            .args(["drain", "--yes", "--group", &self.name])
            .args(flags)
            .arg("--kubeconfig")
            .arg(&self.plane.kubeconfig);
        self.plane.workspace.spawn(&format!("drain-{}", self.name), &mut drain).unwrap()
    }

    pub fn nodes(&self) -> Vec<Value> {
        let mut nodes = self.plane.api.list_in("", "v1", "Node").unwrap();
        nodes.retain(|node| node["metadata"]["labels"]["site"] == self.name);
        nodes
    }

    pub fn cordoned(&self) -> Vec<String> {
        self.nodes()
            .iter()
            .filter(|node| node["spec"]["unschedulable"] == true)
            .map(|node| text(node, "/metadata/name").into())
            .collect()
    }

    pub fn pods_on(&self, sort: &str) -> usize {
        self.list("v1", "Pod").iter().filter(|pod| text(pod, "/spec/nodeName").contains(&format!("-{sort}"))).count()
    }

    /// Each Deployment's replicas and each autoscaler's minimum.
    pub fn counts(&self) -> BTreeMap<String, Value> {
        let scaled =
            [self.list("apps/v1", "Deployment"), self.list("autoscaling/v2", "HorizontalPodAutoscaler")].concat();
        let count = |object: &Value| object["spec"].get("replicas").unwrap_or(&object["spec"]["minReplicas"]).clone();
        scaled.iter().map(|object| (Api::path_of(object), count(object))).collect()
    }

    /// The objects that have a label or an annotation of berth's.
    pub fn marked(&self) -> Vec<String> {
        let kinds = [
            ("apps/v1", "Deployment"),
            ("apps/v1", "ReplicaSet"),
            ("autoscaling/v2", "HorizontalPodAutoscaler"),
            ("v1", "Pod"),
        ];
        let objects = kinds.iter().flat_map(|(version, kind)| self.list(version, kind)).chain(self.nodes());
        let is_marked = |object: &Value| {
            ["labels", "annotations"].iter().any(|map| object["metadata"][map].to_string().contains("berth/"))
        };
        objects.filter(is_marked).map(|object| Api::path_of(&object)).collect()
    }

    pub fn autoscale(&self, app: &str, maximum: usize) {
        let spec = json!({"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": app}, "minReplicas": 1, "maxReplicas": maximum});
        self.create(json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": app}, "spec": spec}));
    }
}
