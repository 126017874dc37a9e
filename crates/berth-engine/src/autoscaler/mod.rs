//! Karpenter and Cluster Autoscaler: which node they would launch for a pod, and why they keep a node.

mod all;
mod cluster_autoscaler;
mod controller;
mod decision;
mod fit;
mod karpenter;
mod provision;
mod relocate;
mod removal;

pub use all::Autoscalers;
pub use decision::{
    Autoscaler, Decision, Doubt, Failure, LAUNCHED_FOR, Launch, Limit, Misfit, Mismatch, NewNode, Refusal, ScaleUp,
    ScalingGroup, Shortage, TopologyRule, Unknown,
};
pub use karpenter::{DISRUPTED, Relocation, allowance, is_drained, is_protected_for_a_time, pod_holds, protection};
pub use provision::Provisioned;
pub use removal::{Allowance, Hold, Homeless, Method, PodHold, Removal};
