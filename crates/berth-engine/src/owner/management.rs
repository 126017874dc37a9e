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
    let labels = budget.spec.selector.as_ref().map(|selector| &selector.match_labels);
    either(keeper, labels.and_then(|labels| KnownOperator::maker_of(&budget.reference(), labels)))
}

pub(super) fn of_workload(workload: &Workload) -> Option<OwnerRef> {
    if workload.parent().is_some() {
        return None;
    }
    let keeper = workload.metadata.keeper().map(|keeper| OwnerRef::new(&workload.metadata.namespace, keeper));
    either(keeper, KnownOperator::maker_of(&workload.reference(), &workload.template().metadata.labels))
}

fn either(keeper: Option<OwnerRef>, maker: Option<OwnerRef>) -> Option<OwnerRef> {
    match (keeper, maker) {
        // An owner reference does not say that its owner is outside any namespace, and a known operator does.
        (Some(keeper), Some(maker)) if keeper.kind == maker.kind && keeper.name == maker.name => Some(maker),
        (keeper, maker) => keeper.or(maker),
    }
}
