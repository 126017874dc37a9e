//! Keeps a pod near the pods that it needs, away from those that it avoids, and away from those that avoid it.

use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

use berth_model::{
    Name,
    api::{Pod, PodAffinityTerm},
};

use super::{Filter, NodeId, NodeInfo, Reason, State};
use crate::schedule::{NodeSet, Placed, PodMatcher, Topology};

pub const AFFINITY: &str = "node(s) didn't match pod affinity rules";
pub const ANTI_AFFINITY: &str = "node(s) didn't match pod anti-affinity rules";
pub const EXISTING_ANTI_AFFINITY: &str = "node(s) didn't satisfy existing pods anti-affinity rules";

/// How many pods of some sort each domain holds, and one of them to name.
struct Census<'a> {
    topology: &'a Topology,
    /// Each domain's position in `occupied`, counted from one, or zero.
    positions: Vec<usize>,
    /// A domain, its count and its witness.
    occupied: Vec<(usize, i64, Cow<'a, Arc<Pod>>)>,
    total: i64,
}

impl<'a> Census<'a> {
    fn new(state: &'a State, key: &str) -> Self {
        let topology = state.index().topology(key);
        Self { topology, positions: vec![0; topology.domains.len()], occupied: vec![], total: 0 }
    }

    fn add(&mut self, pod: Cow<'a, Arc<Pod>>, node: NodeId, delta: i64) {
        let Some(domain) = self.topology.domain(node) else { return };
        self.total += delta;
        if let Some(position) = self.positions[domain].checked_sub(1) {
            let (_, count, witness) = &mut self.occupied[position];
            if *count == 0 {
                *witness = pod;
            }
            *count += delta;
        } else {
            self.occupied.push((domain, delta, pod));
            self.positions[domain] = self.occupied.len();
        }
    }

    fn add_all(&mut self, pods: impl IntoIterator<Item = &'a Placed>) {
        pods.into_iter().for_each(|placed| self.add(Cow::Borrowed(&placed.pod), placed.node, 1));
    }

    /// One of the pods in a node's domain.
    fn near(&self, node: NodeId) -> Option<&Arc<Pod>> {
        let (_, count, witness) = &self.occupied[self.positions[self.topology.domain(node)?].checked_sub(1)?];
        (*count > 0).then_some(witness)
    }

    fn nodes(&self) -> impl Iterator<Item = NodeId> {
        let occupied = self.occupied.iter().filter(|(_, count, _)| *count > 0);
        occupied.flat_map(|(domain, ..)| self.topology.domains[*domain].1.iter().copied())
    }
}

pub struct InterPodAffinity<'a> {
    state: &'a State,
    pod: &'a Pod,
    /// For each affinity term, the pods that match *all* affinity terms.
    needed: Vec<(PodMatcher<'a>, Census<'a>)>,
    avoided: Vec<(PodMatcher<'a>, Census<'a>)>,
    /// The pods whose anti-affinity matches this one, by topology key.
    repelling: BTreeMap<Name, Census<'a>>,
    matches_itself: bool,
}

impl<'a> InterPodAffinity<'a> {
    pub fn pre_filter(state: &'a State, pod: &'a Pod) -> Option<Self> {
        let cluster = state.cluster();
        let prepare = |terms: &'a [PodAffinityTerm]| -> Vec<_> {
            let matchers = terms.iter().map(|term| PodMatcher { term, home: pod.namespace(), cluster });
            matchers.map(|matcher| (matcher, Census::new(state, &matcher.term.topology_key))).collect()
        };
        let needed = prepare(&pod.spec.affinity.pod_affinity.required);
        let avoided = prepare(&pod.spec.affinity.pod_anti_affinity.required);
        let matches_itself = needed.iter().all(|(matcher, _)| matcher.matches(pod));
        let mut filter = Self { state, pod, needed, avoided, repelling: BTreeMap::new(), matches_itself };

        if let Some(&(first, _)) = filter.needed.first() {
            state.pods().matching(&first).for_each(|placed| filter.count_needed(&placed.pod, placed.node, 1));
        }
        for (matcher, census) in &mut filter.avoided {
            census.add_all(state.pods().matching(matcher));
        }
        for (home, term, holders) in state.pods().anti_affinity_terms(pod) {
            if let Some(census) = filter.census_if_repelled(home, term) {
                census.add_all(holders);
            }
        }
        // As upstream: once skipped, the filter does not see the anti-affinity of nominated pods either.
        let is_repelled = filter.repelling.values().any(|census| census.total > 0);
        (is_repelled || !filter.needed.is_empty() || !filter.avoided.is_empty()).then_some(filter)
    }

    fn count_needed(&mut self, other: &Arc<Pod>, node: NodeId, delta: i64) {
        if self.needed.iter().all(|(matcher, _)| matcher.matches(other)) {
            self.needed.iter_mut().for_each(|(_, census)| census.add(Cow::Owned(other.clone()), node, delta));
        }
    }

    fn census_if_repelled(&mut self, home: &Name, term: &PodAffinityTerm) -> Option<&mut Census<'a>> {
        let (state, key) = (self.state, &term.topology_key);
        let matches = PodMatcher { term, home, cluster: state.cluster() }.matches(self.pod);
        matches.then(|| self.repelling.entry(key.clone()).or_insert_with(|| Census::new(state, key)))
    }
}

impl Filter for InterPodAffinity<'_> {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        // The first of a set of pods that need each other may go to any node that has the labels.
        let is_first = self.matches_itself && self.needed.iter().all(|(_, census)| census.total == 0);
        for (term, (_, census)) in self.needed.iter().enumerate() {
            if census.topology.domain(node.id).is_none() || (census.near(node.id).is_none() && !is_first) {
                reasons.push(Reason::PodAffinity(term));
            }
        }
        for (term, (_, census)) in self.avoided.iter().enumerate() {
            reasons.extend(census.near(node.id).map(|other| Reason::AntiAffinity { term, other: other.clone() }));
        }
        for (key, census) in &self.repelling {
            reasons
                .extend(census.near(node.id).map(|other| Reason::Repelled { key: key.clone(), other: other.clone() }));
        }
    }

    fn narrow(&self, nodes: &mut NodeSet) {
        let unwelcome = self.avoided.iter().map(|(_, census)| census).chain(self.repelling.values());
        unwelcome.flat_map(Census::nodes).for_each(|node| nodes.remove(node));
    }

    fn update(&mut self, other: &Arc<Pod>, node: NodeId, delta: i64) {
        self.count_needed(other, node, delta);
        for (_, census) in self.avoided.iter_mut().filter(|(matcher, _)| matcher.matches(other)) {
            census.add(Cow::Owned(other.clone()), node, delta);
        }
        for term in &other.spec.affinity.pod_anti_affinity.required {
            if let Some(census) = self.census_if_repelled(other.namespace(), term) {
                census.add(Cow::Owned(other.clone()), node, delta);
            }
        }
    }
}
