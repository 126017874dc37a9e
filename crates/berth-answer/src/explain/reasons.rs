//! From each reason and blocker to its words.

use berth_engine::schedule::{Blocker, NodeInfo, Reason};
use berth_model::api::{Pod, Taint};

use super::{Explainer, Explanation, admission, devices};
use crate::words::list;

impl Explainer<'_> {
    /// Why `node` refuses the pod.
    pub fn reason(self, reason: &Reason, node: &NodeInfo) -> Explanation {
        let name = node.name();
        match reason {
            Reason::NotNamed => self.pinned(),
            Reason::Cordoned => format!("{name} is cordoned"),
            Reason::OtherNodeName => format!("its nodeName is {}", self.node_or_missing(&self.pod.node_name)),
            Reason::Taint(taint) => self.taint(taint, node),
            Reason::NodeSelector(wanted) => self.label_unmet("its nodeSelector", wanted, node),
            Reason::NodeAffinity(Some(wanted)) => self.label_unmet("its node affinity", wanted, node),
            Reason::NodeAffinity(None) => "its node affinity has only empty terms, which match no node".into(),
            Reason::HostPort { port, holder } => self.host_port(port, holder, node),
            Reason::TooManyPods => Self::too_many_pods(node),
            Reason::Insufficient { resource, requested, free, .. } => {
                self.insufficient(resource, *requested, *free, node)
            }
            Reason::DiskInUse { disk, holder } => {
                format!("{} on {name} already mounts its disk {disk}", self.other(holder))
            }
            Reason::ClaimInUse { claim, holder } => {
                format!("its claim {claim} is ReadWriteOncePod, and {} is using it", self.other(holder))
            }
            Reason::AttachLimit { driver, limit, attached, added } => {
                format!(
                    "{name} has {attached} of at most {limit} {driver} volumes attached, and the pod needs {added} more"
                )
            }
            Reason::DriverMissing(driver) => format!("{name} lacks the CSI driver {driver}, which its volumes need"),
            Reason::Devices(reason) => devices::reason(reason, name),
            Reason::FeatureMissing(feature) => {
                format!("it needs the feature {feature}, which the kubelet of {name} does not declare")
            }
            Reason::VolumeAffinity { claim, volume, affinity } => self.volume_affinity(claim, volume, affinity),
            Reason::VolumeNotFound(claim) => Self::volume_gone(claim),
            Reason::ClaimReserved(claim) => self.claim_reserved(claim),
            Reason::NoVolume(claim) => return self.no_volume(claim, node),
            Reason::NoCapacity { claim, largest } => Self::no_capacity(claim, *largest, node),
            Reason::VolumeZone { volume, key } => Self::volume_zone(volume, key, node),
            Reason::SpreadLabelMissing(key) => format!("it spreads over {key}; {}", self.lacks_label(key, node)),
            Reason::Skew(skew) => self.skew(skew, node),
            Reason::PodAffinity(term) => self.pod_affinity(*term, node),
            Reason::AntiAffinity { term, other } => self.anti_affinity(*term, other, node),
            Reason::Repelled { key, other } => {
                format!("the anti-affinity of {} {} repels it", self.other(other), Self::place(key, node))
            }
        }
        .into()
    }

    /// Why no node can take the pod.
    pub fn blocker(self, blocker: &Blocker) -> Explanation {
        let spec = &self.pod.spec;
        match blocker {
            Blocker::Refused(refusal) => admission::not_created(self.state, self.pod, refusal),
            Blocker::ForeignScheduler => {
                format!("its schedulerName is {}, so the default scheduler leaves it alone", spec.scheduler_name)
            }
            Blocker::Gated => format!(
                "it is held by the scheduling gate {}, until whatever added the gate removes it",
                list(spec.scheduling_gates.iter().map(|gate| &gate.name))
            ),
            Blocker::ConflictingNodeNames => "each term of its node affinity needs a node with two different names".into(),
            Blocker::Devices(blocker) => devices::blocker(blocker),
            Blocker::ClaimNotFound(name) => self.claim_not_found(name),
            Blocker::EphemeralClaimNotFound(name) => {
                format!("the controller has not created the claim {name} for its ephemeral volume")
            }
            Blocker::ClaimNotOwned(claim) => {
                format!("its ephemeral volume needs the name {}, which a claim that it does not own already has", claim.name())
            }
            Blocker::ClaimLost(claim) | Blocker::VolumeNotFound(claim) => Self::volume_gone(claim),
            Blocker::ClaimTerminating(claim) => self.claim_terminating(claim),
            Blocker::ClaimUnbound(claim) => return self.claim_unbound(claim),
            Blocker::ClaimBypassed(claim) => format!(
                "its claim {} waits for the scheduler to choose a node, and a pod with nodeName never meets the scheduler",
                claim.name()
            ),
        }
        .into()
    }

    fn taint(self, taint: &Taint, node: &NodeInfo) -> String {
        if [Taint::NOT_READY, Taint::UNREACHABLE].contains(&taint.key.as_str()) {
            return format!("{} is not ready, and so has the taint {taint}", node.name());
        }
        let near = self.pod.spec.tolerations.iter().find(|toleration| toleration.key == taint.key);
        let hint = match near {
            Some(near) if near.tolerates(&Taint { effect: near.effect, ..taint.clone() }) => {
                format!(" (its toleration is for the effect {:?})", near.effect)
            }
            Some(near) => format!(" (its toleration is for the value {:?})", near.value.as_str()),
            None => String::new(),
        };
        format!("it does not tolerate the taint {taint} on {}{hint}", node.name())
    }

    /// Another pod, with whatever makes its presence surprising.
    pub(super) fn other(self, other: &Pod) -> String {
        let state = match (other.metadata.is_terminating(), other.node_name.is_empty()) {
            (true, _) => "terminating ",
            (_, true) => "nominated ",
            _ => "",
        };
        let is_neighbour = other.namespace() == self.pod.namespace();
        format!("{state}pod {}", if is_neighbour { other.name().to_string() } else { other.metadata.qualified_name() })
    }

    pub(super) fn node_or_missing(self, name: &str) -> String {
        if self.state.node_named(name).is_some() { name.into() } else { format!("{name}, which does not exist") }
    }
}
