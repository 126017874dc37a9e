//! Asks again whether a pod runs, on a fork.

use std::sync::Arc;

use berth_engine::autoscaler::{Autoscalers, Provisioned, ScaleUp, ScalingGroup};
use berth_engine::gates::{self, Passage, StartFailure};
use berth_engine::rollout::{inherit_admission, pinned_node, update_limits};
use berth_engine::schedule::{NodeId, State};
use berth_model::api::{Pod, Workload};
use berth_model::{Kind, Name, admission};
use itertools::Itertools;

use super::editor::Editor;

/// The pods that were waiting all get a node.
#[derive(Clone)]
pub(super) struct Fit {
    pub pods: usize,
    /// The nodes that one pod could get, or those that several do get, sorted.
    pub nodes: Vec<Name>,
    /// The group of each node that must be launched for them.
    pub launches: Vec<ScalingGroup>,
}

/// A pod that is still stuck at one of the gates.
pub(super) struct StuckPod {
    pub state: State,
    pub pod: Arc<Pod>,
    /// How many replicas are still to be placed.
    pub missing: usize,
    /// How many the API server would refuse alike; at least one.
    pub refused: usize,
    /// Why it does not start, if it gets a node.
    pub start_failure: Option<StartFailure>,
    /// Whether old pods stay only because the rolling update may take none away.
    pub is_deadlocked: bool,
    /// Whether the pod is of an earlier template, and its controller will not replace it.
    pub is_held_back: bool,
    /// Why no autoscaler launches a node for it.
    pub scale_up: Arc<ScaleUp>,
}

impl StuckPod {
    fn alone(state: State, pod: Arc<Pod>, start_failure: Option<StartFailure>) -> Box<Self> {
        Box::new(Self {
            state,
            pod,
            missing: 1,
            refused: 1,
            start_failure,
            is_deadlocked: false,
            is_held_back: false,
            scale_up: Arc::default(),
        })
    }
}

impl Fit {
    fn new(state: &State, pods: usize, nodes: impl Iterator<Item = NodeId>) -> Self {
        Self {
            pods,
            nodes: nodes.map(|id| state.index().name(id).clone()).sorted().dedup().collect(),
            launches: vec![],
        }
    }
}

pub(super) fn run(state: &State, autoscalers: &Autoscalers, editor: &Editor) -> Result<Fit, Box<StuckPod>> {
    let autoscalers = &autoscalers.after(state);
    match editor.workload(state.cluster()) {
        // A paused Deployment's pods come from an earlier template.
        Some(workload) if !workload.spec.paused => roll_out(state, autoscalers, workload, &editor.pod),
        _ => schedule(state, autoscalers, editor.current_pod(state.cluster()), &editor.pod),
    }
}

fn schedule(state: &State, autoscalers: &Autoscalers, mut pod: Pod, original: &Pod) -> Result<Fit, Box<StuckPod>> {
    let mut state = state.clone();
    state.remove_pod(&pod);
    if pod.spec != original.spec && admission::admit_pod(state.cluster(), &mut pod.clone()).is_err() {
        // As a manifest, it is judged by admission too.
        (pod.metadata.uid, pod.metadata.creation_timestamp, pod.status) = Default::default();
    }
    // One that has a node stays there, unless it is made anew.
    if pod.spec != original.spec && !original.is_manifest() {
        pod.node_name = Name::default();
    }
    let failure = match gates::pass(&state, &pod) {
        Passage::Runs(feasible) => return Ok(Fit::new(&state, 1, feasible.ones())),
        Passage::NotStarted(_, failure) => Some(failure),
        Passage::NotPlaced if !autoscalers.is_empty() => return launch(state, autoscalers, Arc::new(pod)),
        Passage::NotCreated(_) | Passage::NotPlaced => None,
    };
    Err(StuckPod::alone(state, Arc::new(pod), failure))
}

fn launch(state: State, autoscalers: &Autoscalers, pod: Arc<Pod>) -> Result<Fit, Box<StuckPod>> {
    let Provisioned { launches, mut unserved, .. } =
        autoscalers.provision(&mut state.clone(), std::slice::from_ref(&pod));
    match unserved.pop() {
        None => Ok(Fit { pods: 1, nodes: vec![], launches: launches.into_iter().map(|launch| launch.group).collect() }),
        Some((_, scale_up)) => Err(Box::new(StuckPod { scale_up, ..*StuckPod::alone(state, pod, None) })),
    }
}

fn roll_out(
    state: &State,
    autoscalers: &Autoscalers,
    workload: &Workload,
    original: &Pod,
) -> Result<Fit, Box<StuckPod>> {
    let mut workload = workload.clone();
    if workload.is_edited() == Some(true) {
        // What webhooks did to this pod, they will do to the next.
        let mut next = Pod { spec: Arc::new(workload.template().spec.clone()), ..Pod::default() };
        inherit_admission(&mut next, original);
        workload.template_mut().spec = Arc::unwrap_or_clone(next.spec);
    }
    let (rollout, provisioned) = autoscalers.roll_out(state, &workload);
    // Each of a DaemonSet's pods has its own node, and its own troubles.
    let is_relevant =
        |pod: &Pod| workload.kind.acts_as() != Kind::DaemonSet || pinned_node(pod) == pinned_node(original);
    if let Some(pod) = rollout.stuck.iter().find(|pod| is_relevant(pod)).cloned() {
        let is_rolling = matches!(workload.kind.acts_as(), Kind::Deployment | Kind::DaemonSet) && rollout.outdated > 0;
        return Err(Box::new(StuckPod {
            missing: rollout.desired.saturating_sub(rollout.fitting()),
            // A rolling update frees the share of an old pod for each new one.
            refused: rollout.desired.saturating_sub(rollout.fitting() + rollout.outdated).max(1),
            start_failure: None,
            is_deadlocked: is_rolling
                && (workload.kind.acts_as() == Kind::DaemonSet || update_limits(&workload).1 == 0),
            is_held_back: rollout.held_back.contains(&pod),
            scale_up: provisioned.answer_for(&pod).cloned().unwrap_or_default(),
            state: rollout.state,
            pod,
        }));
    }
    if let Some(waiting) = rollout.unstarted.iter().find(|waiting| is_relevant(&waiting.pod)).cloned() {
        return Err(StuckPod::alone(rollout.state, waiting.pod, Some(waiting.failure)));
    }
    let placed = rollout.placed.iter().filter(|placement| is_relevant(&placement.pod)).collect_vec();
    let fit = match placed.as_slice() {
        [only] => Fit::new(&rollout.state, 1, only.feasible.ones()),
        all => Fit::new(&rollout.state, all.len(), all.iter().map(|placement| placement.node)),
    };
    Ok(Fit { launches: provisioned.launches.into_iter().map(|launch| launch.group).collect(), ..fit })
}
