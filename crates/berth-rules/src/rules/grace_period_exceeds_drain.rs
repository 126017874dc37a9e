use berth_answer::words::duration;
use berth_engine::owner::seconds_to_end;
use berth_engine::platform::{Overrun, Platform};
use berth_model::Field;

use crate::context::Context;
use crate::owner::CheckedOwner;
use crate::{Finding, Severity};

rule! {
    /// A `terminationGracePeriodSeconds` that is longer than an upgrade waits for a node to drain.
    ///
    /// | Platform | Waits for | Then |
    /// |---|---|---|
    /// | EKS | 15 minutes | The upgrade fails |
    /// | AKS | 30 minutes | The upgrade fails |
    /// | GKE | 1 hour | The pod is killed |
    ///
    /// berth finds the platform from the labels of the nodes that the pod can run on. If the labels show no platform,
    /// berth uses the limit of EKS. The finding is only a warning, because a pod may stop before its grace period ends.
    ///
    /// ## Fix
    ///
    /// There is no automatic fix, because a shorter grace period may interrupt the pod's work. Shorten the period
    /// yourself, or drain the node before the upgrade.
    "grace-period-exceeds-drain", needs_one_object: true
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    let shortest = Platform::Eks.drain_seconds();
    let slow =
        context.owners.iter().filter(|owner| !owner.pod.is_node_agent() && Some(seconds_to_end(&owner.pod)) > shortest);
    slow.filter_map(|owner| finding(context, owner)).collect()
}

fn finding(context: &Context<'_>, owner: &CheckedOwner) -> Option<Finding> {
    let nodes = context.state.index().selected_by(&owner.pod.spec).into_ones().map(|id| context.state.node(id));
    let limited = nodes.map(|node| Platform::of(node.labels())).filter(|platform| platform.drain_seconds().is_some());
    let procedure = limited.min_by_key(|platform| platform.drain_seconds()).unwrap_or(Platform::Eks).procedure();
    let (name, limit, grace) = (procedure.brand?, procedure.drain_limit?, owner.spec().grace_seconds());
    if grace <= limit.seconds {
        return None;
    }
    let message = format!(
        "its grace period of {} is longer than the {} that {name} allows for a drain",
        duration(grace),
        duration(limit.seconds)
    );
    let outcome = if limit.then == Overrun::Forces { "the pod is killed" } else { "the upgrade fails" };
    Some(
        (owner.finding(
            Severity::Warning,
            owner.label(&Field::new("terminationGracePeriodSeconds"), "too long"),
            message,
        ))
        .consequence(format!("if a pod uses that much, {outcome}"))
        .help("shorten it, or drain the node yourself before the upgrade"),
    )
}
