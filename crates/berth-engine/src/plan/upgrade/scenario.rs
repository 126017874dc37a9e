//! One upgrade of one group, as its platform's procedure would go about it.

use std::{collections::BTreeMap, sync::Arc};

use berth_model::{Name, api::IntOrPercent};
use itertools::Itertools;

use super::drift::Drift;
use super::orders;
use crate::platform::Platform;
use crate::platform::{DrainLimit, Overrun, Procedure};
use crate::simulation::Drifted;
use crate::{
    platform::{Strategy, Surge},
    schedule::NodeInfo,
    simulation::{Action, Effort, Gravity, Rehearsal, Scenario, Start, Trial},
    supply::{NodeGroup, NodeTemplate, Zone},
};

/// No platform empties more nodes at a time.
const LARGEST_BATCH: usize = 100;

/// An upgrade to be rehearsed.
#[derive(Clone)]
pub struct Upgrade<'a> {
    /// The cluster.
    pub start: &'a Start,
    /// The group, as it is in that cluster.
    pub group: &'a NodeGroup,
    /// Whether new nodes come first.
    pub strategy: Strategy,
    /// How many nodes are emptied at a time.
    pub batch: usize,
    /// How many nodes are added to each zone beforehand, and stay.
    pub spares: BTreeMap<Zone, usize>,
    /// If Karpenter replaces the nodes, and not the platform.
    pub drift: Option<Drift>,
}

/// The size of a batch, as a platform is told it.
#[derive(Clone, Copy, Debug)]
pub struct BatchSettings {
    /// How many nodes are replaced with the new one first. `None` if the platform has no such setting.
    pub max_surge: Option<usize>,
    /// How many more are replaced at the same time.
    pub max_unavailable: usize,
}

impl<'a> Upgrade<'a> {
    /// Without spare nodes.
    pub fn new(start: &'a Start, group: &'a NodeGroup, strategy: Strategy, batch: IntOrPercent) -> Self {
        let mut upgrade = Self { start, group, strategy, batch: 1, spares: BTreeMap::new(), drift: None };
        upgrade.batch = batch.ceil_of(group.members.len()).clamp(1, upgrade.largest_batch());
        upgrade
    }

    pub(super) fn largest_batch(&self) -> usize {
        self.group.members.len().clamp(1, if self.drift.is_some() { usize::MAX } else { LARGEST_BATCH })
    }

    /// Whether each batch gets its new nodes before it is emptied.
    fn surges_by_batch(&self) -> bool {
        self.strategy == Strategy::Default && self.procedure().surge == Surge::BeforeEachBatch
    }

    /// The settings with which its platform empties this many nodes at a time.
    pub fn settings_for(&self, batch: usize) -> BatchSettings {
        match self.procedure().surge {
            Surge::PerZone(_) => BatchSettings { max_surge: None, max_unavailable: batch },
            Surge::BeforeEachBatch if self.surges_by_batch() => {
                BatchSettings { max_surge: Some(batch), max_unavailable: 0 }
            }
            Surge::BeforeEachBatch => BatchSettings { max_surge: Some(0), max_unavailable: batch },
        }
    }

    /// The zone of each node that is added at the start and removed at the end.
    pub fn surge_zones(&self) -> Vec<Zone> {
        let (Strategy::Default, Surge::PerZone(each)) = (self.strategy, self.procedure().surge) else {
            return vec![];
        };
        let zones = self.group.templates.keys();
        let count = self.batch.max(each * zones.len());
        zones.cycle().take(count).cloned().collect()
    }

    /// One for each order of the nodes that is worth a try.
    pub(super) fn trials(&self) -> Vec<Trial> {
        let orders = orders::of(self.start.state(), &self.group.members).into_iter();
        orders.map(|(order, tie_break)| Trial { scenario: self.scenario(&order), tie_break }).collect()
    }

