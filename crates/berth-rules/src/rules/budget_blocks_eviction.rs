use std::sync::Arc;

use berth_answer::explain;
use berth_answer::explain::budget_arithmetic;
use berth_answer::remedy::loosenings;
use berth_answer::words::list;
use berth_engine::evict::{self, BudgetStatus, EvictionRefusal};
use berth_engine::owner::operators::Response;
use berth_engine::owner::{KnownOperator, Operators, manager_of};
use berth_model::api::{IntOrPercent, PodDisruptionBudget};
use berth_model::{Coverage, Field, Kind, ObjectRef};
use itertools::Itertools;
use rayon::prelude::*;

use crate::context::Context;
use crate::{Finding, Fix, Label, Severity};

rule! {
    /// A PodDisruptionBudget that allows no eviction.
    ///
    /// A drain hangs on the pods of such a budget, and an upgrade fails. The finding is an error if the budget would
    /// allow no eviction even with every pod ready. These are the causes:
    ///
    /// - `minAvailable` is as high as the number of replicas, or `maxUnavailable` is 0. Percentages round up, so
    ///   `minAvailable: 90%` of 7 replicas is 7.
    /// - The same is true at the `minReplicas` of the workload's autoscaler. While the workload has enough replicas to
    ///   allow an eviction, the finding is only a warning.
    /// - The disruption controller cannot count the replicas. This happens if the budget selects a pod of a Job, a pod
    ///   of a DaemonSet together with other pods, or only pods without a controller. Only a whole number in
    ///   `minAvailable` works for such pods.
    /// - The budget sets neither `minAvailable` nor `maxUnavailable`.
    ///
    /// The finding is a warning if the budget blocks only because some pods are not ready now. For example,
    /// `maxUnavailable: 1` protects a single replica that is not ready, unless `unhealthyPodEvictionPolicy` is
    /// `AlwaysAllow`.
    ///
    /// A drain does not evict the pods of a DaemonSet, so the rule does not report a budget that selects only those.
    /// Some operators release a pod themselves when its node is cordoned. If berth knows the operator, the rule reports
    /// its budget only if the operator would not release the pod.
    ///
    /// ## Fix
    ///
    /// With `--unsafe`, berth makes the smallest change to the budget's numbers or policy that allows one eviction. A
    /// workload with one replica is then down while its pod moves. To avoid that, run a second replica. There is no fix
    /// for a budget that an operator owns.
    "budget-blocks-eviction", needs_one_object: true
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    // Built before the threads start, so that none of them waits for it.
    context.healthy();
    let budgets =
        context.cluster.all::<PodDisruptionBudget>().filter(|budget| budget.spec.selector.is_some()).collect_vec();
    let operators = Operators::of(context.cluster);
    let finding = |budget: &Arc<PodDisruptionBudget>| match known_operator(context, budget) {
        Some(operator) => under_operator(context, &operators, operator, budget),
        None => at_full_health(context, budget).or_else(|| now(context, budget)),
    };
    budgets.into_par_iter().filter_map(finding).collect()
}

fn known_operator(context: &Context<'_>, budget: &PodDisruptionBudget) -> Option<KnownOperator> {
    manager_of(context.cluster, &budget.reference())?;
    let mut pods = context.state.select_pods(&budget.metadata.namespace, budget.spec.selector.as_ref()?);
    pods.find_map(|pod| KnownOperator::of(pod))
}

fn under_operator(
    context: &Context<'_>,
    operators: &Operators,
    operator: KnownOperator,
    budget: &Arc<PodDisruptionBudget>,
) -> Option<Finding> {
    let status = BudgetStatus::of(context.state, budget);
    let responses =
        status.pods().filter_map(|pod| Some((pod, evict::operator_response(operators, context.state, pod)?)));
    let (pod, obstacle) = match responses.min_by_key(|(pod, _)| pod.name()) {
        None => return now(context, budget),
        Some((pod, Response::Waits(obstacle))) if !obstacle.ends_with_drain() => (pod, obstacle),
        Some(_) => return None,
    };
    let severity = if obstacle.is_of_health() { Severity::Warning } else { Severity::Error };
    let message = format!("{} cannot be evicted: {}", pod.name(), explain::operators::obstacle(operator, &obstacle));
    Some(report(severity, budget, message).help(format!("`berth plan drain {}` tries remedies", pod.node_name)))
}

fn report(severity: Severity, budget: &PodDisruptionBudget, message: String) -> Finding {
    let key = if budget.spec.max_unavailable.is_some() { "spec.maxUnavailable" } else { "spec.minAvailable" };
    let at =
        Label::new(&ObjectRef::new(Kind::PodDisruptionBudget, &budget.metadata), Field::new(key), "allows no eviction");
    Finding::new(severity, at, message)
        .consequence("a drain of a node with such a pod hangs, and an upgrade fails with PodEvictionFailure")
}

/// The first loosening after which `works`.
fn fix(status: &BudgetStatus, works: impl Fn(&Arc<PodDisruptionBudget>) -> bool) -> Option<Fix> {
    let object = ObjectRef::new(Kind::PodDisruptionBudget, &status.budget.metadata);
    let loosening = loosenings(status).into_iter().find(|loosening| works(&loosening.budget))?;
    Some(Fix::new(loosening.summary, &object, loosening.edits))
}

