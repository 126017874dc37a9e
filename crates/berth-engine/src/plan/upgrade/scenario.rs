//! One upgrade of one group, as its platform's procedure would go about it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use berth_model::Name;
use berth_model::api::IntOrPercent;
use itertools::Itertools;

use super::drift::Drift;
use super::orders;
use crate::plan::procedure::{self, Roll, Steps};
use crate::platform::{DrainLimit, Overrun, Platform, Procedure, Strategy, Surge};
use crate::schedule::NodeInfo;
use crate::simulation::{Action, Drifted, Effort, Gravity, Rehearsal, Scenario, Start, Trial};
use crate::supply::{NodeGroup, Shape, Zone};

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
    /// How the new nodes differ from the old.
    pub shape: Shape,
    /// How many of a batch get their new node first, if not all.
    pub max_surge: Option<usize>,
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
        let mut upgrade = Self {
            start,
            group,
            strategy,
            batch: 1,
            spares: BTreeMap::new(),
            drift: None,
            shape: Shape::default(),
            max_surge: None,
        };
        upgrade.batch = batch.ceil_of(group.members.len()).clamp(1, upgrade.largest_batch());
        upgrade
    }

    pub(super) fn largest_batch(&self) -> usize {
        self.group.members.len().clamp(1, if self.drift.is_some() { usize::MAX } else { LARGEST_BATCH })
    }

    /// Whether each batch gets its new nodes before it is emptied.
    fn surges_by_batch(&self) -> bool {
        self.strategy == Strategy::Default && self.procedure(&[]).surge == Surge::BeforeEachBatch
    }

    /// The settings with which its platform empties this many nodes at a time.
    pub fn settings_for(&self, batch: usize) -> BatchSettings {
        match self.procedure(&[]).surge {
            Surge::PerZone(_) => BatchSettings { max_surge: None, max_unavailable: batch },
            Surge::BeforeEachBatch if self.surges_by_batch() => {
                let surge = self.max_surge.unwrap_or(batch).min(batch);
                BatchSettings { max_surge: Some(surge), max_unavailable: batch - surge }
            }
            Surge::BeforeEachBatch => BatchSettings { max_surge: Some(0), max_unavailable: batch },
        }
    }

    /// The zone of each node that is added at the start and removed at the end.
    pub fn surge_zones(&self) -> Vec<Zone> {
        if self.drift.is_some() { vec![] } else { self.group.surge_zones(self.strategy, self.batch) }
    }

    pub(super) fn trials(&self) -> Vec<Trial> {
        self.trials_for(&self.group.members)
    }

    /// With only some of the group's nodes replaced.
    pub(super) fn trials_for(&self, nodes: &[NodeInfo]) -> Vec<Trial> {
        let orders = orders::of(self.start.state(), nodes).into_iter();
        orders
            .enumerate()
            .map(|(turn, (order, tie_break))| Trial { scenario: self.scenario(order, turn), tie_break })
            .collect()
    }

    /// Plays it only to see whether some change helps.
    pub(super) fn try_out(&self) -> Rehearsal {
        self.start.play_worst(&self.trials(), Gravity::Count, Effort::UntilHopeless)
    }

    /// Where a real upgrade would stop, this one forces the node out and goes on, so that every blocker is found.
    fn scenario(&self, order: Vec<&NodeInfo>, turn: usize) -> Scenario {
        if let Some(drift) = &self.drift {
            return self.drift_scenario(drift, &order);
        }
        let (group, procedure) = (self.group, self.group.platform.procedure());
        let steps = procedure::steps(&Roll {
            state: self.start.state(),
            group,
            shape: &self.shape,
            strategy: self.strategy,
            order,
            batch: self.batch,
            surge: if self.surges_by_batch() { self.max_surge.unwrap_or(self.batch).min(self.batch) } else { 0 },
            spares: self.spares.iter().flat_map(|(zone, count)| std::iter::repeat_n(zone.clone(), *count)).collect(),
            surge_zones: self.surge_zones(),
            limit: group.platform.drain_seconds(),
            turn,
            launched: Cell::new(0),
        });
        let keeps_disks = self.strategy == Strategy::InPlace;
        // An autoscaler would launch nodes of the old kind.
        let closed_groups = if self.shape.is_empty() { vec![] } else { vec![group.name.clone()] };
        Scenario {
            closed_groups,
            actions: Steps::together([steps]),
            other_cordon: procedure.other_cordon,
            keeps_disks,
            ..Scenario::default()
        }
    }

    fn drift_scenario(&self, drift: &Drift, order: &[&NodeInfo]) -> Scenario {
        let (group, state) = (self.group, self.start.state());
        let movable = order.iter().filter(|node| !drift.protected.contains(node.name()));
        let drifted = movable.enumerate().map(|(index, node)| {
            let twin = || {
                (
                    format!("new-{}-{}", group.name, index + 1).into(),
                    Arc::new(drift.twin_of(group.template_like(state, node))),
                )
            };
            Drifted {
                node: node.name().clone(),
                grace: drift.grace.get(node.name()).copied(),
                twin: drift.pool.spec.replicas.map(|_| twin()),
            }
        });
        let mut actions =
            drifted.collect_vec().chunks(self.batch).map(|batch| Action::Replace(batch.into())).collect_vec();
        actions.push(Action::ReplaceHeld);
        Scenario { actions, ..Scenario::default() }
    }

    /// The same upgrade with `surge` new nodes first, and `unavailable` more nodes emptied beside those that they replace.
    #[must_use]
    pub fn with_surge(mut self, surge: IntOrPercent, unavailable: Option<IntOrPercent>) -> Self {
        let count = |amount: IntOrPercent| amount.ceil_of(self.group.members.len());
        self.batch = (count(surge) + unavailable.map_or(0, count)).clamp(1, self.largest_batch());
        self.max_surge = Some(count(surge));
        self
    }

    /// The same upgrade, done by Karpenter: `batch` nodes at a time, or as many as the pool's budgets allow.
    #[must_use]
    pub fn by_drift(mut self, drift: Drift, batch: Option<IntOrPercent>) -> Self {
        let batch = batch.map_or(drift.batch(), |batch| batch.ceil_of(self.group.members.len()));
        self.drift = Some(drift);
        self.batch = batch.clamp(1, self.largest_batch());
        self
    }

    /// How the nodes are replaced, as far as that matters to those that are `blocked`.
    pub fn procedure(&self, blocked: &[&Name]) -> Procedure {
        let Some(drift) = &self.drift else { return self.group.platform.procedure() };
        let periods: Option<Vec<_>> = blocked.iter().map(|node| drift.grace.get(*node)).collect();
        let grace = periods.and_then(|periods| periods.into_iter().max());
        let drain_limit = grace.map(|&seconds| DrainLimit { seconds, then: Overrun::Forces });
        Procedure { brand: Some("Karpenter"), drain_limit, ..Platform::Generic.procedure() }
    }
}