    /// Plays it only to see whether some change helps.
    pub(super) fn try_out(&self) -> Rehearsal {
        self.start.play_worst(&self.trials(), Gravity::Count, Effort::UntilHopeless)
    }

    /// Where a real upgrade would stop, this one forces the node out and goes on, so that every blocker is found.
    fn scenario(&self, order: &[&NodeInfo]) -> Scenario {
        if let Some(drift) = &self.drift {
            return self.drift_scenario(drift, order);
        }
        let (group, cluster) = (self.group, self.start.state().cluster());
        let (procedure, limit) = (group.platform.procedure(), group.platform.drain_seconds());
        let mut launched = 0;
        let mut launch = |templates: Vec<NodeTemplate>| {
            let named = templates.into_iter().map(|template| {
                launched += 1;
                (Name::from(format!("new-{}-{launched}", group.name)), Arc::new(template.upgraded()))
            });
            Action::Launch(named.collect())
        };

        let mut actions = Vec::new();
        let surge = self.surge_zones();
        let spares = self.spares.iter().flat_map(|(zone, count)| std::iter::repeat_n(zone, *count));
        let first = spares.chain(&surge).filter_map(|zone| group.templates.get(zone)).cloned().collect_vec();
        if !first.is_empty() {
            actions.push(launch(first));
        }
        if procedure.cordons_all_at_once {
            actions.push(Action::Cordon(group.member_names()));
        }
        for batch in order.chunks(self.batch) {
            let nodes = batch.iter().map(|node| node.name().clone()).sorted().collect_vec();
            let replace = launch(batch.iter().map(|node| group.template_like(cluster, node)).collect());
            let remove = [
                Action::Cordon(nodes.clone()),
                Action::Drain { nodes: nodes.clone(), limit },
                Action::Wait(procedure.pause),
                Action::Destroy(nodes),
            ];
            if self.surges_by_batch() {
                actions.push(replace);
                actions.extend(remove);
            } else {
                actions.extend(remove);
                actions.push(replace);
            }
        }
        actions.push(Action::ScaleDown { zones: surge, limit: limit.unwrap_or_default() });
        Scenario { actions, other_cordon: procedure.other_cordon, ..Scenario::default() }
    }

    fn drift_scenario(&self, drift: &Drift, order: &[&NodeInfo]) -> Scenario {
        let (group, cluster) = (self.group, self.start.state().cluster());
        let movable = order.iter().filter(|node| !drift.protected.contains(node.name()));
        let drifted = movable.enumerate().map(|(index, node)| {
            let twin =
                || (format!("new-{}-{}", group.name, index + 1).into(), Arc::new(group.template_like(cluster, node)));
            Drifted {
                node: node.name().clone(),
                grace: drift.grace.get(node.name()).copied(),
                twin: drift.pool.spec.replicas.map(|_| twin()),
            }
        });
        let actions = drifted.collect_vec().chunks(self.batch).map(|batch| Action::Replace(batch.into())).collect();
        Scenario { actions, ..Scenario::default() }
    }

    /// The same upgrade, done by Karpenter: `batch` nodes at a time, or as many as the pool's budgets allow.
    #[must_use]
    pub fn by_drift(mut self, drift: Drift, batch: Option<IntOrPercent>) -> Self {
        let batch = batch.map_or(drift.batch(), |batch| batch.ceil_of(self.group.members.len()));
        self.drift = Some(drift);
        self.batch = batch.clamp(1, self.largest_batch());
        self
    }

    /// How the nodes are replaced.
    pub fn procedure(&self) -> Procedure {
        let Some(drift) = &self.drift else { return self.group.platform.procedure() };
        let grace = if drift.grace.len() == self.group.members.len() { drift.grace.values().max() } else { None };
        let drain_limit = grace.map(|&seconds| DrainLimit { seconds, then: Overrun::Forces });
        Procedure { brand: Some("Karpenter"), drain_limit, ..Platform::Generic.procedure() }
    }
}
