//! The cluster with every workload at full health and at its smallest size.
//!
//! A budget that allows no eviction here never will. One pod stands for all the replicas of a workload.

use std::collections::HashMap;
use std::sync::Arc;

use berth_engine::evict::BudgetStatus;
use berth_engine::schedule::State;
use berth_model::api::{Phase, Pod, PodDisruptionBudget, Workload};
use berth_model::{Cluster, Kind, Name, Object};

use crate::owner::CheckedOwner;

pub struct HealthyCluster {
    pub state: State,
    /// By each pod's namespace and name.
    members: HashMap<(Name, Name), Member>,
}

pub struct Member {
    /// The position of its owner in the context.
    pub owner: usize,
    /// How many replicas it stands for.
    pub replicas: usize,
    /// The autoscaler whose minimum that is.
    pub autoscaler: Option<Name>,
}

impl HealthyCluster {
    pub fn new(real: &Cluster, owners: &[CheckedOwner]) -> Self {
        let (mut cluster, mut members) = (Cluster::default(), HashMap::new());
        for budget in real.objects_of(Kind::PodDisruptionBudget) {
            cluster.insert(budget.clone());
        }
        for (position, owner) in owners.iter().enumerate() {
            let mut pod = owner.pod.in_phase(Phase::Running, true);
            pod.metadata.name = format!("{}-{position}", owner.object.name).into();
            let mut member = Member { owner: position, replicas: owner.pods.len(), autoscaler: None };
            if let Some(workload) = &owner.workload {
                let autoscaler = if workload.replicas() > 0 { real.autoscaler_of(&owner.object) } else { None };
                member.replicas = autoscaler.map_or(workload.replicas(), |autoscaler| autoscaler.minimum());
                member.autoscaler = autoscaler.map(|autoscaler| autoscaler.metadata.name.clone());
                let mut smallest = Workload::clone(workload);
                smallest.spec.replicas = u32::try_from(member.replicas).ok();
                cluster.insert(Object::Workload(Arc::new(smallest)));
            }
            if member.replicas > 0 {
                members.insert((pod.namespace().clone(), pod.name().clone()), member);
                cluster.insert(pod);
            }
        }
        Self { state: State::new(&cluster), members }
    }

    pub fn member(&self, pod: &Pod) -> Option<&Member> {
        self.members.get(&(pod.namespace().clone(), pod.name().clone()))
    }

    /// A budget's status, with each pod counted as all the replicas that it stands for.
    pub fn status(&self, budget: &Arc<PodDisruptionBudget>) -> BudgetStatus {
        BudgetStatus::weighted(&self.state, budget, |pod| self.member(pod).map_or(1, |member| member.replicas))
    }
}
