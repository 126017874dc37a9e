use berth_engine::{platform::Platform, words::duration};
use berth_model::Field;

use crate::{Finding, Severity, author::Author, context::Context};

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
    let shortest = Platform::Eks.drain_limit();
    let slow = context
        .authors
        .iter()
        .filter(|author| !author.pod.is_node_agent() && Some(author.spec().grace_seconds()) > shortest);
    slow.filter_map(|author| finding(context, author)).collect()
}

fn finding(context: &Context<'_>, author: &Author) -> Option<Finding> {
    let nodes =
        context.state.index().selected_by(&author.pod.spec).into_ones().map(|id| Platform::of(context.state.node(id)));
    let platform =
        nodes.filter(|platform| *platform != Platform::Generic).min_by_key(|platform| platform.drain_limit());
    let (platform, grace) = (platform.unwrap_or(Platform::Eks), author.spec().grace_seconds());
    let limit = platform.drain_limit().filter(|limit| grace > *limit)?;
    let name = platform.name();
    let message = format!(
        "its grace period of {} is longer than the {} that {name} allows for a drain",
        duration(grace),
        duration(limit)
    );
    let outcome = if platform == Platform::Gke { "the pod is killed" } else { "the upgrade fails" };
    Some(
        (author.finding(
            Severity::Warning,
            author.label(&Field::new("terminationGracePeriodSeconds"), "too long"),
            message,
        ))
        .consequence(format!("if a pod uses that much, {outcome}"))
        .help("shorten it, or drain the node yourself before the upgrade"),
    )
}
