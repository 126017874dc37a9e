//! The pods that no node has room for. Such a refusal holds until some node changes, so it is kept until then.

use std::mem;
use std::sync::Arc;

use berth_model::api::{Pod, Taint, resource};
use berth_model::{Name, PodRef};
use rustc_hash::FxHashMap;

use crate::schedule::{Amounts, NodeInfo, State};

/// Only what one node decides by itself is looked at here, since nothing elsewhere in the cluster can lift that.
#[derive(Clone, Default)]
pub(super) struct Refusals(FxHashMap<PodRef, Refused>);

#[derive(Clone)]
struct Refused {
    pod: Arc<Pod>,
    priority: i32,
    asked: [(&'static str, i64); 2],
    /// The nodes that have changed since, and may take it now.
    hopes: Vec<Name>,
}

impl Refusals {
    /// Keeps the refusal of a pod that has just failed, unless something other than its nodes may lift it.
    pub fn add(&mut self, state: &State, pod: &Arc<Pod>) {
        if pod.spec.tolerates(&Taint::CORDON) {
            return;
        }
        let asked = Amounts::asked_by(pod);
        let asked = [resource::CPU, resource::MEMORY].map(|name| (name, asked.get(name)));
        let refused = Refused { pod: pod.clone(), priority: pod.priority(), asked, hopes: vec![] };
        if !state.index().selected_by(&pod.spec).ones().any(|id| refused.may_fit(state.node(id))) {
            self.0.insert(pod.reference(), refused);
        }
    }

    /// Whether the pod need not be tried.
    pub fn holds(&self, pod: &PodRef) -> bool {
        self.0.get(pod).is_some_and(|refused| refused.hopes.is_empty())
    }

    /// Whether it holds again, since other pods have taken the room that had appeared. If not, it is dropped.
    pub fn renew(&mut self, state: &State, pod: &PodRef) -> bool {
        let Some(refused) = self.0.get_mut(pod) else { return false };
        let hopes = mem::take(&mut refused.hopes);
        if hopes.iter().filter_map(|name| state.node_named(name)).any(|node| refused.may_fit(node)) {
            self.0.remove(pod);
            return false;
        }
        true
    }

    /// For a new pod that has the name of an earlier one.
    pub fn forget(&mut self, pod: &PodRef) {
        self.0.remove(pod);
    }

    /// Notes which refusals the latest changes of nodes may have lifted.
    pub fn review(&mut self, state: &mut State) {
        let changed = state.take_changed();
        if self.0.is_empty() || changed.is_empty() {
            return;
        }
        let open: Vec<_> = changed.into_iter().map(|id| state.node(id)).filter(|node| is_open(node)).collect();
        for refused in self.0.values_mut() {
            for node in &open {
                if refused.may_fit(node) {
                    refused.hopes.push(node.name().clone());
                }
            }
        }
    }
}

fn is_open(node: &NodeInfo) -> bool {
    !node.node.spec.unschedulable
}

impl Refused {
    /// If need be by preemption.
    fn may_fit(&self, node: &NodeInfo) -> bool {
        let has_victims = node.lowest_priority < self.priority;
        let has_room = |(name, asked): &(&str, i64)| {
            *asked <= node.free(name).max(0)
                || (has_victims && *asked <= node.free(name).saturating_add(node.held_below(self.priority, name)))
        };
        is_open(node)
            && (has_victims || node.pods.len() < node.slots)
            && self.asked.iter().all(has_room)
            && self.pod.spec.node_selector.iter().all(|(key, value)| node.labels().get(key) == Some(value))
            && node.untolerated_taints(&self.pod).next().is_none()
    }
}
