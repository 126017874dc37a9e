//! The proposal for pods whose own trouble berth cannot mend.

use std::sync::Arc;

use berth_engine::schedule::State;
use berth_model::api::{Phase, Pod};
use itertools::Itertools;

use super::kind::ProposalKind;
use super::proposal::Proposal;
use crate::words::list;

/// Supposes that those of the pods which have a node and are not ready get ready.
pub(super) fn mend<'a>(pods: impl Iterator<Item = &'a Arc<Pod>>) -> Option<Proposal> {
    let unready =
        pods.filter(|pod| pod.is_active() && !pod.is_ready() && !pod.node_name.is_empty()).cloned().collect_vec();
    if unready.is_empty() {
        return None;
    }
    let names = unready.iter().map(|pod| pod.reference()).collect_vec();
    let effect = move |state: &mut State| {
        for pod in &unready {
            state.put_pod(pod.in_phase(Phase::Running, true));
        }
    };
    Some(Proposal::suppose(ProposalKind::MendPods, format!("get {} ready", list(&names)), effect).about(names))
}
