//! Scores a node by how few like pods share its domains.

use berth_model::api::{LabelSelector, Pod, SpreadConstraint, WorkloadSelector, label};
use berth_model::{Kind, Name, Need};
use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::scale::MAX_SCORE;
use crate::schedule::{NodeInfo, State};

/// The keys and skews by which the scheduler spreads the replicas of a pod that has no constraint of its own.
const DEFAULTS: [(&str, i32); 2] = [(label::HOSTNAME, 3), (label::ZONE, 5)];

pub(super) fn scores(state: &State, pod: &Pod, nodes: &[&NodeInfo]) -> Vec<i64> {
    let declared = &pod.spec.topology_spread_constraints;
    let constraints = if declared.is_empty() {
        defaults(state, pod)
    } else {
        declared.iter().filter(|c| !c.is_hard()).cloned().collect()
    };
    // Only a pod's own constraints rule out the nodes that lack their labels.
    let is_rated =
        |node: &NodeInfo| declared.is_empty() || constraints.iter().all(|c| node.labels().contains(&c.topology_key));
    let (index, mut raw) = (state.index(), vec![0.0; nodes.len()]);
    let selected = index.selected_by(&pod.spec);
    for constraint in &constraints {
        let topology = index.topology(&constraint.topology_key);
        let counts_here = |node: &NodeInfo| {
            is_rated(node)
                && (!constraint.honors_node_affinity() || selected.contains(node.id))
                && (!constraint.honors_taints() || node.untolerated_taints(pod).next().is_none())
        };
        let selector = constraint.label_selector.iter().filter(|selector| !selector.is_empty());
        let (mut per_node, mut hosts) = (vec![0_u32; state.nodes().len()], index.none());
        for cohort in selector.flat_map(|selector| state.pods().select_cohorts(pod.namespace(), selector)) {
            let are_healthy = cohort.healthy == cohort.members.len();
            for placed in cohort.members.iter().filter(|placed| are_healthy || !placed.pod.metadata.is_terminating()) {
                per_node[placed.node] += 1;
                hosts.insert(placed.node);
            }
        }
        let mut counts = vec![0; topology.domains.len()];
        for id in hosts.ones().filter(|id| counts_here(state.node(*id))) {
            if let Some(domain) = topology.domain(id) {
                counts[domain] += per_node[id];
            }
        }
        // The nodes without the label count as one more domain.
        let rated = nodes.iter().filter(|node| is_rated(node));
        let mut domains = FixedBitSet::with_capacity(counts.len() + 1);
        rated.for_each(|node| domains.insert(topology.domain(node.id).unwrap_or(counts.len())));
        let weight = (domains.ones().map(|_| 1.0).sum::<f64>() + 2.0).ln();
        for (node, raw) in nodes.iter().zip(&mut raw) {
            *raw += topology
                .domain(node.id)
                .map_or(0.0, |domain| f64::from(counts[domain]) * weight + f64::from(constraint.max_skew) - 1.0);
        }
    }
    #[expect(clippy::cast_possible_truncation, reason = "a sum of pod counts and skews")]
    let raw = nodes
        .iter()
        .zip(raw)
        .map(|(node, raw)| if is_rated(node) { Some(raw.round().max(0.0) as i64) } else { None })
        .collect_vec();
    let (lowest, highest) = raw.iter().flatten().copied().minmax().into_option().unwrap_or_default();
    let scale = |raw: i64| if highest == 0 { MAX_SCORE } else { MAX_SCORE * (highest + lowest - raw) / highest };
    raw.into_iter().map(|raw| raw.map_or(0, scale)).collect()
}

/// The scheduler also narrows the selector by the pod's Services, which mostly select the same pods and are not read.
fn defaults(state: &State, pod: &Pod) -> Vec<SpreadConstraint> {
    let Some(owner) = state.cluster().controller_of(pod) else { return vec![] };
    let selector = match (owner.kind, &owner.spec.selector) {
        // A Deployment stands for the ReplicaSet that it would make, which also selects the template's hash.
        (Kind::Deployment | Kind::Rollout, _) => {
            LabelSelector { match_labels: pod.metadata.labels.clone(), ..LabelSelector::default() }
        }
        (Kind::DaemonSet | Kind::Job | Kind::CronJob, _) | (_, None) => return vec![],
        (kind, _) if kind.need() == Need::AddOn => return vec![],
        (_, Some(WorkloadSelector::Selector(selector))) => selector.clone(),
        (_, Some(WorkloadSelector::Map(labels))) => {
            LabelSelector { match_labels: labels.clone(), ..LabelSelector::default() }
        }
    };
    let constraint = |(key, max_skew)| SpreadConstraint {
        topology_key: Name::new_static(key),
        max_skew,
        label_selector: Some(selector.clone()),
        ..SpreadConstraint::default()
    };
    DEFAULTS.map(constraint).into()
}
