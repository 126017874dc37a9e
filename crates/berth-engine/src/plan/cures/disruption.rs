//! What blocks a drain: budgets, pods that come back, and pods that do not end.

use std::sync::Arc;

use berth_model::{
    Change, Edit, Field, Kind, ObjectRef,
    api::{Operator, Phase, Pod, PodDisruptionBudget, Requirement, StrategyType, Workload, label},
};
use itertools::Itertools;
use serde_json::json;

use crate::{
    evict::Standing,
    plan::{Blocking, BlockingKind, Stranded},
    remedy::{Owner, Proposal, Step, command, loosenings, narrowed_tolerations},
    rollout::active_pods,
    schedule::State,
    words::{list, list_all},
};

/// Well within the time that any platform allows for a drain.
const GRACE_SECONDS: u64 = 600;

fn pod_named<'a>(state: &'a State, name: &str) -> Option<&'a Arc<Pod>> {
    let (namespace, name) = name.split_once('/')?;
    state.cluster().get_in::<Pod>(&namespace.into(), &name.into())
}

fn reference(budget: &PodDisruptionBudget) -> ObjectRef {
    ObjectRef::new(Kind::PodDisruptionBudget, &budget.metadata)
}

/// The cures for a blocking pod, the mildest first.
pub fn cures(state: &State, blocking: &Blocking) -> Vec<Vec<Proposal>> {
    let cluster = state.cluster();
    let budgets = blocking
        .budgets
        .iter()
        .filter_map(|budget| cluster.get_in::<PodDisruptionBudget>(&budget.namespace, &budget.name))
        .collect_vec();
    let Some(pod) = pod_named(state, &blocking.pod).cloned() else { return vec![] };
    let owner = Owner::of(cluster, &pod);
    let spec = owner.spec(cluster);
    let whose = blocking
        .owner
        .as_ref()
        .map_or_else(|| format!("pod {}", pod.name()), |owner| format!("{} {}", owner.kind, owner.name));
    let proposals = match (blocking.kind, budgets.as_slice()) {
        (BlockingKind::Refused, [budget]) => return for_budget(state, &Standing::of(state, budget), &pod, &owner),
        (BlockingKind::Refused, all) => for_overlap(state, all),
        (BlockingKind::Lingers, _) => for_lingering(state, &pod, &whose),
        _ if !spec.node_name.is_empty() => {
            vec![
                Proposal::spec(40, format!("remove the nodeName of {whose}"), [Edit::Remove(Field::new("nodeName"))])
                    .giving_up("it can run on any node"),
            ]
        }
        _ => {
            let (summary, edits) = narrowed_tolerations(state, &spec, &Field::default());
            vec![
                Proposal::spec(15, format!("in {whose}, {summary}"), edits)
                    .giving_up("it stays off nodes with any new taint"),
            ]
        }
    };
    proposals
        .into_iter()
        .filter_map(|proposal| owner.resolve(cluster, proposal))
        .map(|proposal| vec![proposal])
        .collect()
}

fn for_budget(state: &State, standing: &Standing, pod: &Pod, owner: &Owner) -> Vec<Vec<Proposal>> {
    let budget = reference(&standing.budget);
    let loosened = loosenings(standing).into_iter().filter_map(|loosening| {
        let keeps_numbers =
            loosening.budget.spec.unhealthy_pod_eviction_policy != standing.budget.spec.unhealthy_pod_eviction_policy;
        let proposal =
            Proposal::patch(if keeps_numbers { 10 } else { 45 }, loosening.summary, budget.clone(), loosening.edits);
        (!keeps_numbers || !pod.is_ready()).then(|| proposal.giving_up(loosening.gives_up))
    });
    let unready = standing
        .pods()
        .filter(|pod| pod.is_active() && !pod.is_ready() && !pod.node_name.is_empty())
        .cloned()
        .collect_vec();
    let replicas = owner
        .workload(state.cluster())
        .filter(|_| standing.failure.is_none())
        .and_then(|workload| more_replicas(state, standing, workload));
    let with_node = replicas
        .clone()
        .zip(state.node_named(&pod.node_name))
        .map(|(replicas, node)| vec![Proposal::add_node(node), replicas]);
    let single = [without_unscaled(standing), replicas, mend(unready)]
        .into_iter()
        .flatten()
        .chain(loosened)
        .map(|proposal| vec![proposal]);
    single.chain(with_node).sorted_by_key(|cure| cure.iter().map(|proposal| proposal.cost).sum::<u32>()).collect()
}

