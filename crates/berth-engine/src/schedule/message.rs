//! The scheduler's own message about a pod, word for word. It is a fact about the scheduler, which tests compare with
//! the real one, and the only text that the engine makes.

use std::borrow::Cow;
use std::collections::BTreeMap;

use berth_model::api::{DeviceId, Pod, ResourceClaim};
use berth_model::{Feature, Features};
use itertools::Itertools;

use super::devices::{DeviceBlocker, DeviceError, DeviceFault, DeviceReason};
use super::{Blocker, Plugin, Reason, Verdict};

/// Every reason of the default filters starts with one of these.
const MODELLED_REASONS: &[&str] = &[
    "Insufficient ",
    "Too many pods",
    "node(s) didn't find available persistent",
    "node(s) didn't have free ports",
    "node(s) didn't match P",
    "node(s) didn't match pod ",
    "node(s) didn't satisfy ",
    "node(s) did not have enough free storage",
    "node(s) exceed max volume count",
    "node(s) had ",
    "node(s) unavailable due to ",
    "node(s) were unschedulable",
    "node has pod using PersistentVolumeClaim",
    "cannot allocate all claims",
    "resourceclaim not available on the node",
    "invalid resource pools were encountered",
    "timed out trying to allocate devices",
];

/// This one follows the name of a driver.
const DRIVER_MISSING: &str = "CSI driver is not installed on the node";

/// What the real scheduler has written into a pod's condition.
pub(crate) struct RecordedMessage<'a> {
    /// Without its remarks on preemption.
    pub sentence: &'a str,
    /// How many nodes it saw.
    pub nodes: Option<usize>,
    /// The reasons that none of the default filters gives.
    pub foreign_reasons: Vec<&'a str>,
}

impl<'a> RecordedMessage<'a> {
    pub fn read(message: &'a str) -> Self {
        let sentence = message.split(". ").next().unwrap_or_default().trim_end_matches('.');
        let (head, items) = sentence.split_once(": ").unwrap_or((sentence, ""));
        let mut foreign_reasons = Vec::new();
        for (count, reason) in items.split(", ").filter_map(|item| item.split_once(' ')) {
            let is_modelled =
                MODELLED_REASONS.iter().any(|known| reason.starts_with(known)) || reason.ends_with(DRIVER_MISSING);
            if count.parse::<u32>().is_ok() && !is_modelled {
                foreign_reasons.push(reason);
            }
        }
        let nodes = head.strip_prefix("0/").and_then(|rest| rest.split(' ').next()?.parse().ok());
        Self { sentence, nodes, foreign_reasons }
    }
}

impl Verdict {
    /// What the scheduler would write into the pod's condition, without its remarks on preemption.
    pub fn scheduler_message(&self, pod: &Pod) -> Option<String> {
        if self.is_schedulable() || !pod.node_name.is_empty() {
            return None;
        }
        let causes = match self.blockers.first() {
            Some(blocker) if blocker.plugin().is_none() => return blocker.message(pod, self.features),
            _ if self.reasons.is_empty() => return Some("no nodes available to schedule pods".into()),
            Some(blocker) => blocker.message(pod, self.features)?,
            None => {
                let mut counts: BTreeMap<Cow<'_, str>, usize> = BTreeMap::new();
                for reason in self.reasons.iter().flat_map(|reasons| Reason::reported(reasons)) {
                    if self.features.has(Feature::SkippedNodesReported) || !matches!(reason, Reason::NotNamed) {
                        *counts.entry(self.message_of(reason)).or_default() += 1;
                    }
                }
                // Sorted as text, so that 10 comes before 2.
                counts.iter().map(|(message, count)| format!("{count} {message}")).sorted().join(", ")
            }
        };
        let causes = if causes.is_empty() { causes } else { format!(" {causes}.") };
        Some(format!("0/{} nodes are available:{causes}", self.reasons.len()))
    }

    /// The nodes that were not looked at are blamed on every filter that has failed so far, and the nominated node
    /// comes before them.
    fn message_of(&self, reason: &Reason) -> Cow<'static, str> {
        let earlier = self.nominated.and_then(|node| self.reasons[node].first()).map(Reason::plugin);
        let (Reason::NotNamed, Some(earlier)) = (reason, earlier) else { return reason.message(self.features) };
        let plugins = [earlier, Plugin::NodeAffinity].map(|plugin| format!("{plugin:?}"));
        format!("node(s) didn't satisfy plugin(s) [{}]", plugins.iter().sorted().dedup().join(" ")).into()
    }
}

