//! Scores a node by the pod's preferences about other pods, and theirs about it.

use std::collections::BTreeMap;

use berth_model::Name;
use berth_model::api::Pod;
use itertools::Itertools;

use super::scale::MAX_SCORE;
use crate::schedule::{NodeInfo, Placed, PodMatcher, State};

pub(super) fn scores(state: &State, pod: &Pod, nodes: &[&NodeInfo]) -> Vec<i64> {
    let (cluster, index) = (state.cluster(), state.index());
    let mut by_key: BTreeMap<&Name, Vec<i64>> = BTreeMap::new();
    let mut add = |key, pods: &mut dyn Iterator<Item = &Placed>, weight: i64| {
        let topology = index.topology(Name::as_str(key));
        let weights = by_key.entry(key).or_insert_with(|| vec![0; topology.domains.len()]);
        pods.filter_map(|placed| topology.domain(placed.node)).for_each(|domain| weights[domain] += weight);
    };
    for (weight, term) in pod.spec.affinity.preferences() {
        let matcher = PodMatcher { term, home: pod.namespace(), cluster };
        add(&term.topology_key, &mut state.pods().matching(&matcher), weight);
    }
    for (home, weight, term, holders) in state.pods().preference_terms(pod) {
        if (PodMatcher { term, home, cluster }).matches(pod) {
            add(&term.topology_key, &mut holders.iter(), weight);
        }
    }
    let mut raw = vec![0; nodes.len()];
    if by_key.is_empty() {
        return raw;
    }
    for (key, weights) in by_key {
        let topology = index.topology(key);
        nodes
            .iter()
            .zip(&mut raw)
            .for_each(|(node, raw)| *raw += topology.domain(node.id).map_or(0, |domain| weights[domain]));
    }
    let (lowest, highest) = raw.iter().copied().minmax().into_option().unwrap_or_default();
    raw.into_iter().map(|raw| MAX_SCORE * (raw - lowest) / (highest - lowest).max(1)).collect()
}
