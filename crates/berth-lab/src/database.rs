//! A stand-in for the CloudNativePG operator, which switches over under the conditions that its source has.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use crate::api::Api;
use crate::fields::text;
use crate::verdict::is_ready;

const INTERVAL: Duration = Duration::from_millis(200);
/// A switchover takes time, during which the new primary still has a replica's label.
const LABEL_DELAY: Duration = Duration::from_secs(1);
const CLUSTER: &str = "cnpg.io/cluster";
const ROLE: &str = "cnpg.io/instanceRole";

/// One cluster of database instances.
pub struct Database {
    stop: Sender<()>,
    thread: JoinHandle<bool>,
}

struct Reconciler {
    api: Api,
    /// The custom resource, as it was created.
    resource: Value,
    spec: Value,
    instances: usize,
    primary: String,
}

impl Database {
    /// The API version of its kind, `Cluster`, which must be defined.
    pub const API_VERSION: &str = "postgresql.cnpg.io/v1";

    /// Starts an instance with this pod spec on each of `nodes`. The first is the primary.
    pub fn start(api: &Api, namespace: &str, name: &str, spec: Value, nodes: &[&str]) -> Result<Self> {
        let resource = api.create(&json!({
            "apiVersion": Self::API_VERSION, "kind": "Cluster", "metadata": {"name": name, "namespace": namespace},
            "spec": {"instances": nodes.len()},
        }))?;
        let mut reconciler =
            Reconciler { api: api.clone(), resource, spec, instances: nodes.len(), primary: format!("{name}-1") };
        reconciler.create_budget(&format!("{name}-primary"), "primary", 1)?;
        if nodes.len() > 2 {
            reconciler.create_budget(name, "replica", nodes.len() - 2)?;
        }
        for (position, node) in nodes.iter().enumerate() {
            reconciler.create_instance(&format!("{name}-{}", position + 1), node)?;
        }
        let (stop, stopped) = mpsc::channel();
        let thread = thread::spawn(move || {
            let mut has_kept_primary = true;
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                // Like a real operator, it just tries again after a conflict.
                has_kept_primary &= reconciler.reconcile().unwrap_or(true);
            }
            has_kept_primary
        });
        Ok(Self { stop, thread })
    }

    /// Whether no pod was ever deleted while it was the primary.
    pub fn finish(self) -> Result<bool> {
        drop(self.stop);
        self.thread.join().map_err(|_| anyhow!("the stand-in failed"))
    }
}

impl Reconciler {
    fn metadata(&self, name: &str) -> Value {
        let own = &self.resource["metadata"];
        let owner = json!({"apiVersion": Database::API_VERSION, "kind": "Cluster", "name": own["name"], "uid": own["uid"], "controller": true});
        json!({"name": name, "namespace": own["namespace"], "labels": {CLUSTER: own["name"], "app": own["name"]}, "ownerReferences": [owner]})
    }

    fn create_budget(&self, name: &str, role: &str, minimum: usize) -> Result<Value> {
        let selector = json!({"matchLabels": {CLUSTER: self.resource["metadata"]["name"], ROLE: role}});
        self.api.create(&json!({
            "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": self.metadata(name),
            "spec": {"minAvailable": minimum, "selector": selector},
        }))
    }

    fn role_of(&self, instance: &str) -> &'static str {
        if instance == self.primary { "primary" } else { "replica" }
    }

    fn create_instance(&self, name: &str, node: &str) -> Result<Value> {
        let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": self.metadata(name), "spec": self.spec});
        pod["metadata"]["labels"][ROLE] = self.role_of(name).into();
        pod["spec"]["nodeName"] = node.into();
        self.api.create(&pod)
    }

    /// False if the primary has been deleted.
    fn reconcile(&mut self) -> Result<bool> {
        let (namespace, name) = (text(&self.resource, "/metadata/namespace"), text(&self.resource, "/metadata/name"));
        let mut pods = self.api.list_in(namespace, "v1", "Pod")?;
        pods.retain(|pod| pod["metadata"]["labels"][CLUSTER] == name);
        for instance in (1..=self.instances).map(|number| format!("{name}-{number}")) {
            if pods.iter().all(|pod| pod["metadata"]["name"] != instance) {
                self.create_instance(&instance, "")?;
            }
        }
        pods.retain(|pod| pod["metadata"].get("deletionTimestamp").is_none());
        let Some(primary) = pods.iter().find(|pod| pod["metadata"]["name"] == self.primary) else { return Ok(false) };
        let nodes = self.api.list_in("", "v1", "Node")?;
        let is_cordoned = |pod: &Value| {
            nodes.iter().any(|node| {
                node["metadata"]["name"] == pod["spec"]["nodeName"] && node["spec"]["unschedulable"] == true
            })
        };
        let elsewhere: Vec<_> =
            pods.iter().filter(|pod| pod["spec"]["nodeName"] != primary["spec"]["nodeName"]).collect();
        let is_settled =
            pods.iter().filter(|pod| is_ready(pod)).count() == self.instances && elsewhere.len() == self.instances - 1;
        if is_cordoned(primary)
            && is_settled
            && let Some(successor) = elsewhere.into_iter().find(|pod| !is_cordoned(pod))
        {
            self.primary = text(successor, "/metadata/name").into();
        }
        // The labels follow the switchover, as the operator's do. The old primary may go as soon as it has a new label.
        pods.sort_by_key(|pod| pod["metadata"]["name"] == self.primary);
        for pod in &pods {
            let role = self.role_of(text(pod, "/metadata/name"));
            if pod["metadata"]["labels"][ROLE] != role {
                thread::sleep(LABEL_DELAY);
                self.api.patch(&Api::path_of(pod), &json!({"metadata": {"labels": {ROLE: role}}}))?;
            }
        }
        Ok(true)
    }
}
