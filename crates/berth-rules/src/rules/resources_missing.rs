use berth_engine::route::{Decision, Routing, routed_for};
use berth_model::Field;
use berth_model::api::Pod;
use itertools::Itertools;

use crate::context::Context;
use crate::owner::CheckedOwner;
use crate::{Finding, Severity};

rule! {
    /// A pod that lacks a required resource request or limit.
    ///
    /// The scheduler counts a missing request as zero, so it puts too many pods on a node. When the node runs short of
    /// resources, the kubelet evicts such pods first. A missing request is a warning. If only limits are missing, the
    /// finding is a note.
    ///
    /// The rule reports the same pods that `berth plan route` would send to a separate node pool. The `routing` section
    /// of the configuration says which requests and limits are required, and which pods are exempt.
    ///
    /// Pod-level resources count as declared, and so do the defaults of a LimitRange in the input. The rule does not
    /// report DaemonSets.
    ///
    /// ## Fix
    ///
    /// There is no automatic fix, because you must measure the workload to know the right amounts.
    "resources-missing", needs_one_object: false
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    let routing = context.routing;
    let is_in_use = *routing != Routing::default()
        || !context.state.index().matching(&routing.pool.requirement()).is_clear()
        || context.owners.iter().flat_map(|owner| &owner.pods).any(|pod| routed_for(pod).is_some());
    let of_routing = if is_in_use {
        format!("; routing sends it to the pool {}", routing.pool.requirement())
    } else {
        String::new()
    };
    context.owners.iter().filter_map(|owner| finding(context, owner, &of_routing)).collect()
}

fn finding(context: &Context<'_>, owner: &CheckedOwner, of_routing: &str) -> Option<Finding> {
    let pod = with_injected_sidecars(owner);
    let Decision::Route(missing) = context.routing.decide(&pod) else { return None };
    let containers = &missing.0;
    let gaps = containers.iter().flat_map(|gaps| gaps.fields().map(|field| format!("{}: {field}", gaps.container)));
    let mut labels = containers.iter().map(|gaps| {
        let (name, gaps) = (&gaps.container, gaps.fields().join(", "));
        match owner.spec().containers_with_fields().find(|(_, container)| container.name == *name) {
            Some((field, _)) => owner.label(&field.at("name"), format!("lacks {gaps}")),
            None => owner.label(&Field::new("containers"), format!("the injected container {name} lacks {gaps}")),
        }
    });
    let (severity, what, consequence) = if containers.iter().any(|gaps| !gaps.requests.is_empty()) {
        let what =
            if containers.iter().all(|gaps| gaps.limits.is_empty()) { "requests" } else { "requests and limits" };
        (Severity::Warning, what, "the scheduler counts a missing request as zero, and overfills the node")
    } else {
        (Severity::Note, "limits", "nothing keeps it from using what other pods on its node need")
    };
    let finding = owner.finding(severity, labels.next()?, format!("it lacks resource {what} ({missing})"));
    Some(
        (finding.related(labels).subjects(gaps))
            .consequence(format!("{consequence}{of_routing}"))
            .help("declare them, or give the namespace defaults with a LimitRange"),
    )
}

/// Routing sees what other webhooks have added, which only a running pod shows.
fn with_injected_sidecars(owner: &CheckedOwner) -> Pod {
    let mut pod = owner.pod.clone();
    if let Some(running) = owner.pods.iter().max_by_key(|pod| pod.metadata.creation_timestamp)
        && !owner.is_new()
    {
        berth_engine::rollout::inherit_sidecars(&mut pod, running);
    }
    pod
}
