//! A DaemonSet: one pod pinned to each node that its template allows.

use std::sync::Arc;

use berth_model::Name;
use berth_model::admission::{self, Replica};
use berth_model::api::{Pod, StrategyType, Workload};
use rustc_hash::FxHashMap;

use super::Rollout;
use crate::schedule::{NodeInfo, State};

/// The pod by which a DaemonSet's controller chooses nodes: its template's, before any admission.
pub struct DaemonProbe(pub Pod);

impl DaemonProbe {
    /// The probe of a DaemonSet.
    pub fn new(daemon_set: &Workload) -> Self {
        Self(admission::instantiate(daemon_set, Replica::Unpinned, &Name::default()))
    }

    /// The nodes that it selects, whatever their taints.
    pub fn selected<'a>(&self, state: &'a State) -> impl Iterator<Item = &'a NodeInfo> {
        let nodes = state.index().selected_by(&self.0.spec).into_ones().map(|id| state.node(id));
        nodes.filter(|node| self.0.node_name.is_empty() || self.0.node_name == *node.name())
    }

    /// Whether the controller wants a pod on one node.
    pub fn wants(&self, state: &State, node: &NodeInfo) -> bool {
        (self.0.node_name.is_empty() || self.0.node_name == *node.name())
            && node.untolerated_taints(&self.0).next().is_none()
            && state.index().selected_by(&self.0.spec).contains(node.id)
    }

    /// The nodes on which the controller wants a pod.
    pub fn wanted<'a>(&self, state: &'a State) -> impl Iterator<Item = &'a NodeInfo> {
        self.selected(state).filter(|node| node.untolerated_taints(&self.0).next().is_none())
    }
}

pub(super) fn play(rollout: &mut Rollout, workload: &Workload, pods: &[Arc<Pod>]) {
    let nodes: Vec<_> = DaemonProbe::new(workload).wanted(&rollout.state).map(|node| node.name().clone()).collect();
    rollout.desired = nodes.len();
    if nodes.is_empty() {
        // No pod is wanted, but its reasons are what the user is asking for.
        let pod = rollout.create(workload, Replica::Unpinned);
        return rollout.stuck.push(pod);
    }
    // During a surge a node has two pods; the up-to-date one is collected last, and wins.
    let (current, outdated): (Vec<_>, Vec<_>) = pods.iter().partition(|pod| rollout.revision.includes(pod));
    let by_node: FxHashMap<_, _> =
        outdated.into_iter().chain(current).filter_map(|pod| Some((pinned_node(pod)?, pod))).collect();
    let strategy = &workload.spec.update_strategy;
    let surges = strategy.rolling_update.max_surge.is_some_and(|surge| surge.ceil_of(nodes.len()) > 0);

    for node in &nodes {
        match by_node.get(node).copied() {
            Some(pod) if rollout.revision.includes(pod) || strategy.kind == StrategyType::OnDelete => {
                if !rollout.revision.includes(pod) {
                    rollout.held_back.push(pod.clone());
                }
                if pod.node_name.is_empty() {
                    rollout.place_or_record(pod.clone());
                } else {
                    rollout.running += 1;
                }
            }
            previous => {
                if !surges && let Some(old) = previous {
                    rollout.state.remove_pod(old);
                }
                let pod = rollout.create(workload, Replica::OnNode(node));
                if rollout.place_or_record(pod) {
                    previous.iter().for_each(|pod| rollout.state.remove_pod(pod));
                } else {
                    rollout.outdated += usize::from(surges && previous.is_some());
                }
            }
        }
    }
}

/// The node that a DaemonSet's pod is on, or is pinned to.
pub fn pinned_node(pod: &Pod) -> Option<&Name> {
    let pin = || pod.spec.affinity.node_affinity.required.as_ref()?.node_selector_terms.first()?.match_fields.first();
    if pod.node_name.is_empty() { pin()?.values.first() } else { Some(&pod.node_name) }
}
