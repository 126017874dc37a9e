//! What a count of replicas alone would hide.

use std::sync::Arc;

use berth_model::api::{AccessMode, PersistentVolumeClaim, Workload};
use berth_model::{Coverage, Kind, Name};
use itertools::Itertools;

use super::{Caveat, Caveats, of_kinds};
use crate::rollout::{DaemonProbe, Rollout, active_pods, update_limits};
use crate::schedule::State;
use crate::simulation::Unplaced;

/// How many of the taints that keep a DaemonSet off nodes are named.
const TAINTS_NAMED: usize = 3;

pub(super) fn add(caveats: &mut Caveats, state: &State, workload: &Workload, rollout: &Rollout) {
    let between = match workload.kind {
        Kind::Deployment | Kind::Rollout => Some(Kind::ReplicaSet),
        Kind::CronJob => Some(Kind::Job),
        _ => None,
    };
    *caveats = of_kinds(state.cluster(), [Kind::Pod].into_iter().chain(between));
    of_progress(caveats, state, workload, rollout);
    of_nodes(caveats, state, workload);
    if rollout.unstarted.is_empty() {
        of_shared_claims(caveats, workload, rollout);
    }
    if workload.spec.paused {
        caveats.push(Caveat::Paused);
    } else if workload.spec.suspend {
        caveats.push(Caveat::Suspended);
    }
    if let Some(failure) = workload.condition(Workload::REPLICA_FAILURE)
        && (failure.message.is_empty() || workload.is_edited() == Some(true))
        && rollout.stuck.is_empty()
        && rollout.running < rollout.desired
    {
        caveats.push(Caveat::ReplicaFailure(failure.reason.clone()));
    }
}

/// Where the controller stops short of the present template.
fn of_progress(caveats: &mut Caveats, state: &State, workload: &Workload, rollout: &Rollout) {
    let untried = rollout.desired.saturating_sub(rollout.fitting() + rollout.stuck.len());
    if rollout.outdated > 0 {
        let limits = if workload.kind.acts_as() == Kind::Deployment { Some(update_limits(workload)) } else { None };
        caveats.push(Caveat::RolloutStalls { outdated: rollout.outdated, limits });
    } else if workload.kind.acts_as() == Kind::StatefulSet && untried > 0 {
        caveats.push(Caveat::LaterReplicasWait(untried));
    }
    caveats.push_about(Caveat::HeldBack, rollout.held_back.iter().map(|pod| pod.name().clone()));
    if workload.kind.rolls() && workload.is_edited() == Some(false) && rollout.stuck.is_empty() {
        let restart = Rollout::restart(state, workload);
        if let Some(pod) = restart.stuck.first().cloned() {
            caveats.push(Caveat::RestartSticks(Unplaced { state: Arc::new(restart.state), pod }));
        }
    }
}

fn of_nodes(caveats: &mut Caveats, state: &State, workload: &Workload) {
    if state.cluster().coverage(Kind::Node) == Coverage::Present {
        let pods = active_pods(state.cluster(), &workload.reference());
        let is_lost =
            |name: &Name| !name.is_empty() && state.node_named(name).is_none_or(|node| node.node.is_unready());
        caveats.push_about(Caveat::LostNodes, pods.iter().map(|pod| pod.node_name.clone()).filter(is_lost).unique());
    }
    if workload.kind.acts_as() == Kind::DaemonSet {
        let probe = DaemonProbe::new(workload);
        let left_out = probe
            .selected(state)
            .filter_map(|node| Some((node.untolerated_taints(&probe.0).next()?, node.name().clone())));
        for (taint, nodes) in left_out.into_group_map().into_iter().sorted().take(TAINTS_NAMED) {
            caveats.push(Caveat::Untolerated { taint: taint.clone(), nodes });
        }
    }
}

/// For a `ReadWriteOnce` volume of which the input does not tell whether it attaches.
fn of_shared_claims(caveats: &mut Caveats, workload: &Workload, rollout: &Rollout) {
    let (state, namespace) = (&rollout.state, &workload.metadata.namespace);
    for source in workload.template().spec.volumes.iter().filter_map(|volume| volume.persistent_volume_claim.as_ref()) {
        let claim = state.cluster().get_in::<PersistentVolumeClaim>(namespace, &source.claim_name);
        let nodes = state.pods().users_of(namespace, &source.claim_name).iter().map(|user| user.node).unique().count();
        if nodes > 1 && claim.is_some_and(|claim| claim.spec.access_modes == [AccessMode::ReadWriteOnce]) {
            caveats.push(Caveat::SharedClaim { claim: source.claim_name.clone(), nodes });
        }
    }
}
