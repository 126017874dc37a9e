//! The answer for a pod that the scheduler is done with: where it is, and what it waits for there.

use berth_engine::gates::{self, StartFailure, TrackRecord};
use berth_engine::owner::{Behaviour, Owner, Replacement};
use berth_engine::schedule::State;
use berth_model::api::{PersistentVolumeClaim, Phase, Pod};
use berth_model::{Coverage, Kind, Name};
use itertools::Itertools;

use super::{StartAnswer, StartCause};
use crate::explain::{quote, start_failure};
use crate::words::{agree, list};

/// The sentence, and why the pod does not start if berth can tell.
pub(super) fn describe(state: &State, pod: &Pod) -> (String, Option<StartAnswer>) {
    let (name, status) = (&pod.node_name, &pod.status);
    let on_node = if name.is_empty() { "without a node".into() } else { format!("on {name}") };
    if pod.is_finished() {
        let reason = if status.reason.is_empty() { String::new() } else { format!(", {}", status.reason) };
        return (format!("has finished {on_node} ({:?}{reason})", status.phase), None);
    }
    if state.is_held_by_node(pod) && Behaviour::of(pod).replacement == Replacement::AfterItsEnd {
        let message = format!("{name} is not ready and will not confirm its end, and it is replaced only after that");
        let held = StartAnswer { cause: StartCause::NodeNotReady, of_placement: true, message: message.clone() };
        return (format!("is terminating {on_node}, and stays so: {message}"), Some(held));
    }
    if pod.metadata.is_terminating() {
        return (format!("is terminating {on_node}"), None);
    }
    let said = state.evidence().about_start(pod).map(quote);
    if let Some(failure) = failure_of(state, pod) {
        let said = said.map(|said| format!(" (the cluster says {said})")).unwrap_or_default();
        let verb = if failure.is_passing() { "waits" } else { "cannot start" };
        return (
            format!("is on {name}, and {verb} there: {}{said}", start_failure(&failure)),
            Some(StartAnswer::new(&failure)),
        );
    }
    let said = said.map(|said| format!("the cluster says {said}"));
    let troubles = [node_trouble(state, name), waiting_container(pod), unbound_claims(state, pod), said];
    let troubles = troubles.into_iter().flatten().join("; ");
    let sentence = match status.phase {
        _ if !troubles.is_empty() => format!("is already on {name}, so scheduling is not what holds it up: {troubles}"),
        Phase::Running => format!("is already on {name}, and running"),
        _ => format!("is already on {name}, whose kubelet has not started it yet"),
    };
    (sentence, None)
}

/// Why the kubelet does not get as far as a pod's containers, as a clause.
pub(super) fn setup_trouble(state: &State, pod: &Pod) -> Option<String> {
    if pod.status.phase != Phase::Pending || !pod.is_active() {
        return None;
    }
    match failure_of(state, pod) {
        Some(failure) if failure.is_passing() => None,
        Some(failure) => Some(start_failure(&failure)),
        None => Some(format!("the cluster says {}", quote(state.evidence().about_start(pod)?))),
    }
}

/// Why a pod does not start on the node that it has.
pub(super) fn failure_of(state: &State, pod: &Pod) -> Option<StartFailure> {
    let record = TrackRecord::of(state, Owner::of(state.cluster(), pod).replicas(state));
    match gates::start(state, pod, state.node_named(&pod.node_name)?, &record) {
        // Its own containers tell that better.
        Ok(()) | Err(StartFailure::BrokenRevision(_)) => None,
        Err(failure) => Some(failure),
    }
}

fn node_trouble(state: &State, name: &Name) -> Option<String> {
    match state.node_named(name) {
        None if state.cluster().coverage(Kind::Node) == Coverage::Present => Some("that node does not exist".into()),
        Some(node) if node.node.is_unready() => Some("that node is not ready".into()),
        _ => None,
    }
}

fn waiting_container(pod: &Pod) -> Option<String> {
    let waiting =
        pod.status.containers().filter_map(|container| Some((&container.name, container.state.waiting.as_ref()?)));
    // Every later container just says that it waits for the init containers.
    let (container, waiting) = waiting.min_by_key(|(_, waiting)| waiting.reason == "PodInitializing")?;
    let message = if waiting.message.is_empty() { String::new() } else { format!(" ({})", waiting.message) };
    Some(format!("container {container} is waiting: {}{message}", waiting.reason))
}

fn unbound_claims(state: &State, pod: &Pod) -> Option<String> {
    let is_unbound = |name: &Name| {
        state.cluster().get_in::<PersistentVolumeClaim>(pod.namespace(), name).is_some_and(|claim| !claim.is_bound())
    };
    let names = pod.claim_names().filter(is_unbound).collect_vec();
    let (claims, are) = (agree(names.len(), "claim", "claims"), agree(names.len(), "is", "are"));
    if names.is_empty() { None } else { Some(format!("its {claims} {} {are} not bound", list(&names))) }
}
