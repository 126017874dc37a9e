//! What lets today's pods run, and keeps their replacements from being created or from starting.

use serde_json::{Value, json};

use super::cluster::{Change, RandomCluster};
use super::dice::tidy;
use super::world::HOSTNAME;
use crate::{attacher, text};

/// The app that the hazards of an existing workload fall on. Every cluster has it.
const VICTIM: &str = "app0";

const HAZARDS: [fn(&mut RandomCluster); 9] = [
    RandomCluster::full_quota,
    RandomCluster::lowered_quota,
    RandomCluster::tightened_security,
    RandomCluster::deleted_account,
    RandomCluster::closed_webhook,
    RandomCluster::shared_disk,
    RandomCluster::deleted_config_map,
    RandomCluster::broken_revision,
    RandomCluster::deleted_claim,
];

/// More than there are hazards, so that enough drains go well for a false alarm to show.
const SLOTS: usize = 14;

impl RandomCluster {
    /// The cluster of a seed with up to two hazards. Each hazard is in any fourteen seeds in a row.
    pub fn hazardous(seed: u64) -> Self {
        let mut cluster = Self { needs_every_gate: true, ..Self::new(seed) };
        let first = usize::try_from(seed).unwrap_or_default() % SLOTS;
        let second = (first + cluster.dice.number(1..=SLOTS - 1)) % SLOTS;
        let count = cluster.dice.pick(&[1, 1, 1, 1, 2]);
        for hazard in [first, second].into_iter().take(count).filter_map(|position| HAZARDS.get(position)) {
            hazard(&mut cluster);
        }
        cluster.objects = cluster.objects.into_iter().map(tidy).collect();
        cluster
    }

    fn nodes(&self) -> Vec<Value> {
        self.objects.iter().filter(|object| object["kind"] == "Node").cloned().collect()
    }

    /// Adds an object right after the namespace, so that it is there before any pod.
    fn prepend(&mut self, object: Value) {
        self.objects.insert(1, object);
    }

    fn edit_victim(&mut self, edit: impl FnOnce(&mut Value)) {
        let is_victim =
            |object: &&mut Value| object["metadata"]["name"] == VICTIM && object["spec"].get("template").is_some();
        if let Some(workload) = self.objects.iter_mut().find(is_victim) {
            edit(&mut workload["spec"]["template"]["spec"]);
        }
        self.exposed.get_or_insert(VICTIM);
    }

    /// Adds a workload that requests nothing, and so runs however full the nodes are.
    fn add_app(&mut self, kind: &str, app: &'static str, spec: Value, pod: Value) {
        self.objects.push(self.workload(kind, app, spec, &self.pod_spec(pod, 0)));
        self.exposed.get_or_insert(app);
    }

    fn quota(&mut self, name: &'static str, spare: i64) {
        let (key, step) = self.dice.pick(&[("pods", 1), ("count/pods", 1), ("requests.cpu", 250)]);
        self.changes.push(Change::Quota { name, key, spare: spare * step });
    }

    fn full_quota(&mut self) {
        self.quota("full", 0);
    }

    fn lowered_quota(&mut self) {
        self.quota("lowered", self.dice.pick(&[-1, -1, -3]));
    }

