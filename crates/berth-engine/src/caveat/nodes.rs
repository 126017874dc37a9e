//! What a rehearsal takes for granted about the nodes that it empties.

use std::collections::HashSet;
use std::sync::Arc;

use berth_model::api::{Pod, Taint};
use berth_model::{Cluster, Coverage, Kind, Name, Need, OwnerKind, OwnerRef, PodRef, digest};
use itertools::Itertools;

use super::{Caveat, Caveats, admission, of_kinds, pod};
use crate::autoscaler;
use crate::autoscaler::{Doubt, Removal};
use crate::evict::BudgetStatus;
use crate::owner::{KnownOperator, Owner};
use crate::platform::{self, KARPENTER_POOL};
use crate::schedule::State;
use crate::simulation::Outcome;
use crate::supply::{Certainty, NewMachine, NodeGroup, Strays};

pub(super) fn of_their_pods(caveats: &mut Caveats, state: &State, nodes: &[Name], outcome: &Outcome) {
    let cluster = state.cluster();
    let on_nodes = nodes.iter().filter_map(|name| state.node_named(name)).flat_map(|node| &node.pods);
    let (agents, pods): (Vec<_>, Vec<_>) = on_nodes.partition(|pod| pod.is_node_agent());
    let owner_kinds = pods.iter().filter_map(|pod| pod.metadata.controller()?.known_kind());
    *caveats = of_kinds(cluster, [Kind::Pod, Kind::PodDisruptionBudget].into_iter().chain(owner_kinds));
    if cluster.coverage(Kind::Pod) == Coverage::Absent {
        caveats.push(Caveat::NoPodsOnNodes);
    }
    if cluster.coverage(Kind::PodDisruptionBudget) == Coverage::Absent {
        caveats.push(Caveat::NoBudgets);
    }
    of_owners(caveats, cluster, &pods);
    of_operators(caveats, state, &pods);
    caveats.push_about(Caveat::AwaitingNode, outcome.awaiting_node.iter().cloned());
    let of_kruise =
        agents.iter().filter_map(|pod| cluster.top_owner(pod)).filter(|owner| owner.kind == Kind::AdvancedDaemonSet);
    caveats.push_about(Caveat::KruiseDaemonSets, of_kruise.map(|owner| owner.name).sorted().dedup());
    of_budgets(caveats, state, &pods);
    pod::of_several(caveats, state, pods.iter().map(AsRef::as_ref));
    admission::of_evicted(caveats, state, &pods, outcome);
    caveats.add_scaling(outcome.launched.iter().map(|launch| &launch.new), outcome.doubts.iter().cloned());

    // Whoever hunts for the toleration that is at fault finds these first.
    if !outcome.blocking.iter().any(|blocking| blocking.block.is_return()) {
        return;
    }
    let tolerates_all = |pod: &Pod| {
        pod.spec.tolerations.iter().any(|toleration| toleration.key.is_empty() && toleration.tolerates(&Taint::CORDON))
    };
    let tolerant = agents.iter().filter(|pod| !pod.is_mirror() && tolerates_all(pod));
    caveats.push_about(Caveat::TolerantDaemonSets, tolerant.map(|pod| cluster.owner_of(pod).name).sorted().dedup());
}

fn of_owners(caveats: &mut Caveats, cluster: &Cluster, pods: &[&Arc<Pod>]) {
    let made_up = pods.iter().filter(|pod| !pod.metadata.is_stored()).filter_map(|pod| cluster.workload_of(pod));
    let from_manifests = made_up.filter(|workload| workload.is_from_manifest());
    caveats.push_about(Caveat::PlacedByBerth, from_manifests.map(|workload| workload.name().clone()).unique());

    let copied =
        pods.iter().filter(|pod| Owner::template_of(cluster, pod).is_none() && KnownOperator::of(pod).is_none());
    let controllers = copied.filter_map(|pod| Some(OwnerRef::new(pod.namespace(), pod.metadata.controller()?)));
    let (missing, custom): (Vec<_>, Vec<_>) = controllers
        .unique()
        .partition(|owner| matches!(owner.kind, OwnerKind::Known(kind) if kind.need() == Need::Required));
    caveats.push_about(Caveat::OwnersMissing, missing);
    caveats.push_about(Caveat::CustomControllers, custom);
}

fn of_operators(caveats: &mut Caveats, state: &State, pods: &[&Arc<Pod>]) {
    let assumptions = pods.iter().filter(|pod| pod.is_active()).filter_map(|pod| {
        let operator = KnownOperator::of(pod)?;
        Some((operator.assumption(state, pod)?, operator.resource(state.cluster(), pod)?))
    });
    for (assumption, resources) in assumptions.unique().into_group_map().into_iter().sorted() {
        caveats.push(Caveat::Operator(assumption, resources));
    }
}

