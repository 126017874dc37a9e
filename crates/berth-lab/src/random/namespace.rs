//! A random namespace with rules of admission, and pods for the API server to judge.

use serde_json::{Value, json};

use super::dice::{Dice, tidy};
use super::world::HOSTNAME;
use super::{limits, security};
use crate::Kubelet;

const NODE: &str = "node";

/// The objects of one such namespace.
pub struct RandomNamespace {
    /// Its name.
    pub name: String,
    /// What is there before any rule: the namespace, a ServiceAccount, claims and pods.
    pub residents: Vec<Value>,
    /// Its labels for Pod Security.
    pub labels: Value,
    /// Its LimitRanges and quotas.
    pub rules: Vec<Value>,
    /// The pods to be judged.
    pub probes: Vec<Value>,
    /// A StatefulSet of one replica with claims, also to be judged.
    pub stateful_set: Value,
}

struct Draft {
    name: String,
    dice: Dice,
}

impl RandomNamespace {
    /// What all of them share: a node, and classes.
    pub fn fixtures() -> Vec<Value> {
        let priority = |name: &str, value: i32| json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": value});
        let storage = |name: &str| {
            json!({
                "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "provisioner": "disk.example.com",
                "metadata": {"name": name, "annotations": {"storageclass.kubernetes.io/is-default-class": (name == "fast").to_string()}},
                "volumeBindingMode": "WaitForFirstConsumer",
            })
        };
        let runtime = json!({
            "apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "sandbox"}, "handler": "sandbox",
            "overhead": {"podFixed": {"cpu": "300m", "memory": "300Mi"}},
            "scheduling": {"nodeSelector": {"kubernetes.io/os": "linux"}},
        });
        let mut node = Kubelet::node(NODE, "1000", "1000Gi");
        for resource in ["ephemeral-storage", "hugepages-2Mi", "example.com/gpu"] {
            node["status"]["capacity"][resource] = "1Ti".into();
        }
        vec![node, priority("low", 1), priority("high", 1000), runtime, storage("fast"), storage("slow")]
    }

    /// The namespace of a seed, with this many pods to be judged.
    pub fn new(seed: u64, probes: usize) -> Self {
        let draft = Draft { name: format!("admit-{seed}"), dice: Dice::new(seed) };
        let dice = &draft.dice;
        let mut residents = vec![
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": draft.name}}),
            draft.object("ServiceAccount", "app", Value::Null),
        ];
        residents.extend(
            dice.several(0..=2, |number| {
                draft.object("PersistentVolumeClaim", &format!("old-{number}"), draft.claim())
            }),
        );
        residents.extend(dice.several(1..=5, |number| draft.resident(number)));
        // Each version in which a control has changed, and the one before it.
        let minors = [0, 7, 8, 18, 19, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 40];
        let labels = json!({
            "pod-security.kubernetes.io/enforce": dice.pick(&[None, Some("privileged"), Some("baseline"), Some("baseline"), Some("restricted"), Some("restricted")]),
            "pod-security.kubernetes.io/enforce-version": dice.maybe(75, || if dice.chance(15) { "latest".into() } else { format!("v1.{}", dice.pick(&minors)) }),
            "pod-security.kubernetes.io/warn": dice.maybe(20, || "restricted"),
        });
        Self {
            residents: residents.into_iter().map(tidy).collect(),
            labels: tidy(labels),
            rules: draft.rules().into_iter().map(tidy).collect(),
            probes: (0..probes).map(|number| tidy(draft.probe(number))).collect(),
            stateful_set: tidy(draft.stateful_set()),
            name: draft.name,
        }
    }
}

impl Draft {
    fn object(&self, kind: &str, name: &str, spec: Value) -> Value {
        let mut object = json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": self.name}});
        object["spec"] = spec;
        object
    }

    /// Only one LimitRange has defaults, because the API server takes several in no fixed order.
    fn rules(&self) -> Vec<Value> {
        let (dice, mut rules) = (&self.dice, Vec::new());
        let entries = [
            ("containers", dice.maybe(35, || limits::container_limits(dice))),
            ("pods", dice.maybe(25, || limits::pod_limits(dice))),
            ("claims", dice.maybe(35, || limits::claim_limits(dice))),
        ];
        for (name, entry) in entries.into_iter().filter(|(_, entry)| !entry.is_null()) {
            rules.push(self.object("LimitRange", name, json!({"limits": [entry]})));
        }
        rules.extend(
            dice.several(0..=3, |number| {
                self.object("ResourceQuota", &format!("pods-{number}"), limits::pod_quota(dice))
            }),
        );
        if dice.chance(60) {
            rules.push(self.object("ResourceQuota", "storage", limits::storage_quota(dice)));
        }
        rules
    }

    /// A pod that runs, has finished or is terminating. One with a finalizer is to be past its grace period.
    fn resident(&self, number: usize) -> Value {
        let mut pod = self.object("Pod", &format!("old-{number}"), self.pod_spec(false));
        pod["spec"]["nodeName"] = NODE.into();
        pod["status"]["phase"] =
            self.dice.pick(&["Running", "Running", "Running", "Running", "Succeeded", "Failed"]).into();
        if pod["status"]["phase"] == "Running" && self.dice.chance(35) {
            pod["metadata"]["deletionTimestamp"] = "2025-01-01T00:00:00Z".into();
            pod["metadata"]["finalizers"] = self.dice.maybe(30, || json!(["example.com/kept"]));
        }
        pod
    }

