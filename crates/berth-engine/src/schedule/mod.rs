//! The model of kube-scheduler in its default configuration, for the cluster's version of Kubernetes.

mod bind;
mod blocker;
mod budget_index;
pub mod creation;
mod cycle;
pub mod devices;
mod evidence;
mod filters;
mod message;
mod node_index;
mod node_info;
mod plugin;
mod pod_index;
mod preemption;
mod probed;
mod quota_index;
mod reason;
mod requests;
mod resize;
mod score;
mod state;
mod verdict;

pub use blocker::Blocker;
pub use cycle::Cycle;
pub use evidence::Evidence;
pub use filters::dynamic_resources::device_doubts;
pub(crate) use message::RecordedMessage;
pub use node_index::{NodeId, NodeIndex, NodeSet, Topology};
pub use node_info::NodeInfo;
pub use plugin::Plugin;
pub use pod_index::{Cohort, Placed, PodMatcher};
pub use preemption::{Candidate, Preemption};
pub use reason::{Reason, Skew};
pub use requests::Amounts;
pub use state::State;
pub use verdict::Verdict;
