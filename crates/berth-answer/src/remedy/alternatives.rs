//! What might remove one cause in a rehearsal.

use berth_engine::autoscaler::Autoscalers;
use berth_engine::rollout::active_pods;
use berth_engine::schedule::{State, creation};
use berth_engine::simulation::{NeverReady, Outcome, Unplaced};
use berth_model::admission::AdmissionRefusal;
use berth_model::api::Pod;
use berth_model::{Change, Kind};
use itertools::Itertools;

use super::editor::Editor;
use super::proposal::{Proposal, Step};
use super::propose::Timing;
use super::{disruption, operators, room, search, start, webhook};
use crate::cause::{Cause, TroubledPod};

/// The mildest first. `state` is the cluster before the rehearsal that has led to `outcome`.
pub(super) fn of(state: &State, outcome: &Outcome, cause: &Cause, pods: &[TroubledPod<'_>]) -> Vec<Vec<Proposal>> {
    if *cause == Cause::Room {
        return room::alternatives(outcome, pods);
    }
    let Some(&first) = pods.first() else { return vec![] };
    match (first, first.unplaced()) {
        (_, Some(waiting)) if waiting.pod.is_manifest() => for_refused(state, waiting),
        (TroubledPod::Blocking(blocking), Some(further)) => {
            let of_operator = state.cluster().pod(&blocking.pod).map(|pod| operators::proposals(state, pod));
            [for_replacement(state, further), each_alone(of_operator.unwrap_or_default())].concat()
        }
        (_, Some(replacement)) => for_replacement(state, replacement),
        (TroubledPod::Blocking(blocking), None) => disruption::alternatives(state, blocking),
        (TroubledPod::NeverReady(failed), None) => for_never_ready(state, failed),
        (TroubledPod::Stranded(stranded, _), None) => {
            each_alone(Vec::from_iter(disruption::mend_replicas(state, &stranded.owner)))
        }
    }
}

/// What would let a replacement fit, found where the rehearsal left it, and done before the rehearsal starts.
pub(super) fn for_replacement(state: &State, Unplaced { state: end, pod }: &Unplaced) -> Vec<Vec<Proposal>> {
    let editor = Editor::of(end.cluster(), pod).starting_from(state.cluster());
    let mut end = State::clone(end);
    // No hash tells the pods of one manifest from those of its next edit, so those that wait are made again.
    if let Some(workload) = editor.workload(end.cluster()).filter(|workload| workload.is_from_manifest()) {
        let workload = workload.reference();
        let mut pods = active_pods(end.cluster(), &workload);
        pods.retain(|pod| pod.is_unscheduled());
        // Only a StatefulSet reuses a name, so a made-up one on a dead node must not stop its successor.
        if workload.kind.acts_as() != Kind::StatefulSet {
            let held = end.cluster().all_in::<Pod>(&workload.namespace).filter(|pod| end.is_held_by_node(pod));
            pods.extend(held.filter(|pod| end.cluster().top_owner(pod).as_ref() == Some(&workload)).cloned());
        }
        pods.iter().for_each(|pod| end.remove_pod(pod));
    }
    let found = search::candidates(&end, &Autoscalers::of(&end), &editor, Timing::BeforeDrain);
    let mut alternatives = found.into_iter().map(|(candidate, _)| candidate.adopted).collect_vec();
    // The pods that wait at the end do not exist yet.
    for proposal in alternatives.iter_mut().flatten() {
        proposal.steps.retain(|step| !matches!(step, Step::Change(Change::Delete(object)) if object.kind == Kind::Pod));
    }
    // Chance, and other pods that are stranded too, can take the room on a new node.
    if let Some(position) = alternatives.iter().position(|proposals| proposals.iter().all(Proposal::is_new_node)) {
        let nodes = alternatives[position].clone();
        // With a node from the start, the rehearsal may never get as bad as it ended.
        if let [first, _, ..] = &nodes[..] {
            alternatives.insert(position, vec![first.clone()]);
        }
        alternatives.extend([2, 4].map(|times| vec![nodes.clone(); times].concat()));
    }
    alternatives
}

/// A webhook that is down at the end says little of what would have kept it up, so the rehearsal itself must judge.
fn for_refused(state: &State, replacement: &Unplaced) -> Vec<Vec<Proposal>> {
    match creation::check(&replacement.state, &replacement.pod) {
        Err(AdmissionRefusal::WebhookDown(down)) => {
            each_alone(webhook::proposals(&replacement.state, state.cluster(), &down))
        }
        _ => for_replacement(state, replacement),
    }
}

fn for_never_ready(state: &State, NeverReady { pod, replacement, failure, .. }: &NeverReady) -> Vec<Vec<Proposal>> {
    let cluster = state.cluster();
    let Some(pod) = cluster.pod(pod) else { return vec![] };
    let editor = Editor::of(cluster, pod);
    let proposals = start::proposals(cluster, &editor, replacement, failure).into_iter();
    each_alone(proposals.filter_map(|proposal| editor.resolve(cluster, editor.name_in(proposal))).collect())
}

fn each_alone(proposals: Vec<Proposal>) -> Vec<Vec<Proposal>> {
    proposals.into_iter().sorted_by_key(Proposal::cost).map(|proposal| vec![proposal]).collect()
}
