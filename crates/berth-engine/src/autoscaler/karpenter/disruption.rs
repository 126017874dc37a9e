//! Why Karpenter does not remove or replace a node, or does not finish doing so.

use std::sync::Arc;

use berth_model::api::{
    Condition, ConsolidationPolicy, DisruptionReason, NodeClaim, NodePool, Scaling, TimedCondition, annotation,
};
use berth_model::{Cluster, Kind, ObjectRef};
use jiff::{SignedDuration, Timestamp};

use super::budgets::allowance;
use super::launch::Karpenter;
use super::protection::{is_drained, pod_holds};
use super::relocation::{Relocation, Terms};
use super::usage::is_leaving;
use crate::autoscaler::decision::{Doubt, Limit, Refusal};
use crate::autoscaler::relocate::movable;
use crate::autoscaler::removal::{Hold, Method, PodHold, Removal};
use crate::schedule::{NodeInfo, State};

/// The claim that a node was launched for.
fn claim_of<'a>(cluster: &'a Cluster, node: &str) -> Option<&'a Arc<NodeClaim>> {
    cluster.all::<NodeClaim>().find(|claim| claim.status.node_name == node)
}

fn after(start: Option<Timestamp>, period: Option<SignedDuration>) -> Option<Timestamp> {
    start?.checked_add(period?).ok()
}

impl Karpenter {
    /// What keeps it from replacing any node of the pool, apart from the pool's budgets.
    pub fn pool_holds(&self, state: &State, pool: &NodePool) -> Vec<Hold> {
        (!self.setup.is_running).then_some(Hold::NotRunning).into_iter().chain(static_hold(state, pool)).collect()
    }

    /// Everything that keeps the node. `None` if it belongs to no pool.
    pub fn removal(&self, state: &State, node: &NodeInfo) -> Option<Removal> {
        let (cluster, name) = (state.cluster(), node.labels().get(NodePool::LABEL)?);
        let (pool, claim) = (self.setup.pools.iter().find(|pool| pool.name() == name), claim_of(cluster, node.name()));
        let mut removal =
            Removal { group: pool.map(|pool| pool.group.clone()), pods: pod_holds(state, node), ..Removal::default() };
        if !self.setup.is_running {
            removal.holds.push(Hold::NotRunning);
        }

        let grace = claim.and_then(|claim| claim.spec.termination_grace_period.duration());
        if let Some(since) = deletion_time(cluster, node, claim.map(Arc::as_ref)) {
            removal.method = Some(Method::Deleting);
            removal.deadline = after(Some(since), grace);
            removal.pods.retain(|(pod, _)| is_drained(pod));
            if grace.is_some() {
                removal.overruled = std::mem::take(&mut removal.pods);
            }
            return Some(removal);
        }

        let Some(pool) = pool.map(|pool| &pool.object) else {
            return Some(Removal { holds: vec![Hold::Unmanaged], ..Removal::default() });
        };
        match claim {
            Some(claim) if !claim.is(TimedCondition::INITIALIZED) => removal.holds.push(Hold::Uninitialized),
            Some(_) => {}
            None if cluster.all::<NodeClaim>().next().is_some() => {
                return Some(Removal { holds: vec![Hold::Unmanaged], ..Removal::default() });
            }
            None => removal.doubts.push(Doubt::Unread(Kind::NodeClaim)),
        }
        if node.node.metadata.annotations.get(annotation::DO_NOT_DISRUPT).is_some_and(|value| value == "true") {
            removal.holds.push(Hold::Annotated(annotation::DO_NOT_DISRUPT));
        }

        // The first method that has work acts, so the node stays only if each that applies is held.
        let is_empty = movable(node).is_empty();
        let is_drifted = claim.is_some_and(|claim| claim.is(TimedCondition::DRIFTED));
        let by = |method| {
            self.by_method(
                state,
                node,
                pool,
                claim.map(Arc::as_ref),
                Removal { method: Some(method), ..removal.clone() },
            )
        };
        let consolidation = || by(if is_empty { Method::Empty } else { Method::Underutilized });
        if !is_drifted {
            return Some(consolidation());
        }
        let drift = by(Method::Drifted);
        if drift.is_removable() == Some(true) {
            return Some(drift);
        }
        Some(Some(consolidation()).filter(|other| other.is_removable() == Some(true)).unwrap_or(drift))
    }

    fn by_method(
        &self,
        state: &State,
        node: &NodeInfo,
        pool: &NodePool,
        claim: Option<&NodeClaim>,
        mut removal: Removal,
    ) -> Removal {
        let reason = match removal.method {
            Some(Method::Drifted) => DisruptionReason::Drifted,
            Some(Method::Empty) => DisruptionReason::Empty,
            _ => DisruptionReason::Underutilized,
        };
        let has_grace = claim.is_some_and(|claim| claim.spec.termination_grace_period.duration().is_some());
        if reason != DisruptionReason::Drifted {
            removal.holds.extend(consolidation_holds(state.cluster(), pool, claim, reason));
        } else if has_grace {
            removal.overruled = std::mem::take(&mut removal.pods);
        }
        // A node that is marked has its share of the budget already.
        let spent = allowance(state, pool, reason).filter(|allowance| allowance.left() == 0 && !is_leaving(node));
        removal.holds.extend(spent.map(|allowance| Hold::Budget(Box::new(allowance))));

        // A static pool replaces a node by its like.
        if pool.spec.replicas.is_none() {
            let terms = Terms {
                has_grace: reason == DisruptionReason::Drifted && has_grace,
                ..destinations(state.cluster(), reason)
            };
            let Relocation { launches, holds } = self.relocate(state, node, &terms);
            // A pod for which a pool cannot be judged may well get a node.
            for (pod, hold) in holds {
                match &hold {
                    PodHold::NoPlace(found) if found.scale_up.launching().is_none() => {
                        removal.doubts.extend(found.scale_up.all_doubts());
                    }
                    _ => removal.pods.push((pod, hold)),
                }
            }
            removal.replacements = launches;
        } else if reason == DisruptionReason::Drifted {
            removal.holds.extend(static_hold(state, pool));
        }
        if reason == DisruptionReason::Underutilized {
            weigh_saving(state, node, pool, &mut removal);
        }
        removal
    }
}

