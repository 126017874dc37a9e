//! Proposals for what blocks a drain: budgets, pods that come back, and pods that do not end.

use std::cmp::Reverse;
use std::sync::Arc;

use berth_engine::evict::{BudgetStatus, EvictionRefusal};
use berth_engine::owner::{KnownOperator, manager_of};
use berth_engine::rollout::active_pods;
use berth_engine::schedule::State;
use berth_engine::simulation::{Block, Blocking};
use berth_model::api::{LabelSelector, Operator, Pod, PodDisruptionBudget, Requirement, StrategyType, Workload, label};
use berth_model::{Change, Edit, Field, Kind, OwnerRef};
use itertools::Itertools;
use serde_json::json;

use super::editor::Editor;
use super::kind::ProposalKind;
use super::proposal::{Proposal, Step};
use super::unready::mend;
use super::{annotations, command, loosenings, narrowed_tolerations, operators, webhook};
use crate::words::{list, list_all};

/// Well within the time that any platform allows for a drain.
const GRACE_SECONDS: u64 = 600;
/// More further replicas than this are no small change.
const MAX_FURTHER_REPLICAS: usize = 3;

/// What might let a blocking pod go, the mildest first.
pub(super) fn alternatives(state: &State, blocking: &Blocking) -> Vec<Vec<Proposal>> {
    let Some(pod) = state.cluster().pod(&blocking.pod) else { return vec![] };
    let of_operator = operators::proposals(state, pod).into_iter().map(|proposal| vec![proposal]).collect_vec();
    if of_operator.is_empty() {
        return for_block(state, pod, blocking);
    }
    let mut all = [of_operator, for_block(state, pod, blocking)].concat();
    all.sort_by_key(|proposals| proposals.iter().map(Proposal::cost).sum::<u32>());
    all
}

fn for_block(state: &State, pod: &Arc<Pod>, blocking: &Blocking) -> Vec<Vec<Proposal>> {
    let cluster = state.cluster();
    let editor = Editor::of(cluster, pod);
    let whose = match blocking.owner.workload() {
        Some(workload) => format!("{} {}", workload.kind, workload.name),
        None => format!("pod {}", pod.name()),
    };
    let proposals = match &blocking.block {
        Block::Refused { refusal: EvictionRefusal::Webhook(down), .. } => webhook::proposals(state, cluster, down),
        // A pod without a place is looked at as a stranded one.
        Block::Refused { refusal: EvictionRefusal::Denied(_), .. } | Block::NoPlace(_) => vec![],
        Block::Refused { .. } | Block::SurgeUnplaced(_) | Block::LastReady => {
            return for_budgets(state, pod, blocking.block.budgets());
        }
        Block::Operator(hold) => operators::for_obstacle(state, pod, &hold.obstacle),
        Block::DoNotDisrupt => vec![annotations::unprotect(state, pod)],
        Block::NeverEnds(_) | Block::EndsLate { .. } => for_lingering(state, pod, &whose),
        // The operator's own adjustment says where to make that change.
        Block::PassesCordon { .. } if KnownOperator::of(pod) == Some(KnownOperator::Tigera) => vec![],
        Block::NamesNode => {
            let (summary, edit) = (format!("remove the nodeName of {whose}"), Edit::Remove(Field::new("nodeName")));
            vec![
                Proposal::spec(ProposalKind::UnpinFromDrainedNode, summary, [edit]).giving_up("it can run on any node"),
            ]
        }
        Block::PassesCordon { .. } => vec![for_return(state, &editor, &whose)],
    };
    let resolved = proposals.into_iter().filter_map(|proposal| editor.resolve(cluster, proposal));
    resolved.map(|proposal| vec![proposal]).collect()
}

/// For the budgets that refuse to let the pod go.
pub(super) fn for_budgets(state: &State, pod: &Pod, budgets: &[Arc<PodDisruptionBudget>]) -> Vec<Vec<Proposal>> {
    let cluster = state.cluster();
    // An earlier proposal may have changed them.
    let budgets = budgets.iter().filter_map(|old| cluster.get_in(&old.metadata.namespace, &old.metadata.name));
    match budgets.map(|budget| BudgetStatus::of(state, budget)).exactly_one() {
        Ok(status) => for_budget(state, &status, pod, &Editor::of(cluster, pod)),
        Err(all) => for_overlap(state, all.collect()).into_iter().map(|proposal| vec![proposal]).collect(),
    }
}

fn for_return(state: &State, editor: &Editor, whose: &str) -> Proposal {
    let spec = editor.spec(state.cluster());
    let (summary, edits) = narrowed_tolerations(state, &spec, &Field::default());
    Proposal::spec(ProposalKind::NarrowTolerations, format!("in {whose}, {summary}"), edits)
        .giving_up("it stays off nodes with any new taint")
}

