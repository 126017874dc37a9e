//! What happens by itself, given time.

use std::sync::Arc;

use berth_engine::schedule::{Cycle, Preemption, State};
use berth_model::api::{Condition, Pod};
use itertools::Itertools;

use super::{Proposer, Timing};
use crate::remedy::kind::ProposalKind;
use crate::remedy::proposal::Proposal;
use crate::words::list;

impl Proposer<'_> {
    pub(super) fn await_preemption(self) -> Option<Proposal> {
        // Most pods outrank none, and are spared a verdict on every node.
        self.state().nodes().find(|node| node.lowest_priority < self.pod().priority())?;
        let mut cycle = Cycle::new(self.state(), self.pod());
        let verdict = cycle.verdict();
        let victims = match cycle.preemption(&verdict) {
            Preemption::Waiting(_, victims) => victims,
            Preemption::Possible(candidates) => candidates.into_iter().next()?.victims,
            _ => return None,
        };
        let summary = format!("wait for the scheduler to preempt {}", list(victims.iter().map(|victim| victim.name())));
        let names = victims.iter().map(|victim| victim.reference()).collect_vec();
        let effect = move |state: &mut State| victims.iter().for_each(|victim| state.remove_pod(victim));
        Some(Proposal::suppose(ProposalKind::AwaitPreemption, summary, effect).about(names))
    }

    /// Waiting for those of some pods that are on their way out, or are shrinking.
    pub(super) fn await_end<'b>(self, pods: impl IntoIterator<Item = &'b Arc<Pod>>) -> Option<Proposal> {
        let is_shrinking = |pod: &Pod| {
            let is_refused = pod.status.condition(Condition::RESIZE_PENDING).is_some();
            !is_refused && pod.status.containers().any(|container| container.resources.is_some())
        };
        let passing =
            pods.into_iter().filter(|pod| pod.metadata.is_terminating() || is_shrinking(pod)).cloned().collect_vec();
        if passing.is_empty() || self.timing == Timing::BeforeDrain {
            return None;
        }
        let events = passing.iter().map(|pod| {
            format!("{} {}", pod.name(), if pod.metadata.is_terminating() { "has ended" } else { "is resized" })
        });
        let summary = format!("wait until {}", list(events));
        let names = passing.iter().map(|pod| pod.reference()).collect_vec();
        let effect = move |state: &mut State| {
            for pod in &passing {
                if pod.metadata.is_terminating() {
                    state.remove_pod(pod);
                } else {
                    state.put_pod(pod.in_phase(pod.status.phase, pod.is_ready()));
                }
            }
        };
        Some(Proposal::suppose(ProposalKind::AwaitEnd, summary, effect).about(names))
    }
}