impl Reason {
    /// The scheduler's words for it.
    pub fn message(&self, features: Features) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::NotNamed => "node(s) didn't satisfy plugin(s) [NodeAffinity]",
            Self::Cordoned => "node(s) were unschedulable",
            Self::OtherNodeName => "node(s) didn't match the requested node name",
            Self::Taint(taint) if !features.has(Feature::TaintsUnnamed) => {
                return format!("node(s) had untolerated taint {{{}: {}}}", taint.key, taint.value).into();
            }
            Self::Taint(_) => "node(s) had untolerated taint(s)",
            Self::NodeSelector(_) | Self::NodeAffinity(_) => "node(s) didn't match Pod's node affinity/selector",
            Self::HostPort { .. } => "node(s) didn't have free ports for the requested pod ports",
            Self::TooManyPods => "Too many pods",
            // Nearly every node of a full cluster has one of these two, so they are not made anew for each.
            Self::Insufficient { resource, .. } if resource == "cpu" => "Insufficient cpu",
            Self::Insufficient { resource, .. } if resource == "memory" => "Insufficient memory",
            Self::Insufficient { resource, .. } => return format!("Insufficient {resource}").into(),
            Self::DiskInUse { .. } => "node(s) had no available disk",
            Self::ClaimInUse { .. } if !features.has(Feature::ClaimInUseReworded) => {
                "node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode"
            }
            Self::ClaimInUse { .. } => {
                "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod"
            }
            Self::AttachLimit { .. } => "node(s) exceed max volume count",
            Self::DriverMissing(driver) => return format!("{driver} {DRIVER_MISSING}").into(),
            Self::VolumeAffinity { .. } if !features.has(Feature::VolumeAffinityReworded) => {
                "node(s) had volume node affinity conflict"
            }
            Self::VolumeAffinity { .. } => "node(s) didn't match PersistentVolume's node affinity",
            Self::VolumeNotFound(_) => "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)",
            Self::ClaimReserved(_) | Self::NoVolume(_) => "node(s) didn't find available persistent volumes to bind",
            Self::NoCapacity { .. } => "node(s) did not have enough free storage",
            Self::VolumeZone { .. } => "node(s) had no available volume zone",
            Self::SpreadLabelMissing(_) => {
                "node(s) didn't match pod topology spread constraints (missing required label)"
            }
            Self::Skew(_) => "node(s) didn't match pod topology spread constraints",
            Self::PodAffinity(_) => "node(s) didn't match pod affinity rules",
            Self::AntiAffinity { .. } => "node(s) didn't match pod anti-affinity rules",
            Self::Repelled { .. } => "node(s) didn't satisfy existing pods anti-affinity rules",
            Self::Devices(reason) => match reason.as_ref() {
                DeviceReason::Shortage(_) | DeviceReason::Conflict { .. } | DeviceReason::Error(_) => {
                    "cannot allocate all claims"
                }
                DeviceReason::Elsewhere(_) => "resourceclaim not available on the node",
                DeviceReason::InvalidPool(_) => "invalid resource pools were encountered",
                DeviceReason::TooManyWays => "timed out trying to allocate devices",
            },
            Self::FeatureMissing(_) => "node(s) didn't match Pod's required features",
        })
    }
}

impl Blocker {
    /// The scheduler's words for it, if the scheduler ever sees the pod.
    pub fn message(&self, pod: &Pod, features: Features) -> Option<String> {
        Some(match self {
            Self::Refused(_)
            | Self::ForeignScheduler
            | Self::ClaimBypassed(_)
            | Self::Devices(
                DeviceBlocker::ClaimMissing(_)
                | DeviceBlocker::TemplateMissing(_)
                | DeviceBlocker::ClaimTerminating(_)
                | DeviceBlocker::Bypassed(_),
            ) => return None,
            Self::Gated => "Scheduling is blocked due to non-empty scheduling gates".into(),
            Self::ConflictingNodeNames => "pod affinity terms conflict".into(),
            Self::ClaimNotFound(name) => format!("persistentvolumeclaim \"{name}\" not found"),
            Self::EphemeralClaimNotFound(name) => {
                format!("waiting for ephemeral volume controller to create the persistentvolumeclaim \"{name}\"")
            }
            Self::ClaimNotOwned(claim) => format!(
                "PVC {} was not created for pod {} (pod is not owner)",
                claim.metadata.qualified_name(),
                pod.metadata.qualified_name()
            ),
            Self::ClaimLost(claim) => format!(
                "persistentvolumeclaim \"{}\" bound to non-existent persistentvolume \"{}\"",
                claim.name(),
                claim.spec.volume_name
            ),
            Self::ClaimTerminating(claim) => format!("persistentvolumeclaim \"{}\" is being deleted", claim.name()),
            Self::ClaimUnbound(_) => "pod has unbound immediate PersistentVolumeClaims".into(),
            Self::VolumeNotFound(claim) => format!("persistentvolume \"{}\" not found", claim.spec.volume_name),
            Self::Devices(DeviceBlocker::ClaimFull(_)) => "resourceclaim in use".into(),
            Self::Devices(DeviceBlocker::ClassMissing { request, class }) => {
                format!("request {request}: device class {class} does not exist")
            }
            Self::Devices(DeviceBlocker::Error(error)) => {
                format!("running \"DynamicResources\" filter plugin: {}", device_error(error, pod, features))
            }
        })
    }
}

fn device_error(DeviceError { claim, request, cause }: &DeviceError, pod: &Pod, features: Features) -> String {
    let claim = format!("claim {}/{claim}", pod.namespace());
    match cause {
        DeviceFault::NoSuchKey { class, position, device, key } => {
            let whose = class.as_ref().map_or(claim, |class| format!("class {class}"));
            let place = if features.has(Feature::SelectorErrorNamesDevice) {
                format!(" on device {}/{}/{}", device.driver, device.pool, device.device)
            } else {
                String::new()
            };
            format!("{whose}: selector #{position}{place}: CEL runtime error: no such key: {key}")
        }
        DeviceFault::TooMany(devices) => {
            format!(
                "{claim}: number of requested devices {devices} exceeds the claim limit of {}",
                ResourceClaim::MAX_DEVICES
            )
        }
        DeviceFault::PoolUnsettled { driver, pool, is_invalid } => {
            let state = if *is_invalid { "invalid" } else { "being updated" };
            format!(
                "{claim}, request {request}: asks for all devices, but resource pool {driver}/{pool} is currently {state}"
            )
        }
        DeviceFault::RepeatedDevice(DeviceId { pool, device, .. }) => {
            format!("pool {pool} is invalid: duplicate device name {device}")
        }
        DeviceFault::AllBreakConstraint(DeviceId { driver, pool, device }) => format!(
            "{claim}, request {request}: cannot add device {driver}/{pool}/{device} because a claim constraint would not be satisfied"
        ),
    }
}