fn for_budget(state: &State, status: &BudgetStatus, pod: &Pod, editor: &Editor) -> Vec<Vec<Proposal>> {
    let scale_up = editor.workload(state.cluster()).and_then(|workload| more_replicas(state, status, workload));
    let mut single = Vec::from_iter(without_unscaled(status));
    single.extend(scale_up.clone());
    single.extend(mend(status.unhealthy_pods()));
    for loosening in loosenings(status) {
        let kind = match loosening.key {
            None if pod.is_ready() => continue,
            None => ProposalKind::FreeUnreadyPods,
            Some(_) => ProposalKind::LoosenBudget,
        };
        let proposal = Proposal::patch(kind, loosening.summary, status.budget.reference(), loosening.edits);
        let proposal = proposal.about(loosening.key).giving_up(loosening.gives_up);
        match manager_of(state.cluster(), &status.budget.reference()) {
            None => single.push(proposal),
            // One that berth knows has adjustments of its own, or good reasons.
            Some(_) if KnownOperator::of(pod).is_some() => {}
            Some(manager) => single.push(operators::through_manager(&manager, proposal)),
        }
    }
    let mut alternatives = single.into_iter().map(|proposal| vec![proposal]).collect_vec();
    if let (Some(scale_up), Some(node)) = (scale_up, state.node_named(&pod.node_name)) {
        alternatives.push(vec![Proposal::add_node(state, node), scale_up]);
    }
    alternatives.sort_by_key(|proposals| proposals.iter().map(Proposal::cost).sum::<u32>());
    alternatives
}

/// For a replica that its StatefulSet does not make, because an earlier one is not ready.
pub(super) fn mend_replicas(state: &State, owner: &OwnerRef) -> Option<Proposal> {
    mend(active_pods(state.cluster(), &owner.workload()?).iter())
}

/// Narrows a budget's selector by labels that only the pods of Jobs and of DaemonSets have.
fn without_unscaled(status: &BudgetStatus) -> Option<Proposal> {
    let marks = [("job-name", "Jobs"), (label::POD_TEMPLATE_GENERATION, "DaemonSets")].into_iter();
    let marks = marks.filter(|(key, _)| status.pods().any(|pod| pod.metadata.labels.contains(key))).collect_vec();
    if status.failure.is_none() || marks.is_empty() {
        return None;
    }
    let edits = marks.iter().map(|(key, _)| {
        Edit::Append(
            Field::new("spec.selector.matchExpressions"),
            json!({"key": key, "operator": Operator::DoesNotExist}),
        )
    });
    let whose = list_all(marks.iter().map(|(_, whose)| whose));
    let summary = format!("leave the pods of {whose} out of budget {}", status.budget.metadata.name);
    let proposal = Proposal::patch(ProposalKind::NarrowBudget, summary, status.budget.reference(), edits.collect_vec());
    Some(proposal.giving_up("those pods have no budget"))
}

/// The fewest further replicas with which the budget allows an eviction, if a few suffice.
fn more_replicas(state: &State, status: &BudgetStatus, workload: &Workload) -> Option<Proposal> {
    if matches!(workload.kind, Kind::Job | Kind::CronJob) {
        return None;
    }
    let more = (1..=MAX_FURTHER_REPLICAS).find(|more| status.would_allow_with(*more))?;
    let (object, replicas) = (workload.reference(), workload.replicas() + more);
    let summary = format!("scale {} {} from {} to {replicas} replicas", object.kind, object.name, workload.replicas());
    // Replicas that mount one claim, or are recreated, are seldom meant to run side by side.
    let has_state = workload.kind.acts_as() == Kind::StatefulSet
        || workload.spec.strategy.kind == StrategyType::Recreate
        || workload.template().spec.volumes.iter().any(|volume| volume.persistent_volume_claim.is_some());
    let (kind, risk) = if has_state {
        (ProposalKind::ScaleUpWithState, "the application may not support that many replicas")
    } else {
        (ProposalKind::ScaleUp, "it must be able to run with that many replicas")
    };
    let edit = Edit::set(workload.replicas_field(), replicas);
    let proposal = Proposal::patch(kind, summary, object.clone(), [edit.clone()]).about([replicas]).giving_up(risk);
    let Some(autoscaler) = state.cluster().autoscaler_of(&object) else { return Some(proposal) };
    // Its controller, such as KEDA, would overwrite a patch.
    if let Some(controller) = autoscaler.metadata.controller() {
        let summary = format!(
            "in {} {}, raise the minimum of {} {} to {replicas} replicas",
            controller.kind, controller.name, object.kind, object.name
        );
        let scale = Change::Patch(object, vec![edit]);
        let effect = Arc::new(move |state: &mut State| _ = state.apply(&scale));
        return Some(Proposal { summary, steps: vec![Step::Suppose(effect)], ..proposal });
    }
    let edits = [("minReplicas", replicas), ("maxReplicas", replicas.max(autoscaler.spec.max_replicas as usize))];
    let edits = edits.map(|(key, value)| Edit::set(Field::new("spec").key(key), value));
    Some(proposal.then([Step::Change(Change::Patch(autoscaler.reference(), edits.into()))]))
}

