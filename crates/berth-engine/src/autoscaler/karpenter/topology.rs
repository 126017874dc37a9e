//! Spread and pod affinity as Karpenter sees them: it counts the domains that a pool could open, too.

use std::collections::{BTreeMap, BTreeSet};

use berth_model::Name;
use berth_model::api::{Operator, Pod, PodAffinityTerm, SpreadConstraint, label};
use itertools::Itertools;

use super::demand::Relaxed;
use super::pool::Pool;
use super::requirements::{Requirements, Values, stable_key};
use crate::autoscaler::decision::TopologyRule;
use crate::schedule::{NodeInfo, Placed, PodMatcher, State};

/// The values of a key of which a new node must get one, the best first.
pub(super) struct Narrowing {
    pub rule: TopologyRule,
    pub key: Name,
    pub domains: Vec<Name>,
}

struct Domains<'a> {
    state: &'a State,
    pools: &'a [Pool],
    pod: &'a Pod,
}

pub(super) fn narrowings(state: &State, pools: &[Pool], relaxed: &Relaxed) -> Vec<Narrowing> {
    let (pod, cluster) = (&relaxed.pod, state.cluster());
    let (domains, affinity) = (Domains { state, pools, pod }, &pod.spec.affinity);
    let mut found = Vec::new();
    let attracting = affinity.pod_affinity.preferred.iter().map(|preferred| &preferred.pod_affinity_term);
    for term in affinity.pod_affinity.required.iter().chain(attracting) {
        found.extend(domains.near(term));
    }
    // A new node is an empty domain of its own, so a host name never stands in the way.
    let repelling = affinity.pod_anti_affinity.preferred.iter().map(|preferred| &preferred.pod_affinity_term);
    for term in affinity.pod_anti_affinity.required.iter().chain(repelling) {
        if term.topology_key != label::HOSTNAME {
            let matcher = PodMatcher { term, home: pod.namespace(), cluster };
            found.push(domains.away_from(&term.topology_key, state.pods().matching(&matcher)));
        }
    }
    for (home, term, holders) in state.pods().anti_affinity_terms(pod) {
        if term.topology_key != label::HOSTNAME
            && !holders.is_empty()
            && (PodMatcher { term, home, cluster }).matches(pod)
        {
            found.push(domains.away_from(&term.topology_key, holders.iter()));
        }
    }
    for constraint in pod.spec.topology_spread_constraints.iter().filter(|found| found.topology_key != label::HOSTNAME)
    {
        found.push(domains.spread(constraint, &relaxed.strict_requirements()));
    }
    found
}

impl<'a> Domains<'a> {
    fn of_pools(&self, key: &Name, honors_taints: bool) -> impl Iterator<Item = &'a Name> {
        let key = stable_key(key);
        let is_tolerated =
            |pool: &Pool| pool.taints().iter().all(|taint| !taint.is_hard() || self.pod.spec.tolerates(taint));
        let usable =
            self.pools.iter().filter(move |pool| pool.refusal.is_none() && (!honors_taints || is_tolerated(pool)));
        usable.filter_map(move |pool| pool.requirements.get(&key).and_then(Values::finite)).flatten()
    }

    fn all(&self, key: &Name) -> BTreeSet<Name> {
        let of_nodes = self.state.index().topology(key).domains.iter().map(|(name, _)| name);
        self.of_pools(key, false).chain(of_nodes).cloned().collect()
    }

    fn occupied<'b>(&self, key: &Name, pods: impl Iterator<Item = &'b Placed>) -> BTreeSet<Name> {
        pods.filter_map(|placed| self.state.node(placed.node).labels().get(key)).cloned().collect()
    }

    fn near(&self, term: &PodAffinityTerm) -> Option<Narrowing> {
        let (key, matcher) =
            (&term.topology_key, PodMatcher { term, home: self.pod.namespace(), cluster: self.state.cluster() });
        let mut domains = self.occupied(key, self.state.pods().matching(&matcher));
        if domains.is_empty() && matcher.matches(self.pod) {
            if key == label::HOSTNAME {
                return None;
            }
            domains = self.all(key);
        }
        Some(Narrowing { rule: TopologyRule::Affinity, key: stable_key(key), domains: domains.into_iter().collect() })
    }

    fn away_from<'b>(&self, key: &Name, pods: impl Iterator<Item = &'b Placed>) -> Narrowing {
        let domains = self.all(key).difference(&self.occupied(key, pods)).cloned().collect();
        Narrowing { rule: TopologyRule::AntiAffinity, key: stable_key(key), domains }
    }

    fn spread(&self, constraint: &SpreadConstraint, own: &Requirements) -> Narrowing {
        let (state, pod, key) = (self.state, self.pod, &constraint.topology_key);
        let index = state.index();
        let mut eligible = if constraint.honors_node_affinity() { index.selected_by(&pod.spec) } else { index.all() };
        if constraint.honors_taints() {
            let is_tolerated = |node: &NodeInfo| node.untolerated_taints(pod).next().is_none();
            eligible = index.set_of(eligible.ones().filter(|id| is_tolerated(state.node(*id))));
        }
        let topology = index.topology(key);
        let domain_of = |node| topology.domain(node).map(|domain| &topology.domains[domain].0);
        let of_nodes =
            eligible.ones().filter_map(|node| topology.domain(node)).unique().map(|domain| &topology.domains[domain].0);
        let mut counts: BTreeMap<&Name, i64> =
            self.of_pools(key, constraint.honors_taints()).chain(of_nodes).map(|name| (name, 0)).collect();
        let mut selector = constraint.label_selector.clone();
        if let Some(selector) = &mut selector {
            selector.merge_keys(&constraint.match_label_keys, Operator::In, &pod.metadata.labels);
        }
        for placed in selector.iter().flat_map(|selector| state.pods().select(pod.namespace(), selector)) {
            if eligible.contains(placed.node)
                && !placed.pod.metadata.is_terminating()
                && let Some(domain) = domain_of(placed.node)
            {
                *counts.entry(domain).or_default() += 1;
            }
        }
        // Only the pod's requirement on this very key removes a domain. Selecting a pool does not.
        let key = stable_key(key);
        counts.retain(|domain, _| own.get(&key).is_none_or(|values| values.has(domain)));
        let has_enough = counts.len() >= constraint.min_domains.unwrap_or(1) as usize;
        let minimum = if has_enough { counts.values().copied().min().unwrap_or_default() } else { 0 };
        let itself = i64::from(selector.is_some_and(|selector| selector.matches(&pod.metadata.labels)));
        let open = counts.into_iter().filter(|(_, count)| count + itself - minimum <= constraint.max_skew.into());
        let domains = open.sorted_by_key(|(_, count)| *count).map(|(domain, _)| domain.clone()).collect();
        Narrowing { rule: TopologyRule::Spread, key, domains }
    }
}
