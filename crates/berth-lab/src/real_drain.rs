//! Drains and upgrades for real, on a shortened clock: a node counts as blocked once nothing has changed for a while.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::random::{Change, RandomCluster};
use crate::verdict::{is_active, is_movable};
use crate::{Api, Kubelet, Server, Verdict, attacher, mock_webhook, text, wait_until};

const POLL: Duration = Duration::from_millis(400);
/// Longer than any controller in the lab takes to answer a change.
pub(crate) const LULL: Duration = Duration::from_secs(3);
/// How long nothing must change before a node counts as blocked, or a pod as stranded. It is generous, and the same
/// whatever berth has predicted, so that a slow machine does not bear out a false alarm.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);
const ZONE: &str = "topology.kubernetes.io/zone";
const NAMESPACED: [(&str, &str); 9] = [
    ("v1", "Pod"),
    ("v1", "PersistentVolumeClaim"),
    ("v1", "ReplicationController"),
    ("apps/v1", "Deployment"),
    ("apps/v1", "ReplicaSet"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "DaemonSet"),
    ("batch/v1", "Job"),
    ("policy/v1", "PodDisruptionBudget"),
];
/// What else a cluster with hazards has.
const OF_HAZARDS: [&str; 5] = ["ResourceQuota", "ServiceAccount", "ConfigMap", "Service", "Event"];

/// A cluster that is up and running.
pub struct RealDrain<'a> {
    pub(crate) api: &'a Api,
    cluster: RandomCluster,
    /// The nodes before any upgrade.
    pub(crate) nodes: Vec<Value>,
    webhooks: Vec<Server>,
}

pub(crate) fn name_of(object: &Value) -> String {
    text(object, "/metadata/name").to_owned()
}

