//! Asks the real admission chain, by server-side dry runs that store nothing.

mod creation;
mod eviction;
mod request;

use std::collections::BTreeMap;
use std::sync::Arc;

use berth_engine::owner::Owner;
use berth_engine::schedule::State;
use berth_model::api::{Pod, Workload};
use berth_model::{OwnerRef, Probes};
use creation::Asker;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use request::Source;

use crate::connection::Connection;
use crate::error::Error;
use crate::rights::Right;

/// Webhooks are often small, and are asked in the middle of an incident.
const AT_A_TIME: usize = 4;

impl Connection {
    /// Asks about the next pod of each of `workloads`, and about the eviction and the replacement of each of `evicted`.
    pub async fn probe(
        &self,
        state: &State,
        workloads: &[Arc<Workload>],
        evicted: &[Arc<Pod>],
    ) -> Result<Probes, Error> {
        let evicted = evicted.iter().filter(|pod| pod.metadata.is_stored() && pod.is_active() && !pod.is_node_agent());
        let evicted = evicted.collect_vec();
        let mut sources = sources(state, workloads, &evicted);
        let mut probes = Probes { evictions: self.probe_evictions(state, &evicted).await?, ..Probes::default() };
        for namespace in sources.keys().map(|controller| controller.namespace.clone()).unique() {
            let right = Right { verb: "create", group: "", resource: "pods", namespace };
            if !self.is_allowed(&right).await? {
                probes.forbidden.push(right.namespace);
            }
        }
        sources.retain(|controller, _| !probes.forbidden.contains(&controller.namespace));
        if sources.is_empty() {
            return Ok(probes);
        }
        let asker = &Asker::new(self).await?;
        let answers = stream::iter(sources)
            .map(|(controller, source)| async move { Ok::<_, Error>((controller, asker.ask(state, &source).await?)) });
        for (controller, answer) in answers.buffered(AT_A_TIME).try_collect::<Vec<_>>().await? {
            match answer {
                Some(probe) => _ = probes.creations.insert(controller, probe),
                None => probes.unanswered.push(controller),
            }
        }
        Ok(probes)
    }
}

/// One for each controller.
fn sources(state: &State, workloads: &[Arc<Workload>], evicted: &[&Arc<Pod>]) -> BTreeMap<OwnerRef, Source> {
    let of_workload = |workload: &Arc<Workload>| (workload.reference().into(), Source::Template(workload.clone()));
    let mut sources: BTreeMap<_, _> = workloads.iter().map(of_workload).collect();
    for pod in evicted {
        let Some(controller) = pod.metadata.controller() else { continue };
        let (controller, source) = match Owner::template_of(state.cluster(), pod) {
            Some(workload) => of_workload(workload),
            None => (OwnerRef::new(pod.namespace(), controller), Source::Copy(Arc::clone(pod))),
        };
        sources.entry(controller).or_insert(source);
    }
    sources
}