fn of_budgets(caveats: &mut Caveats, state: &State, pods: &[&Arc<Pod>]) {
    let budgets = pods.iter().flat_map(|pod| state.budgets_of(pod)).unique_by(|budget| Arc::as_ptr(budget));
    let statuses = budgets.map(|budget| BudgetStatus::of(state, budget)).collect_vec();
    let assumed = statuses.iter().filter(|status| status.scale_is_assumed);
    caveats.push_about(Caveat::ScaleAssumed, assumed.map(|status| status.budget.reference()));
    let watched = pods.iter().copied().chain(statuses.iter().flat_map(BudgetStatus::unhealthy_pods));
    let unready = watched.filter(|pod| pod.is_active() && !pod.is_ready());
    caveats.push_about(Caveat::UnreadyPods, unready.map(|pod| pod.reference()).sorted().dedup());
}

/// What more goes wrong if pods that are unready today never get ready.
pub(super) fn of_unready_pods(caveats: &mut Caveats, told: &Outcome, pessimistic: Option<&Outcome>) {
    let Some(pessimistic) = pessimistic else { return };
    let further = |pods: fn(&Outcome) -> HashSet<&PodRef>| {
        pods(pessimistic).difference(&pods(told)).copied().cloned().sorted().collect_vec()
    };
    let blocking = further(|outcome| outcome.blocking.iter().map(|blocking| &blocking.pod).collect());
    let stranded = further(|outcome| outcome.stranded.iter().map(|stranded| &stranded.pod).collect());
    if !blocking.is_empty() || !stranded.is_empty() {
        caveats.push(Caveat::UnreadyRisk { blocking, stranded });
    }
}

pub(super) fn of_new_nodes(caveats: &mut Caveats, cluster: &Cluster, group: &NodeGroup) {
    if group.strays != Strays::default() {
        caveats.push(Caveat::Strays(group.strays.clone()));
    }
    // In a larger group, a label that was set by hand would soon be missing from some node.
    if let [only] = &group.members[..]
        && digest::hand_labels(&only.node).is_none()
    {
        let is_selected = |key: &&Name| only.pods.iter().any(|pod| !pod.is_node_agent() && pod.spec.selects_by(key));
        let keys = only.labels().keys().filter(|key| platform::is_users_label(key)).filter(is_selected);
        caveats.push_about(Caveat::LabelsOfOnlyNode, keys.cloned());
    }
    let of_karpenter = group.members.iter().filter(|node| node.labels().contains(KARPENTER_POOL)).collect_vec();
    if of_karpenter.is_empty() {
        return;
    }
    let pods = of_karpenter.iter().flat_map(|node| &node.pods);
    let guarded = pods.filter(|pod| autoscaler::protection(cluster, pod).is_some());
    let guarded = guarded.map(|pod| pod.reference()).collect_vec();
    caveats.push(if guarded.is_empty() { Caveat::KarpenterSizes } else { Caveat::KarpenterWaits(guarded) });
}

pub(super) fn of_removal(caveats: &mut Caveats, cluster: &Cluster, removal: &Removal) {
    if removal.method.is_some() {
        *caveats = of_kinds(cluster, [Kind::Pod, Kind::PodDisruptionBudget]);
        let absent = [(Kind::Pod, Caveat::NoPodsOnNodes), (Kind::PodDisruptionBudget, Caveat::NoBudgets)];
        absent
            .into_iter()
            .filter(|(kind, _)| cluster.coverage(*kind) == Coverage::Absent)
            .for_each(|(_, caveat)| caveats.push(caveat));
    }
    // Prices do not matter to a node that stays anyway.
    let is_open = |doubt: &&Doubt| **doubt != Doubt::Prices || removal.is_removable().is_none();
    caveats.add_scaling(
        removal.replacements.iter().map(|launch| &launch.new),
        removal.doubts.iter().filter(is_open).cloned(),
    );
}

pub(super) fn of_machines<'a>(caveats: &mut Caveats, machines: impl IntoIterator<Item = &'a NewMachine>) {
    let machines = machines.into_iter().collect_vec();
    let having = |certainty| {
        machines
            .iter()
            .filter(move |machine| machine.certainty == certainty)
            .map(|machine| machine.name.clone())
            .unique()
    };
    caveats.push_about(Caveat::UnknownMachines, having(Certainty::Unknown));
    caveats.push_about(Caveat::EstimatedMachines, having(Certainty::Estimated));
}