fn at_full_health(context: &Context<'_>, budget: &Arc<PodDisruptionBudget>) -> Option<Finding> {
    let healthy = context.healthy();
    let status = healthy.status(budget);
    let members = status.pods().filter_map(|pod| healthy.member(pod)).collect_vec();
    let owners = members.iter().map(|member| &context.owners[member.owner]).collect_vec();
    if status.pods().next().is_none() {
        return whatever_it_selects(context, &status);
    }
    if status.allowed() > 0 || status.pods().all(|pod| pod.is_node_agent()) {
        return None;
    }
    // Where pods carry labels that their template lacks, the real ones have the last word.
    let is_settled = owners.iter().all(|owner| !owner.is_new() && !owner.is_batch()) && status.failure.is_none();
    let allows_now = is_settled && BudgetStatus::of(context.state, budget).allowed() > 0;
    let autoscalers = list(members.iter().filter_map(|member| member.autoscaler.as_ref()));
    let unscaled = owners.iter().filter(|owner| owner.is_batch() || owner.pod.is_node_agent()).collect_vec();
    let message = match status.failure {
        _ if allows_now && autoscalers.is_empty() => return None,
        Some(_) if !unscaled.is_empty() => {
            let names = list(unscaled.iter().map(|owner| format!("{} {}", owner.object.kind, owner.object.name)));
            format!(
                "it also selects the pods of {names}, which has no scale, so it allows nothing while one of them exists"
            )
        }
        Some(_) => budget_arithmetic(&status),
        None if autoscalers.is_empty() => format!("even with every pod ready, {}", budget_arithmetic(&status)),
        None => format!("at the minimum of autoscaler {autoscalers}, {}", budget_arithmetic(&status)),
    };
    let help = match (&status.failure, status.expected) {
        (Some(_), _) => "narrow its selector, or use a whole-number minAvailable",
        (_, 0) => "set a whole-number minAvailable, or give its pods a controller",
        _ => "run one more replica than it needs, or use maxUnavailable: 1",
    };
    let selected =
        owners.iter().take(3).map(|owner| Label::new(&owner.object, Field::new("spec.replicas"), "selected"));
    let finding = report(if allows_now { Severity::Warning } else { Severity::Error }, budget, message)
        .related(selected)
        .subjects(owners.iter().map(|owner| &owner.name));
    Some(finding.help(help).fix(fix(&status, |loosened| healthy.status(loosened).allowed() > 0)))
}

/// For manifests whose pods are defined elsewhere.
fn whatever_it_selects(context: &Context<'_>, status: &BudgetStatus) -> Option<Finding> {
    let spec = &status.budget.spec;
    let rule = match (spec.max_unavailable, spec.min_available) {
        _ if context.has_nodes() && context.cluster.coverage(Kind::Pod) == Coverage::Present => return None,
        (Some(maximum), _) if maximum.ceil_of(1) == 0 => format!("maxUnavailable {maximum}"),
        (None, Some(IntOrPercent::Percent(100..))) => "minAvailable 100%".into(),
        (None, None) => "neither minAvailable nor maxUnavailable".into(),
        _ => return None,
    };
    let finding = report(Severity::Error, &status.budget, format!("with {rule}, it never allows an eviction"));
    Some(
        finding
            .help("use maxUnavailable: 1")
            .fix(fix(status, |loosened| loosened.spec.max_unavailable == Some(IntOrPercent::Int(1)))),
    )
}

fn now(context: &Context<'_>, budget: &Arc<PodDisruptionBudget>) -> Option<Finding> {
    let status = BudgetStatus::of(context.state, budget);
    let mut placed = status.pods().filter(|pod| !pod.node_name.is_empty() && !pod.is_node_agent());
    let refused = placed.find(|pod| {
        status.allowed() == 0
            && !status.lets_go(pod)
            && matches!(evict::decide(context.state, pod), Err(EvictionRefusal::Budget(_)))
    })?;
    let absent = list(status.pods().filter(|pod| !pod.is_finished() && !pod.is_healthy()).map(|pod| pod.name()));
    let is_passing = status.failure.is_none() && !absent.is_empty();
    let (severity, help) = if is_passing {
        (
            Severity::Warning,
            format!("mend {absent}, or set unhealthyPodEvictionPolicy to AlwaysAllow so that unready pods may go"),
        )
    } else {
        (Severity::Error, "narrow its selector, or loosen its numbers".into())
    };
    // Numbers that fit a good day are not loosened for a bad one.
    let works = |loosened: &Arc<PodDisruptionBudget>| {
        let keeps_numbers = (loosened.spec.min_available, loosened.spec.max_unavailable)
            == (budget.spec.min_available, budget.spec.max_unavailable);
        let after = BudgetStatus::of(context.state, loosened);
        (keeps_numbers || !is_passing) && status.pods().all(|pod| !pod.is_active() || after.lets_go(pod))
    };
    let message = format!("{} cannot be evicted now: {}", refused.name(), budget_arithmetic(&status));
    Some(report(severity, budget, message).help(help).fix(fix(&status, works)))
}
