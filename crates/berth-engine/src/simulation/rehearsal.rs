//! Plays a scenario several ways, and takes the worst.

use std::cmp::Reverse;
use std::sync::Arc;

use berth_model::api::Pod;
use berth_model::{Name, OwnerRef};
use itertools::Itertools;
use rayon::prelude::*;

use super::world::{Conditions, World};
use super::{Action, Outcome, Scenario};
use crate::gates::TrackRecord;
use crate::rollout::rolled_out;
use crate::schedule::State;
use crate::tie_break::TieBreak;

/// A run that is only to show whether some change helps is given up once this many batches have blocked.
const HOPELESS: usize = 20;
/// Two nodes show what one pod's fate does to the next.
const FEW_NODES: usize = 2;
const FEW_TRIALS: usize = 2;
/// The search for its victims costs as much as moving this many pods.
const WORK_OF_PREEMPTION: usize = 40;

/// A cluster from which scenarios are played. The workloads that come from manifests have been rolled out in it.
#[derive(Clone)]
pub struct Start(World);

/// One way to play a scenario.
#[derive(Clone, Debug)]
pub struct Trial {
    /// What is done, and in which order.
    pub scenario: Scenario,
    pub(crate) tie_break: TieBreak,
}

/// How much of a run is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// All of it, so that every troubled pod is found.
    Whole,
    /// Only enough to see that it goes badly.
    UntilHopeless,
}

/// How much of a scenario is played to try a remedy. By default it is all of it, in every way.
#[derive(Clone, Copy, Default)]
pub struct Extent<'a> {
    /// If there are any, only a few nodes with pods of these owners are emptied, in a few ways.
    pub owners: &'a [OwnerRef],
    /// Only the trial at this position, counted round and round.
    pub trial: Option<usize>,
}

impl Extent<'_> {
    /// Those of a scenario's nodes that are emptied.
    pub fn nodes(self, state: &State, all: &[Name]) -> Vec<Name> {
        if self.owners.is_empty() {
            return all.into();
        }
        let is_asked = |pod: &Arc<Pod>| is_of(self.owners, state, pod);
        let has_pod = |name: &&Name| state.node_named(name).is_some_and(|node| node.pods.iter().any(is_asked));
        all.iter().filter(has_pod).take(FEW_NODES).cloned().collect()
    }

    fn trials(self, all: &[Trial]) -> &[Trial] {
        let first = self.trial.unwrap_or_default() % all.len().max(1);
        let count = match self.trial {
            Some(_) => 1,
            None if self.owners.is_empty() => all.len(),
            None => FEW_TRIALS,
        };
        &all[first..all.len().min(first + count)]
    }
}

/// Whether a pod is of one of the owners.
pub(super) fn is_of(owners: &[OwnerRef], state: &State, pod: &Pod) -> bool {
    owners.iter().any(|owner| owner.namespace == *pod.namespace()) && owners.contains(&state.cluster().owner_of(pod))
}

/// What makes one run worse than another.
#[derive(Clone, Copy)]
pub enum Gravity {
    /// That a pod blocks, and then that one is stranded or never ready, however many.
    Kind,
    /// That a pod blocks, then how many pods are in trouble, and then how many owners are down.
    Count,
}

/// The runs of one scenario. There is at least one.
pub struct Rehearsal {
    /// In the order of their trials.
    pub runs: Vec<Outcome>,
    /// The position of the first of the worst.
    pub worst: usize,
    /// The position of the first of the best.
    pub best: usize,
}

impl Start {
    /// The cluster as it is.
    pub fn new(state: &State) -> Self {
        Self(World::new(rolled_out(state)))
    }

    /// The same after a remedy. That takes a while, in which waiting pods take whatever room it makes, also on a node
    /// that is to be emptied.
    pub fn after_remedy(state: &State) -> Self {
        let Self(mut meantime) = Self::new(state);
        if !meantime.retry_backlog() {
            return Self(meantime);
        }
        meantime.settle();
        let mut world = World::new(meantime.state);
        world.queue.preemptions = meantime.queue.preemptions;
        Self(world)
    }

    /// Cordons some nodes, if any, and then lets the waiting pods take what room there is. No run then has to.
    #[must_use]
    pub fn with_cordons(mut self, nodes: &[Name]) -> Self {
        self.0.cordon(nodes);
        self.0.retry_backlog();
        self.0.provision_backlog();
        self
    }

