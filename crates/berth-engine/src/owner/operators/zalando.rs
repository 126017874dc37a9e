//! Zalando's Postgres operator. When a node becomes cordoned, it moves a replica if it must, and switches over.

use std::sync::Arc;

use berth_model::api::{Node, Pod, Postgresql, annotation};
use berth_model::{Cluster, Kind, Labels, Name, ObjectRef, OwnerRef};

use super::conduct::{self, Conduct, Scene};
use super::facts::{Act, Adjustment, Assumption, Measure, Obstacle, Price, Response, SWITCHOVER_SECONDS};
use crate::schedule::State;

const CLUSTER: &str = "cluster-name";
const ROLE: &str = "spilo-role";

pub(super) struct Zalando;

impl Conduct for Zalando {
    fn runs(&self, pod: &Pod) -> bool {
        cluster_name(&pod.metadata.labels).is_some()
    }

    fn resource(&self, _: &Cluster, pod: &Pod) -> Option<OwnerRef> {
        Some(postgresql(pod.namespace(), cluster_name(&pod.metadata.labels)?))
    }

    fn maker_of(&self, object: &ObjectRef, labels: &Labels) -> Option<OwnerRef> {
        let name = cluster_name(labels)?;
        let is_its_own = match object.kind {
            Kind::StatefulSet => object.name == *name,
            _ => labels.contains(ROLE) || object.name.starts_with(&format!("postgres-{name}-")),
        };
        if is_its_own { Some(postgresql(&object.namespace, name)) } else { None }
    }

    fn own_labels(&self) -> &'static [(&'static str, &'static str)] {
        &[("app.kubernetes.io/name", "postgres-operator"), ("name", "postgres-operator")]
    }

    fn is_primary(&self, pod: &Pod) -> bool {
        pod.metadata.labels.get(ROLE).is_some_and(|role| role == "master" || role == "primary")
    }

    fn respond(&self, Scene { state, today }: Scene<'_>, pod: &Arc<Pod>) -> Option<Response> {
        if !self.is_primary(pod) {
            return None;
        }
        if let Some(node) = today.get::<Node>(&pod.node_name) {
            if conduct::has_label(&node.metadata.labels, "master", "true") {
                return Some(Response::Waits(Obstacle::NodeExempt));
            }
            // A drain that is under way has only just cordoned it.
            if node.spec.unschedulable && !node.metadata.annotations.contains(annotation::DRAIN) {
                return Some(Response::Waits(Obstacle::CordonSpent));
            }
        }
        let replicas = conduct::siblings(state, pod, &["application", CLUSTER]);
        let mut ready = replicas.iter().filter(|replica| replica.is_healthy());
        let act = match (ready.clone().find(|replica| conduct::is_on_open_node(state, replica, pod)), ready.next()) {
            _ if replicas.is_empty() => Act::Delete(pod.clone()),
            (Some(successor), _) => Act::SwitchOver(successor.clone(), &[ROLE]),
            (None, Some(cordoned)) if conduct::unhealthy(&replicas).is_empty() => Act::Delete(cordoned.clone()),
            (None, _) => return Some(Response::Waits(Obstacle::Unready(conduct::unhealthy(&replicas)))),
        };
        Some(Response::Acts(act, SWITCHOVER_SECONDS))
    }

    fn is_scratch(&self, volume: &str) -> bool {
        matches!(volume, "dshm" | "postgresql-run")
    }

    fn assumption(&self, state: &State, pod: &Pod) -> Option<Assumption> {
        if !self.is_primary(pod) || conduct::siblings(state, pod, &["application", CLUSTER]).is_empty() {
            return None;
        }
        let resource = state.cluster().get_in::<Postgresql>(pod.namespace(), cluster_name(&pod.metadata.labels)?);
        let has_windows = resource.is_some_and(|resource| !resource.spec.maintenance_windows.is_empty());
        Some(if has_windows { Assumption::MaintenanceWindow } else { Assumption::Streaming })
    }

    fn adjustments(&self, state: &State, pod: &Arc<Pod>, resource: &OwnerRef) -> Vec<Adjustment> {
        vec![Adjustment {
            resource: resource.clone(),
            measure: Measure::TurnOff("enable_pod_disruption_budget"),
            price: Price::Downtime,
            effect: conduct::lifting_budgets(state, pod),
        }]
    }
}

fn cluster_name(labels: &Labels) -> Option<&Name> {
    if conduct::has_label(labels, "application", "spilo") { labels.get(CLUSTER) } else { None }
}

fn postgresql(namespace: &Name, name: &Name) -> OwnerRef {
    ObjectRef { kind: Kind::Postgresql, namespace: namespace.clone(), name: name.clone() }.into()
}
