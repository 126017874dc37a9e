//! Whose pod a pod is: its template, its replicas, and how it is replaced and edited.

mod behaviour;
mod gitops;
mod management;
pub mod operators;
mod scratch;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use behaviour::{Behaviour, Replacement};
use berth_model::api::{LabelSelector, Pod, Workload, WorkloadSelector};
use berth_model::{Cluster, Kind, ObjectRef, OwnerRef};
pub use gitops::{GitOps, is_from_helm};
pub use management::manager_of;
pub use operators::{KnownOperator, Operators, seconds_to_end};
pub use scratch::is_data_in_empty_dir;

use crate::schedule::State;

/// A workload, a custom controller, or a pod that has neither.
#[derive(Clone, Debug)]
pub struct Owner {
    /// What the pods' author knows them by.
    pub reference: OwnerRef,
    /// That object, if it is a workload in the input.
    pub workload: Option<Arc<Workload>>,
    /// What has the last word on the pods' spec, if berth cannot write a change for it: an operator, a workload that
    /// the input lacks, or the Deployment whose template a Rollout uses.
    pub manager: Option<OwnerRef>,
    /// How it treats its pods.
    pub behaviour: Behaviour,
}

impl Owner {
    /// The owner of a pod.
    pub fn of(cluster: &Cluster, pod: &Pod) -> Self {
        let reference = cluster.owner_of(pod);
        if let Some(workload) = reference.workload().and_then(|workload| cluster.workload(&workload)) {
            return Self::of_workload(workload);
        }
        let manager = match pod.metadata.controller() {
            Some(node) if pod.is_mirror() => Some(OwnerRef::new(pod.namespace(), node)),
            Some(_) => Some(reference.clone()),
            None => None,
        };
        Self { reference, workload: None, manager, behaviour: Behaviour::of(pod) }
    }

    /// A workload as an owner.
    pub fn of_workload(workload: &Arc<Workload>) -> Self {
        let reference = OwnerRef::from(workload.reference());
        Self {
            manager: management::of_workload(workload).or_else(|| workload.template_source().map(OwnerRef::from)),
            behaviour: Behaviour::of_kind(&reference.kind),
            workload: Some(workload.clone()),
            reference,
        }
    }

    /// Every owner, with its pods that are neither finished nor terminating. The workloads come first.
    pub fn all(cluster: &Cluster) -> Vec<(Self, Vec<Arc<Pod>>)> {
        let mut pods: BTreeMap<OwnerRef, Vec<Arc<Pod>>> = BTreeMap::new();
        for pod in cluster.all::<Pod>().filter(|pod| pod.is_active()) {
            pods.entry(cluster.owner_of(pod)).or_default().push(pod.clone());
        }
        let mut owners = Vec::new();
        for workload in cluster.workloads().filter(|workload| workload.parent().is_none()) {
            let owner = Self::of_workload(workload);
            let owned = pods.remove(&owner.reference).unwrap_or_default();
            owners.push((owner, owned));
        }
        owners.extend(pods.into_values().filter_map(|owned| Some((Self::of(cluster, owned.first()?), owned))));
        owners
    }

    /// The owner for which a pod is one of the replicas that serve, if it is such a pod.
    pub fn served_by(cluster: &Cluster, pod: &Pod) -> Option<OwnerRef> {
        if Behaviour::of(pod).serves { Some(cluster.owner_of(pod)) } else { None }
    }

    /// The workload whose template a pod's replacement is made from, if the input has it.
    pub fn template_of<'a>(cluster: &'a Cluster, pod: &Pod) -> Option<&'a Arc<Workload>> {
        cluster.controller_of(pod).or_else(|| cluster.workload_of(pod))
    }

    /// The workload, if it is a Deployment or is scaled like one.
    pub fn deployment(&self) -> Option<&Arc<Workload>> {
        self.workload.as_ref().filter(|workload| workload.kind.can_surge())
    }

    /// Its pods in any phase, if they serve.
    pub fn replicas<'a>(&self, state: &'a State) -> Vec<&'a Arc<Pod>> {
        if !self.behaviour.serves {
            return vec![];
        }
        let selector = match self.workload.as_ref().and_then(|workload| workload.spec.selector.clone()) {
            Some(WorkloadSelector::Selector(selector)) => selector,
            Some(WorkloadSelector::Map(match_labels)) => LabelSelector { match_labels, ..LabelSelector::default() },
            None => LabelSelector::default(),
        };
        let mut replicas = Vec::new();
        // The pods of a cohort have one controller and the same labels, so their owner is looked up once.
        for cohort in state.select_cohorts(&self.reference.namespace, &selector) {
            let Some(first) = cohort.members.first() else { continue };
            if Self::served_by(state.cluster(), &first.pod).as_ref() == Some(&self.reference) {
                replicas.extend(cohort.members.iter().map(|member| &member.pod));
            }
        }
        replicas
    }
}

/// All that a user can know a pod by: itself, its controller, its owner, and the operator's resource behind that.
pub fn names_of(cluster: &Cluster, pod: &Pod) -> Vec<OwnerRef> {
    let owner = Owner::of(cluster, pod);
    let mut names = vec![ObjectRef::new(Kind::Pod, &pod.metadata).into(), owner.reference];
    names.extend(pod.metadata.controller().map(|controller| OwnerRef::new(pod.namespace(), controller)));
    names.extend(owner.manager);
    names.extend(KnownOperator::of(pod).and_then(|operator| operator.resource(cluster, pod)));
    names
}

/// Whether the user has accepted whatever a plan does to a pod.
pub fn is_accepted(cluster: &Cluster, pod: &Pod) -> bool {
    !cluster.accepted().is_empty() && names_of(cluster, pod).iter().any(|name| cluster.accepted().contains(name))
}
