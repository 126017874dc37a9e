//! What every proposal for a stuck pod is made from.

use std::sync::Arc;

use berth_engine::schedule::State;
use berth_model::Cluster;
use berth_model::api::{Pod, PodSpec, Workload};

use crate::remedy::trial::StuckPod;

/// When the remedy is to be used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::remedy) enum Timing {
    /// The pod waits now.
    Now,
    /// The pod would be stranded, and the remedy comes before the drain.
    BeforeDrain,
}

#[derive(Clone, Copy)]
pub(in crate::remedy) struct Proposer<'a> {
    pub stuck: &'a StuckPod,
    /// The spec that edits are made to, which lacks what admission has added to the pod's.
    pub spec: &'a PodSpec,
    pub workload: Option<&'a Arc<Workload>>,
    /// The objects that exist, without those that the trial has made up.
    pub base: &'a Cluster,
    /// The cluster in which the remedy is used. It differs from that if a rehearsal lies between them.
    pub today: &'a Cluster,
    pub timing: Timing,
}

impl<'a> Proposer<'a> {
    pub(super) fn state(self) -> &'a State {
        &self.stuck.state
    }

    pub(super) fn pod(self) -> &'a Pod {
        &self.stuck.pod
    }
}
