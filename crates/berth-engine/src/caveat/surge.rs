//! What a further replica rests on.

use itertools::Itertools;

use super::{Caveat, Caveats, admission};
use crate::evict::surge;
use crate::owner::GitOps;
use crate::rollout::active_pods;
use crate::schedule::State;
use crate::simulation::Outcome;

pub(super) fn add(caveats: &mut Caveats, state: &State, outcome: &Outcome) {
    let cluster = state.cluster();
    let pods = outcome.surged.iter().flat_map(|deployment| active_pods(cluster, deployment)).collect_vec();
    admission::of_unread_quotas(caveats, cluster, pods.iter().map(AsRef::as_ref));

    let surged = outcome.surged.iter().filter_map(|deployment| cluster.workload(deployment));
    // Where there is an autoscaler, the Deployment's manifest has no count.
    let raised = surged.filter_map(|deployment| surge::raised_objects(cluster, deployment).into_iter().next());
    let tracked = raised.filter_map(|(object, metadata)| Some((GitOps::of(metadata)?, object)));
    for (tool, objects) in tracked.into_group_map().into_iter().sorted() {
        caveats.push(Caveat::CountsTracked(tool, objects));
    }

    // The user has asked for no outage, and is owed the reason for each that remains.
    for outage in &outcome.outages {
        let Some(deployment) = outage.owner.workload() else { continue };
        let pods = active_pods(cluster, &deployment);
        if let Some(obstacle) = pods.first().and_then(|pod| surge::obstacle(state, pod)) {
            caveats.push(Caveat::NotSurged(deployment, obstacle));
        }
    }
}
