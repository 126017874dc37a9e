//! CloudNativePG. The primary's budget never allows an eviction, but a cordon starts a switchover.

use std::sync::Arc;

use berth_model::OwnerRef;
use berth_model::api::Pod;

use super::conduct::{self, Conduct, Scene};
use super::facts::{Act, Adjustment, Assumption, Measure, Obstacle, Price, Response, SWITCHOVER_SECONDS};
use crate::schedule::State;

/// Versions before 1.21 have only the second.
const ROLES: &[&str] = &["cnpg.io/instanceRole", "role"];
/// Sessions get this long. The grace period of half an hour is a ceiling.
const SHUTDOWN_SECONDS: u64 = 180;

pub(super) struct CloudNativePg;

impl Conduct for CloudNativePg {
    fn runs(&self, pod: &Pod) -> bool {
        conduct::is_controlled_by(pod, "postgresql.cnpg.io", "Cluster")
    }

    fn own_labels(&self) -> &'static [(&'static str, &'static str)] {
        &[("app.kubernetes.io/name", "cloudnative-pg")]
    }

    fn spares_one_instance(&self) -> bool {
        true
    }

    fn is_primary(&self, pod: &Pod) -> bool {
        ROLES.iter().any(|key| conduct::has_label(&pod.metadata.labels, key, "primary"))
    }

    fn respond(&self, Scene { state, .. }: Scene<'_>, pod: &Arc<Pod>) -> Option<Response> {
        if !self.is_primary(pod) {
            return None;
        }
        let replicas = replicas(state, pod);
        let unready = conduct::unhealthy(&replicas);
        // A replica without a node may never come back, and so the operator goes on without it.
        let is_patient = !unready.iter().any(|replica| replica.is_unscheduled());
        let neighbour = replicas.iter().find(|replica| replica.node_name == pod.node_name);
        let successor =
            replicas.iter().find(|replica| replica.is_healthy() && conduct::is_on_open_node(state, replica, pod));
        let obstacle = match (neighbour, successor) {
            _ if replicas.is_empty() => Obstacle::OneInstance,
            _ if !unready.is_empty() && (is_patient || successor.is_none()) => Obstacle::Unready(unready),
            (Some(neighbour), _) if is_patient => Obstacle::SharesNode(neighbour.clone()),
            (_, None) => Obstacle::NoSuccessor(replicas.clone()),
            (_, Some(successor)) => {
                return Some(Response::Acts(Act::SwitchOver(successor.clone(), ROLES), SWITCHOVER_SECONDS));
            }
        };
        Some(Response::Waits(obstacle))
    }

    fn seconds_to_end(&self, pod: &Pod) -> u64 {
        pod.spec.grace_seconds().min(SHUTDOWN_SECONDS)
    }

    fn is_scratch(&self, volume: &str) -> bool {
        matches!(volume, "scratch-data" | "shm" | "plugins")
    }

    fn assumption(&self, state: &State, pod: &Pod) -> Option<Assumption> {
        if self.is_primary(pod) && !replicas(state, pod).is_empty() { Some(Assumption::Streaming) } else { None }
    }

    fn adjustments(&self, state: &State, pod: &Arc<Pod>, resource: &OwnerRef) -> Vec<Adjustment> {
        if !replicas(state, pod).is_empty() {
            return vec![];
        }
        let replica = new_replica(pod);
        vec![
            Adjustment {
                resource: resource.clone(),
                measure: Measure::Set(vec![("spec.instances", 2.into())]),
                price: Price::Room,
                effect: Arc::new(move |state| conduct::start(state, &replica)),
            },
            Adjustment {
                resource: resource.clone(),
                measure: Measure::Set(vec![("spec.enablePDB", false.into())]),
                price: Price::Downtime,
                effect: conduct::lifting_budgets(state, pod),
            },
        ]
    }
}

/// Its Jobs and its poolers have the cluster's label too.
fn replicas(state: &State, primary: &Pod) -> Vec<Arc<Pod>> {
    let mut others = conduct::siblings(state, primary, &["cnpg.io/cluster"]);
    others.retain(|other| CloudNativePg.runs(other));
    others
}

/// Its volumes are taken to be provisioned wherever it goes.
fn new_replica(primary: &Pod) -> Pod {
    let mut replica = Pod { node_name: "".into(), ..primary.clone() };
    replica.metadata.name = format!("{}-replica", primary.name()).into();
    ROLES.iter().for_each(|key| replica.metadata.labels.insert(*key, "replica"));
    Arc::make_mut(&mut replica.spec).volumes.clear();
    replica
}
