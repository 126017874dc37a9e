//! Where the pods that have no node would go, with the nodes that autoscalers would launch for them.

use std::sync::Arc;

use berth_engine::autoscaler::{Autoscalers, Provisioned};
use berth_engine::schedule::State;
use berth_model::Kind;
use berth_model::api::Pod;
use itertools::Itertools;

use crate::owner::CheckedOwner;

pub struct Placement {
    pub autoscalers: Autoscalers,
    /// The owners that have pods without a node.
    pub waiting: Vec<Waiting>,
    pub provisioned: Provisioned,
}

pub struct Waiting {
    /// Its place among the owners.
    pub owner: usize,
    pub pods: Vec<Arc<Pod>>,
    /// The cluster in which they wait.
    pub state: State,
}

impl Placement {
    pub fn new(today: &State, owners: &[CheckedOwner]) -> Self {
        let is_played = |(_, owner): &(usize, &CheckedOwner)| owner.is_new() || owner.object.kind == Kind::CronJob;
        let (played, stored): (Vec<_>, Vec<_>) = owners.iter().enumerate().partition(is_played);
        let (autoscalers, mut state) = (Autoscalers::of(today), today.clone());

        let mut provisioned = autoscalers.serve_waiting(&mut state, stored.iter().flat_map(|(_, owner)| &owner.pods));

        let mut waiting = Vec::new();
        let is_served = |pod: &Pod| {
            !provisioned.launches.is_empty()
                && pod.is_unscheduled()
                && state.cluster().pod(&pod.reference()).is_some_and(|now| !now.is_unscheduled())
        };
        for (position, owner) in stored {
            let pods = owner
                .pods
                .iter()
                .filter(|pod| (pod.is_unscheduled() || pod.is_manifest()) && !is_served(pod))
                .cloned()
                .collect_vec();
            if !pods.is_empty() {
                waiting.push(Waiting { owner: position, pods, state: state.clone() });
            }
        }

        // New workloads compete for the same room.
        for (position, owner) in played {
            let Some(workload) = owner.workload.as_ref().filter(|workload| !workload.spec.suspend) else { continue };
            let (rollout, more) = autoscalers.roll_out(&state, workload);
            if rollout.desired > 0 && !rollout.stuck.is_empty() {
                waiting.push(Waiting { owner: position, pods: rollout.stuck, state: rollout.state.clone() });
            }
            provisioned.add(more);
            if workload.kind != Kind::CronJob {
                state = rollout.state;
            }
        }
        Self { autoscalers, waiting, provisioned }
    }
}
