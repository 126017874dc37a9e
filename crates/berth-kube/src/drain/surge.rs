//! Gives a Deployment one more replica, and takes it away again. Which Deployment may get one is the engine's decision.
//!
//! The record is two labels, since a Deployment's annotations are copied to its ReplicaSet and never taken off it.
//! Lowering a count takes a replica down, so a drain does it only while it has the Deployment's turn.

use std::cell::Cell;
use std::time::Duration;

use berth_model::api::{Node, label};
use berth_model::{Cluster, Coverage, Kind, Name, ObjectRef};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::context::Drain;
use super::progress::{Event, Progress};
use crate::error::Error;
use crate::objects::path_of;

/// How long a Deployment is given to shed its further replica, and how often it is asked.
const SETTLING: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(100);

/// A Deployment or an autoscaler whose count a drain has raised.
#[derive(Clone)]
pub(super) struct Raised {
    pub object: ObjectRef,
    /// The node for whose sake.
    pub node_uid: Name,
}

/// An autoscaler's minimum is raised too, or it would take the further replica away.
fn count_field(object: &ObjectRef) -> &'static str {
    if object.kind.is_workload() { "replicas" } else { "minReplicas" }
}

fn count_in(object: &ObjectRef, stored: &Value) -> u64 {
    stored["spec"][count_field(object)].as_u64().unwrap_or(1)
}

/// A Rollout has it as text.
fn observed_generation(stored: &Value) -> Option<u64> {
    let observed = &stored["status"]["observedGeneration"];
    observed.as_u64().or_else(|| observed.as_str()?.parse().ok())
}

fn is_raised_for(stored: &Value, node_uid: &Name) -> bool {
    stored["metadata"]["labels"][label::SURGED_FOR] == node_uid.as_str()
}

/// The Deployment, and then its autoscaler if it has one.
pub(super) fn with_autoscaler(cluster: &Cluster, deployment: &ObjectRef) -> Vec<ObjectRef> {
    let mut objects = vec![deployment.clone()];
    if let Some(autoscaler) = cluster.autoscaler_of(deployment) {
        objects.push(ObjectRef::new(Kind::HorizontalPodAutoscaler, &autoscaler.metadata));
    }
    objects
}

/// The kinds whose counts a drain can raise.
pub(super) fn raised_kinds() -> impl Iterator<Item = Kind> {
    [Kind::HorizontalPodAutoscaler].into_iter().chain(Kind::workloads().filter(|kind| kind.can_surge()))
}

/// Everything that any drain has raised. Autoscalers come first, which is the order in which to restore them.
pub(super) fn all_raised(cluster: &Cluster) -> Vec<Raised> {
    let objects = raised_kinds().flat_map(|kind| cluster.objects_of(kind));
    let raised = objects.filter_map(|object| {
        let node_uid = object.metadata().labels.get(label::SURGED_FOR)?.clone();
        Some(Raised { object: object.reference(), node_uid })
    });
    raised.collect()
}

/// What has been raised for these nodes, or for a node that no longer exists.
pub(super) fn left_for_nodes(cluster: &Cluster, nodes: &[Name]) -> Vec<Raised> {
    let mut raised = all_raised(cluster);
    raised.retain(|raised| match cluster.all::<Node>().find(|node| node.metadata.uid == raised.node_uid) {
        Some(node) => nodes.contains(node.name()),
        None => cluster.coverage(Kind::Node) == Coverage::Present,
    });
    raised
}

/// The patch that raises a count to `target`, or else by one, unless a drain has raised it already.
fn raising(object: &ObjectRef, stored: &Value, target: Option<u64>, node_uid: &Name) -> Option<Value> {
    let from = count_in(object, stored);
    let maximum = stored["spec"]["maxReplicas"].as_u64().unwrap_or(u64::MAX);
    let to = target.unwrap_or(from.saturating_add(1)).min(maximum);
    if !stored["metadata"]["labels"][label::SURGED].is_null() || from == 0 || from >= to {
        return None;
    }
    let labels = json!({label::SURGED: format!("{from}-to-{to}"), label::SURGED_FOR: node_uid});
    Some(json!({"metadata": {"labels": labels}, "spec": {count_field(object): to}}))
}

