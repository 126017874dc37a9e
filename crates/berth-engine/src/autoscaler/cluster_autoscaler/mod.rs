//! Cluster Autoscaler, as its version 1.36 decides.

mod cluster_api;
mod drainability;
mod groups;
mod scale_down;
mod scale_up;

pub(super) use scale_up::ClusterAutoscaler;
