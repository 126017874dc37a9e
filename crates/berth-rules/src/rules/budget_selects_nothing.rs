use berth_engine::owner::manager_of;
use berth_model::api::{LabelSelector, PodDisruptionBudget};
use berth_model::{Coverage, Field, Kind};
use itertools::Itertools;

use crate::context::Context;
use crate::owner::CheckedOwner;
use crate::{Finding, Label, Severity};

rule! {
    /// A PodDisruptionBudget that selects no pod, and so protects nothing.
    ///
    /// The usual cause is a mistake in the selector, or a label that a Helm chart has renamed. The finding is a
    /// warning.
    ///
    /// The rule does not report a budget that matches the pod template of a workload, even if that workload has zero
    /// replicas. It also does not report a budget that an operator owns.
    ///
    /// If the input holds only manifests, the pods may be defined somewhere else. The rule then reports only two cases:
    ///
    /// - The budget has no selector.
    /// - The budget does not select the workload that it is named after. For example, the budget `web` or `web-pdb`
    ///   does not select the Deployment `web`.
    ///
    /// ## Fix
    ///
    /// There is no automatic fix, because only the author knows which pods were meant. Correct the selector, or delete
    /// the budget.
    "budget-selects-nothing", needs_one_object: false
}

/// The labels that a controller gives to only some of its pods.
const OF_SOME_PODS: [&str; 2] = ["statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"];

fn check(context: &Context<'_>) -> Vec<Finding> {
    let by_namespace = context.owners.iter().into_group_map_by(|owner| &owner.object.namespace);
    let budgets = context
        .cluster
        .all::<PodDisruptionBudget>()
        .filter(|budget| manager_of(context.cluster, &budget.reference()).is_none());
    let finding = |budget: &PodDisruptionBudget| {
        finding(context, budget, by_namespace.get(&budget.metadata.namespace).map_or(&[], Vec::as_slice))
    };
    budgets.filter_map(|budget| finding(budget)).collect()
}

fn finding(context: &Context<'_>, budget: &PodDisruptionBudget, neighbours: &[&CheckedOwner]) -> Option<Finding> {
    let name = &budget.metadata.name;
    let stem = name.strip_suffix("-pdb").unwrap_or(name);
    let namesake = || neighbours.iter().find(|owner| owner.workload.is_some() && owner.object.name == stem);
    let message = match &budget.spec.selector {
        None => "it has no selector, and so selects no pod".into(),
        Some(selector) if is_used(context, budget, selector, neighbours) => return None,
        Some(selector) => {
            let sees_all_pods = budget.metadata.is_stored() && context.cluster.coverage(Kind::Pod) == Coverage::Present;
            match namesake() {
                Some(owner) => format!("its selector {selector} matches no pod, not even those of {}", owner.name),
                None if sees_all_pods => format!("its selector {selector} matches no pod"),
                None => return None,
            }
        }
    };
    let finding = Finding::new(
        Severity::Warning,
        Label::new(&budget.reference(), Field::new("spec.selector"), "selects nothing"),
        message,
    );
    Some(
        finding
            .consequence("a drain can evict all of the pods that it was meant for at once")
            .help("correct the selector, or delete the budget"),
    )
}

fn is_used(
    context: &Context<'_>,
    budget: &PodDisruptionBudget,
    selector: &LabelSelector,
    neighbours: &[&CheckedOwner],
) -> bool {
    context.state.select_pods(&budget.metadata.namespace, selector).next().is_some()
        || budget.status.expected_pods > 0
        || neighbours.iter().any(|owner| budget.selects(&owner.pod))
        || selector.requirements().any(|wanted| OF_SOME_PODS.contains(&wanted.key.as_str()))
}