/// The count from before the surge, if the count is still the one that the surge set.
fn count_to_restore(object: &ObjectRef, stored: &Value) -> Option<u64> {
    let (from, to) = stored["metadata"]["labels"][label::SURGED].as_str()?.split_once("-to-")?;
    if to.parse() == Ok(count_in(object, stored)) { from.parse().ok() } else { None }
}

impl Drain<'_> {
    /// Raises a Deployment for the sake of a node, and returns its new count. `None` if another drain has raised it.
    pub(super) async fn raise(
        &self,
        cluster: &Cluster,
        deployment: &ObjectRef,
        node: &Node,
    ) -> Result<Option<u64>, Error> {
        let uid = &node.metadata.uid;
        let stored = self.update(&path_of(deployment), |stored| raising(deployment, stored, None, uid)).await?;
        let replicas = match stored {
            Some(stored) if is_raised_for(&stored, uid) => count_in(deployment, &stored),
            _ => return Ok(None),
        };
        for autoscaler in &with_autoscaler(cluster, deployment)[1..] {
            self.update(&path_of(autoscaler), |stored| raising(autoscaler, stored, Some(replicas), uid)).await?;
        }
        let message = format!("raised {deployment} to {replicas} replicas");
        self.announce(Progress::new(Event::Surged, node.name(), message)).await;
        Ok(Some(replicas))
    }

    /// Lowers a Deployment again. Its autoscaler comes first, or that would raise it once more.
    pub(super) async fn lower(&self, cluster: &Cluster, deployment: &ObjectRef, node: &Node) -> Result<(), Error> {
        for object in with_autoscaler(cluster, deployment).into_iter().rev() {
            self.restore(&Raised { object, node_uid: node.metadata.uid.clone() }, node.name()).await?;
        }
        Ok(())
    }

    /// Restores one count, whichever process has raised it, and tells of that under a node's name.
    pub(super) async fn restore(&self, raised: &Raised, node: &Name) -> Result<(), Error> {
        let (object, field) = (&raised.object, count_field(&raised.object));
        let message = Cell::new(None);
        let lowering = |stored: &Value| {
            if !is_raised_for(stored, &raised.node_uid) {
                return None;
            }
            let mut patch = json!({"metadata": {"labels": {label::SURGED: null, label::SURGED_FOR: null}}});
            if let Some(count) = count_to_restore(object, stored) {
                patch["spec"] = json!({field: count});
                message.set(Some(format!("restored {field} of {object} to {count}")));
            } else {
                let count = count_in(object, stored);
                message
                    .set(Some(format!("left {field} of {object} at {count}, which something else has set meanwhile")));
            }
            if object.kind.is_workload() {
                self.shrinking.replace(Some(object.clone()));
            }
            Some(patch)
        };
        self.update(&path_of(object), lowering).await?;
        if let Some(message) = message.take() {
            self.announce(Progress::new(Event::Restored, node, message)).await;
        }
        self.finish_shrinking().await
    }

    /// Until the controller has chosen the pod to shed, any of them that looks ready may be about to go.
    pub(super) async fn finish_shrinking(&self) -> Result<(), Error> {
        let Some(path) = self.shrinking.borrow().as_ref().map(path_of) else { return Ok(()) };
        let begun = Instant::now();
        while let Some(stored) = self.read(&path).await? {
            let has_shed = stored["status"]["replicas"].as_u64() <= stored["spec"]["replicas"].as_u64()
                && observed_generation(&stored) == stored["metadata"]["generation"].as_u64();
            if has_shed || begun.elapsed() > SETTLING {
                break;
            }
            sleep(POLL).await;
        }
        self.shrinking.take();
        Ok(())
    }
}
