//! Elastic Cloud on Kubernetes. A cordon does nothing, and the budget allows an eviction only while that is safe.

use std::sync::Arc;

use berth_model::api::Pod;
use berth_model::{Cluster, OwnerRef};
use serde_json::json;

use super::conduct::{self, Conduct, Scene};
use super::facts::{Adjustment, Assumption, Measure, Obstacle, Price, Response};
use crate::schedule::State;

const GROUP: &str = "elasticsearch.k8s.elastic.co";
const CLUSTER: &str = "elasticsearch.k8s.elastic.co/cluster-name";

pub(super) struct Eck;

impl Conduct for Eck {
    fn runs(&self, pod: &Pod) -> bool {
        pod.metadata.labels.contains(CLUSTER)
            && pod.metadata.controller().is_some_and(|owner| owner.kind == "StatefulSet")
    }

    fn resource(&self, _: &Cluster, pod: &Pod) -> Option<OwnerRef> {
        Some(conduct::custom_resource(GROUP, "Elasticsearch", pod.namespace(), pod.metadata.labels.get(CLUSTER)?))
    }

    fn respond(&self, Scene { state, .. }: Scene<'_>, pod: &Arc<Pod>) -> Option<Response> {
        if !conduct::has_closed_budget(state, pod) {
            return None;
        }
        Some(Response::Waits(lone_role(state, pod).map_or(Obstacle::Unhealthy, Obstacle::LoneRole)))
    }

    fn is_scratch(&self, volume: &str) -> bool {
        volume.starts_with("elastic-internal-") || matches!(volume, "elasticsearch-logs" | "tmp-volume")
    }

    fn assumption(&self, _: &State, _: &Pod) -> Option<Assumption> {
        Some(Assumption::GreenAgain)
    }

    fn adjustments(&self, state: &State, pod: &Arc<Pod>, resource: &OwnerRef) -> Vec<Adjustment> {
        if !conduct::has_closed_budget(state, pod) {
            return vec![];
        }
        let (measure, price) = match lone_role(state, pod) {
            Some(role) => (Measure::AddRole(role), Price::Room),
            None => (Measure::Heal, Price::Time),
        };
        vec![
            Adjustment { resource: resource.clone(), measure, price, effect: conduct::allowing_one(state, pod) },
            Adjustment {
                resource: resource.clone(),
                measure: Measure::Set(vec![
                    ("spec.podDisruptionBudget", json!({})),
                    // A merge would otherwise keep what is there.
                    ("spec.podDisruptionBudget.metadata", json!(null)),
                    ("spec.podDisruptionBudget.spec", json!(null)),
                ]),
                price: Price::Downtime,
                effect: conduct::lifting_budgets(state, pod),
            },
        ]
    }
}

fn lone_role(state: &State, pod: &Arc<Pod>) -> Option<&'static str> {
    let pods = [conduct::siblings(state, pod, &[CLUSTER]), vec![pod.clone()]].concat();
    ["master", "data", "ingest"].into_iter().find(|role| {
        let key = format!("{GROUP}/node-{role}");
        pods.iter().filter(|other| conduct::has_label(&other.metadata.labels, &key, "true")).count() == 1
    })
}
