//! A random cluster with pods for the scheduler to judge.

use anyhow::Result;
use serde_json::{Value, json};

use super::dice::{Dice, tidy};
use super::world::{NAMESPACES, World};
use super::{devices, differences, nodes, pods, storage};
use crate::{Api, text, wait_until};

/// A random cluster with unscheduled pods to be judged.
pub struct Scenario {
    /// The seed that made it.
    pub seed: u64,
    /// In an order in which they can be created. An owner's `uid` is left empty.
    objects: Vec<Value>,
    /// Preemption clears nominations, so a cluster either has nominated pods or is asked about preemption.
    pub asks_preemption: bool,
}

impl Scenario {
    /// The cluster of a seed, with this many pods to be judged.
    pub fn new(seed: u64, probes: usize) -> Self {
        let dice = Dice::new(seed);
        let world = World { nodes: dice.several(2..=14, |number| format!("node-{number}")), dice };
        let asks_preemption = !seed.is_multiple_of(3);
        let mut objects = nodes::all(&world);
        objects.extend(storage::all(&world));
        objects.extend(world.dice.several(0..=3, |number| pods::budget(&world, number)));
        objects.extend(
            world.dice.several(world.nodes.len()..=3 * world.nodes.len(), |number| pods::placed(&world, number)),
        );
        for number in 0..probes {
            let probe = tidy(pods::probe(&world, number, !asks_preemption));
            let claim = storage::ephemeral_claim(&world, &probe);
            objects.extend([probe].into_iter().chain(claim));
        }
        Self { seed, objects: objects.into_iter().map(tidy).collect(), asks_preemption }
    }

    /// A cluster with devices, in which each pod that is judged has claims on them.
    pub fn with_devices(seed: u64, probes: usize) -> Self {
        let dice = Dice::new(seed);
        let world = World { nodes: dice.several(3..=6, |number| format!("node-{number}")), dice };
        let objects = devices::all(&world, probes).into_iter().map(tidy).collect();
        // The scheduler would otherwise take the devices of a claim that no pod uses.
        Self { seed, objects, asks_preemption: false }
    }

    /// A fixed cluster with one pod for each difference between the versions of the scheduler.
    pub fn of_version_differences() -> Self {
        Self { seed: 0, objects: differences::all(), asks_preemption: false }
    }

    /// Creates the objects, and returns them as created.
    pub fn install(&self, api: &Api) -> Result<Vec<Value>> {
        let mut installed: Vec<Value> = Vec::new();
        for object in &self.objects {
            let mut object = object.clone();
            if let (Some(owner), Some(previous)) = (object.pointer_mut("/metadata/ownerReferences/0"), installed.last())
            {
                owner["uid"] = previous["metadata"]["uid"].clone();
            }
            installed.push(api.install(&object)?);
        }
        Ok(installed)
    }

    /// The pods to be judged as their author wrote them, but for those that rest on a status or on their own uid.
    pub fn manifests(&self) -> Vec<Value> {
        let is_plain =
            |pod: &&Value| pod.get("status").is_none() && !pod["spec"]["volumes"].to_string().contains("ephemeral");
        self.objects
            .iter()
            .filter(|object| text(object, "/metadata/name").starts_with("probe"))
            .filter(|o| o["kind"] == "Pod")
            .filter(is_plain)
            .cloned()
            .collect()
    }
}

/// Creates the objects that admission reads. They stay the same for every seed, because the API server caches them.
pub fn install_fixtures(api: &Api) -> Result<Vec<Value>> {
    let namespace = |name: &str, team: &str| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"team": team, "resource.kubernetes.io/admin-access": "true"}}});
    let priority = |name: &str, value: i32, policy: &str| {
        json!({
            "apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name},
            "value": value, "globalDefault": name == "normal", "preemptionPolicy": policy,
        })
    };
    let fixtures = [
        namespace(NAMESPACES[0], "a"),
        namespace(NAMESPACES[1], "a"),
        namespace(NAMESPACES[2], "b"),
        priority("low", -5, "PreemptLowerPriority"),
        priority("normal", 10, "PreemptLowerPriority"),
        priority("high", 1000, "PreemptLowerPriority"),
        priority("patient", 2000, "Never"),
        json!({
            "apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "sandbox"}, "handler": "sandbox",
            "overhead": {"podFixed": {"cpu": "250m", "memory": "120Mi"}},
            "scheduling": {"nodeSelector": {"sandbox": "true"}, "tolerations": [{"key": "dedicated", "operator": "Exists"}]},
        }),
        json!({
            "apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "defaults", "namespace": NAMESPACES[2]},
            "spec": {"limits": [{"type": "Container", "defaultRequest": {"cpu": "750m", "memory": "1Gi"}}]},
        }),
    ];
    let created = fixtures.iter().map(|fixture| api.create(fixture)).collect::<Result<_>>()?;
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trial", "namespace": NAMESPACES[2]},
        "spec": {"runtimeClassName": "sandbox", "containers": [{"name": "main", "image": "main"}]},
    });
    wait_until("admission to see the fixtures", || {
        let admitted = api.dry_run(&pod).unwrap_or_default();
        Ok(admitted["spec"]["priority"] == 10
            && admitted["spec"]["containers"][0]["resources"]["requests"]["cpu"] == "750m")
    })?;
    Ok(created)
}
