//! Which budgets and workloads are an operator's, so that an edit of them would be undone.

use berth_model::api::{PodDisruptionBudget, Workload};
use berth_model::{Cluster, Object, ObjectRef, OwnerRef};

use super::operators::KnownOperator;

/// The custom resource, or else the operator, behind a budget or a workload. It need not be one that berth knows.
pub fn manager_of(cluster: &Cluster, object: &ObjectRef) -> Option<OwnerRef> {
    match cluster.object(object.kind, &object.namespace, &object.name)? {
        Object::PodDisruptionBudget(budget) => of_budget(budget),
        Object::Workload(workload) => of_workload(workload),
        _ => None,
    }
}

fn of_budget(budget: &PodDisruptionBudget) -> Option<OwnerRef> {
    let keeper = budget.metadata.keeper().map(|keeper| OwnerRef::new(&budget.metadata.namespace, keeper));
    keeper.or_else(|| KnownOperator::maker_of(&budget.reference(), &budget.spec.selector.as_ref()?.match_labels))
}

pub(super) fn of_workload(workload: &Workload) -> Option<OwnerRef> {
    if workload.parent().is_some() {
        return None;
    }
    let keeper = workload.metadata.keeper().map(|keeper| OwnerRef::new(&workload.metadata.namespace, keeper));
    keeper.or_else(|| KnownOperator::maker_of(&workload.reference(), &workload.template().metadata.labels))
}
