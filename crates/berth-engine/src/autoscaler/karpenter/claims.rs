//! Nodes that Karpenter has asked for already: those on their way, and those that failed to come.

use std::sync::Arc;

use berth_model::api::{Event, NodeClaim, NodeStatus, Scaling, TimedCondition, label};
use berth_model::{Cluster, Kind, Name};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashMap;

use super::narrow::Demand;
use super::pool::{Pool, Stock};
use super::requirements::Requirements;
use super::usage::{has_stand_in, starting_claims};
use crate::autoscaler::decision::{Failure, NewNode};
use crate::schedule::{Amounts, State};

/// How long each stage of a launch may take, from the claim's creation, before it counts as stuck.
const STAGES: [(&str, SignedDuration); 3] = [
    (TimedCondition::LAUNCHED, SignedDuration::from_mins(5)),
    (TimedCondition::REGISTERED, SignedDuration::from_mins(10)),
    (TimedCondition::INITIALIZED, SignedDuration::from_mins(15)),
];

/// The reason of a stage that has not been tried, and so has not failed.
const AWAITING: &str = "AwaitingReconciliation";

/// The stage that the claim's launch has failed in, or has taken too long for.
fn stuck_stage(claim: &NodeClaim, now: Option<Timestamp>) -> Option<&TimedCondition> {
    let (kind, patience) = STAGES.into_iter().find(|(kind, _)| !claim.is(kind))?;
    let condition = claim.condition(kind)?;
    let has_failed = kind == TimedCondition::LAUNCHED && !condition.reason.is_empty() && condition.reason != AWAITING;
    let age = now.zip(claim.metadata.creation_timestamp).map(|(now, created)| now.duration_since(created));
    if has_failed || age.is_some_and(|age| age > patience) { Some(condition) } else { None }
}

/// What shows that no launch of the pool gives a node, whichever pod it is for.
pub(super) fn lasting_failure(cluster: &Cluster, pool: &Pool) -> Option<Failure> {
    let claims = || cluster.all::<NodeClaim>().filter(|claim| claim.pool() == Some(pool.name()));
    // A node that came up later shows that the cause has passed.
    let last_good = claims().filter(|claim| claim.is(TimedCondition::INITIALIZED));
    let last_good = last_good.filter_map(|claim| claim.metadata.creation_timestamp).max();
    let newer =
        claims().filter(|claim| !claim.metadata.is_terminating() && claim.metadata.creation_timestamp >= last_good);
    for claim in newer {
        if let Some(stage) = stuck_stage(claim, cluster.time()) {
            return Some(Failure::Claim(claim.clone(), Box::new(stage.clone())));
        }
    }

    let health = pool.object.condition(TimedCondition::REGISTRATION_HEALTHY);
    health.filter(|health| health.is_false()).map(|health| Failure::Condition(Box::new(health.clone())))
}

/// The newest refusal of the cloud. Karpenter deletes the claim then, so only the Event is left.
pub(super) fn refused_launch(state: &State, pool: &Pool) -> Option<Arc<Event>> {
    let is_of_pool = |event: &Event| {
        let subject = &event.involved_object;
        subject.kind == Kind::NodeClaim.name()
            && subject.name.rsplit_once('-').is_some_and(|(start, _)| start == pool.name())
    };
    let failures = state
        .evidence()
        .last_scaling_events()
        .filter(|event| is_of_pool(event) && event.scaling() == Some(Scaling::ClaimFailed));
    failures.max_by_key(|event| (event.time(), &event.metadata.name)).cloned()
}

/// The claims of each pool that have a machine, and whose node takes no pods yet.
pub(super) fn under_way(state: &State) -> FxHashMap<Name, Vec<Arc<NodeClaim>>> {
    let launched = starting_claims(state.cluster())
        .filter(|claim| claim.is(TimedCondition::LAUNCHED) && !has_stand_in(state, claim));
    let coming = launched.filter(|claim| stuck_stage(claim, state.cluster().time()).is_none());
    coming.filter_map(|claim| Some((claim.pool()?.clone(), claim.clone()))).into_group_map().into_iter().collect()
}

impl Pool {
    /// The node of a claim that is under way, if it suits the pod.
    pub fn coming(
        &self,
        state: &State,
        stock: &Stock,
        claim: &NodeClaim,
        demand: &Demand<'_>,
        wanted: &Requirements,
    ) -> Option<NewNode> {
        let (labels, pod) = (&claim.metadata.labels, &demand.relaxed.pod);
        let is_tolerated = claim.spec.taints.iter().all(|taint| !taint.is_hard() || pod.spec.tolerates(taint));
        let mut offered = Requirements::of_labels(labels);
        if !is_tolerated || self.conflict(&offered, wanted).is_some() {
            return None;
        }

        let offer = stock.offers.iter().find(|offer| Some(&offer.machine.name) == labels.get(label::INSTANCE_TYPE))?;
        // A node that has joined may hold pods that tolerate its startup taints.
        let held = state.node_named(&claim.status.node_name).map(|node| &node.requested);
        let allocatable = Amounts::from(&claim.status.allocatable);
        if ![&offer.overhead].into_iter().chain(held).all(|taken| demand.amounts.fits_beside(taken, &allocatable)) {
            return None;
        }

        offered.add_all(wanted);

        let mut node = self.node(stock, &offered, &offer.machine);
        labels.iter().for_each(|(key, value)| node.template.labels.insert(key.clone(), value.clone()));
        node.template.taints.clone_from(&claim.spec.taints);
        node.template.status = NodeStatus {
            capacity: claim.status.capacity.clone(),
            allocatable: claim.status.allocatable.clone(),
            ..NodeStatus::default()
        };
        Some(NewNode { is_estimate: false, under_way: Some(claim.name().clone()), ..node })
    }
}