fn mend(unready: Vec<Arc<Pod>>) -> Option<Proposal> {
    let summary = format!("get {} ready", list(unready.iter().map(|pod| pod.metadata.qualified_name())));
    (!unready.is_empty()).then(|| {
        Proposal::suppose(55, summary, move |state| {
            unready.iter().for_each(|pod| _ = state.put_pod(pod.in_phase(Phase::Running, true)));
        })
    })
}

/// For a replica that its StatefulSet does not make, because an earlier one is not ready.
pub fn for_waiting_replica(state: &State, stranded: &Stranded) -> Option<Vec<Proposal>> {
    let pods = active_pods(state.cluster(), stranded.owner.as_ref()?);
    Some(vec![mend(pods.into_iter().filter(|pod| !pod.is_ready() && !pod.node_name.is_empty()).collect())?])
}

/// Narrows a budget's selector by labels that only the pods of Jobs and of DaemonSets have.
fn without_unscaled(standing: &Standing) -> Option<Proposal> {
    let marks = [("job-name", "Jobs"), (label::POD_TEMPLATE_GENERATION, "DaemonSets")].into_iter();
    let marks = marks
        .filter(|(key, _)| standing.failure.is_some() && standing.pods().any(|pod| pod.metadata.labels.contains(key)))
        .collect_vec();
    let edits = marks.iter().map(|(key, _)| {
        Edit::Append(
            Field::new("spec.selector.matchExpressions"),
            json!({"key": key, "operator": Operator::DoesNotExist}),
        )
    });
    let whose = list_all(marks.iter().map(|(_, whose)| whose));
    let summary = format!("leave the pods of {whose} out of budget {}", standing.budget.metadata.name);
    (!marks.is_empty()).then(|| {
        Proposal::patch(12, summary, reference(&standing.budget), edits.collect_vec())
            .giving_up("those pods have no budget")
    })
}

/// The fewest further replicas with which the budget allows an eviction, if a few suffice.
fn more_replicas(state: &State, standing: &Standing, workload: &Workload) -> Option<Proposal> {
    let minimum = standing.budget.spec.min_available.filter(|_| !matches!(workload.kind, Kind::Job | Kind::CronJob))?;
    let more = (1..=3).find(|more| standing.healthy + more > minimum.ceil_of(standing.expected + more))?;
    let (object, replicas) = (workload.reference(), workload.replicas() + more);
    let summary = format!("scale {} {} from {} to {replicas} replicas", object.kind, object.name, workload.replicas());
    let autoscaler = state.cluster().autoscaler_of(&object).map(|autoscaler| {
        let edits = [("minReplicas", replicas), ("maxReplicas", replicas.max(autoscaler.spec.max_replicas as usize))];
        let edits = edits.map(|(key, value)| Edit::set(Field::new("spec").key(key), value));
        Step::Change(Change::Patch(ObjectRef::new(Kind::HorizontalPodAutoscaler, &autoscaler.metadata), edits.into()))
    });
    // Replicas that mount one claim, or are recreated, are seldom meant to run side by side.
    let has_state = workload.kind == Kind::StatefulSet
        || workload.spec.strategy.kind == StrategyType::Recreate
        || workload.template().spec.volumes.iter().any(|volume| volume.persistent_volume_claim.is_some());
    let (cost, risk) = if has_state {
        (50, "it may not be made to run with that many replicas")
    } else {
        (20, "it must be able to run with that many replicas")
    };
    Some(
        Proposal::patch(cost, summary, object, [Edit::set(Field::new("spec.replicas"), replicas)])
            .then(autoscaler)
            .giving_up(risk),
    )
}

