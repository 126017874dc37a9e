//! Asks the API server beforehand whether a drain may do all that it will have to.

use std::{collections::BTreeSet, sync::Arc};

use berth_engine::schedule::State;
use berth_model::{Coverage, Kind, ObjectRef, api::Pod};
use http::Method;
use serde_json::json;

use super::Order;
use crate::{Connection, Error};

/// A verb, an API group, a resource with any subresource, and a namespace, which is empty for all.
type Right<'a> = (&'static str, &'static str, &'static str, &'a str);

fn to_patch(kind: Kind, namespace: &str) -> [Right<'_>; 2] {
    ["get", "patch"].map(|verb| (verb, kind.group(), kind.plural(), namespace))
}

/// In words. `pods` are those to be evicted.
pub(super) async fn missing(
    connection: &Connection,
    state: &State,
    order: &Order,
    pods: &[Arc<Pod>],
) -> Result<Vec<String>, Error> {
    let cluster = state.cluster();
    let mut rights = BTreeSet::from(to_patch(Kind::Node, ""));
    rights.insert(("watch", "", "pods", ""));
    for pod in pods {
        rights.insert(("create", "", "pods/eviction", pod.namespace()));
        let deployment =
            cluster.top_owner(pod).filter(|top: &ObjectRef| order.method.surge && top.kind == Kind::Deployment);
        let is_scaled = deployment.as_ref().is_some_and(|deployment| cluster.autoscaler_of(deployment).is_some());
        let kinds =
            deployment.map(|_| Kind::Deployment).into_iter().chain(is_scaled.then_some(Kind::HorizontalPodAutoscaler));
        rights.extend(kinds.flat_map(|kind| to_patch(kind, pod.namespace())));
    }
    let uids: Vec<_> =
        order.nodes.iter().filter_map(|name| state.node_named(name)).map(|node| &node.node.metadata.uid).collect();
    rights.extend(
        super::surge::left_for(cluster, &uids)
            .flat_map(|(object, _)| to_patch(object.kind(), &object.metadata().namespace)),
    );

    let essential = [Kind::Node, Kind::Pod, Kind::PodDisruptionBudget, Kind::Deployment]
        .into_iter()
        .chain(order.method.surge.then_some(Kind::HorizontalPodAutoscaler));
    let mut missing: Vec<_> = essential
        .filter(|kind| cluster.coverage(*kind) == Coverage::Unreadable)
        .map(|kind| format!("list {}", kind.plural()))
        .collect();
    for (verb, group, whole, namespace) in rights {
        let (resource, subresource) = whole.split_once('/').unwrap_or((whole, ""));
        let attributes = json!({"verb": verb, "group": group, "resource": resource, "subresource": subresource, "namespace": namespace});
        let review = json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview", "spec": {"resourceAttributes": attributes}});
        let answer =
            connection.write(Method::POST, "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", &review).await?;
        if !answer.status.is_success() {
            return Err(connection.refused("check the rights to drain", &answer));
        }
        if answer.body["status"]["allowed"] != true {
            missing.push(format!(
                "{verb} {whole}{}",
                if namespace.is_empty() { String::new() } else { format!(" in {namespace}") }
            ));
        }
    }
    Ok(missing)
}