/// One budget gives way to the others: by leaving their pods out, or by going.
fn for_overlap(state: &State, mut statuses: Vec<BudgetStatus>) -> Vec<Proposal> {
    statuses.sort_by_key(|status| (Reverse(status.pods().count()), status.allowed()));
    let mut proposals = Vec::new();
    for yielding in &statuses {
        let (budget, name) = (yielding.budget.reference(), &yielding.budget.metadata.name);
        let others =
            statuses.iter().map(|other| &other.budget).filter(|other| **other != yielding.budget).collect_vec();
        let names = list_all(others.iter().map(|other| &other.metadata.name));
        // The controller follows a pod for only one of its budgets, so the status of the others may be stale.
        let recounts = || others.iter().map(|other| Step::Command(command::recount(&other.reference())));
        let (shared, alone): (Vec<_>, Vec<_>) = yielding.pods().partition(|pod| state.budgets_of(pod).count() > 1);
        let divides = |wanted: &Requirement| {
            wanted.operator == Operator::In
                && shared.iter().all(|pod| wanted.matches(&pod.metadata.labels))
                && !alone.iter().any(|pod| wanted.matches(&pod.metadata.labels))
        };
        let mut requirements =
            others.iter().flat_map(|other| &other.spec.selector).flat_map(LabelSelector::requirements);
        if !alone.is_empty()
            && let Some(wanted) = requirements.find(divides)
        {
            let negated = Requirement { operator: Operator::NotIn, ..wanted };
            let edit = Edit::Append(Field::new("spec.selector.matchExpressions"), json!(negated));
            let summary = format!("add {negated} to the selector of budget {name}");
            let proposal =
                Proposal::patch(ProposalKind::DivideBudgets, summary, budget.clone(), [edit]).about([negated]);
            proposals.push(proposal.then(recounts()).giving_up(format!("only budget {names} protects those pods")));
        }
        let (kind, loss) = if alone.is_empty() {
            (ProposalKind::DeleteRedundantBudget, format!("only budget {names} protects its pods"))
        } else {
            (ProposalKind::DeleteBudget, format!("no budget protects {}", list(alone.iter().map(|pod| pod.name()))))
        };
        let proposal = Proposal::change(kind, format!("delete budget {name}"), Change::Delete(budget));
        proposals.push(proposal.then(recounts()).giving_up(loss));
    }
    proposals.sort_by_key(Proposal::cost);
    proposals
}

fn for_lingering(state: &State, pod: &Arc<Pod>, whose: &str) -> Vec<Proposal> {
    let is_node_down = state.node_named(&pod.node_name).is_some_and(|node| node.node.is_unready());
    if is_node_down || !pod.metadata.finalizers.is_empty() {
        return vec![let_it_end(state, pod, is_node_down)];
    }
    let shorter = [GRACE_SECONDS, GRACE_SECONDS / 5].into_iter().filter(|seconds| *seconds < pod.spec.grace_seconds());
    let proposals = shorter.map(|seconds| {
        let summary = format!("shorten the grace period of {whose} to {seconds} seconds");
        let edit = Edit::set(Field::new("terminationGracePeriodSeconds"), seconds);
        Proposal::spec(ProposalKind::ShortenGracePeriod, summary, [edit])
            .about([seconds])
            .giving_up("work that takes longer is cut off")
    });
    proposals.collect()
}

fn let_it_end(state: &State, pod: &Arc<Pod>, is_node_down: bool) -> Proposal {
    let (node, finalizers) = (pod.node_name.clone(), &pod.metadata.finalizers);
    let mut pods = state.cluster().top_owner(pod).map(|owner| active_pods(state.cluster(), &owner)).unwrap_or_default();
    pods.push(pod.clone());
    let effect = move |state: &mut State| {
        state.revive_node(&node);
        for pod in &pods {
            let mut free = Pod::clone(pod);
            free.metadata.finalizers.clear();
            state.put_pod(free);
        }
    };
    if is_node_down {
        let summary = format!("get {} ready, or shut its machine down and delete the node", pod.node_name);
        return Proposal::suppose(ProposalKind::MendNode, summary, effect).about([&pod.node_name]);
    }
    let summary = format!("see that the controller of finalizer {} is working", list(finalizers));
    Proposal::suppose(ProposalKind::MendFinalizer, summary, effect).about(finalizers)
}
