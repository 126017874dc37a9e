use berth_answer::words::duration;
use berth_engine::owner::seconds_to_end;
use berth_engine::platform::{Overrun, Platform};
use berth_model::Field;

use crate::{Finding, Severity, context::Context, owner::CheckedOwner};

rule! {
    /// A grace period that is longer than an upgrade waits for a node to empty.
    ///
    /// EKS waits 15 minutes and then fails, AKS 30 minutes and then fails, and GKE an hour and then uses force. The platform
    /// is taken from the nodes that the pod may use; where they do not show one, the limit is that of EKS. It is a warning,
    /// since a pod need not use all of its time.
    ///
    /// There is no fix, since a shorter period may cut work off.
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
