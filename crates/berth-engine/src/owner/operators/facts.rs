//! What an operator does about a pod on a node that is drained, and what a user can do about that.

use std::sync::Arc;

use berth_model::api::Pod;
use berth_model::{Kind, Name, OwnerRef};
use serde_json::Value;

use crate::schedule::State;

/// The time that a database's operator takes to make a replica the primary.
pub const SWITCHOVER_SECONDS: u64 = 30;

/// What an operator does next.
#[derive(Clone, Debug)]
pub enum Response {
    /// It does this, within so many seconds.
    Acts(Act, u64),
    /// Nothing, for as long as this holds.
    Waits(Obstacle),
}

/// Something that an operator does, and that no budget is asked about.
#[derive(Clone, Debug)]
pub enum Act {
    /// It makes this replica the primary. The two pods swap the values of these labels.
    SwitchOver(Arc<Pod>, &'static [&'static str]),
    /// It deletes this pod, or lifts its budget so that the drain can.
    Delete(Arc<Pod>),
    /// It lowers the count of this pod's Deployment, which sheds the pod.
    Shed(Arc<Pod>),
    /// It starts a second pod, and ends the first once that runs.
    Migrate,
}

/// Why an operator does not let a pod go.
#[derive(Clone, Debug)]
pub enum Obstacle {
    /// The operator itself has only these pods, and none is ready.
    OperatorDown(Vec<Arc<Pod>>),
    /// It would, but not within the time that the drain has.
    TooSlow,
    /// The pod is a primary without a replica.
    OneInstance,
    /// It waits for these other pods to be ready.
    Unready(Vec<Arc<Pod>>),
    /// It waits for this replica to leave the primary's node.
    SharesNode(Arc<Pod>),
    /// The only replicas that could take over are these, and their nodes are cordoned too.
    NoSuccessor(Vec<Arc<Pod>>),
    /// It ignores the cordon of a node that has the label `master=true`.
    NodeExempt,
    /// It acts only when a node becomes cordoned, and this one was so already.
    CordonSpent,
    /// Its budget allows no eviction, and no drain cleaner has it restart the pod.
    NoDrainCleaner,
    /// A pod on the node still uses the volume of this name.
    VolumeInUse(Name),
    /// The volume of this name is attached to the node, and no pod uses it.
    AttachedByHand(Name),
    /// The node has the last healthy replica of the volume of this name.
    LastReplica(Name),
    /// No node can take a copy of the volume of this name.
    NoNodeForCopy(Name),
    /// These OSDs of another failure domain are down.
    OtherDomainDown(Vec<Arc<Pod>>),
    /// Its budget shows that it does not take its cluster for healthy.
    Unhealthy,
    /// Only one pod has this role.
    LoneRole(&'static str),
    /// The machine must migrate and cannot, for the reason of this name.
    NotMigratable(Name),
    /// Some other controller is to move the machine.
    LeftToOthers,
}

/// What an outcome rests on that no object shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Assumption {
    /// A ready replica has caught up with its primary.
    Streaming,
    /// It is within the maintenance windows of a database.
    MaintenanceWindow,
    /// Kafka's partitions stay in sync while a broker restarts.
    PartitionsInSync,
    /// The same, where the drain waits out the drain cleaner's denial.
    CleanerDenial,
    /// Longhorn rebuilds a replica in time.
    ReplicasRebuilt,
    /// Ceph's placement groups are clean.
    CephClean,
    /// Elasticsearch turns green again after each pod.
    GreenAgain,
    /// A virtual machine may be shut down.
    MachineStops,
    /// The objects of this kind, which the input lacks, are not in the way.
    Unread(Kind),
}

/// Something that a user can do about an operator's pod. Nothing says yet that it helps.
#[derive(Clone)]
pub struct Adjustment {
    /// The custom resource.
    pub resource: OwnerRef,
    /// What is done to it.
    pub measure: Measure,
    /// What that costs.
    pub price: Price,
    /// Makes a cluster what the operator would then make of it.
    pub effect: Effect,
}

/// See [`Adjustment::effect`].
pub type Effect = Arc<dyn Fn(&mut State) + Send + Sync>;

/// What is done to a custom resource.
#[derive(Clone)]
pub enum Measure {
    /// These fields are set, or with null removed. The first says what it is about.
    Set(Vec<(&'static str, Value)>),
    /// The option of this name is turned off, for the whole operator.
    TurnOff(&'static str),
    /// It is given another pod of this role.
    AddRole(&'static str),
    /// It is made healthy.
    Heal,
}

/// What an adjustment costs, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Price {
    /// Only time and work.
    Time,
    /// Room for one more pod.
    Room,
    /// Room on other disks, and the time to copy data there.
    Copy,
    /// Pods are restarted.
    Restart,
    /// One pod at a time may be down.
    OneDown,
    /// The service is down while its pod moves.
    Downtime,
}

impl Obstacle {
    /// Whether the drain of the node ends it by itself.
    pub fn ends_with_drain(&self) -> bool {
        matches!(self, Self::SharesNode(_) | Self::VolumeInUse(_) | Self::TooSlow)
    }

    /// Whether it comes from how things are today, and not from how they are set up.
    pub fn is_of_health(&self) -> bool {
        matches!(
            self,
            Self::OperatorDown(_)
                | Self::Unready(_)
                | Self::NoSuccessor(_)
                | Self::CordonSpent
                | Self::OtherDomainDown(_)
                | Self::Unhealthy
        )
    }
}
