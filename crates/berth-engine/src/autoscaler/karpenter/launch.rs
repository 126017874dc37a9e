//! Which pool Karpenter would launch a node from for a pod.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use berth_model::api::{Event, NodeClaim, NodePool, Pod};
use berth_model::digest::{AutoscalerOptions, KarpenterOptions};
use berth_model::{Cluster, Name};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::catalog::Catalog;
use super::choice::Choice;
use super::claims;
use super::daemons::Daemon;
use super::demand::{Relaxed, outright_refusal, relaxations, required_terms, volume_places};
use super::narrow::Demand;
use super::pool::{Pool, Stock};
use super::requirements::Requirements;
use super::topology::narrowings;
use super::usage::usage;
use crate::autoscaler::controller;
use crate::autoscaler::decision::{Decision, Doubt, Failure, NewNode, Refusal, ScaleUp};
use crate::autoscaler::fit::{misfit, shares_node};
use crate::schedule::{Amounts, State};

/// Karpenter, before one state of the cluster.
#[derive(Clone)]
pub(in crate::autoscaler) struct Karpenter {
    pub(super) setup: Arc<Setup>,
    now: OnceLock<Now>,
}

/// What does not change while nodes come and go.
pub(super) struct Setup {
    /// In the order in which Karpenter tries them.
    pub pools: Vec<Pool>,
    pub options: KarpenterOptions,
    pub is_running: bool,
    /// The cluster as it was read. Its nodes show how large their types are.
    origin: State,
    daemons: OnceLock<Vec<Daemon>>,
    failures: FxHashMap<Name, Failure>,
    refused_launches: FxHashMap<Name, Arc<Event>>,
}

#[derive(Clone)]
struct Now {
    /// Counted when a pod first gets as far as the pool's limits.
    used: FxHashMap<Name, OnceLock<Amounts>>,
    under_way: FxHashMap<Name, Vec<Arc<NodeClaim>>>,
}

impl Karpenter {
    /// `None` if the cluster has no NodePool. The machine types that `earlier` has worked out are used again.
    pub fn of(state: &State, earlier: Option<&Self>) -> Option<Self> {
        let cluster = state.cluster();
        let order = |pool: &&Arc<NodePool>| Reverse((pool.spec.weight, pool.name().clone()));
        let mut pools = cluster.all::<NodePool>().sorted_by_key(order).map(|pool| Pool::new(state, pool)).collect_vec();
        if pools.is_empty() {
            return None;
        }
        for index in 0..pools.len() {
            let mut known = earlier.iter().flat_map(|earlier| &earlier.setup.pools).chain(&pools[..index]);
            if let Some(first) = known.find(|other| other.has_machines_of(&pools[index])) {
                pools[index].catalog = first.catalog.clone();
            }
        }

        let found = controller::find(cluster, |options| match options {
            AutoscalerOptions::Karpenter(options) => Some(options),
            AutoscalerOptions::ClusterAutoscaler(_) => None,
        });
        let failures =
            pools.iter().filter_map(|pool| Some((pool.name().clone(), claims::lasting_failure(cluster, pool)?)));
        let refused = pools.iter().filter_map(|pool| Some((pool.name().clone(), claims::refused_launch(state, pool)?)));
        let setup = Setup {
            options: found.options,
            is_running: found.is_running,
            origin: state.clone(),
            daemons: OnceLock::new(),
            failures: failures.collect(),
            refused_launches: refused.collect(),
            pools,
        };
        Some(Self { setup: Arc::new(setup), now: OnceLock::new() })
    }

    /// Whether the cluster still has the pools that this was made from.
    pub fn is_current(&self, cluster: &Cluster) -> bool {
        self.setup
            .pools
            .iter()
            .all(|pool| cluster.get::<NodePool>(pool.name()).is_some_and(|now| Arc::ptr_eq(now, &pool.object)))
    }

    /// The same Karpenter, to be asked about another state.
    pub fn afresh(&self) -> Self {
        Self { setup: self.setup.clone(), now: OnceLock::new() }
    }

    /// What each pool does for `pod`. The node is made large enough for those of `mates` that can share it.
    pub fn scale_up(&self, state: &State, pod: &Pod, mates: &[Arc<Pod>]) -> ScaleUp {
        let pools = &self.setup.pools;
        let outright = if self.setup.is_running { outright_refusal(pod) } else { Some(Refusal::NotRunning) };
        if let Some(refusal) = outright {
            let decisions = pools.iter().map(|pool| (pool.group.clone(), Decision::Refuses(refusal.clone())));
            return ScaleUp { decisions: decisions.collect(), doubts: vec![] };
        }

        let volumes = volume_places(state.cluster(), pod);
        let mut decisions = Vec::new();
        for relaxed in self.relaxations(pod) {
            let demand = Demand {
                requirements: relaxed.requirements(),
                volumes: &volumes,
                narrowings: narrowings(state, pools, &relaxed),
                amounts: Amounts::asked_by(pod).with_slot(),
                relaxed: &relaxed,
            };
            let earlier = std::mem::take(&mut decisions);
            let has_dropped_term = required_terms(&relaxed.pod.spec).len() < required_terms(&pod.spec).len();
            decisions = pools.iter().map(|pool| self.decide(state, pool, pod, &demand, mates)).collect_vec();
            if decisions.iter().any(|decision| decision.node().is_some()) {
                break;
            }
            // Of several terms of node affinity, the one that came nearest says the most.
            for (decision, earlier) in decisions.iter_mut().zip(earlier) {
                if has_dropped_term && earlier.distance() < decision.distance() {
                    *decision = earlier;
                }
            }
        }
        self.rank(pod, decisions)
    }

