//! Adopts proposals before a drain: the rollouts that they start must end first.

use berth_engine::autoscaler::Autoscalers;
use berth_engine::rollout::{Rollout, active_pods};
use berth_model::api::{StrategyType, Workload};
use berth_model::{Kind, Need, ObjectRef};

use super::candidate::Candidate;
use super::command;
use super::proposal::{Proposal, Step};

/// `None` if a proposal does not apply, or starts a rollout that cannot finish. Otherwise it waits for each rollout.
pub(super) fn adopt(candidate: &Candidate, proposals: &[Proposal]) -> Option<Candidate> {
    let mut next = proposals.iter().try_fold(candidate.clone(), |candidate, proposal| candidate.with(proposal))?;
    for change in proposals.iter().flat_map(Proposal::changes) {
        let Some(workload) = next.state.cluster().workload(change.object()) else { continue };
        if !matches!(workload.kind.acts_as(), Kind::Deployment | Kind::StatefulSet) {
            continue;
        }
        let (rollout, _) = Autoscalers::of(&next.state).roll_out(&next.state, workload);
        if !rollout.stuck.is_empty() || !rollout.unstarted.is_empty() {
            return None;
        }
        if is_rolled_out_by_controller(workload) {
            let wait = wait_for(&workload.reference(), &rollout);
            next.adopted.last_mut()?.steps.push(Step::Command(wait));
        }
    }
    Some(next)
}

fn is_rolled_out_by_controller(workload: &Workload) -> bool {
    workload.metadata.is_stored()
        && !workload.kind.is_declared()
        && workload.spec.update_strategy.kind != StrategyType::OnDelete
}

/// The command that ends when a rollout has.
fn wait_for(workload: &ObjectRef, rollout: &Rollout) -> String {
    let pods = active_pods(rollout.state.cluster(), workload);
    match pods.iter().filter(|pod| pod.metadata.is_stored() && !pod.is_ready()).count() {
        // kubectl follows only the rollouts of built-in kinds.
        0 if workload.kind.need() == Need::Required => command::await_rollout(workload),
        unready => command::await_ready(workload, pods.len() - unready),
    }
}
