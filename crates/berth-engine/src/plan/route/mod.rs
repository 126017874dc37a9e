//! What would happen if every pod were created again with routing on.

mod pool;
mod recreation;

use std::collections::HashSet;
use std::sync::Arc;

use berth_model::api::Pod;
use berth_model::{Kind, Name, OwnerRef, PodRef};
use itertools::Itertools;
use pool::GrowingPool;
pub use pool::PoolNodes;
use recreation::Recreation;

use crate::autoscaler::{Autoscalers, Launch, Provisioned, ScaleUp};
use crate::caveat::{self, Caveats, Subject};
use crate::rollout::DaemonProbe;
use crate::route::{Decision, Exemption, Installation, Missing, Mode, Routing, routed_in};
use crate::schedule::{Cycle, NodeId, State};
use crate::scope::Scope;
use crate::simulation::Unplaced;

/// What routing would do.
pub struct RoutePlan {
    /// The owners in scope whose pods lack resources.
    pub owners: Vec<Undeclared>,
    /// The pool as it is.
    pub pool: PoolNodes,
    /// How many more nodes it needs: one wherever a routed pod lacks only room.
    pub added_nodes: usize,
    /// The node on which those were modelled.
    pub new_nodes_like: Option<Name>,
    /// DaemonSets that select the pool's nodes but do not tolerate its taint.
    pub missing_daemon_sets: Vec<OwnerRef>,
    /// Owners that declare everything and could still land in the pool.
    pub intruders: Vec<OwnerRef>,
    /// The pods in scope that the installed routing should have routed, and did not.
    pub slipped: Vec<PodRef>,
    /// What all that rests on.
    pub caveats: Caveats,
    /// The nodes that an autoscaler would launch for the routed pods.
    pub launched: Vec<Launch>,
}

/// An owner whose pods lack resources.
pub struct Undeclared {
    /// The owner.
    pub owner: OwnerRef,
    /// What its pods lack.
    pub missing: Missing,
    /// How many pods it has.
    pub pods: usize,
    /// How many of them were routed when they were created.
    pub routed_pods: usize,
    /// How many of them would find no node, although they would without routing.
    pub stranded_pods: usize,
    /// What becomes of it.
    pub fate: Fate,
    /// One of its stranded pods, with why no autoscaler launches a node for it.
    pub unserved: Option<(Arc<Pod>, Arc<ScaleUp>)>,
}

/// What routing does to an owner.
pub enum Fate {
    /// Its pods go to the pool.
    Routed,
    /// It is left alone.
    Exempt(Exemption),
    /// Some of its pods are stranded, only because the pool has no nodes.
    PoolIsEmpty,
    /// Some are stranded, like this one.
    Stranded(Unplaced),
    /// The pool has no nodes, and this pod would not fit on a new one either.
    StrandedInNewPool(Unplaced),
}

/// Previews routing. Every namespace competes for the pool; `scope` narrows only what is reported.
pub fn rehearse(state: &State, routing: &Routing, installed: Option<&Installation>, scope: &Scope) -> RoutePlan {
    // Audit moves nothing, and is only the way to enforce.
    let mode = if routing.mode == Mode::Audit { Mode::Enforce } else { routing.mode };
    let routing = &Routing { mode, ..routing.clone() };
    let pool = PoolNodes::of(state, &routing.pool);
    let mut growing = GrowingPool::new(state, &routing.pool);
    let autoscalers = Autoscalers::of(state);
    let mut state = state.clone();
    let all = recreation::of_every_owner(&mut state);
    let cluster = state.cluster().clone();
    let in_scope = |owned: &Recreation| owned.pods.iter().any(|(_, pod)| scope.includes_pod(&cluster, pod));
    let (missing_daemon_sets, intruders) =
        neighbours(&state, routing, &pool, &growing, all.iter().filter(|owned| in_scope(owned)));

    let mut moved = all.iter().filter_map(|owned| Some((owned, route(&mut state, routing, owned)?))).collect_vec();
    let waiting = moved.iter().flat_map(|(_, (_, stranded))| stranded).cloned().map(Arc::new).collect_vec();
    let provisioned =
        if autoscalers.is_empty() { Provisioned::default() } else { autoscalers.provision(&mut state, &waiting) };
    let served: HashSet<_> = provisioned.launches.iter().flat_map(|launch| &launch.pods).map(|pod| pod.key()).collect();
    for (_, (undeclared, stranded)) in &mut moved {
        stranded.retain(|pod| !served.contains(&pod.key()));
        undeclared.stranded_pods = stranded.len();
        undeclared.unserved =
            stranded.first().and_then(|pod| Some((Arc::new(pod.clone()), provisioned.answer_for(pod)?.clone())));
    }

    let (routed, mut grown) = (Arc::new(state.clone()), state);
    let (mut owners, mut samples) = (Vec::new(), Vec::new());
    for (owned, (mut undeclared, stranded)) in moved {
        // Replicas are alike, so if a new node does not help one, it helps none of the rest.
        let hopeless = stranded.iter().find(|pod| !growing.make_room(&mut grown, pod));
        if !in_scope(owned) {
            continue;
        }
        if matches!(undeclared.fate, Fate::Routed) {
            samples.extend(owned.pods.first().map(|(_, new)| new));
        }
        if let Some(pod) = hopeless.or(stranded.first()) {
            let unplaced = |state| Unplaced { state, pod: Arc::new(pod.clone()) };
            undeclared.fate = match (pool.labelled.is_empty(), hopeless.and_then(|_| growing.with_one_more(&grown))) {
                (false, _) => Fate::Stranded(unplaced(routed.clone())),
                (true, Some((larger, _))) => Fate::StrandedInNewPool(unplaced(Arc::new(larger))),
                (true, None) => Fate::PoolIsEmpty,
            };
        }
        owners.push(undeclared);
    }
    let mut caveats = caveat::gather(&routed, Subject::Routing(&samples));
    caveats.add_scaling(provisioned.launches.iter().map(|launch| &launch.new), provisioned.all_doubts());
    RoutePlan {
        owners,
        pool,
        added_nodes: growing.added,
        new_nodes_like: if growing.added > 0 { growing.model() } else { None },
        missing_daemon_sets,
        intruders,
        slipped: all.iter().filter(|owned| in_scope(owned)).flat_map(|owned| slipped(owned, installed)).collect(),
        caveats,
        launched: provisioned.launches,
    }
}

