//! The answer for one pod.

use std::sync::Arc;

use berth_engine::autoscaler::{Autoscalers, ScaleUp};
use berth_engine::caveat::{self, Caveats, Subject};
use berth_engine::gates::{self, Passage, StartFailure};
use berth_engine::schedule::{Blocker, Cycle, NodeId, Plugin, Preemption, State, Verdict};
use berth_model::Name;
use berth_model::api::Pod;
use itertools::Itertools;

use super::{
    Detail, Diagnosis, GroupAnswer, NodeNames, PodVerdict, PreemptionAnswer, PreemptionCandidate, Rejection,
    StartAnswer, Trouble, assigned,
};
use crate::caveat::remarks;
use crate::explain::ranking::{self, Group};
use crate::explain::{Explainer, Explanation, of_routing, scale_up};
use crate::words::{count, list};

/// Where a pod stands, and why.
pub fn diagnose(state: &State, autoscalers: &Autoscalers, pod: &Pod) -> Diagnosis {
    let mut diagnosis = of_pod(state, autoscalers, pod);
    // Nothing is launched for a pod that does not wait for room. What another scheduler waits for is not known.
    if !autoscalers.is_empty() && diagnosis.scaling.is_empty() && diagnosis.verdict != PodVerdict::OtherScheduler {
        diagnosis.scale_up = Some(vec![]);
    }
    diagnosis
}

fn of_pod(state: &State, autoscalers: &Autoscalers, pod: &Pod) -> Diagnosis {
    if pod.node_name.is_empty() && pod.is_active() {
        return judge(state, autoscalers, pod);
    }
    if pod.is_manifest() {
        // It only says where it wants to be, and must not be in its own way.
        let mut without = state.clone();
        without.remove_pod(pod);
        return judge(&without, autoscalers, pod);
    }
    let node = state.index().id(&pod.node_name);
    let (summary, start_failure) = assigned::describe(state, pod);
    let mut diagnosis = Diagnosis { start_failure, ..fitting(state, summary, node, &Caveats::default()) };
    diagnosis.verdict = PodVerdict::Assigned;
    diagnosis.node = Some(pod.node_name.clone()).filter(|name| !name.is_empty());
    diagnosis
}

/// A pod that has or gets one of `nodes`, without the other nodes' reasons.
pub(super) fn fitting(
    state: &State,
    summary: String,
    nodes: impl IntoIterator<Item = NodeId>,
    caveats: &Caveats,
) -> Diagnosis {
    Diagnosis {
        verdict: PodVerdict::Fits,
        schedulable: true,
        summary,
        node: None,
        feasible_nodes: NodeNames::new(state, nodes),
        scheduler_message: None,
        obstacles: vec![],
        rejections: vec![],
        preemption: None,
        scale_up: None,
        node_groups: vec![],
        scaling: Arc::default(),
        start_failure: None,
        remedies: vec![],
        trouble: None,
        incomplete: caveats.is_incomplete(),
        caveats: remarks(caveats),
    }
}

/// The same for one that would not start on the node that it would get.
pub(super) fn not_starting(fits: Diagnosis, node: &Name, failure: &StartFailure) -> Diagnosis {
    let start = StartAnswer::new(failure);
    if failure.is_passing() {
        return fits;
    }
    Diagnosis {
        summary: format!("would go to {node}, and not start there: {}", start.message),
        start_failure: Some(start),
        ..fits
    }
}

fn judge(state: &State, autoscalers: &Autoscalers, pod: &Pod) -> Diagnosis {
    let explainer = Explainer { state, pod };
    let mut cycle = Cycle::new(state, pod);
    let verdict = cycle.verdict();
    let groups = ranking::group(state, &verdict);
    let rejections = groups.iter().map(|group| rejection(group, explainer, &verdict)).collect_vec();
    let scheduler_message = verdict.scheduler_message(pod);
    let mut caveats = caveat::gather(state, Subject::Pod(pod, Some(&verdict)));

    if verdict.is_schedulable() {
        let names = list(verdict.willing_nodes().map(|id| state.index().name(id)));
        let summary =
            format!("fits on {} of {}: {names}", verdict.willing_nodes().count(), count(state.nodes().len(), "node"));
        let fits = Diagnosis { rejections, ..fitting(state, summary, verdict.willing_nodes(), &caveats) };
        return match gates::pass(state, pod) {
            Passage::NotStarted(node, failure) => not_starting(fits, state.index().name(node), &failure),
            Passage::NotCreated(_) | Passage::NotPlaced | Passage::Runs(_) => fits,
        };
    }
    let blockers = verdict.blockers.iter().map(|blocker| detail(blocker.plugin(), explainer.blocker(blocker)));
    let blockers = blockers.unique_by(|detail| detail.message.clone()).collect_vec();
    let can_preempt = verdict.blockers.is_empty() && pod.node_name.is_empty();
    let preemption = if can_preempt { Some(describe_preemption(state, pod, cycle.preemption(&verdict))) } else { None };
    let cause = explainer.leading_cause(&verdict, &groups) + &of_routing(pod);
    let (pod_verdict, opening) = pod_verdict(pod, &verdict);
    let preempts = preemption.as_ref().is_some_and(|preemption| preemption.helps);
    let opening = if preempts { "needs preemption to fit" } else { opening };

    let scaling = if can_preempt && !preempts { autoscalers.scale_up(state, pod) } else { ScaleUp::default() };
    let summary = match scale_up::verdict(pod, &scaling) {
        // What the present nodes lack matters little then.
        Some(clause) if scaling.expected_node().is_some() => format!("waits for a new node: {clause}"),
        Some(clause) => format!("{opening}: {cause}; {clause}"),
        None => format!("{opening}: {cause}"),
    };
    caveats.add_scaling(scaling.node().map(|(_, node)| node), scaling.all_doubts());
    Diagnosis {
        verdict: pod_verdict,
        schedulable: false,
        scheduler_message,
        obstacles: blockers,
        rejections,
        preemption,
        scale_up: scaling.launching(),
        node_groups: GroupAnswer::all_of(pod, &scaling),
        scaling: Arc::new(scaling),
        trouble: groups.first().map(|nearest| Trouble::of(&verdict.blockers, &nearest.reasons)),
        ..fitting(state, summary, None, &caveats)
    }
}

