//! What berth knows of one operator, and the little that all of them share.

use std::sync::Arc;

use berth_model::api::{IntOrPercent, LabelSelector, Phase, Pod, PodDisruptionBudget};
use berth_model::{Change, Cluster, Edit, Field, Labels, Name, ObjectRef, OwnerKind, OwnerRef};
use itertools::Itertools;

use super::facts::{Adjustment, Assumption, Effect, Response};
use crate::platform;
use crate::schedule::{NodeInfo, State};

/// Each operator has a file that implements this. By default, it is like any other controller.
pub(super) trait Conduct: Sync {
    /// Whether a pod is one of those that it runs.
    fn runs(&self, pod: &Pod) -> bool;

    /// The custom resource that such a pod belongs to.
    fn resource(&self, cluster: &Cluster, pod: &Pod) -> Option<OwnerRef> {
        let metadata = cluster.workload_of(pod).map_or(&pod.metadata, |workload| &workload.metadata);
        Some(OwnerRef::new(pod.namespace(), metadata.keeper()?))
    }

    /// What is behind a budget or a workload that it makes without an owner reference. `labels` are its pods'.
    fn maker_of(&self, _object: &ObjectRef, _labels: &Labels) -> Option<OwnerRef> {
        None
    }

    /// The labels by which its own pods are known, as its usual installations give them.
    fn own_labels(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// Its webhook on evictions.
    fn webhook(&self) -> Option<&'static str> {
        None
    }

    /// Whether it has a say even where no budget refuses the eviction.
    fn intercepts(&self, _scene: Scene<'_>, _pod: &Pod) -> bool {
        false
    }

    /// What it does about a pod whose node is cordoned. With `None`, the budget has the last word.
    fn respond(&self, _scene: Scene<'_>, _pod: &Arc<Pod>) -> Option<Response> {
        None
    }

    /// Whether it lets only one instance be down at a time, by budgets whose members change in a switchover.
    fn spares_one_instance(&self) -> bool {
        false
    }

    /// Whether the pod can leave only once another has taken over from it.
    fn is_primary(&self, _pod: &Pod) -> bool {
        false
    }

    /// Whether the pod's replacement is meant to wait until its node is back.
    fn waits_for_node(&self, _state: &State, _pod: &Pod) -> bool {
        false
    }

    /// Whether it starts the pod again once that has ended.
    fn replaces(&self, _cluster: &Cluster, _pod: &Pod) -> bool {
        true
    }

    /// The time that the pod takes to end, at most.
    fn seconds_to_end(&self, pod: &Pod) -> u64 {
        pod.spec.grace_seconds()
    }

    /// Whether an emptyDir of this name is one that it gives its pods, and that holds nothing to keep.
    fn is_scratch(&self, _volume: &str) -> bool {
        false
    }

    /// What a rehearsal takes for granted when it moves the pod.
    fn assumption(&self, _state: &State, _pod: &Pod) -> Option<Assumption> {
        None
    }

    /// What might let the pod go.
    fn adjustments(&self, _state: &State, _pod: &Arc<Pod>, _resource: &OwnerRef) -> Vec<Adjustment> {
        vec![]
    }
}

/// A cluster in the middle of a drain.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub state: &'a State,
    /// The same before anything was cordoned.
    pub today: &'a Cluster,
}

/// Whether a node can take over from the one that `pod` is on.
pub(super) fn is_open(node: &NodeInfo, pod: &Pod) -> bool {
    let is_marked = node.node.spec.taints.iter().any(|taint| platform::LEAVING_TAINTS.contains(&taint.key.as_str()));
    *node.name() != pod.node_name && !node.node.spec.unschedulable && !node.node.is_unready() && !is_marked
}

pub(super) fn is_on_open_node(state: &State, other: &Pod, pod: &Pod) -> bool {
    state.node_named(&other.node_name).is_some_and(|node| is_open(node, pod))
}

pub(super) fn has_label(labels: &Labels, key: &str, value: &str) -> bool {
    labels.get(key).is_some_and(|found| found == value)
}

pub(super) fn is_controlled_by(pod: &Pod, group: &str, kind: &str) -> bool {
    pod.metadata.controller().is_some_and(|owner| owner.kind == kind && owner.api_version.starts_with(group))
}

/// The other pods that have the same values of these labels, and are not finished. They are sorted by name.
pub(super) fn siblings(state: &State, pod: &Pod, keys: &[&str]) -> Vec<Arc<Pod>> {
    let own = pod.metadata.labels.iter().filter(|(key, _)| keys.contains(&key.as_str()));
    let match_labels = own.map(|(key, value)| (key.clone(), value.clone())).collect();
    let selected =
        state.select_pods(pod.namespace(), &LabelSelector { match_labels, ..LabelSelector::default() }).collect_vec();
    let others = selected.into_iter().filter(|other| other.name() != pod.name() && !other.is_finished());
    others.sorted_by_key(|other| other.name()).cloned().collect()
}

pub(super) fn unhealthy(pods: &[Arc<Pod>]) -> Vec<Arc<Pod>> {
    pods.iter().filter(|pod| !pod.is_healthy()).cloned().collect()
}

pub(super) fn custom_resource(group: &str, kind: &str, namespace: &Name, name: &Name) -> OwnerRef {
    let kind = OwnerKind::Custom { group: group.into(), kind: kind.into() };
    OwnerRef { kind, namespace: namespace.clone(), name: name.clone() }
}

/// Whether a pod's budget would allow nothing even with every pod ready.
pub(super) fn has_closed_budget(state: &State, pod: &Pod) -> bool {
    state.budgets_of(pod).any(|budget| match (budget.spec.max_unavailable, budget.spec.min_available) {
        (Some(maximum), _) => maximum.ceil_of(1) == 0,
        (None, minimum) => {
            let selector = budget.spec.selector.iter();
            let pods = selector.flat_map(|selector| state.select_pods(pod.namespace(), selector)).count();
            minimum.is_some_and(|minimum| minimum.ceil_of(pods) >= pods)
        }
    })
}

/// The operator deletes a pod's budgets.
pub(super) fn lifting_budgets(state: &State, pod: &Pod) -> Effect {
    changing(state.budgets_of(pod).map(|budget| Change::Delete(budget.reference())).collect())
}

/// The operator has a pod's budgets allow one eviction.
pub(super) fn allowing_one(state: &State, pod: &Pod) -> Effect {
    let edits = [
        Edit::Remove(Field::new("spec.minAvailable")),
        Edit::set(Field::new("spec.maxUnavailable"), IntOrPercent::Int(1)),
    ];
    let patch = |budget: &Arc<PodDisruptionBudget>| Change::Patch(budget.reference(), edits.to_vec());
    changing(state.budgets_of(pod).map(patch).collect())
}

pub(super) fn changing(changes: Vec<Change>) -> Effect {
    // A change that does not apply leaves the pod in the way, which the trial then shows.
    Arc::new(move |state| changes.iter().for_each(|change| _ = state.apply(change)))
}

/// Runs a new pod, if it fits anywhere.
pub(super) fn start(state: &mut State, pod: &Pod) {
    if let Some(placed) = state.schedule(pod) {
        state.put_pod(placed.in_phase(Phase::Running, true));
    }
}
