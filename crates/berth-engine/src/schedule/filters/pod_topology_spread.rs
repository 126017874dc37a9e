//! Keeps matching pods spread evenly over the values of a node label.

use std::sync::Arc;

use berth_model::api::{LabelSelector, Operator, Pod, SpreadConstraint};
use itertools::Itertools;

use super::{Filter, NodeId, NodeInfo, Reason, State};
use crate::schedule::{NodeSet, Skew, Topology};

/// Up to this many, as with zones, the emptiest are found again after each change.
const FEW_DOMAINS: usize = 32;

pub struct PodTopologySpread<'a> {
    pod: &'a Pod,
    spreads: Vec<Spread<'a>>,
}

struct Spread<'a> {
    position: usize,
    constraint: &'a SpreadConstraint,
    selector: Option<LabelSelector>,
    topology: &'a Topology,
    /// The nodes whose pods count.
    eligible: NodeSet,
    /// Matching pods by domain; `None` for a domain without an eligible node.
    counts: Vec<Option<i64>>,
    domains: usize,
    /// The two emptiest domains, as count and domain. Two are enough for a change in the domain of the node that is
    /// checked next. As pods are added to many domains they become too low, which can only refuse more nodes.
    emptiest: Vec<(i64, usize)>,
    matches_itself: bool,
}

impl<'a> PodTopologySpread<'a> {
    pub fn pre_filter(state: &'a State, pod: &'a Pod) -> Option<Self> {
        let hard = pod.spec.topology_spread_constraints.iter().enumerate().filter(|(_, c)| c.is_hard()).collect_vec();
        if hard.is_empty() {
            return None;
        }
        let index = state.index();
        let mut labelled = index.all();
        for (_, constraint) in &hard {
            labelled.intersect_with(&index.topology(&constraint.topology_key).labelled);
        }
        let spreads =
            hard.into_iter().map(|(position, constraint)| Spread::new(state, pod, position, constraint, &labelled));
        Some(Self { pod, spreads: spreads.collect() })
    }
}

/// Each domain that counts, as its count and itself.
fn counted(counts: &[Option<i64>]) -> impl Iterator<Item = (i64, usize)> {
    counts.iter().enumerate().filter_map(|(domain, count)| Some(((*count)?, domain)))
}

impl<'a> Spread<'a> {
    fn new(state: &'a State, pod: &Pod, position: usize, constraint: &'a SpreadConstraint, labelled: &NodeSet) -> Self {
        let index = state.index();
        let mut eligible = if constraint.honors_node_affinity() { index.selected_by(&pod.spec) } else { index.all() };
        eligible.intersect_with(labelled);
        if constraint.honors_taints() {
            eligible =
                index.set_of(eligible.ones().filter(|id| state.node(*id).untolerated_taints(pod).next().is_none()));
        }
        // Pods from before 1.34 were stored without their keys merged.
        let mut selector = constraint.label_selector.clone();
        if let Some(selector) = &mut selector {
            selector.merge_keys(&constraint.match_label_keys, Operator::In, &pod.metadata.labels);
        }

        let topology = index.topology(&constraint.topology_key);
        let mut counts = vec![None; topology.domains.len()];
        eligible.ones().filter_map(|node| topology.domain(node)).for_each(|domain| counts[domain] = Some(0));
        let counting = selector.iter().filter(|selector| !selector.is_empty());
        for placed in counting.flat_map(|selector| state.pods().select(pod.namespace(), selector)) {
            if eligible.contains(placed.node)
                && !placed.pod.metadata.is_terminating()
                && let Some(count) = topology.domain(placed.node).and_then(|domain| counts[domain].as_mut())
            {
                *count += 1;
            }
        }
        Self {
            position,
            constraint,
            matches_itself: selector.as_ref().is_some_and(|selector| selector.matches(&pod.metadata.labels)),
            selector,
            topology,
            eligible,
            domains: counted(&counts).count(),
            emptiest: counted(&counts).k_smallest(2).collect(),
            counts,
        }
    }

    fn check(&self, node: NodeId) -> Option<Reason> {
        let Some(domain) = self.topology.domain(node) else {
            return Some(Reason::SpreadLabelMissing(self.constraint.topology_key.clone()));
        };
        let others = self.emptiest.iter().copied().filter(|(_, other)| *other != domain);
        let enough_domains = self.domains >= self.constraint.min_domains.unwrap_or(1) as usize;
        let here = self.counts[domain].map(|count| (count, domain));
        let emptiest = if enough_domains { others.chain(here).min() } else { None };
        let (count, minimum) = (self.counts[domain].unwrap_or_default(), emptiest.map_or(0, |(count, _)| count));
        let skew = count + i64::from(self.matches_itself) - minimum;
        if skew <= self.constraint.max_skew.into() {
            return None;
        }
        let emptiest = emptiest.map(|(_, domain)| self.topology.domains[domain].0.clone());
        Some(Reason::Skew(Skew { constraint: self.position, count, minimum, skew, emptiest, domains: self.domains }))
    }
}

impl Filter for PodTopologySpread<'_> {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        reasons.extend(self.spreads.iter().filter_map(|spread| spread.check(node.id)));
    }

    /// As upstream, and unlike the first count, this makes no exception for terminating pods or empty selectors.
    fn update(&mut self, other: &Arc<Pod>, node: NodeId, delta: i64) {
        if other.namespace() != self.pod.namespace() {
            return;
        }
        for spread in &mut self.spreads {
            if spread.eligible.contains(node)
                && spread.selector.as_ref().is_some_and(|selector| selector.matches(&other.metadata.labels))
                && let Some(count) = spread.topology.domain(node).and_then(|domain| spread.counts[domain].as_mut())
            {
                *count += delta;
                if spread.counts.len() <= FEW_DOMAINS {
                    spread.emptiest = counted(&spread.counts).k_smallest(2).collect();
                }
            }
        }
    }
}
