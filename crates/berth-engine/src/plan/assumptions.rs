//! What a rehearsal takes for granted about the pods on the nodes that it empties.

use berth_model::{
    Coverage, Kind, Name,
    api::{Pod, Taint},
};
use itertools::Itertools;

use crate::{
    evict::Standing,
    schedule::State,
    why::Caveats,
    words::{agree, list},
};

/// The kinds of which the input holds none, although a pod there might well have one.
pub(super) fn assumed_absent(state: &State) -> Vec<Kind> {
    [Kind::PodDisruptionBudget].into_iter().filter(|kind| state.cluster().coverage(*kind) == Coverage::Absent).collect()
}

pub(super) fn about(state: &State, nodes: &[Name]) -> Caveats {
    let (cluster, mut caveats) = (state.cluster(), Caveats::default());
    let on_nodes = nodes.iter().filter_map(|name| state.node_named(name)).flat_map(|node| &node.pods);
    let (agents, pods): (Vec<_>, Vec<_>) = on_nodes.partition(|pod| pod.is_node_agent());
    let owner_name = |pod: &Pod| {
        cluster.top_owner(pod).map_or_else(
            || pod.metadata.controller().map_or(pod.name(), |owner| &owner.name).clone(),
            |owner| owner.name,
        )
    };

    let owner_kinds = pods.iter().filter_map(|pod| pod.metadata.controller()?.known_kind());
    caveats.check_readable(cluster, [Kind::Pod, Kind::PodDisruptionBudget].into_iter().chain(owner_kinds));
    if cluster.coverage(Kind::Pod) == Coverage::Absent {
        caveats.doubt("The input holds no pods, so the nodes look empty; `berth snapshot` captures them.".into());
    }
    if !assumed_absent(state).is_empty() {
        caveats.note("The input holds no PodDisruptionBudgets, so it is assumed that there are none; `berth snapshot` captures them.".into());
    }
    let is_guessed = |pod: &Pod| {
        let workload = cluster.workload_of(pod);
        !pod.metadata.is_stored() && workload.is_some_and(|own| own.is_from_manifest())
    };
    let guessed = list(pods.iter().filter(|pod| is_guessed(pod)).map(|pod| owner_name(pod)).unique());
    if !guessed.is_empty() {
        caveats.note(format!(
            "The pods of {guessed} were made from manifests and placed by berth; real ones may be on other nodes."
        ));
    }
    let has_template = |pod: &Pod| {
        cluster.controller_of(pod).is_some()
            || cluster.top_owner(pod).is_some_and(|top| cluster.workload(&top).is_some())
    };
    let copied = pods.iter().filter(|pod| !has_template(pod)).filter_map(|pod| pod.metadata.controller());
    let (unread, custom): (Vec<_>, Vec<_>) =
        copied.unique_by(|owner| (&owner.kind, &owner.name)).partition(|owner| owner.known_kind().is_some());
    if !unread.is_empty() {
        let names = list(unread.iter().map(|owner| format!("{} {}", owner.kind, owner.name)));
        caveats.doubt(format!("The input lacks {names}, so replacements are assumed to be copies of their pods; `berth snapshot` captures owners."));
    }
    if !custom.is_empty() {
        let names = list(custom.iter().map(|owner| format!("{} {}", owner.kind, owner.name)));
        caveats
            .note(format!("Custom controllers ({names}) are assumed to replace a pod with a copy, once it has ended."));
    }
    let budgets =
        pods.iter().flat_map(|pod| state.budgets_of(pod)).unique_by(|budget| budget.metadata.qualified_name());
    let standings = budgets.map(|budget| Standing::of(state, budget)).collect_vec();
    let assumed = list(
        standings
            .iter()
            .filter(|standing| standing.scale_is_assumed)
            .map(|standing| standing.budget.metadata.qualified_name()),
    );
    if !assumed.is_empty() {
        caveats.note(format!(
            "The scale for budget {assumed} is taken from its status, or without one from the number of its pods."
        ));
    }
    let watched = pods.iter().copied().chain(standings.iter().flat_map(Standing::pods));
    let unready = watched
        .filter(|pod| pod.is_active() && !pod.is_ready())
        .map(|pod| pod.metadata.qualified_name())
        .sorted()
        .dedup()
        .collect_vec();
    if !unready.is_empty() {
        caveats.note(format!(
            "{} {} not ready now, and assumed to stay so until started afresh.",
            list(&unready),
            agree(unready.len(), "is", "are")
        ));
    }
    let mut of_pods = Caveats::default();
    for pod in pods.iter().unique_by(|pod| (pod.namespace(), &pod.spec)) {
        let own = Caveats::of(state, pod, None);
        if own.incomplete && of_pods.messages.len() < 3 {
            of_pods.doubt(format!("About {}: {}", pod.metadata.qualified_name(), own.messages.join(" ")));
        }
    }
    of_pods.messages.into_iter().for_each(|message| caveats.doubt(message));

    let tolerant = agents
        .iter()
        .filter(|pod| pod.spec.tolerations.iter().any(|own| own.key.is_empty() && own.tolerates(&Taint::CORDON)));
    let tolerant = tolerant.filter(|pod| !pod.is_mirror()).map(|pod| owner_name(pod)).sorted().dedup().collect_vec();
    if !tolerant.is_empty() {
        let (names, tolerate) = (list(&tolerant), agree(tolerant.len(), "tolerates", "tolerate"));
        caveats.note(format!("{names} {tolerate} every taint. That is normal for a DaemonSet, never blocks a drain, and should be left alone."));
    }
    caveats
}
