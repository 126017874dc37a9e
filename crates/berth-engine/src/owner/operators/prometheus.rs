//! The Prometheus operator. It makes no budget and ignores cordons, but only its resources can add a replica.

use std::sync::Arc;

use berth_model::admission::Replica;
use berth_model::api::Pod;
use berth_model::{Change, Edit, OwnerRef};

use super::conduct::{self, Conduct};
use super::facts::{Adjustment, Measure, Price};
use crate::schedule::State;

pub(super) struct Prometheus;

impl Conduct for Prometheus {
    fn runs(&self, pod: &Pod) -> bool {
        conduct::has_label(&pod.metadata.labels, "app.kubernetes.io/managed-by", "prometheus-operator")
    }

    fn is_scratch(&self, volume: &str) -> bool {
        volume == "config-out"
    }

    /// `kubectl scale` would add a shard instead.
    fn adjustments(&self, state: &State, pod: &Arc<Pod>, resource: &OwnerRef) -> Vec<Adjustment> {
        let Some(set) = state.cluster().controller_of(pod).cloned() else { return vec![] };
        let (replicas, revision) = (set.replicas(), pod.revision().cloned().unwrap_or_default());
        let scale = conduct::changing(vec![Change::Patch(
            set.reference(),
            vec![Edit::set(set.replicas_field(), replicas + 1)],
        )]);
        let effect = move |state: &mut State| {
            scale(state);
            let replica = state.create_replica(&set, Replica::Numbered(replicas), &revision);
            conduct::start(state, &replica);
        };
        let measure = Measure::Set(vec![("spec.replicas", (replicas + 1).into())]);
        vec![Adjustment { resource: resource.clone(), measure, price: Price::Room, effect: Arc::new(effect) }]
    }
}
