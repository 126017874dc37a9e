//! Edits that both remedies and the rules' fixes make.

use berth_engine::platform;
use berth_engine::schedule::State;
use berth_model::api::{NodeSelector, Operator, PodSpec, Taint, Toleration, Workload, label};
use berth_model::{Edit, Field, Kind};
use itertools::Itertools;

use crate::words::list_all;

/// Has a rolling update take an old pod away before it starts a new one.
pub fn rolling_without_surge(workload: &Workload) -> Vec<Edit> {
    let steps = Field::new(match workload.kind {
        Kind::DaemonSet | Kind::AdvancedDaemonSet => "spec.updateStrategy.rollingUpdate",
        Kind::CloneSet => "spec.updateStrategy",
        // No setting keeps a blue-green Rollout from running both sets.
        Kind::Rollout if workload.spec.strategy.blue_green.is_some() => return vec![],
        Kind::Rollout => "spec.strategy.canary",
        _ => "spec.strategy.rollingUpdate",
    });
    vec![Edit::set(steps.at("maxSurge"), 0), Edit::set(steps.at("maxUnavailable"), 1)]
}

/// If an affinity has a node's name where its hostname label belongs, the same with the label.
pub fn affinity_by_hostname(state: &State, affinity: &NodeSelector) -> Option<NodeSelector> {
    let mut corrected = affinity.clone();
    let requirements = corrected.node_selector_terms.iter_mut().flat_map(|term| &mut term.match_expressions);
    let on_hostname = requirements.filter(|wanted| wanted.key == label::HOSTNAME && wanted.operator == Operator::In);
    for value in on_hostname.flat_map(|wanted| &mut wanted.values) {
        if let Some(hostname) = state.node_named(value).and_then(|node| node.labels().get(label::HOSTNAME)) {
            value.clone_from(hostname);
        }
    }
    if corrected == *affinity { None } else { Some(corrected) }
}

/// The mark of a draining node that a toleration gets past, if it does.
pub fn drain_taint_tolerated_by(toleration: &Toleration) -> Option<Taint> {
    platform::drain_taints().find(|taint| toleration.tolerates(taint))
}

/// Replaces the tolerations that pass a cordon with ones for the taints that are really there. `field` is the spec's.
pub fn narrowed_tolerations(state: &State, spec: &PodSpec, field: &Field) -> (String, Vec<Edit>) {
    let (wide, kept): (Vec<_>, Vec<_>) =
        spec.tolerations.iter().partition(|toleration| drain_taint_tolerated_by(toleration).is_some());
    let covers =
        |tolerations: &[&Toleration], taint: &Taint| tolerations.iter().any(|toleration| toleration.tolerates(taint));
    let present = state.index().selected_by(spec).into_ones().flat_map(|id| &state.node(id).node.spec.taints);
    let needed = present.filter(|taint| platform::is_lasting(taint) && covers(&wide, taint) && !covers(&kept, taint));
    let needed = needed.sorted().dedup().collect_vec();
    let list = field.at("tolerations");
    let additions = needed.iter().map(|taint| Edit::Append(list.clone(), serde_json::json!(Toleration::of(taint))));
    let removals = spec
        .tolerations
        .iter()
        .positions(|toleration| wide.contains(&toleration))
        .rev()
        .map(|index| Edit::Remove(list.item(index)));
    match (needed.is_empty(), kept.is_empty()) {
        (true, true) => ("remove its tolerations".into(), vec![Edit::Remove(list)]),
        (true, false) => ("remove the toleration that passes a cordon".into(), removals.collect()),
        (false, _) => (format!("narrow its tolerations to {}", list_all(&needed)), additions.chain(removals).collect()),
    }
}
