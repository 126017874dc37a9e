//! Words for a refused eviction.

use berth_engine::evict::{BudgetStatus, EvictionRefusal, ScaleFailure};
use berth_model::api::IntOrPercent;

use crate::words::{agree, count, list_all};

pub(super) fn refusal(refusal: &EvictionRefusal) -> String {
    match refusal {
        EvictionRefusal::Webhook(down) => format!(
            "webhook {} must allow its eviction, and nothing behind its Service {}/{} is ready",
            down.webhook, down.service.namespace, down.service.name
        ),
        EvictionRefusal::Denied(said) => format!("a dry run of its eviction was refused: {}", super::quote(said)),
        EvictionRefusal::Overlap(budgets) => {
            let names = list_all(budgets.iter().map(|budget| &budget.metadata.name));
            format!("budgets {names} select it together, and the Eviction API refuses any pod that has more than one")
        }
        EvictionRefusal::Budget(status) => budget_arithmetic(status),
    }
}

/// Why a budget allows nothing, with its numbers.
pub fn budget_arithmetic(status: &BudgetStatus) -> String {
    let (name, spec, expected) = (&status.budget.metadata.name, &status.budget.spec, status.expected);
    if let Some(failure) = &status.failure {
        return format!("budget {name} allows nothing, because {}", scale_failure(failure));
    }
    let rule = match (spec.max_unavailable, spec.min_available) {
        (None, None) => {
            return format!("budget {name} sets neither minAvailable nor maxUnavailable, and so allows nothing");
        }
        _ if expected == 0 => {
            return format!("budget {name} allows nothing, because its pods have no controller with replicas to count");
        }
        (Some(maximum), _) => format!("maxUnavailable {maximum} of {expected}"),
        (_, Some(IntOrPercent::Percent(share))) if !(expected * share as usize).is_multiple_of(100) => {
            format!("minAvailable {share}% of {expected}, rounded up")
        }
        (_, Some(minimum)) => format!("minAvailable {minimum} of {expected}"),
    };
    if status.desired == 0 && status.healthy == 0 {
        return format!(
            "budget {name} ({rule}) has no ready pod, and then protects even unready ones unless its \
             unhealthyPodEvictionPolicy is AlwaysAllow"
        );
    }
    let (needed, healthy) = (count(status.desired, "ready pod"), status.healthy);
    format!("budget {name} needs {needed} ({rule}), and {healthy} {} ready", agree(healthy, "is", "are"))
}

fn scale_failure(failure: &ScaleFailure) -> String {
    match failure {
        ScaleFailure::NoScale { pod, kind } => format!("it also counts pod {pod}, whose {kind} has no scale"),
        ScaleFailure::NoController { pod, kind } => format!("the {kind} of its pod {pod} does not exist"),
        ScaleFailure::Reported { controller, message } => {
            format!("its controller cannot get the scale of {controller} ({message})")
        }
    }
}
