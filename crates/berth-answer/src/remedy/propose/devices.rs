//! Devices that other pods hold.

use std::sync::Arc;

use berth_engine::schedule::State;
use berth_engine::schedule::devices::DeviceReason;
use berth_model::Edit;
use berth_model::api::Pod;
use itertools::Itertools;

use super::proposer::{Proposer, Timing};
use crate::remedy::kind::ProposalKind;
use crate::remedy::proposal::{Proposal, Step};

impl Proposer<'_> {
    pub(super) fn free_devices(self, reason: &DeviceReason) -> Vec<Proposal> {
        let DeviceReason::Shortage(shortage) = reason else { return vec![] };
        let holders = shortage.holders.iter().filter_map(|holder| self.base.pod(holder)).collect_vec();
        let mut proposals = Vec::from_iter(self.await_end(holders.iter().copied()));
        // A controller chooses the pod that it sheds, so only the lack of one pod's devices can be counted on.
        if self.timing == Timing::Now && shortage.wanted == Some(1) && self.stuck.missing == 1 {
            proposals.extend(holders.into_iter().filter_map(|holder| self.scale_down(holder)));
        }
        proposals
    }

    fn scale_down(self, holder: &Arc<Pod>) -> Option<Proposal> {
        let (workload, holder) = (self.base.workload_of(holder)?, holder.clone());
        let (object, replicas) = (workload.reference(), workload.replicas());
        let is_own = self.base.top_owner(self.pod()).as_ref() == Some(&object);
        if is_own || !workload.kind.can_surge() || !holder.is_active() || self.base.autoscaler_of(&object).is_some() {
            return None;
        }
        let fewer = replicas.checked_sub(1)?;
        let summary =
            format!("scale {} {} from {replicas} to {fewer} replicas", object.kind, workload.metadata.qualified_name());
        let scale =
            Proposal::patch(ProposalKind::ScaleDown, summary, object, [Edit::set(workload.replicas_field(), fewer)]);
        let shed = Step::Suppose(Arc::new(move |state: &mut State| state.remove_pod(&holder)));
        Some(scale.then([shed]).giving_up(format!("{} has one replica fewer", workload.name())))
    }
}
