//! What to drain, and which pods that concerns.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use berth_engine::evict::{BudgetStatus, DrainPolicy, DrainSettings};
use berth_engine::owner::is_data_in_empty_dir;
use berth_engine::schedule::State;
use berth_model::Name;
use berth_model::api::Pod;
use itertools::Itertools;
use jiff::Timestamp;

/// What to drain, and how.
#[expect(clippy::struct_excessive_bools, reason = "independent flags of the command line")]
pub struct DrainOptions {
    /// In the order in which they are emptied.
    pub nodes: Vec<Name>,
    /// What the rehearsal needs to know of it too.
    pub settings: DrainSettings,
    /// Whether pods without a controller may be ended.
    pub force: bool,
    /// Whether data in emptyDir may be lost.
    pub delete_emptydir_data: bool,
    /// Whether the finished pods that the budgets select are cleared first.
    pub delete_finished: bool,
    /// Whether to go on when the rehearsal blocks or strands.
    pub ignore_plan: bool,
    /// The pods on the nodes whose troubles the user has accepted.
    pub accepted: Vec<Arc<Pod>>,
    /// The uids of all pods that were on the nodes at the start.
    pub present: HashSet<Name>,
    /// Instead of each pod's own, in seconds.
    pub grace_period: Option<u64>,
    /// A pod that is this long past its deletion time is left behind.
    pub skip_wait: Option<Duration>,
    /// For the whole drain.
    pub timeout: Option<Duration>,
    /// For a time in which nothing moves.
    pub stall_timeout: Option<Duration>,
}

impl DrainOptions {
    pub(super) fn may_surge(&self) -> bool {
        self.settings.policy == DrainPolicy::Surge
    }

    /// Whether the drain evicts a pod on one of its nodes, and waits for it to go.
    pub(super) fn removes(&self, pod: &Pod) -> bool {
        !pod.is_node_agent()
            && self.settings.pods.matches(&pod.metadata.labels)
            && !self.leaves_behind(pod)
            && !self.is_accepted_remnant(pod)
    }

    /// Whether it is an accepted pod that does not end, or has come back in the place of one.
    fn is_accepted_remnant(&self, pod: &Pod) -> bool {
        if self.accepted.iter().any(|accepted| accepted.metadata.uid == pod.metadata.uid) {
            return pod.metadata.deletion_timestamp.is_some_and(|due| due < Timestamp::now());
        }
        let is_sibling = |accepted: &Arc<Pod>| accepted.metadata.controller() == pod.metadata.controller();
        pod.metadata.controller().is_some()
            && self.accepted.iter().any(is_sibling)
            && !self.present.contains(&pod.metadata.uid)
    }

    fn leaves_behind(&self, pod: &Pod) -> bool {
        let (Some(due), Some(limit)) = (pod.metadata.deletion_timestamp, self.skip_wait) else { return false };
        Duration::try_from(Timestamp::now().duration_since(due)).is_ok_and(|overdue| overdue > limit)
    }

    /// The pods that it removes from some of its nodes. Finished ones too, which the state does not index by node.
    pub(super) fn pods_on(&self, state: &State, nodes: &[Name]) -> Vec<Arc<Pod>> {
        let nodes: HashSet<_> = nodes.iter().collect();
        state
            .cluster()
            .all::<Pod>()
            .filter(|pod| nodes.contains(&pod.node_name) && self.removes(pod))
            .cloned()
            .collect()
    }

    /// What evicting a pod would destroy without permission.
    pub(super) fn objection(&self, pod: &Pod) -> Option<String> {
        if !pod.is_active() {
            return None;
        }
        let name = pod.metadata.qualified_name();
        let mut losses = Vec::new();
        if !self.force && pod.metadata.controller().is_none() {
            losses.push(format!("{name} has no controller, and would end for good; --force allows that"));
        }
        if !self.delete_emptydir_data
            && let Some(volume) = pod.spec.volumes.iter().find(|volume| is_data_in_empty_dir(pod, volume))
        {
            let volume = &volume.name;
            losses.push(format!("{name} would lose the data in emptyDir {volume}; --delete-emptydir-data allows that"));
        }
        if losses.is_empty() { None } else { Some(losses.join("\n")) }
    }

    /// What the drain would destroy without permission.
    pub fn objections(&self, state: &State) -> Vec<String> {
        self.pods_on(state, &self.nodes).iter().filter_map(|pod| self.objection(pod)).collect()
    }

    /// The finished pods that are cleared first: those on the nodes, and those anywhere that spoil a budget which
    /// matters.
    pub fn finished_pods(&self, state: &State) -> Vec<Arc<Pod>> {
        if !self.delete_finished {
            return vec![];
        }
        let on_nodes = self.pods_on(state, &self.nodes);
        let budgets = on_nodes
            .iter()
            .filter(|pod| !pod.is_finished())
            .flat_map(|pod| state.budgets_of(pod))
            .unique_by(|budget| budget.metadata.qualified_name());
        let selected = budgets.flat_map(|budget| BudgetStatus::of(state, budget).pods().cloned().collect_vec());
        let all = selected.chain(on_nodes.iter().cloned());
        all.filter(|pod| pod.is_finished()).unique_by(|pod| pod.metadata.uid.clone()).collect()
    }
}
