//! Proposals for a pod that is made from an earlier template, since its controller does not roll the present one out.

use berth_model::api::{StrategyType, Workload};
use berth_model::{Change, Edit, Field, Kind, ObjectRef};

use super::{Proposer, Timing};
use crate::remedy::kind::ProposalKind;
use crate::remedy::proposal::Proposal;
use crate::remedy::rolling_without_surge;

impl Proposer<'_> {
    /// What is not about any one reason.
    pub fn in_general(self) -> Vec<Proposal> {
        let mut proposals = Vec::from_iter(self.workload.and_then(|workload| self.let_roll(workload)));
        if self.timing == Timing::BeforeDrain {
            return proposals;
        }
        // Below a partition, its successor would be of the earlier template again.
        if self.stuck.is_held_back && proposals.is_empty() {
            let summary = format!("delete pod {}, which its controller will not replace by itself", self.pod().name());
            let deletion = Change::Delete(ObjectRef::new(Kind::Pod, &self.pod().metadata));
            proposals.push(Proposal::change(ProposalKind::DeleteHeldBackPod, summary, deletion));
        }
        if self.stuck.is_deadlocked
            && let Some(workload) = self.workload
        {
            let summary = "let the rollout take an old pod away first (maxUnavailable: 1, maxSurge: 0)";
            let edits = rolling_without_surge(workload);
            let proposal = Proposal::patch(ProposalKind::UnblockRollout, summary, workload.reference(), edits);
            proposals.push(proposal.giving_up("one replica fewer is ready during each rollout"));
        }
        proposals.extend(self.await_preemption());
        proposals
    }

    fn let_roll(self, workload: &Workload) -> Option<Proposal> {
        let name = workload.name();
        if workload.spec.paused {
            let summary = format!("resume the paused rollout of {} {name}", workload.kind);
            let resume = Proposal::patch(
                ProposalKind::ResumeRollout,
                summary,
                workload.reference(),
                [Edit::Remove(Field::new("spec.paused"))],
            );
            return Some(resume.giving_up("its present template is rolled out"));
        }
        let ordinal = self.pod().ordinal()?;
        let is_partitioned = workload.kind.acts_as() == Kind::StatefulSet
            && workload.spec.update_strategy.kind != StrategyType::OnDelete;
        if !is_partitioned || ordinal >= workload.first_updated_ordinal() {
            return None;
        }
        let partition = ordinal.saturating_sub(workload.spec.ordinals.start as usize);
        let edit = Edit::set(Field::new("spec.updateStrategy.rollingUpdate.partition"), partition);
        let summary = format!("lower the partition of StatefulSet {name} to {partition}");
        let lower = Proposal::patch(ProposalKind::ResumeRollout, summary, workload.reference(), [edit]);
        Some(lower.about([partition]).giving_up("more of its replicas get the present template"))
    }
}
