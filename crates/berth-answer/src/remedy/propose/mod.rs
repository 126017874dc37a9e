//! From one reason to the small things that might lift it.

mod admission;
mod claims;
mod devices;
mod groups;
mod labels;
mod neighbours;
mod proposer;
mod resources;
mod rollout;
mod volumes;
mod waiting;

use berth_engine::schedule::devices::DeviceBlocker;
use berth_engine::schedule::{Blocker, NodeInfo, Reason};
use berth_model::{Edit, Field};
pub(super) use groups::edit_group;
use neighbours::Side;
pub(super) use proposer::{Proposer, Timing};

use super::kind::ProposalKind;
use super::proposal::Proposal;
use crate::words::list;

impl Proposer<'_> {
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
            Blocker::Refused(refusal) => self.for_refusal(refusal),
            Blocker::ConflictingNodeNames
            | Blocker::ClaimBypassed(_)
            | Blocker::Devices(DeviceBlocker::Bypassed(_)) => self.unpin(),
            Blocker::ClaimNotFound(name) => self.claim_not_found(name),
            Blocker::ClaimUnbound(claim) => self.no_volume(claim, None),
            Blocker::ClaimLost(claim) | Blocker::VolumeNotFound(claim) => {
                self.start_afresh(claim).into_iter().collect()
            }
            Blocker::ClaimTerminating(claim) => vec![self.claim_terminating(claim)],
            Blocker::EphemeralClaimNotFound(_) | Blocker::ClaimNotOwned(_) | Blocker::Devices(_) => vec![],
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
            Reason::VolumeZone { .. } | Reason::DriverMissing(_) | Reason::FeatureMissing(_) => vec![],
            Reason::Devices(reason) => self.free_devices(reason),
            Reason::SpreadLabelMissing(key) => self.spread_label(key),
            Reason::Skew(skew) => self.skew(skew),
            Reason::PodAffinity(term) => self.pod_affinity(*term),
            Reason::AntiAffinity { term, other } => {
                self.await_end([other]).into_iter().chain(self.prefer(Side::AntiAffinity, *term)).collect()
            }
        }
    }
}