    pub(super) fn relaxations(&self, pod: &Pod) -> Vec<Relaxed> {
        let has_soft_taints = self.setup.pools.iter().flat_map(Pool::taints).any(|taint| !taint.is_hard());
        relaxations(pod, self.setup.options.ignores_preferences, has_soft_taints)
    }

    /// Lets the first pool that has a node win, and holds what is known of its launches against it.
    fn rank(&self, pod: &Pod, decisions: Vec<Decision>) -> ScaleUp {
        let setup = &self.setup;
        let coming = decisions.iter().position(|decision| matches!(decision, Decision::Coming(_)));
        let winner = coming.or_else(|| decisions.iter().position(|decision| decision.node().is_some()));

        let mut answer = ScaleUp::default();
        for (index, (pool, mut decision)) in setup.pools.iter().zip(decisions).enumerate() {
            if let Some(winner) = winner.filter(|winner| *winner != index && decision.node().is_some()) {
                decision = Decision::Outranked(setup.pools[winner].name().clone());
            }
            if matches!(decision, Decision::Launches(_)) {
                let refused = setup.refused_launches.get(pool.name());
                // The cloud refused some launch. It was this pod's, if the pod was waiting by then.
                let own = refused.filter(|event| {
                    pod.metadata.is_stored() && pod.is_unscheduled() && pod.metadata.creation_timestamp <= event.time()
                });
                match setup.failures.get(pool.name()).cloned().or(own.cloned().map(Failure::Event)) {
                    Some(failure) => decision = Decision::Failed(failure),
                    None => answer.doubts.extend(refused.map(|_| Doubt::LaunchesFail(pool.group.clone()))),
                }
            }
            answer.decisions.push((pool.group.clone(), decision));
        }
        answer
    }

    fn decide(&self, state: &State, pool: &Pool, pod: &Pod, demand: &Demand<'_>, mates: &[Arc<Pod>]) -> Decision {
        if let Some(refusal) = &pool.refusal {
            return Decision::Refuses(refusal.clone());
        }
        let node =
            match pool.narrow(demand).and_then(|requirements| self.node(state, pool, demand, requirements, mates)) {
                Ok(node) => node,
                Err(decision) => return decision,
            };
        match misfit(state, &node.template, pod) {
            Some(misfit) => Decision::Refuses(Refusal::Misfit(Box::new(misfit))),
            None if node.under_way.is_some() => Decision::Coming(Box::new(node)),
            None => Decision::Launches(Box::new(node)),
        }
    }

    fn node(
        &self,
        state: &State,
        pool: &Pool,
        demand: &Demand<'_>,
        requirements: Requirements,
        mates: &[Arc<Pod>],
    ) -> Result<NewNode, Decision> {
        let (now, stock, pod) = (self.now(state), self.setup.stock(pool), &demand.relaxed.pod);
        let mut claims = now.under_way.get(pool.name()).into_iter().flatten();
        if let Some(node) = claims.find_map(|claim| pool.coming(state, stock, claim, demand, &requirements)) {
            return Ok(node);
        }

        let (options, unused) = (&self.setup.options, Amounts::default());
        let choice = Choice {
            pool,
            stock,
            requirements,
            pod,
            used: now.used.get(pool.name()).map_or(&unused, |used| used.get_or_init(|| usage(state, pool.name()))),
            relaxes_min_values: options.relaxes_min_values,
            has_overlays: options.has_overlays,
        };
        let mut amounts = demand.amounts.clone();
        let mut offer = choice.pick(&amounts)?;
        let mut node = pool.node(stock, &choice.requirements, &offer.machine);

        // One claim takes pods until no type holds another, so the daemons' share is paid once.
        for mate in mates.iter().filter(|mate| shares_node(&node.template, pod, mate)).collect_vec() {
            amounts.add(&Amounts::asked_by(mate).with_slot(), 1);
            if amounts.fits_beside(&offer.overhead, &offer.machine.allocatable) {
                continue;
            }
            let Ok(larger) = choice.pick(&amounts) else { break };
            let grown = pool.node(stock, &choice.requirements, &larger.machine);
            if !shares_node(&grown.template, pod, mate) {
                break;
            }
            (offer, node) = (larger, grown);
        }
        Ok(node)
    }

    fn now(&self, state: &State) -> &Now {
        self.now.get_or_init(|| Now {
            used: self.setup.pools.iter().map(|pool| (pool.name().clone(), OnceLock::new())).collect(),
            under_way: claims::under_way(state),
        })
    }
}

impl Setup {
    /// Made when a pod first gets as far as the pool's machines, which most pools never see.
    fn stock<'a>(&self, pool: &'a Pool) -> &'a Stock {
        pool.stock.get_or_init(|| {
            let catalog = pool.catalog.get_or_init(|| {
                let alike = self.pools.iter().filter(|other| other.has_machines_of(pool)).map(Pool::name).collect_vec();
                Catalog::new(&self.origin, pool.provider, &pool.class.settings(pool.provider), &alike)
            });
            pool.take_stock(catalog, self.daemons.get_or_init(|| Daemon::all(self.origin.cluster())))
        })
    }
}
