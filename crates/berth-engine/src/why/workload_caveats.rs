//! What a count of replicas alone would hide.

use berth_model::{
    Coverage, Kind,
    api::{AccessMode, PersistentVolumeClaim, Workload},
};
use itertools::Itertools;

use super::Caveats;
use crate::{
    rollout::{DaemonProbe, Rollout, active_pods, update_limits},
    schedule::State,
    words::{agree, count, list},
};

pub(super) fn of(state: &State, workload: &Workload, rollout: &Rollout) -> Caveats {
    let mut caveats = Caveats::default();
    let between = match workload.kind {
        Kind::Deployment => Some(Kind::ReplicaSet),
        Kind::CronJob => Some(Kind::Job),
        _ => None,
    };
    caveats.check_readable(state.cluster(), [Kind::Pod].into_iter().chain(between));
    progress(&mut caveats, state, workload, rollout);
    nodes(&mut caveats, state, workload);
    shared_claims(&mut caveats, workload, rollout);
    if workload.spec.paused || workload.spec.suspend {
        let state = if workload.spec.paused { "paused" } else { "suspended" };
        caveats.note(format!("It is {state}; this is what would happen once it is resumed."));
    }
    if let Some(failure) = workload.condition("ReplicaFailure").filter(|_| rollout.running < rollout.desired) {
        let reason = &failure.reason;
        caveats.doubt(format!(
            "Its controller reports {reason}: a quota or an admission policy, which are not modelled, refuses its pods."
        ));
    }
    caveats
}

/// Where the controller stops short of the present template.
fn progress(caveats: &mut Caveats, state: &State, workload: &Workload, rollout: &Rollout) {
    let untried = rollout.desired.saturating_sub(rollout.fitting() + rollout.stuck.len());
    if rollout.outdated > 0 {
        let limits = match (workload.kind, update_limits(workload)) {
            (Kind::Deployment, (surge, unavailable)) => {
                format!(" (maxUnavailable comes to {unavailable}, maxSurge to {surge})")
            }
            _ => String::new(),
        };
        let (pods, stay) = (count(rollout.outdated, "pod"), agree(rollout.outdated, "stays", "stay"));
        caveats.note(format!(
            "The rollout cannot finish: {pods} of an earlier template {stay} until more new ones are ready{limits}."
        ));
    } else if workload.kind == Kind::StatefulSet && untried > 0 {
        caveats.note(format!(
            "{} {} behind the stuck one.",
            count(untried, "later replica"),
            agree(untried, "waits", "wait")
        ));
    }
    if !rollout.held_back.is_empty() {
        let (names, them) =
            (list(rollout.held_back.iter().map(|pod| pod.name())), agree(rollout.held_back.len(), "it", "them"));
        caveats.doubt(format!(
            "The present template is not tried for {names}: the controller does not replace {them} by itself."
        ));
    }
    let rolls = matches!(workload.kind, Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet);
    if rolls && workload.is_edited() == Some(false) && rollout.stuck.is_empty() {
        let restart = Rollout::restart(state, workload);
        if let Some(pod) = restart.stuck.first() {
            let cause = super::cause(&restart.state, pod);
            caveats.doubt(format!("If the manifest changes what berth does not read, such as an annotation or the environment, a new pod would be stuck: {cause}."));
        }
    }
}

fn nodes(caveats: &mut Caveats, state: &State, workload: &Workload) {
    let pods = active_pods(state.cluster(), &workload.reference());
    let is_lost = |name: &&str| !name.is_empty() && state.node_named(name).is_none_or(|node| node.node.is_unready());
    let lost = list(pods.iter().map(|pod| pod.node_name.as_str()).filter(is_lost).unique());
    if !lost.is_empty() && state.cluster().coverage(Kind::Node) == Coverage::Present {
        caveats.doubt(format!("Some replicas count as placed, but their node is gone or not ready: {lost}."));
    }
    if workload.kind == Kind::DaemonSet {
        let probe = DaemonProbe::new(workload);
        let left_out =
            probe.selected(state).filter_map(|node| Some((node.untolerated_taints(&probe.0).next()?, node.name())));
        for (taint, nodes) in left_out.into_group_map().into_iter().sorted().take(3) {
            caveats.note(format!("It gets no pod on {}, for it does not tolerate the taint {taint}.", list(nodes)));
        }
    }
}

/// The scheduler does not enforce `ReadWriteOnce`, so such replicas get a node and then never start.
fn shared_claims(caveats: &mut Caveats, workload: &Workload, rollout: &Rollout) {
    let (state, namespace) = (&rollout.state, &workload.metadata.namespace);
    for source in workload.template().spec.volumes.iter().filter_map(|volume| volume.persistent_volume_claim.as_ref()) {
        let claim = state.cluster().get_in::<PersistentVolumeClaim>(namespace, &source.claim_name);
        let nodes = state.pods().users_of(namespace, &source.claim_name).iter().map(|user| user.node).unique().count();
        if nodes > 1 && claim.is_some_and(|claim| claim.spec.access_modes == [AccessMode::ReadWriteOnce]) {
            let name = &source.claim_name;
            caveats.doubt(format!("Claim {name} is ReadWriteOnce, and its pods would be on {nodes} nodes; most volumes attach to one only."));
        }
    }
}