    /// The cluster.
    pub fn state(&self) -> &State {
        &self.0.state
    }

    /// Plays every trial, and finds the worst.
    pub fn play_worst(&self, trials: &[Trial], gravity: Gravity, effort: Effort) -> Rehearsal {
        let mut runs: Vec<_> = trials.par_iter().map(|trial| self.play(trial, effort, false)).collect();
        if runs.is_empty() {
            runs.push(Outcome::default());
        }
        Rehearsal {
            worst: runs.iter().position_min_by_key(|run| Reverse(gravity.of(run))).unwrap_or_default(),
            best: runs.iter().position_min_by_key(|run| gravity.of(run)).unwrap_or_default(),
            runs,
        }
    }

    /// The worst run of some of the trials.
    pub fn play_extent(&self, trials: &[Trial], gravity: Gravity, extent: Extent<'_>) -> Outcome {
        let worst = self.play_worst(extent.trials(trials), gravity, Effort::Whole).into_worst();
        Outcome { work: worst.work + WORK_OF_PREEMPTION * self.0.queue.preemptions, ..worst }
    }

    /// The worst run again, but with pods that are not ready today never getting ready. `None` if it has no such pod.
    pub fn play_pessimistic(&self, trials: &[Trial], rehearsal: &Rehearsal) -> Option<Outcome> {
        let trial = trials.get(rehearsal.worst)?;
        if rehearsal.worst().relies_on_unready { Some(self.play(trial, Effort::Whole, true)) } else { None }
    }

    fn play(&self, Trial { scenario, tie_break }: &Trial, effort: Effort, unready_stays: bool) -> Outcome {
        let mut world = self.0.clone();
        world.conditions = Conditions {
            tie_break: *tie_break,
            unready_stays,
            other_cordon: scenario.other_cordon.clone(),
            settings: scenario.settings.clone(),
            nodes: scenario.batches().concat(),
            keeps_disks: scenario.keeps_disks,
            followed: scenario.followed.clone(),
            is_drift: scenario.actions.iter().any(|action| matches!(action, Action::Replace(_))),
        };
        // The nodes for the pods that wait today were ordered before the zone was closed.
        world.scaling.coming.retain(|launch| scenario.closed_zone != Some(launch.new.template.zone()));
        world.scaling.autoscalers.close(&scenario.closed_groups, scenario.closed_zone.as_ref());
        let launches = scenario
            .actions
            .iter()
            .filter_map(|action| if let Action::Launch(nodes) = action { Some(nodes) } else { None });
        if let Some(record) =
            TrackRecord::before(&world.state, launches.flatten().map(|(_, template)| &template.labels))
        {
            world.kubelets.record = record.into();
        }
        for action in &scenario.actions {
            if effort == Effort::UntilHopeless
                && matches!(action, Action::Drain { .. } | Action::Replace(_))
                && world.drain.batches.iter().filter(|batch| !batch.drains).count() >= HOPELESS
            {
                return Outcome { is_hopeless: true, ..world.finish() };
            }
            world.take(action);
        }
        world.finish()
    }
}

impl Gravity {
    /// Higher for worse news.
    fn of(self, run: &Outcome) -> (bool, usize, usize) {
        let blocks = !run.blocking.is_empty();
        match self {
            Self::Kind => (blocks, usize::from(run.troubled_pods() > run.blocking.len()), 0),
            Self::Count => (blocks, run.troubled_pods(), run.outages.len()),
        }
    }
}

impl Rehearsal {
    /// The run to be told.
    pub fn worst(&self) -> &Outcome {
        &self.runs[self.worst]
    }

    /// The same, without the others.
    pub fn into_worst(mut self) -> Outcome {
        Outcome { work: self.work(), trial: self.worst, ..self.runs.swap_remove(self.worst) }
    }

    /// See [`Outcome::work`].
    pub fn work(&self) -> usize {
        self.runs.iter().map(|run| run.work).sum()
    }

    /// Whether some run brings another kind of news than the worst.
    pub fn depends_on_order(&self) -> bool {
        !self.runs.iter().map(|run| Gravity::Kind.of(run)).all_equal()
    }
}