/// What keeps a pool of fixed size from launching a node before it drains one.
fn static_hold(state: &State, pool: &NodePool) -> Option<Hold> {
    let used = i64::from(pool.spec.replicas?);
    let used = used.max(state.index().topology(NodePool::LABEL).members(pool.name()).len().try_into().ok()?);
    let limit = pool.spec.limits.get(Limit::NODES).map(|most| Limit {
        is_cluster_wide: false,
        resource: Limit::NODES.into(),
        used,
        most: most.value(),
        needed: 1,
    });
    let unready = pool
        .condition(Condition::READY)
        .filter(|ready| !ready.is_true())
        .map(|ready| Refusal::NotReady(Box::new(ready.clone())));
    unready.or(limit.filter(Limit::is_passed).map(Refusal::AtLimit)).map(Hold::NoReplacement)
}

/// The nodes that Karpenter does not move pods to yet.
fn destinations(cluster: &Cluster, reason: DisruptionReason) -> Terms {
    let mut terms = Terms::default();
    for claim in cluster.all::<NodeClaim>() {
        let period = claim
            .pool()
            .and_then(|pool| cluster.get::<NodePool>(pool))
            .and_then(|pool| pool.spec.disruption.consolidate_after.duration());
        let is_settling = settled_at(claim, period).zip(cluster.time()).is_some_and(|(settled, now)| now < settled);
        if !claim.is(TimedCondition::INITIALIZED) {
            terms.uninitialized.push(claim.status.node_name.clone());
        } else if is_settling && reason != DisruptionReason::Drifted {
            terms.settling.push(claim.status.node_name.clone());
        }
    }
    terms
}

/// When `period` has passed since a pod last came to the claim's node or left it.
fn settled_at(claim: &NodeClaim, period: Option<SignedDuration>) -> Option<Timestamp> {
    let initialized = claim.condition(TimedCondition::INITIALIZED).and_then(|condition| condition.last_transition_time);
    after(claim.status.last_pod_event_time.or(initialized), period)
}

/// When the node's deletion began: by hand, by a disruption, or because it expired.
fn deletion_time(cluster: &Cluster, node: &NodeInfo, claim: Option<&NodeClaim>) -> Option<Timestamp> {
    let expiry = claim.and_then(|claim| after(claim.metadata.creation_timestamp, claim.spec.expire_after.duration()));
    let expired = expiry.filter(|expiry| cluster.time().is_some_and(|now| *expiry <= now));
    claim.and_then(|claim| claim.metadata.deletion_timestamp).or(node.node.metadata.deletion_timestamp).or(expired)
}

fn consolidation_holds(
    cluster: &Cluster,
    pool: &NodePool,
    claim: Option<&NodeClaim>,
    reason: DisruptionReason,
) -> Vec<Hold> {
    let disruption = &pool.spec.disruption;
    if pool.spec.replicas.is_some() {
        return vec![Hold::Static];
    }

    let mut holds = Vec::new();
    if reason == DisruptionReason::Underutilized && disruption.consolidation_policy == ConsolidationPolicy::WhenEmpty {
        holds.push(Hold::OnlyWhenEmpty);
    }
    if disruption.consolidate_after.is_never() {
        holds.push(Hold::Never);
    } else if let Some(claim) = claim {
        let until = settled_at(claim, Some(disruption.consolidate_after.duration().unwrap_or_default()));
        let is_over = until.zip(cluster.time()).is_some_and(|(until, now)| until <= now);
        // The condition says nothing about a pool that has been edited since.
        let is_settled =
            if pool.is_from_manifest() && until.is_some() { is_over } else { claim.is(TimedCondition::CONSOLIDATABLE) };
        if !is_settled {
            holds.push(Hold::Settling(if is_over { None } else { until }));
        }
    }
    holds
}

/// Consolidation must save money. Only a node that goes without a replacement is sure to.
fn weigh_saving(state: &State, node: &NodeInfo, pool: &NodePool, removal: &mut Removal) {
    let is_plain = pool.spec.disruption.consolidation_policy == ConsolidationPolicy::WhenEmptyOrUnderutilized;
    let said = state.evidence().last_scaling_event(&ObjectRef::new(Kind::Node, &node.node.metadata));
    let said = said.filter(|event| event.scaling() == Some(Scaling::NothingCheaper));
    match (removal.replacements.len(), said) {
        (0, _) if is_plain => {}
        (1, Some(event)) => removal.holds.push(Hold::NothingCheaper(event.clone())),
        (0 | 1, _) => removal.doubts.push(Doubt::Prices),
        (count, _) => removal.holds.push(Hold::Replacements(count)),
    }
}
