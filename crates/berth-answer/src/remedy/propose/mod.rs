//! From one reason to the small things that might lift it.

mod claims;
mod labels;
mod neighbours;
mod proposer;
mod resources;
mod volumes;

use std::sync::Arc;

use berth_engine::schedule::{Blocker, Cycle, NodeInfo, Preemption, Reason, State};
use berth_model::{
    Change, Edit, Field, Kind, ObjectRef,
    admission::AdmissionRefusal,
    api::{Condition, Pod},
};
use itertools::Itertools;
use neighbours::Side;
pub(super) use proposer::{Proposer, Timing};

use super::{kind::ProposalKind, proposal::Proposal, rolling_without_surge};
use crate::words::list;

impl Proposer<'_> {
    /// What is not about any one reason.
    pub fn in_general(self) -> Vec<Proposal> {
        if self.timing == Timing::BeforeDrain {
            return vec![];
        }
        let mut proposals = Vec::new();
        if self.stuck.is_held_back {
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

    fn await_preemption(self) -> Option<Proposal> {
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

    pub fn for_blocker(self, blocker: &Blocker) -> Vec<Proposal> {
        let remove = |kind, summary: String, key: &str| Proposal::spec(kind, summary, [Edit::Remove(Field::new(key))]);
        match blocker {
            Blocker::Gated => {
                let gates = list(self.spec.scheduling_gates.iter().map(|gate| &gate.name));
                vec![
                    remove(ProposalKind::RemoveGate, format!("remove the scheduling gate {gates}"), "schedulingGates")
                        .giving_up("it starts before whatever the gate waits for"),
                ]
            }
            Blocker::ForeignScheduler => {
                let name = &self.spec.scheduler_name;
                vec![
                    remove(ProposalKind::UseDefaultScheduler, "remove its schedulerName".into(), "schedulerName")
                        .giving_up(format!("the rules of {name} no longer hold for it")),
                ]
            }
            Blocker::Refused(AdmissionRefusal::UnknownClass { kind: Kind::PriorityClass, name }) => {
                vec![
                    remove(
                        ProposalKind::RemovePriorityClass,
                        format!("remove priorityClassName {name}"),
                        "priorityClassName",
                    )
                    .giving_up("it gets the default priority"),
                ]
            }
            Blocker::ConflictingNodeNames | Blocker::ClaimBypassed(_) => self.unpin(),
            Blocker::ClaimNotFound(name) => self.claim_not_found(name),
            Blocker::ClaimUnbound(claim) => self.no_volume(claim, None),
            Blocker::ClaimLost(claim) | Blocker::VolumeNotFound(claim) => {
                self.start_afresh(claim).into_iter().collect()
            }
            Blocker::ClaimTerminating(claim) => vec![claims::served(
                claim,
                format!("wait until claim {} is deleted, and create it again", claim.name()),
            )],
            Blocker::Refused(_) | Blocker::EphemeralClaimNotFound(_) | Blocker::ClaimNotOwned(_) => vec![],
        }
    }

    pub fn for_reason(self, reason: &Reason, node: &NodeInfo) -> Vec<Proposal> {
        match reason {
            Reason::NotNamed | Reason::OtherNodeName | Reason::NodeAffinity(None) => self.unpin(),
            Reason::Cordoned => vec![labels::uncordon(node)],
            Reason::Taint(taint) => vec![labels::taint(taint, node)],
            Reason::NodeSelector(wanted) => self.node_selector(wanted, node),
            Reason::NodeAffinity(Some(wanted)) => self.node_affinity(wanted, node),
            Reason::HostPort { port, holder } => {
                self.await_end([holder]).into_iter().chain(self.host_port(port, node)).collect()
            }
            Reason::Insufficient { resource, requested, free, .. } => {
                self.make_room(node).into_iter().chain(self.smaller_request(resource, *requested, *free)).collect()
            }
            Reason::TooManyPods | Reason::AttachLimit { .. } => self.make_room(node),
            Reason::DiskInUse { holder, .. }
            | Reason::ClaimInUse { holder, .. }
            | Reason::Repelled { other: holder, .. } => self.await_end([holder]).into_iter().collect(),
            Reason::VolumeAffinity { claim, volume, .. } => self.volume_out_of_reach(claim, volume),
            Reason::VolumeNotFound(claim) => self.start_afresh(claim).into_iter().collect(),
            Reason::ClaimReserved(claim) => vec![claims::release_node(claim)],
            Reason::NoVolume(claim) => self.no_volume(claim, Some(node)),
            Reason::NoCapacity { claim, largest } => {
                let lack = if largest.is_some() { "room for" } else { "any capacity, so that there is room for" };
                vec![claims::served(
                    claim,
                    format!("have the driver of class {} publish {lack} {}", claim.class_name(), claim.size()),
                )]
            }
            Reason::VolumeZone { .. } => vec![],
            Reason::SpreadLabelMissing(key) => self.spread_label(key),
            Reason::Skew(skew) => self.skew(skew),
            Reason::PodAffinity(term) => self.pod_affinity(*term),
            Reason::AntiAffinity { term, other } => {
                self.await_end([other]).into_iter().chain(self.prefer(Side::AntiAffinity, *term)).collect()
            }
        }
    }

    /// Waiting for those of some pods that are on their way out, or are shrinking.
    fn await_end<'b>(self, pods: impl IntoIterator<Item = &'b Arc<Pod>>) -> Option<Proposal> {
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
                state.remove_pod(pod);
                if !pod.metadata.is_terminating() {
                    state.put_pod(pod.in_phase(pod.status.phase, pod.is_ready()));
                }
            }
        };
        Some(Proposal::suppose(ProposalKind::AwaitEnd, summary, effect).about(names))
    }
}
