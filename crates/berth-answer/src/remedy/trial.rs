//! Asks again whether a pod fits, on a fork.

use std::sync::Arc;

use berth_engine::{
    rollout::{Rollout, inherit_admission, pinned_node, update_limits},
    schedule::{Cycle, NodeId, State},
};
use berth_model::{
    Kind, Name, admission,
    api::{Pod, Workload},
};
use itertools::Itertools;

use super::editor::Editor;

/// The pods that were waiting all get a node.
#[derive(Clone)]
pub(super) struct Fit {
    pub pods: usize,
    /// The nodes that one pod could get, or those that several do get, sorted.
    pub nodes: Vec<Name>,
}

/// A pod that still finds no node.
pub(super) struct StuckPod {
    pub state: State,
    pub pod: Arc<Pod>,
    /// How many replicas are still to be placed.
    pub missing: usize,
    /// Whether old pods stay only because the rolling update may take none away.
    pub is_deadlocked: bool,
    /// Whether the pod is of an earlier template, and its controller will not replace it.
    pub is_held_back: bool,
}

impl Fit {
    fn new(state: &State, pods: usize, nodes: impl Iterator<Item = NodeId>) -> Self {
        Self { pods, nodes: nodes.map(|id| state.index().name(id).clone()).sorted().dedup().collect() }
    }
}

pub(super) fn run(state: &State, editor: &Editor) -> Result<Fit, Box<StuckPod>> {
    match editor.workload(state.cluster()) {
        Some(workload) => roll_out(state, workload, &editor.pod),
        None => schedule(state, editor.current_pod(state.cluster()), &editor.pod),
    }
}

fn schedule(state: &State, mut pod: Pod, original: &Pod) -> Result<Fit, Box<StuckPod>> {
    let mut state = state.clone();
    state.remove_pod(&pod);
    if pod.spec != original.spec && admission::admit_pod(state.cluster(), &mut pod.clone()).is_err() {
        // As a manifest, it is judged by admission too.
        (pod.metadata.uid, pod.metadata.creation_timestamp, pod.status) = Default::default();
    }
    let feasible = Cycle::new(&state, &pod).feasible_nodes();
    if feasible.is_clear() {
        let pod = Arc::new(pod);
        return Err(Box::new(StuckPod { state, pod, missing: 1, is_deadlocked: false, is_held_back: false }));
    }
    Ok(Fit::new(&state, 1, feasible.ones()))
}

fn roll_out(state: &State, workload: &Workload, original: &Pod) -> Result<Fit, Box<StuckPod>> {
    let mut workload = workload.clone();
    if workload.is_edited() == Some(true) {
        // What webhooks did to this pod, they will do to the next.
        let mut next = Pod { spec: Arc::new(workload.template().spec.clone()), ..Pod::default() };
        inherit_admission(&mut next, original);
        workload.template_mut().spec = Arc::unwrap_or_clone(next.spec);
    }
    let rollout = Rollout::play(state, &workload);
    // Each of a DaemonSet's pods has its own node, and its own troubles.
    let is_relevant = |pod: &Pod| workload.kind != Kind::DaemonSet || pinned_node(pod) == pinned_node(original);
    if let Some(pod) = rollout.stuck.iter().find(|pod| is_relevant(pod)).cloned() {
        let is_rolling = matches!(workload.kind, Kind::Deployment | Kind::DaemonSet) && rollout.outdated > 0;
        return Err(Box::new(StuckPod {
            missing: rollout.desired.saturating_sub(rollout.fitting()),
            is_deadlocked: is_rolling && (workload.kind == Kind::DaemonSet || update_limits(&workload).1 == 0),
            is_held_back: rollout.held_back.contains(&pod),
            state: rollout.state,
            pod,
        }));
    }
    let placed = rollout.placed.iter().filter(|placement| is_relevant(&placement.pod)).collect_vec();
    Ok(match placed.as_slice() {
        [only] => Fit::new(state, 1, only.feasible.ones()),
        all => Fit::new(state, all.len(), all.iter().map(|placement| placement.node)),
    })
}
