//! Keeps a pod near the pods that it needs, away from those that it avoids, and away from those that avoid it.

use std::collections::BTreeMap;
use std::sync::Arc;

use berth_model::Name;
use berth_model::api::{Pod, PodAffinityTerm};

use super::{Filter, NodeId, NodeInfo, Reason, State};
use crate::schedule::{NodeSet, Placed, PodMatcher, Topology};

/// How many pods of some sort each domain holds, and one of them to name.
struct Census<'a> {
    topology: &'a Topology,
    counts: Vec<i32>,
    witnesses: Vec<Option<&'a Arc<Pod>>>,
    /// The witnesses that [`Filter::update`] has put into empty domains.
    supposed: BTreeMap<usize, Arc<Pod>>,
    total: i64,
}

impl<'a> Census<'a> {
    fn new(state: &'a State, key: &str) -> Self {
        let topology = state.index().topology(key);
        let domains = topology.domains.len();
        Self { topology, counts: vec![0; domains], witnesses: vec![None; domains], supposed: BTreeMap::new(), total: 0 }
    }

    fn add_all(&mut self, pods: impl IntoIterator<Item = &'a Placed>) {
        pods.into_iter().for_each(|placed| {
            let Some(domain) = self.topology.domain(placed.node) else { return };
            self.total += 1;
            self.counts[domain] += 1;
            self.witnesses[domain].get_or_insert(&placed.pod);
        });
    }

    fn suppose(&mut self, pod: &Arc<Pod>, node: NodeId, delta: i64) {
        let Some(domain) = self.topology.domain(node) else { return };
        if self.counts[domain] == 0 {
            self.supposed.insert(domain, pod.clone());
        }
        self.total += delta;
        self.counts[domain] += if delta > 0 { 1 } else { -1 };
    }

    /// A node's domain, if it holds any of the pods.
    fn occupied(&self, node: NodeId) -> Option<usize> {
        self.topology.domain(node).filter(|domain| self.counts[*domain] > 0)
    }

    /// One of the pods in a node's domain.
    fn near(&self, node: NodeId) -> Option<&Arc<Pod>> {
        let domain = self.occupied(node)?;
        self.supposed.get(&domain).or(self.witnesses[domain])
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
            let needed: Vec<_> = state.pods().matching(&first).filter(|placed| filter.needs(&placed.pod)).collect();
            filter.needed.iter_mut().for_each(|(_, census)| census.add_all(needed.iter().copied()));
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
        if is_repelled || !filter.needed.is_empty() || !filter.avoided.is_empty() { Some(filter) } else { None }
    }

    fn needs(&self, other: &Pod) -> bool {
        self.needed.iter().all(|(matcher, _)| matcher.matches(other))
    }

    fn census_if_repelled(&mut self, home: &Name, term: &PodAffinityTerm) -> Option<&mut Census<'a>> {
        let (state, key) = (self.state, &term.topology_key);
        let matches = PodMatcher { term, home, cluster: state.cluster() }.matches(self.pod);
        if matches { Some(self.repelling.entry(key.clone()).or_insert_with(|| Census::new(state, key))) } else { None }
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
        for census in unwelcome {
            nodes.clone().ones().filter(|node| census.occupied(*node).is_some()).for_each(|node| nodes.remove(node));
        }
    }

    fn update(&mut self, other: &Arc<Pod>, node: NodeId, delta: i64) {
        if self.needs(other) {
            self.needed.iter_mut().for_each(|(_, census)| census.suppose(other, node, delta));
        }
        for (_, census) in self.avoided.iter_mut().filter(|(matcher, _)| matcher.matches(other)) {
            census.suppose(other, node, delta);
        }
        for term in &other.spec.affinity.pod_anti_affinity.required {
            if let Some(census) = self.census_if_repelled(other.namespace(), term) {
                census.suppose(other, node, delta);
            }
        }
    }
}