    fn tightened_security(&mut self) {
        if self.dice.chance(80) {
            self.edit_victim(|pod| pod["hostIPC"] = true.into());
        }
        let labels =
            json!({"pod-security.kubernetes.io/enforce": self.dice.pick(&["baseline", "baseline", "restricted"])});
        let metadata = json!({"name": self.name, "labels": labels});
        self.changes.push(Change::Patch(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})));
    }

    fn deleted_account(&mut self) {
        let account = self.object("v1", "ServiceAccount", "runner", Value::Null);
        self.edit_victim(|pod| pod["serviceAccountName"] = "runner".into());
        self.prepend(account.clone());
        self.changes.push(Change::Delete(account));
    }

    fn closed_webhook(&mut self) {
        let labels = json!({"app": "guard"});
        let apart = json!([{"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": labels}}]);
        let pod = json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": apart}}});
        self.add_app("Deployment", "guard", json!({"replicas": self.dice.pick(&[1, 1, 2])}), pod);
        self.objects.push(self.object("v1", "Service", "guard", json!({"selector": labels, "ports": [{"port": 443}]})));
        let others = json!({"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["guard"]}]});
        self.changes.push(Change::Webhook(tidy(json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": self.name},
            "webhooks": [{
                "name": "guard.lab.invalid", "admissionReviewVersions": ["v1"], "sideEffects": "None", "failurePolicy": "Fail",
                "clientConfig": {"service": {"namespace": self.name, "name": "guard"}},
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self.name}},
                "objectSelector": self.dice.maybe(35, || others),
                "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
            }],
        }))));
    }

    /// Adds a claim with a volume of this source, and returns the `volumes` of a pod that uses it.
    fn add_claim(&mut self, name: &str, mut source: Value) -> Value {
        let (volume, modes, size) =
            (format!("{}-{name}", self.name), json!(["ReadWriteOnce"]), json!({"storage": "1Gi"}));
        let claim = json!({"storageClassName": "", "volumeName": volume, "accessModes": modes, "resources": {"requests": size}});
        (source["accessModes"], source["capacity"]) = (modes, size);
        self.prepend(self.object("v1", "PersistentVolumeClaim", name, claim));
        self.prepend(
            json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": volume}, "spec": source}),
        );
        json!([{"name": "data", "persistentVolumeClaim": {"claimName": name}}])
    }

    /// Two Deployments prefer one node, and their second choices may differ.
    fn shared_disk(&mut self) {
        let volumes = self.add_claim("shared", json!({"csi": {"driver": attacher::DRIVER, "volumeHandle": self.name}}));
        for node in self.objects.iter_mut().filter(|object| object["kind"] == "Node") {
            node["metadata"]["annotations"] = json!({"volumes.kubernetes.io/controller-managed-attach-detach": "true"});
        }
        let nodes = self.nodes();
        let prefer = |weight: usize, node: &Value| {
            let name = json!({"key": HOSTNAME, "operator": "In", "values": [text(node, "/metadata/name")]});
            json!({"weight": weight, "preference": {"matchExpressions": [name]}})
        };
        for app in ["reader", "writer"] {
            let terms = [prefer(100, &nodes[0]), prefer(10, &self.dice.pick(&nodes[1..]))];
            let affinity = json!({"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": terms}});
            self.add_app("Deployment", app, json!({}), json!({"volumes": volumes, "affinity": affinity}));
        }
    }

    fn deleted_config_map(&mut self) {
        let settings = self.object("v1", "ConfigMap", "settings", Value::Null);
        let (reference, is_volume) =
            (json!({"name": "settings", "optional": self.dice.chance(20)}), self.dice.chance(50));
        self.edit_victim(|pod| {
            if is_volume {
                pod["volumes"] = json!([{"name": "settings", "configMap": reference}]);
                pod["containers"][0]["volumeMounts"] = json!([{"name": "settings", "mountPath": "/settings"}]);
            } else {
                pod["containers"][0]["envFrom"] = json!([{"configMapRef": reference}]);
            }
        });
        self.prepend(settings.clone());
        self.changes.push(Change::Delete(settings));
    }

    /// The rollout stops at its first pod. A Deployment then replaces old pods with old ones, and a StatefulSet does not.
    fn broken_revision(&mut self) {
        let kind = self.dice.pick(&["Deployment", "StatefulSet", "StatefulSet"]);
        let policy = if kind == "StatefulSet" { self.dice.maybe(50, || "Parallel") } else { Value::Null };
        let spec = json!({"replicas": self.dice.number(2..=4), "podManagementPolicy": policy});
        self.add_app(kind, "rolling", spec, json!({}));
        let mut pod = self.pod_spec(json!({}), 0);
        pod["containers"][0]["image"] = "missing".into();
        self.stages.push(vec![self.workload(kind, "rolling", json!({}), &pod)]);
    }

    /// A StatefulSet makes a new claim, for which there may be a spare volume.
    fn deleted_claim(&mut self) {
        let claim = if self.dice.chance(50) {
            let volumes = self.add_claim("pages", json!({"nfs": {"server": "lab.invalid", "path": "/"}}));
            self.add_app("Deployment", "wiki", json!({}), json!({"volumes": volumes}));
            "pages"
        } else {
            let mut spec = json!({});
            self.objects.extend(self.volumes("wiki", &mut spec, &self.nodes(), self.dice.pick(&[1, 3])));
            self.add_app("StatefulSet", "wiki", spec, json!({}));
            "data-wiki-0"
        };
        self.changes.push(Change::Delete(self.object("v1", "PersistentVolumeClaim", claim, Value::Null)));
    }
}
