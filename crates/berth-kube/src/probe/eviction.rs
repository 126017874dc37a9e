//! The dry runs of the evictions that a webhook intercepts.

use std::collections::BTreeMap;
use std::sync::Arc;

use berth_engine::schedule::State;
use berth_engine::schedule::creation::webhooks::{self, Match, Request};
use berth_model::api::{Message, Pod};
use berth_model::{EvictionProbe, PodRef};

use crate::connection::Connection;
use crate::error::Error;

impl Connection {
    pub(super) async fn probe_evictions(
        &self,
        state: &State,
        pods: &[&Arc<Pod>],
    ) -> Result<BTreeMap<PodRef, EvictionProbe>, Error> {
        let (cluster, mut probes) = (state.cluster(), BTreeMap::new());
        for pod in pods {
            if webhooks::all(cluster).all(|found| found.matches(cluster, pod, Request::Eviction) == Match::No) {
                continue;
            }
            let answer = self.post_eviction(pod, None, true).await?;
            let message = Message(answer.message().into());
            let probe = if answer.asks_to_wait() {
                EvictionProbe::Deferred(message)
            } else if answer.is_denial() || message.is_of_failed_call() {
                EvictionProbe::Denied(message)
            } else if answer.status.is_success() || answer.is_of_budget() {
                // The webhooks come before the budgets.
                EvictionProbe::Allowed
            } else {
                continue;
            };
            probes.insert(pod.reference(), probe);
        }
        Ok(probes)
    }
}