fn detail(filter: Option<Plugin>, Explanation { message, volumes }: Explanation) -> Detail {
    Detail { filter, message, volumes }
}

fn rejection(group: &Group<'_>, explainer: Explainer<'_>, verdict: &Verdict) -> Rejection {
    let (node, features) = (explainer.state.node(group.nearest), explainer.state.cluster().features());
    let blocked = verdict
        .blockers
        .iter()
        .map(|blocker| blocker.message(explainer.pod, features).unwrap_or_else(|| explainer.blocker(blocker).message));
    let refused = verdict.reasons[node.id].iter().map(|reason| reason.message(features).into_owned());
    let details = group.reasons.iter().map(|reason| detail(Some(reason.plugin()), explainer.reason(reason, node)));
    Rejection {
        nodes: NodeNames::new(explainer.state, group.nodes.iter().copied()),
        group: node.group.clone(),
        reasons: blocked.chain(refused).unique().collect(),
        nearest: node.name().clone(),
        details: details.unique_by(|detail| detail.message.clone()).collect(),
    }
}

fn pod_verdict(pod: &Pod, verdict: &Verdict) -> (PodVerdict, &'static str) {
    match verdict.blockers.first() {
        Some(Blocker::Refused(_)) => (PodVerdict::Refused, "cannot exist"),
        Some(Blocker::Gated) => (PodVerdict::Gated, "is not being scheduled"),
        Some(Blocker::ForeignScheduler) => (PodVerdict::OtherScheduler, "is not being scheduled"),
        _ if pod.node_name.is_empty() => (PodVerdict::Unschedulable, "cannot be scheduled"),
        _ => (PodVerdict::Unschedulable, "names its node, and cannot run there"),
    }
}

fn describe_preemption(state: &State, pod: &Pod, preemption: Preemption) -> PreemptionAnswer {
    let names = |pods: &[Arc<Pod>]| pods.iter().map(|pod| pod.metadata.qualified_name()).sorted().collect_vec();
    let no =
        |why: &str| PreemptionAnswer { helps: false, message: format!("would not help: {why}"), candidates: vec![] };
    let priority = pod.priority();
    match preemption {
        Preemption::Never => no("its preemptionPolicy is Never"),
        Preemption::Unhelpful => no("evicting pods removes none of these reasons"),
        Preemption::NoVictims => no(&format!("no pod in its way has a lower priority than its own ({priority})")),
        Preemption::NotEnough => {
            no(&format!("evicting every pod with a lower priority than its own ({priority}) is not enough"))
        }
        Preemption::Waiting(node, victims) => {
            let (node, leaving) = (state.index().name(node), list(names(&victims)));
            let message = format!("is under way: it waits on {node} for {leaving} to end");
            PreemptionAnswer { helps: true, message, candidates: vec![] }
        }
        Preemption::Possible(found) => {
            let breaks_budget = found.first().is_some_and(|best| best.budget_violations > 0);
            let candidates = (found.iter())
                .map(|found| PreemptionCandidate {
                    node: state.index().name(found.node).clone(),
                    victims: names(&found.victims),
                })
                .collect_vec();
            let choice = candidates
                .first()
                .map(|best| format!("{} from {}", list(&best.victims), best.node))
                .unwrap_or_default();
            let budget = if breaks_budget { ", against a disruption budget" } else { "" };
            PreemptionAnswer {
                helps: true,
                message: format!("would help: the scheduler can evict {choice}{budget}"),
                candidates,
            }
        }
    }
}