/// Replaces each of an owner's pods by its routed successor, and gives those that are stranded. `None` if it declares
/// everything.
fn route(state: &mut State, routing: &Routing, owned: &Recreation) -> Option<(Undeclared, Vec<Pod>)> {
    let decisions = owned.pods.iter().map(|(_, pod)| routing.decide(pod)).collect_vec();
    let is_routed = |decision: &&Decision| matches!(decision, Decision::Route(_));
    let undeclared = || decisions.iter().find(|decision| **decision != Decision::Declared);
    let (missing, fate) = match decisions.iter().find(is_routed).or_else(undeclared)? {
        Decision::Route(missing) => (missing.clone(), Fate::Routed),
        Decision::Exempt(missing, exemption) => (missing.clone(), Fate::Exempt(exemption.clone())),
        Decision::Declared => return None,
    };
    let mut stranded = Vec::new();
    for ((old, new), decision) in owned.pods.iter().zip(&decisions).filter(|(_, decision)| is_routed(decision)) {
        if let Some(old) = old {
            state.remove_pod(old);
        }
        let routed = routing.apply(new, decision);
        if state.nodes().len() == 0 || state.schedule(&routed).is_some() {
            continue;
        }
        let has_node = old.as_ref().is_some_and(|old| !old.node_name.is_empty());
        if has_node || !Cycle::new(state, new).feasible_nodes().is_clear() {
            stranded.push(routed);
        }
    }
    let owner = owned.owner.reference.clone();
    let existing = owned.pods.iter().filter_map(|(old, _)| old.as_deref());
    let routed_pods = existing.filter(|pod| routed_in(pod).is_some_and(|mode| mode != Mode::Audit)).count();
    let (pods, stranded_pods) = (owned.pods.len(), stranded.len());
    Some((Undeclared { owner, missing, pods, routed_pods, stranded_pods, fate, unserved: None }, stranded))
}

fn slipped(owned: &Recreation, installed: Option<&Installation>) -> Vec<PodRef> {
    let Some(installed) = installed else { return vec![] };
    let existing = owned.pods.iter().filter_map(|(old, new)| Some((old.as_deref()?, &new.node_name)));
    existing.filter(|(pod, named_node)| installed.has_missed(pod, named_node)).map(|(pod, _)| pod.reference()).collect()
}

/// The DaemonSets that the pool would lack, and the declared owners that could enter it.
fn neighbours<'a>(
    state: &State,
    routing: &Routing,
    pool: &PoolNodes,
    growing: &GrowingPool,
    owners: impl Iterator<Item = &'a Recreation>,
) -> (Vec<OwnerRef>, Vec<OwnerRef>) {
    let mut state = state.clone();
    let mut nodes: Vec<NodeId> = pool.labelled.iter().filter_map(|name| state.index().id(name)).collect();
    if nodes.is_empty()
        && let Some((larger, node)) = growing.with_one_more(&state)
    {
        state = larger;
        nodes.push(node);
    }
    let taint = routing.pool.to_taint();
    let (mut daemon_sets, mut intruders) = (Vec::new(), Vec::new());
    for Recreation { owner, pods } in owners {
        let Some((_, pod)) = pods.first() else { continue };
        if owner.reference.workload().is_some_and(|workload| workload.kind.acts_as() == Kind::DaemonSet) {
            let Some(probe) = owner.workload.as_deref().map(DaemonProbe::new) else { continue };
            let is_kept_out = taint.is_hard() && !probe.0.spec.tolerates(&taint);
            if is_kept_out && probe.selected(&state).any(|node| nodes.contains(&node.id)) {
                daemon_sets.push(owner.reference.clone());
            }
        } else if routing.decide(pod) == Decision::Declared && pod.node_name.is_empty() && !pod.is_mirror() {
            let selected = state.index().selected_by(&pod.spec);
            if nodes.iter().any(|id| selected.contains(*id) && state.node(*id).untolerated_taints(pod).next().is_none())
            {
                intruders.push(owner.reference.clone());
            }
        }
    }
    (daemon_sets, intruders)
}
