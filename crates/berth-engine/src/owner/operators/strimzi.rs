//! Strimzi. Its drain cleaner denies a broker's eviction, and has the operator restart the broker instead.

use std::sync::Arc;

use berth_model::api::Pod;
use berth_model::{Cluster, OwnerRef};

use super::conduct::{self, Conduct, Scene};
use super::facts::{Act, Adjustment, Assumption, Measure, Obstacle, Price, Response};
use crate::schedule::State;
use crate::schedule::creation::webhooks::{self, Match, Request};

const NAME: &str = "strimzi.io/name";
const DRAIN_CLEANER: &str = "strimzi-drain-cleaner.strimzi.io";
/// The time between two passes of the operator.
const PASS_SECONDS: u64 = 120;

pub(super) struct Strimzi;

impl Conduct for Strimzi {
    fn runs(&self, pod: &Pod) -> bool {
        let labels = &pod.metadata.labels;
        conduct::has_label(labels, "strimzi.io/kind", "Kafka")
            && labels.get(NAME).is_some_and(|name| name.ends_with("-kafka") || name.ends_with("-zookeeper"))
    }

    fn resource(&self, _: &Cluster, pod: &Pod) -> Option<OwnerRef> {
        let name = pod.metadata.labels.get("strimzi.io/cluster")?;
        Some(conduct::custom_resource("kafka.strimzi.io", "Kafka", pod.namespace(), name))
    }

    fn own_labels(&self) -> &'static [(&'static str, &'static str)] {
        &[("strimzi.io/kind", "cluster-operator")]
    }

    fn webhook(&self) -> Option<&'static str> {
        Some(DRAIN_CLEANER)
    }

    fn intercepts(&self, scene: Scene<'_>, pod: &Pod) -> bool {
        has_drain_cleaner(scene.state, pod)
    }

    fn respond(&self, Scene { state, .. }: Scene<'_>, pod: &Arc<Pod>) -> Option<Response> {
        if !has_drain_cleaner(state, pod) {
            return if conduct::has_closed_budget(state, pod) {
                Some(Response::Waits(Obstacle::NoDrainCleaner))
            } else {
                None
            };
        }
        // With another broker down, a restart is likely to take some partition below its minimum.
        let unready = conduct::unhealthy(&conduct::siblings(state, pod, &[NAME]));
        if pod.is_ready() && !unready.is_empty() {
            return Some(Response::Waits(Obstacle::Unready(unready)));
        }
        Some(Response::Acts(Act::Delete(pod.clone()), PASS_SECONDS))
    }

    fn is_scratch(&self, volume: &str) -> bool {
        matches!(volume, "strimzi-tmp" | "ready-files" | "rack-volume")
    }

    fn assumption(&self, state: &State, pod: &Pod) -> Option<Assumption> {
        Some(if has_drain_cleaner(state, pod) { Assumption::CleanerDenial } else { Assumption::PartitionsInSync })
    }

    fn adjustments(&self, state: &State, pod: &Arc<Pod>, resource: &OwnerRef) -> Vec<Adjustment> {
        if !conduct::has_closed_budget(state, pod) {
            return vec![];
        }
        let field = if pod.metadata.labels.get(NAME).is_some_and(|name| name.ends_with("-kafka")) {
            "spec.kafka.template.podDisruptionBudget.maxUnavailable"
        } else {
            "spec.zookeeper.template.podDisruptionBudget.maxUnavailable"
        };
        vec![Adjustment {
            resource: resource.clone(),
            measure: Measure::Set(vec![(field, 1.into())]),
            price: Price::OneDown,
            effect: conduct::allowing_one(state, pod),
        }]
    }
}

fn has_drain_cleaner(state: &State, pod: &Pod) -> bool {
    let mut cleaners = webhooks::all(state.cluster()).filter(|found| found.webhook.name == DRAIN_CLEANER);
    cleaners.any(|found| found.matches(state.cluster(), pod, Request::Eviction) != Match::No && !found.is_down(state))
}