impl<'a> RealDrain<'a> {
    /// Creates the cluster, lets it settle, and turns a few pods unready.
    pub fn set_up(api: &'a Api, cluster: RandomCluster) -> Result<Self> {
        if cluster.needs_every_gate {
            // Another cluster may have made it already.
            api.send("POST", &Api::collection_of(&attacher::driver()), &attacher::driver())?;
        }
        for object in &cluster.objects {
            api.create(object)?;
            if object["kind"] == "Namespace" && cluster.needs_every_gate {
                let account = format!("{}/serviceaccounts/default", Api::path_of(object));
                wait_until("the default ServiceAccount", || Ok(api.get(&account).is_ok()))?;
            }
        }
        let nodes = cluster.objects.iter().filter(|object| object["kind"] == "Node").cloned().collect();
        let mut real = Self { api, cluster, nodes, webhooks: vec![] };
        for stage in &real.cluster.stages {
            real.settle(LULL)?;
            for object in stage {
                api.patch(&Api::path_of(object), object).or_else(|_| api.create(object))?;
            }
        }
        for change in &real.cluster.changes {
            real.settle(2 * LULL)?;
            match change {
                Change::Patch(object) => drop(api.patch(&Api::path_of(object), object)?),
                Change::Delete(object) => drop(api.succeed("DELETE", &Api::path_of(object), &Value::Null)?),
                Change::Webhook(configuration) => real.webhooks.push(mock_webhook::serve(api, configuration.clone())?),
                Change::Quota { name, key, spare } => real.add_quota(name, key, *spare)?,
            }
        }
        for pod in real
            .settle(2 * LULL)?
            .iter()
            .filter(|pod| pod["status"]["phase"] == "Running" && real.cluster.dice.chance(5))
        {
            api.patch(
                &format!("{}/status", Api::path_of(pod)),
                &json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}}),
            )?;
        }
        real.settle(LULL / 2)?;
        Ok(real)
    }

    /// What the pods use of a quota's key, and the unit of that.
    fn used(&self, key: &str) -> Result<(i64, &'static str)> {
        let pods = self.pods()?;
        let millicores =
            |pod: &Value| text(pod, "/spec/containers/0/resources/requests/cpu").trim_end_matches('m').parse::<i64>();
        let active = pods.iter().filter(|pod| is_active(pod));
        Ok(match key {
            "count/pods" => (pods.len().try_into()?, ""),
            "pods" => (active.count().try_into()?, ""),
            _ => (active.map(millicores).sum::<Result<i64, _>>()?, "m"),
        })
    }

    /// Whether the pods use more than some quota allows.
    pub fn is_over_quota(&self) -> Result<bool> {
        for quota in self.api.list_in(self.name(), "v1", "ResourceQuota")? {
            for (key, hard) in quota["spec"]["hard"].as_object().into_iter().flatten() {
                let ((used, unit), hard) = (self.used(key)?, hard.as_str().unwrap_or_default());
                // The API server writes whole CPUs without the unit.
                let scale = if hard.ends_with(unit) { 1 } else { 1000 };
                if used > hard.trim_end_matches('m').parse::<i64>()? * scale {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn add_quota(&self, name: &str, key: &str, spare: i64) -> Result<()> {
        let (used, unit) = self.used(key)?;
        let quota = json!({
            "apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": name, "namespace": self.name()},
            "spec": {"hard": {key: format!("{}{unit}", (used + spare).max(0))}},
        });
        self.api.create(&quota)?;
        wait_until("the quota's use", || Ok(self.api.get(&Api::path_of(&quota))?["status"].get("used").is_some()))
    }

    /// The cluster's name, which is also its node group's.
    pub fn name(&self) -> &str {
        &self.cluster.name
    }

    pub(crate) fn pods(&self) -> Result<Vec<Value>> {
        self.api.list_in(self.name(), "v1", "Pod")
    }

    /// Every object of the cluster, as stored.
    pub fn dump(&self) -> Result<Vec<Value>> {
        let global = self.cluster.objects.iter().filter(|object| object["metadata"].get("namespace").is_none());
        let mut objects = global.map(|object| self.api.get(&Api::path_of(object))).collect::<Result<Vec<_>>>()?;
        for (api_version, kind) in NAMESPACED {
            objects.extend(self.api.list_in(self.name(), api_version, kind)?);
        }
        if self.cluster.needs_every_gate {
            objects.extend(self.dump_hazards()?);
        }
        Ok(objects)
    }

    fn dump_hazards(&self) -> Result<Vec<Value>> {
        let mut objects = self.api.list_in("", "storage.k8s.io/v1", "VolumeAttachment")?;
        objects.retain(|attachment| {
            self.nodes.iter().any(|node| node["metadata"]["name"] == attachment["spec"]["nodeName"])
        });
        objects.push(self.api.get(&Api::path_of(&attacher::driver()))?);
        for change in &self.cluster.changes {
            if let Change::Webhook(configuration) = change {
                objects.push(self.api.get(&Api::path_of(configuration))?);
            }
        }
        for kind in OF_HAZARDS {
            objects.extend(self.api.list_in(self.name(), "v1", kind)?);
        }
        Ok(objects)
    }

    /// Where each pod is, for a failure's message.
    pub fn describe(&self) -> Result<String> {
        let line =
            |pod: &Value| format!("{} {} {}\n", name_of(pod), pod["spec"]["nodeName"], pod["status"]["conditions"]);
        Ok(self.pods()?.iter().map(line).collect())
    }

    /// Adds nodes like the first one in a zone.
    pub fn add_nodes(&self, count: usize, zone: &str) -> Result<()> {
        let model =
            self.nodes.iter().find(|node| node["metadata"]["labels"][ZONE] == zone).context("no node in that zone")?;
        for number in 0..count {
            let (mut node, name) = (model.clone(), format!("{}-added-{zone}-{number}", self.name()));
            (node["metadata"]["name"], node["metadata"]["labels"]["kubernetes.io/hostname"]) =
                (name.clone().into(), name.into());
            node["spec"]["unschedulable"] = false.into();
            self.api.create(&node)?;
        }
        self.settle(LULL).map(drop)
    }

    /// Whether there come to be pods that stand for `asked`, and all of them on nodes, for good.
    ///
    /// Those are the pods of its app. A `DaemonSet` has one for each node, and another node may have another fault.
    pub fn places_every_pod_like(&self, asked: &Value) -> Result<bool> {
        const PIN: &str = "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/0/matchFields";
        let is_daemon = asked["metadata"]["ownerReferences"][0]["kind"] == "DaemonSet";
        let is_alike = |pod: &&Value| {
            pod["metadata"]["labels"]["app"] == asked["metadata"]["labels"]["app"]
                && (!is_daemon || pod.pointer(PIN) == asked.pointer(PIN))
        };
        let is_placed = |pods: &[Value]| {
            let mut alike = pods.iter().filter(is_alike).peekable();
            alike.peek().is_some() && alike.all(|pod| pod["spec"].get("nodeName").is_some())
        };
        self.settle(LULL)?;
        self.watch(15 * LULL, |pods| Ok(is_placed(pods) && is_placed(&self.settle(LULL)?))).map(|pods| is_placed(&pods))
    }

    /// The nodes in a random order.
    pub fn shuffled_nodes(&self) -> Vec<String> {
        let mut names: Vec<_> = self.nodes.iter().map(name_of).collect();
        names.sort_by_cached_key(|_| self.cluster.dice.number(0..=1000));
        names
    }

    /// The same, mostly with a node first that has a pod of the exposed app.
    pub fn nodes_by_exposure(&self) -> Result<Vec<String>> {
        let (mut names, pods) = (self.shuffled_nodes(), self.pods()?);
        if let Some(app) = self.cluster.exposed
            && self.cluster.dice.chance(65)
        {
            let is_exposed = |pod: &&Value| pod["metadata"]["labels"]["app"] == app;
            names.sort_by_key(|name| !pods.iter().filter(is_exposed).any(|pod| pod["spec"]["nodeName"] == *name));
        }
        Ok(names)
    }

    /// Polls the pods until `is_done`, or until they have not changed for `lull`. Returns them as last seen.
    pub(crate) fn watch(
        &self,
        lull: Duration,
        mut is_done: impl FnMut(&[Value]) -> Result<bool>,
    ) -> Result<Vec<Value>> {
        let (mut seen, mut since) = (Vec::new(), Instant::now());
        loop {
            let pods = self.pods()?;
            let versions: Vec<_> = pods.iter().map(|pod| pod["metadata"]["resourceVersion"].clone()).collect();
            if versions != seen {
                (seen, since) = (versions, Instant::now());
            }
            // On a busy machine the kubelet falls behind, and that silence is no lull.
            let is_kubelet_behind = pods.iter().any(Kubelet::has_work_on);
            if is_done(&pods)? || (since.elapsed() > lull && !is_kubelet_behind) {
                return Ok(pods);
            }
            ensure!(since.elapsed() < 10 * PATIENCE, "the kubelet does not serve the pods of {}", self.name());
            thread::sleep(POLL);
        }
    }

    pub(crate) fn settle(&self, lull: Duration) -> Result<Vec<Value>> {
        self.watch(lull, |_| Ok(false))
    }

    pub(crate) fn cordon(&self, nodes: &[String]) -> Result<()> {
        // The lab runs no node controller, which would add the taint.
        let patch = json!({"spec": {"unschedulable": true, "taints": [{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}]}});
        nodes.iter().try_for_each(|node| self.api.patch(&format!("/api/v1/nodes/{node}"), &patch).map(drop))?;
        self.settle(POLL).map(drop)
    }

    /// Evicts the pods that are on the nodes now, with retries. True if the nodes are then empty, and stay so.
    pub(crate) fn empty(&self, nodes: &[String], patience: Duration) -> Result<bool> {
        let is_here = |pod: &&Value| is_movable(pod) && nodes.iter().any(|node| pod["spec"]["nodeName"] == *node);
        let listed: Vec<_> = self.pods()?.iter().filter(is_here).map(|pod| pod["metadata"]["uid"].clone()).collect();
        self.watch(patience, |pods| {
            let left: Vec<_> = pods.iter().filter(|pod| listed.contains(&pod["metadata"]["uid"])).collect();
            for pod in &left {
                let metadata = json!({"name": pod["metadata"]["name"], "namespace": self.name()});
                let options = json!({"preconditions": {"uid": pod["metadata"]["uid"]}});
                let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata, "deleteOptions": options});
                self.api.send("POST", &format!("{}/eviction", Api::path_of(pod)), &eviction)?;
            }
            Ok(left.is_empty())
        })?;
        Ok(!self.settle(LULL / 2)?.iter().any(|pod| is_here(&pod)))
    }

    /// The verdict on a procedure that started from the pods `before`.
    pub(crate) fn judge(&self, before: &[Value], finished: bool) -> Result<Verdict> {
        if !finished {
            return Ok(Verdict::default());
        }
        let after = self.watch(PATIENCE, |pods| Ok(Verdict::of(before, pods).is_clear()))?;
        Ok(Verdict::of(before, &after))
    }

    /// Cordons the nodes, and then empties them in turn.
    pub fn drain(&self, nodes: &[String]) -> Result<Verdict> {
        let before = self.pods()?;
        self.cordon(nodes)?;
        for node in nodes.chunks(1) {
            if !self.empty(node, PATIENCE)? {
                return self.judge(&before, false);
            }
        }
        self.judge(&before, true)
    }

    /// Follows the procedure of an EKS managed node group.
    pub fn upgrade(&self, max_unavailable: usize, minimal: bool) -> Result<Verdict> {
        let mut launched = Vec::new();
        let mut launch = |like: &Value| {
            let mut node = Kubelet::node(
                &format!("{}-new-{}", self.name(), launched.len()),
                text(like, "/status/capacity/cpu"),
                "16Gi",
            );
            let hostname = node["metadata"]["name"].clone();
            node["metadata"]["labels"] = like["metadata"]["labels"].clone();
            node["metadata"]["labels"]["kubernetes.io/hostname"] = hostname;
            launched.push(self.api.create(&node)?);
            anyhow::Ok(())
        };
        // The first two nodes are one of each zone.
        let surge: Vec<_> =
            self.nodes[..2].iter().cycle().take(if minimal { 0 } else { max_unavailable.max(4) }).collect();
        let order = self.shuffled_nodes();
        let mut replace_all = || {
            surge.iter().try_for_each(|like| launch(like))?;
            self.settle(LULL / 2)?;
            self.cordon(&order)?;
            for batch in order.chunks(max_unavailable) {
                if !self.empty(batch, PATIENCE)? {
                    return anyhow::Ok(false);
                }
                for old in self.nodes.iter().filter(|node| batch.contains(&name_of(node))) {
                    self.destroy(old)?;
                    launch(old)?;
                }
                self.settle(LULL / 2)?;
            }
            Ok(true)
        };
        let before = self.pods()?;
        let replaced = replace_all()?;
        if replaced {
            self.scale_down(&surge, launched)?;
        }
        self.judge(&before, replaced)
    }

    /// Removes as many nodes as were added by surge, the emptiest of each zone. It cannot fail.
    fn scale_down(&self, surge: &[&Value], mut nodes: Vec<Value>) -> Result<()> {
        let pods = self.pods()?;
        nodes.sort_by_key(|node| pods.iter().filter(|pod| pod["spec"]["nodeName"] == node["metadata"]["name"]).count());
        let in_zone = |nodes: &[Value], like: &Value| {
            nodes.iter().position(|node| node["metadata"]["labels"][ZONE] == like["metadata"]["labels"][ZONE])
        };
        let leaving: Vec<_> = surge.iter().filter_map(|like| Some(nodes.remove(in_zone(&nodes, like)?))).collect();
        let names: Vec<_> = leaving.iter().map(name_of).collect();
        self.cordon(&names)?;
        self.empty(&names, LULL)?;
        leaving.iter().try_for_each(|node| self.destroy(node))
    }

    pub(crate) fn destroy(&self, node: &Value) -> Result<()> {
        self.api.purge(node)?;
        self.pods()?
            .iter()
            .filter(|pod| pod["spec"]["nodeName"] == node["metadata"]["name"])
            .try_for_each(|pod| self.api.purge(pod))
    }
}
