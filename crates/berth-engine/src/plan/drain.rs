//! The rehearsal of a drain: every node is cordoned, and then they are emptied in turn.

use std::sync::Arc;

use berth_model::Name;
use berth_model::api::Pod;

use crate::caveat::{self, Caveats, Subject};
use crate::evict::{DrainPolicy, DrainSettings};
use crate::owner::{KnownOperator, Owner};
use crate::schedule::State;
use crate::simulation::{Action, Effort, Extent, Gravity, Outcome, Scenario, Start, Trial, movable_pods};
use crate::tie_break::TieBreak;

/// A drain is played as often as moves about this many pods, but within [`RUNS`].
const EFFORT: usize = 3000;
const RUNS: (usize, usize) = (2, 16);

/// How a drain would go.
pub struct DrainPlan {
    /// The worst of the runs. The plain run is told unless another brings a worse kind of news.
    pub outcome: Outcome,
    /// Whether other runs went better.
    pub depends_on_order: bool,
    /// What that rests on.
    pub caveats: Caveats,
}

/// The order in which nodes are emptied. A careful drain takes those with a primary last, so that each has a replica
/// elsewhere to hand over to.
pub fn in_order(state: &State, mut nodes: Vec<Name>, policy: DrainPolicy) -> Vec<Name> {
    if policy != DrainPolicy::Kubectl {
        nodes.sort_by_cached_key(|name| primaries_on(state, name).next().is_some());
    }
    nodes
}

/// A primary whose node comes before a replica's. If the nodes are cordoned in this order, its operator may begin to
/// switch over to that replica, which must then stay until it has taken over.
pub fn primary_before_replica<'a>(state: &'a State, nodes: &[Name]) -> Option<&'a Arc<Pod>> {
    nodes.iter().enumerate().find_map(|(position, name)| {
        primaries_on(state, name).find(|primary| {
            let replicas = Owner::of(state.cluster(), primary).replicas(state);
            replicas.iter().any(|replica| nodes[position + 1..].contains(&replica.node_name))
        })
    })
}

fn primaries_on<'a>(state: &'a State, node: &Name) -> impl Iterator<Item = &'a Arc<Pod>> + use<'a> {
    let pods = state.node_named(node).into_iter().flat_map(|node| &node.pods);
    pods.filter(|pod| KnownOperator::of(pod).is_some_and(|operator| operator.is_primary(pod)))
}

/// Rehearses a drain.
pub fn rehearse(state: &State, nodes: &[Name], settings: &DrainSettings) -> DrainPlan {
    let start = Start::new(state).with_cordons(nodes);
    let trials = trials(&start, nodes, settings);
    let rehearsal = start.play_worst(&trials, Gravity::Kind, Effort::Whole);
    let pessimistic = start.play_pessimistic(&trials, &rehearsal);
    let subject = Subject::Drain { nodes, settings, outcome: rehearsal.worst(), pessimistic: pessimistic.as_ref() };
    DrainPlan {
        caveats: caveat::gather(start.state(), subject),
        depends_on_order: rehearsal.depends_on_order(),
        outcome: rehearsal.into_worst(),
    }
}

/// Only the worst run, from any start. All the nodes are cordoned, whatever the extent.
pub fn worst_from(start: Start, nodes: &[Name], settings: &DrainSettings, extent: Extent<'_>) -> Outcome {
    let start = start.with_cordons(nodes);
    let trials = trials(&start, &extent.nodes(start.state(), nodes), settings);
    Outcome { leaving: nodes.iter().cloned().collect(), ..start.play_extent(&trials, Gravity::Kind, extent) }
}

fn trials(start: &Start, nodes: &[Name], settings: &DrainSettings) -> Vec<Trial> {
    let actions = nodes.chunks(settings.batch).map(|batch| Action::Drain { nodes: batch.into(), limit: None });
    let scenario = Scenario { actions: actions.collect(), settings: settings.clone(), ..Scenario::default() };
    let runs = (EFFORT / movable_pods(start.state(), nodes).max(1)).clamp(RUNS.0, RUNS.1);
    TieBreak::all().take(runs).map(|tie_break| Trial { scenario: scenario.clone(), tie_break }).collect()
}
