//! The model of kube-scheduler 1.34 in its default configuration.

mod bind;
mod blocker;
mod budget_index;
pub mod creation;
mod cycle;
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
mod score;
mod state;
mod verdict;

pub use blocker::Blocker;
pub use cycle::Cycle;
pub use evidence::Evidence;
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