/// One budget gives way to the others: by leaving their pods out, or by going.
fn for_overlap(state: &State, budgets: &[&Arc<PodDisruptionBudget>]) -> Vec<Proposal> {
    let standings = budgets
        .iter()
        .map(|budget| Standing::of(state, budget))
        .sorted_by_key(|standing| (std::cmp::Reverse(standing.pods().count()), standing.allowed()))
        .collect_vec();
    let mut proposals = Vec::new();
    for own in &standings {
        let (name, others) =
            (&own.budget.metadata.name, standings.iter().filter(|other| other.budget != own.budget).collect_vec());
        let names = list_all(others.iter().map(|other| &other.budget.metadata.name));
        // The controller follows a pod for only one of its budgets, so the status of the others may be stale.
        let recounts = || others.iter().map(|other| Step::Command(command::recount(&reference(&other.budget))));
        let (shared, alone): (Vec<_>, Vec<_>) = own.pods().partition(|pod| state.budgets_of(pod).count() > 1);
        let requirements = others
            .iter()
            .flat_map(|other| &other.budget.spec.selector)
            .flat_map(|selector| selector.requirements().collect_vec());
        let divides = |wanted: &Requirement| {
            shared.iter().all(|pod| wanted.matches(&pod.metadata.labels))
                && !alone.iter().any(|pod| wanted.matches(&pod.metadata.labels))
        };
        let dividing = requirements.filter(|wanted| wanted.operator == Operator::In && !alone.is_empty()).find(divides);
        proposals.extend(dividing.map(|wanted| {
            let negated = Requirement { operator: Operator::NotIn, ..wanted };
            let edit = Edit::Append(Field::new("spec.selector.matchExpressions"), json!(negated));
            Proposal::patch(
                15,
                format!("add {negated} to the selector of budget {name}"),
                reference(&own.budget),
                [edit],
            )
            .then(recounts())
            .giving_up(format!("only budget {names} protects those pods"))
        }));
        let (cost, loss) = match list(alone.iter().map(|pod| pod.name())) {
            none if none.is_empty() => (30, format!("only budget {names} protects its pods")),
            unprotected => (70, format!("no budget protects {unprotected}")),
        };
        proposals.push(
            Proposal::new(cost, format!("delete budget {name}"), Step::Change(Change::Delete(reference(&own.budget))))
                .then(recounts())
                .giving_up(loss),
        );
    }
    proposals.sort_by_key(|proposal| proposal.cost);
    proposals
}

fn for_lingering(state: &State, pod: &Arc<Pod>, whose: &str) -> Vec<Proposal> {
    let is_node_down = state.node_named(&pod.node_name).is_some_and(|node| node.node.is_unready());
    if is_node_down || !pod.metadata.finalizers.is_empty() {
        let siblings =
            state.cluster().top_owner(pod).map(|owner| active_pods(state.cluster(), &owner)).unwrap_or_default();
        let (pods, node) = (siblings.into_iter().chain([pod.clone()]).collect_vec(), pod.node_name.clone());
        let summary = if is_node_down {
            format!("get {node} ready, or shut its machine down and delete the node")
        } else {
            format!("see that the controller of finalizer {} is working", list(&pod.metadata.finalizers))
        };
        return vec![Proposal::suppose(55, summary, move |state| {
            state.revive_node(&node);
            for pod in &pods {
                let mut free = Pod::clone(pod);
                free.metadata.finalizers.clear();
                state.put_pod(free);
            }
        })];
    }
    let shorter = [GRACE_SECONDS, GRACE_SECONDS / 5]
        .into_iter()
        .filter(|seconds| *seconds < pod.spec.grace_seconds())
        .map(|seconds| {
            Proposal::spec(
                40,
                format!("shorten the grace period of {whose} to {seconds} seconds"),
                [Edit::set(Field::new("terminationGracePeriodSeconds"), seconds)],
            )
            .giving_up("work that takes longer is cut off")
        });
    shorter.collect()
}
