//! Gives a Deployment one more replica, and takes it away again.
//!
//! The record is two labels, since a Deployment's annotations are copied to its ReplicaSet and never taken off it.

use std::time::Duration;

use berth_model::{
    Cluster, Coverage, Kind, Name, Object, ObjectRef,
    api::{Node, label},
};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{Drain, Event, Progress};
use crate::{Error, path_of, update::persist};

/// How often, and how long apart, a Deployment is asked whether it has shed its further replica.
const SETTLING: (u32, Duration) = (100, Duration::from_millis(100));

/// An autoscaler's minimum is raised too, or it would take the further replica away.
fn key_of(object: &ObjectRef) -> &'static str {
    if object.kind == Kind::Deployment { "replicas" } else { "minReplicas" }
}

fn count_in(object: &ObjectRef, stored: &Value) -> u64 {
    stored["spec"][key_of(object)].as_u64().unwrap_or(1)
}

fn with_autoscaler(cluster: &Cluster, deployment: &ObjectRef) -> Vec<ObjectRef> {
    let autoscaler =
        cluster.autoscaler_of(deployment).map(|own| ObjectRef::new(Kind::HorizontalPodAutoscaler, &own.metadata));
    [deployment.clone()].into_iter().chain(autoscaler).collect()
}

/// Raises a Deployment for the sake of a node, and returns its new count. `None` if another drain has raised it.
pub(super) async fn raise(
    drain: &Drain<'_>,
    cluster: &Cluster,
    deployment: &ObjectRef,
    (node, uid): (&Name, &Name),
) -> Result<Option<u64>, Error> {
    let mut raised = None;
    for object in with_autoscaler(cluster, deployment) {
        let patch = |stored: &Value| {
            let from = count_in(&object, stored);
            let to = raised.unwrap_or(from + 1).min(stored["spec"]["maxReplicas"].as_u64().unwrap_or(u64::MAX));
            let labels = json!({label::SURGED: format!("{from}-to-{to}"), label::SURGED_FOR: uid});
            let is_free = stored["metadata"]["labels"][label::SURGED].is_null() && 0 < from && from < to;
            is_free.then(|| json!({"metadata": {"labels": labels}, "spec": {key_of(&object): to}}))
        };
        let stored = drain.connection.update(&path_of(&object), patch).await?.unwrap_or_default();
        if raised.is_none() {
            if stored["metadata"]["labels"][label::SURGED_FOR] != uid.as_str() {
                return Ok(None);
            }
            raised = Some(count_in(&object, &stored));
        }
    }
    let message = format!("raised {deployment} to {} replicas", raised.unwrap_or_default());
    drain.announce(Progress::new(Event::Surged, node, message)).await;
    Ok(raised)
}

/// Lowers a Deployment again. Its autoscaler comes first, or that would raise it once more.
pub(super) async fn lower(
    drain: &Drain<'_>,
    cluster: &Cluster,
    deployment: &ObjectRef,
    node: (&Name, &Name),
) -> Result<(), Error> {
    for object in with_autoscaler(cluster, deployment).iter().rev() {
        restore(drain, object, node).await?;
    }
    Ok(())
}

/// What has been raised for the nodes with these uids, or for a node that no longer exists. Autoscalers come first.
pub(super) fn left_for<'a>(cluster: &'a Cluster, uids: &'a [&Name]) -> impl Iterator<Item = (&'a Object, &'a Name)> {
    let objects =
        [Kind::HorizontalPodAutoscaler, Kind::Deployment].into_iter().flat_map(|kind| cluster.objects_of(kind));
    let raised = objects.filter_map(|object| Some((object, object.metadata().labels.get(label::SURGED_FOR)?)));
    let is_gone = |uid: &Name| {
        cluster.coverage(Kind::Node) == Coverage::Present && cluster.all::<Node>().all(|node| node.metadata.uid != *uid)
    };
    raised.filter(move |(_, uid)| uids.contains(uid) || is_gone(uid))
}

/// Restores all of that, whichever process has raised it. The nodes are given by name and uid.
pub(super) async fn restore_all(drain: &Drain<'_>, nodes: &[(Name, Name)]) -> Result<(), Error> {
    let Some((first, _)) = nodes.first() else { return Ok(()) };
    let cluster =
        persist(|| drain.connection.read_kinds(&[Kind::Node, Kind::HorizontalPodAutoscaler, Kind::Deployment])).await?;
    let uids: Vec<_> = nodes.iter().map(|(_, uid)| uid).collect();
    for (object, uid) in left_for(&cluster, &uids) {
        let node = nodes.iter().find(|(_, own)| own == uid).map_or(first, |(node, _)| node);
        restore(drain, &object.reference(), (node, uid)).await?;
    }
    Ok(())
}

async fn restore(drain: &Drain<'_>, object: &ObjectRef, (node, uid): (&Name, &Name)) -> Result<(), Error> {
    let (path, outcome) = (path_of(object), std::cell::Cell::new(None));
    let patch = |stored: &Value| {
        let labels = Some(&stored["metadata"]["labels"]).filter(|labels| labels[label::SURGED_FOR] == uid.as_str())?;
        let recorded = labels[label::SURGED].as_str().and_then(|text| text.split_once("-to-"));
        let (now, mut patch) =
            (count_in(object, stored), json!({"metadata": {"labels": {label::SURGED: null, label::SURGED_FOR: null}}}));
        outcome.set(Some(
            match recorded.filter(|(_, to)| to.parse() == Ok(now)).and_then(|(from, _)| from.parse::<u64>().ok()) {
                Some(from) => {
                    patch["spec"] = json!({key_of(object): from});
                    format!("restored {} of {object} to {from}", key_of(object))
                }
                None => format!("left {} of {object} at {now}, which something else has set meanwhile", key_of(object)),
            },
        ));
        Some(patch)
    };
    drain.connection.update(&path, patch).await?;
    let Some(message) = outcome.take() else { return Ok(()) };
    drain.announce(Progress::new(Event::Restored, node, message)).await;
    // Until the controller has chosen the pod to shed, any of them that looks ready may be about to go.
    for _ in (0..SETTLING.0).filter(|_| object.kind == Kind::Deployment) {
        let Some(stored) = persist(|| drain.connection.read(&path)).await? else { break };
        if stored["status"]["replicas"].as_u64() <= stored["spec"]["replicas"].as_u64()
            && stored["status"]["observedGeneration"] == stored["metadata"]["generation"]
        {
            break;
        }
        sleep(SETTLING.1).await;
    }
    Ok(())
}
