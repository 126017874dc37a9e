//! Words for what operators wait for, and for what a rehearsal takes for granted of them.

use std::sync::Arc;

use berth_engine::owner::KnownOperator;
use berth_engine::owner::operators::{Assumption, Obstacle};
use berth_model::api::Pod;

use crate::words::{agree, list};

fn name(operator: KnownOperator) -> &'static str {
    match operator {
        KnownOperator::CloudNativePg => "CloudNativePG",
        KnownOperator::Eck => "ECK",
        KnownOperator::KubeVirt => "KubeVirt",
        KnownOperator::Longhorn => "Longhorn",
        KnownOperator::Prometheus => "the Prometheus operator",
        KnownOperator::Rook => "Rook",
        KnownOperator::Strimzi => "Strimzi",
        KnownOperator::Tigera => "Tigera's operator",
        KnownOperator::Zalando => "Zalando's operator",
    }
}

/// Why an operator does not let a pod go, as a clause in which "it" is the pod.
pub fn obstacle(operator: KnownOperator, obstacle: &Obstacle) -> String {
    let who = name(operator);
    let names = |pods: &[Arc<Pod>]| list(pods.iter().map(|pod| pod.name()));
    let are = |pods: &[Arc<Pod>]| agree(pods.len(), "is", "are");
    match obstacle {
        Obstacle::OperatorDown(pods) if pods.is_empty() => {
            format!("{who} must act before it can leave, and has no pod")
        }
        Obstacle::OperatorDown(pods) => {
            format!(
                "{who} must act before it can leave, and the operator's own {} {} not ready",
                names(pods),
                are(pods)
            )
        }
        Obstacle::TooSlow => format!("{who} does not finish moving it in the time that the drain has"),
        Obstacle::OneInstance => format!("it is the only instance, so {who} has no replica to switch over to"),
        Obstacle::Unready(pods) => format!("{who} moves it only once {} {} ready", names(pods), are(pods)),
        Obstacle::SharesNode(replica) => {
            format!("{who} switches over only once {} has left the same node", replica.name())
        }
        Obstacle::NoSuccessor(replicas) => {
            format!(
                "it is the primary, and {who} cannot switch over, since {} {} on a cordoned node too",
                names(replicas),
                are(replicas)
            )
        }
        Obstacle::NodeExempt => {
            format!(
                "it is the primary, and {who} ignores the cordon of a node with the label master=true. `patronictl switchover` moves it"
            )
        }
        Obstacle::CordonSpent => {
            format!(
                "it is still the primary on a node that is cordoned already, and {who} tries to switch over only once"
            )
        }
        Obstacle::NoDrainCleaner => {
            format!("its budget allows no eviction, and no drain cleaner has {who} restart it instead")
        }
        Obstacle::VolumeInUse(volume) => format!("{who} keeps it while a pod on the node uses volume {volume}"),
        Obstacle::AttachedByHand(volume) => {
            format!("{who} keeps it while volume {volume}, which no pod uses, is attached to the node")
        }
        Obstacle::LastReplica(volume) => {
            format!("{who} keeps it, since volume {volume} has no healthy replica on an uncordoned node")
        }
        Obstacle::NoNodeForCopy(volume) => {
            format!("{who} keeps it, since no uncordoned node can take a copy of volume {volume}")
        }
        Obstacle::OtherDomainDown(osds) => format!(
            "{who} lets one failure domain be down at a time, and {} of another {} down. Uncordon a node and wait for clean placement groups before the next",
            names(osds),
            are(osds)
        ),
        Obstacle::Unhealthy if operator == KnownOperator::Rook => {
            format!("{who} keeps it until Ceph's placement groups are clean")
        }
        Obstacle::Unhealthy => {
            format!("{who} allows no eviction: the cluster is not green, or its podDisruptionBudget asks for that")
        }
        Obstacle::LoneRole(role) => format!("{who} allows no eviction, since the cluster has only one {role} node"),
        Obstacle::NotMigratable(reason) if reason.is_empty() => {
            format!("its machine must migrate live, and {who} does not report that it can")
        }
        Obstacle::NotMigratable(reason) => format!("its machine must migrate live, and cannot ({reason})"),
        Obstacle::LeftToOthers => {
            format!("its machine has the evictionStrategy External, so {who} waits for another controller to move it")
        }
    }
}

pub(crate) fn assumption(assumption: Assumption, resources: &str) -> String {
    match assumption {
        Assumption::Streaming => {
            format!("The switchover of {resources} needs a replica that has caught up, which no object shows.")
        }
        Assumption::MaintenanceWindow => {
            format!(
                "The switchover of {resources} waits for one of its maintenanceWindows, and berth does not know when the drain runs."
            )
        }
        Assumption::PartitionsInSync => {
            format!(
                "No object shows whether the partitions of {resources} stay above min.insync.replicas while a broker restarts."
            )
        }
        Assumption::CleanerDenial => format!(
            "Strimzi restarts the pods of {resources} itself, and only while their partitions stay in sync, which no object shows. \
             kubectl drain stops at the drain cleaner's denial; berth drain waits."
        ),
        Assumption::ReplicasRebuilt => {
            "Longhorn is assumed to have the disk space and the time to rebuild the replicas that it loses.".into()
        }
        Assumption::CephClean => {
            format!(
                "Rook lets OSDs of {resources} go only while its placement groups are clean, which berth does not read."
            )
        }
        Assumption::GreenAgain => {
            format!(
                "After each of its pods, {resources} must turn green again before the next can go. berth cannot tell how long that takes."
            )
        }
        Assumption::MachineStops => {
            format!("The drain shuts down {resources}, since no live migration is set or possible.")
        }
        Assumption::Unread(kind) => format!(
            "Whether {resources} can leave depends on {}.{}, which could not be read or are not in the input.",
            kind.plural(),
            kind.group()
        ),
    }
}
