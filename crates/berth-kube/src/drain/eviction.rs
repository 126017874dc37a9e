//! Which pods a drain removes, and the one way in which it does.

use std::{collections::HashSet, sync::Arc, time::Duration};

use berth_engine::{evict::Standing, schedule::State};
use berth_model::api::Pod;
use http::{Method, StatusCode};
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::json;

use super::{Drain, Order, Progress, Stop};
use crate::{Error, update::persist};

/// What the Eviction API has said.
pub(super) enum Ruling {
    Accepted,
    /// The pod no longer exists, or another has its name.
    Gone,
    /// Not now: why, and when to ask again if the server says.
    Later(String, Option<Duration>),
}

/// An eviction that the API server would not make.
pub struct Refusal {
    /// Which, and why.
    pub message: String,
    /// Whether no wait would help, as it does with a budget.
    pub is_final: bool,
}

impl Order {
    /// Whether the drain evicts a pod on one of its nodes, and waits for it to go.
    pub(super) fn removes(&self, pod: &Pod) -> bool {
        let overdue = pod
            .metadata
            .deletion_timestamp
            .and_then(|due| Duration::try_from(Timestamp::now().duration_since(due)).ok());
        let is_given_up = overdue.zip(self.skip_wait).is_some_and(|(overdue, limit)| overdue > limit);
        !pod.is_node_agent() && self.method.pods.matches(&pod.metadata.labels) && !is_given_up
    }

    /// What evicting a pod would destroy without leave.
    pub(super) fn objection(&self, pod: &Pod) -> Option<String> {
        let name = pod.metadata.qualified_name();
        let scratch =
            pod.spec.volumes.iter().find(|volume| volume.empty_dir.is_some()).filter(|_| !self.delete_emptydir_data);
        let objections = [
            (pod.metadata.controller().is_none() && !self.force)
                .then(|| format!("{name} has no controller, and would end for good; --force allows that")),
            scratch.map(|volume| {
                format!("{name} would lose the data in emptyDir {}; --delete-emptydir-data allows that", volume.name)
            }),
        ];
        Some(objections.into_iter().flatten().join("\n")).filter(|text| !text.is_empty() && pod.is_active())
    }
}

/// Finished ones too, which the state does not index by node.
fn pods_to_remove<'a>(state: &'a State, order: &'a Order) -> impl Iterator<Item = &'a Arc<Pod>> {
    let nodes: HashSet<_> = order.nodes.iter().collect();
    state.cluster().all::<Pod>().filter(move |pod| nodes.contains(&pod.node_name) && order.removes(pod))
}

/// What a drain would destroy without leave.
pub fn objections(state: &State, order: &Order) -> Vec<String> {
    pods_to_remove(state, order).filter_map(|pod| order.objection(pod)).collect()
}

/// The finished pods that are cleared first: those on the nodes, and those anywhere that spoil a budget which matters.
pub fn finished_pods(state: &State, order: &Order) -> Vec<Arc<Pod>> {
    if !order.delete_finished {
        return vec![];
    }
    let budgets = pods_to_remove(state, order)
        .filter(|pod| !pod.is_finished())
        .flat_map(|pod| state.budgets_of(pod))
        .unique_by(|budget| budget.metadata.qualified_name());
    let on_nodes = pods_to_remove(state, order).cloned();
    let all = budgets.flat_map(|budget| Standing::of(state, budget).pods().cloned().collect_vec()).chain(on_nodes);
    all.filter(|pod| pod.is_finished()).unique_by(|pod| pod.metadata.uid.clone()).collect()
}

impl Drain<'_> {
    pub(super) async fn evict(&self, pod: &Pod, is_dry_run: bool) -> Result<Ruling, Error> {
        let options = json!({
            // A StatefulSet's next pod has the same name.
            "preconditions": {"uid": pod.metadata.uid},
            "gracePeriodSeconds": self.order.grace_period,
            "dryRun": is_dry_run.then_some(["All"]),
        });
        let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod.name(), "namespace": pod.namespace()}, "deleteOptions": options});
        let path = format!("/api/v1/namespaces/{}/pods/{}/eviction", pod.namespace(), pod.name());
        let answer = self.connection.write(Method::POST, &path, &eviction).await?;
        let cause =
            || answer.body["details"]["causes"][0]["message"].as_str().map_or_else(|| answer.message(), Into::into);
        match answer.status {
            status if status.is_success() => Ok(Ruling::Accepted),
            StatusCode::NOT_FOUND => Ok(Ruling::Gone),
            StatusCode::CONFLICT if answer.message().contains("UID") => Ok(Ruling::Gone),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::CONFLICT => Ok(Ruling::Later(cause(), answer.retry_after)),
            StatusCode::FORBIDDEN if answer.message().contains("is being terminated") => {
                Ok(Ruling::Later(cause(), None))
            }
            _ => Err(self.connection.refused(&format!("evict {}", pod.metadata.qualified_name()), &answer)),
        }
    }

    /// No budget protects a finished pod.
    pub(super) async fn clear(&self, pod: &Pod) -> Result<(), Stop> {
        let evict = || async {
            match self.evict(pod, false).await? {
                Ruling::Later(cause, _) => {
                    Err(Error::Unavailable { cluster: self.connection.description.clone(), cause })
                }
                Ruling::Accepted | Ruling::Gone => Ok(()),
            }
        };
        persist(evict).await?;
        (self.tell)(Progress::evicted(pod));
        Ok(())
    }

    /// What the API server would say to each eviction, if it came first. Only refusals are given.
    pub async fn ask_server(&self, state: &State) -> Result<Vec<Refusal>, Error> {
        let mut refusals = Vec::new();
        for pod in pods_to_remove(state, self.order) {
            match self.evict(pod, true).await {
                Ok(Ruling::Later(why, _)) => {
                    let message =
                        format!("the API server would not evict {} now: {why}", pod.metadata.qualified_name());
                    refusals.push(Refusal { message, is_final: false });
                }
                Err(error) if error.is_passing() => return Err(error),
                Err(error) => refusals.push(Refusal { message: error.to_string(), is_final: true }),
                Ok(_) => {}
            }
        }
        Ok(refusals)
    }

    /// The rights that it needs beyond listing, and lacks.
    pub async fn missing_rights(&self, state: &State, is_undo: bool) -> Result<Vec<String>, Error> {
        let pods = pods_to_remove(state, self.order).cloned().chain(finished_pods(state, self.order)).collect_vec();
        super::rights::missing(&self.connection, state, self.order, if is_undo { &[] } else { &pods }).await
    }
}