    fn probe(&self, number: usize) -> Value {
        let (dice, mut spec) = (&self.dice, self.pod_spec(true));
        match dice.number(1..=100) {
            1 => spec["priorityClassName"] = "gone".into(),
            2 => spec["runtimeClassName"] = "gone".into(),
            3 | 4 => spec["serviceAccountName"] = "gone".into(),
            5 => (spec["serviceAccountName"], spec["serviceAccount"]) = (Value::Null, "gone".into()),
            6..=10 => spec["nodeSelector"] = json!({"kubernetes.io/os": "windows"}),
            _ => {}
        }
        let mut pod = self.object("Pod", &format!("probe-{number}"), spec);
        security::fill(dice, &mut pod);
        pod
    }

    /// Unless it `may_be_invalid`, resources of the pod's own are above whatever its containers have.
    fn pod_spec(&self, may_be_invalid: bool) -> Value {
        let dice = &self.dice;
        let diligence = dice.pick(&[0, 60, 90, 100, 100, 100]);
        let container = |name: String| json!({"name": name, "image": "main", "resources": self.resources(diligence)});
        let init = |position| {
            let mut init = container(format!("init-{position}"));
            init["restartPolicy"] = dice.maybe(50, || "Always");
            init
        };
        let own = || {
            let hundreds = if may_be_invalid { dice.number(3..=12) } else { 50 };
            let amounts = |hundreds: usize| json!({"cpu": dice.maybe(80, || format!("{hundreds}00m")), "memory": dice.maybe(60, || format!("{hundreds}00Mi"))});
            let own = json!({"requests": dice.maybe(60, || amounts(hundreds)), "limits": dice.maybe(60, || amounts(hundreds + dice.number(0..=8)))});
            // Kubernetes 1.34 takes a pod with an empty `resources` for BestEffort, which berth does not follow.
            let has_amount = |side: &Value| !side["cpu"].is_null() || !side["memory"].is_null();
            if has_amount(&own["requests"]) || has_amount(&own["limits"]) { own } else { Value::Null }
        };
        json!({
            "containers": dice.several(1..=dice.pick(&[1, 2]), |position| container(format!("main-{position}"))),
            "initContainers": dice.maybe(30, || dice.several(1..=3, init)),
            "resources": dice.maybe(if may_be_invalid { 14 } else { 4 }, own),
            "activeDeadlineSeconds": dice.maybe(30, || 100_000),
            "priorityClassName": dice.maybe(50, || dice.pick(&["low", "high"])),
            "runtimeClassName": dice.maybe(20, || "sandbox"),
            "serviceAccountName": dice.maybe(30, || dice.pick(&["app", "default"])),
            "affinity": dice.maybe(30, || self.affinity()),
        })
    }

    /// Each usual request and limit is set in `diligence` of a hundred cases.
    fn resources(&self, diligence: usize) -> Value {
        let (dice, mut resources) = (&self.dice, json!({}));
        for (resource, unit) in [("cpu", "00m"), ("memory", "00Mi")] {
            let request = if dice.chance(4) { 0 } else { dice.number(1..=4) };
            resources["requests"][resource] = dice.maybe(diligence * 9 / 10, || format!("{request}{unit}"));
            let limit = request + dice.number(0..=4);
            resources["limits"][resource] = dice.maybe(diligence, || format!("{limit}{unit}"));
        }
        resources[dice.pick(&["requests", "limits"])]["ephemeral-storage"] =
            dice.maybe(25, || format!("{}Gi", dice.number(1..=2)));
        resources["limits"]["example.com/gpu"] = dice.maybe(15, || dice.number(0..=2));
        // Validation wants CPU or memory beside huge pages.
        if !resources["limits"]["memory"].is_null() {
            resources["limits"]["hugepages-2Mi"] = dice.maybe(15, || format!("{}0Mi", dice.number(1..=3)));
        }
        resources
    }

    fn affinity(&self) -> Value {
        let dice = &self.dice;
        let term = json!({
            "topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": "other"}},
            "namespaces": dice.maybe(40, || json!([self.name])), "namespaceSelector": dice.maybe(40, || json!({})),
        });
        let terms = if dice.chance(50) {
            json!({"requiredDuringSchedulingIgnoredDuringExecution": [term]})
        } else {
            json!({"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": term}]})
        };
        json!({dice.pick(&["podAffinity", "podAntiAffinity"]): terms})
    }

    fn claim(&self) -> Value {
        let dice = &self.dice;
        json!({
            "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": format!("{}Gi", dice.number(1..=4))}},
            "storageClassName": dice.maybe(70, || dice.pick(&["fast", "slow"])),
            "volumeAttributesClassName": dice.maybe(30, || "gold"),
        })
    }

    /// Its pod is modest and hardened, so that its claims mostly decide.
    fn stateful_set(&self) -> Value {
        let (labels, amounts) = (json!({"app": "store"}), json!({"cpu": "300m", "memory": "300Mi"}));
        let container = json!({"name": "main", "image": "main", "resources": {"limits": amounts}});
        let mut template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
        security::harden(&mut template, true);
        let claims = self
            .dice
            .several(1..=2, |number| json!({"metadata": {"name": format!("data-{number}")}, "spec": self.claim()}));
        let spec = json!({"selector": {"matchLabels": labels}, "template": template, "volumeClaimTemplates": claims});
        let mut set = self.object("StatefulSet", "store", spec);
        set["apiVersion"] = "apps/v1".into();
        set
    }
}
