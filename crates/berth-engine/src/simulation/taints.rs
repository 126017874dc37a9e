//! What happens to running pods when their node's labels or taints change. No budget is asked.

use std::sync::Arc;

use berth_model::api::{Effect, Pod, Taint};
use berth_model::{Name, PodRef};
use itertools::Itertools;

use super::clock::{Event, Seconds};
use super::outcome::{Loss, Strand, Stranded, Unplaced};
use super::world::World;
use crate::rollout::{DaemonProbe, recreated};
use crate::schedule::{Cycle, State};
use crate::supply::Shape;

/// How long the pod stays on a node with these taints. `None` is for ever.
pub(super) fn stay(pod: &Pod, taints: &[Taint]) -> Option<Seconds> {
    let of_taint = |taint: &Taint| match pod.spec.tolerations.iter().find(|toleration| toleration.tolerates(taint)) {
        Some(toleration) => toleration.toleration_seconds.map(|seconds| seconds.max(0).unsigned_abs()),
        None => Some(0),
    };
    taints.iter().filter(|taint| taint.effect == Effect::NoExecute).filter_map(of_taint).min()
}

/// The pod's successor and the cluster without the pod, if the successor fits on no node.
fn homeless(state: &State, pod: &Pod) -> Option<Unplaced> {
    let mut state = state.clone();
    state.remove_pod(pod);
    let successor = recreated(&state, pod);
    let fits_nowhere = Cycle::new(&state, &successor).feasible_nodes().is_clear();
    fits_nowhere.then(|| Unplaced { state: Arc::new(state), pod: Arc::new(successor) })
}

impl World {
    /// Changes every node that has the label.
    pub(super) fn reshape(&mut self, (key, value): (&str, &Name), shape: &Shape) {
        let before = Arc::new(self.state.clone());
        for id in before.index().topology(key).members(value) {
            let name = before.index().name(*id);
            self.state.update_node(name, |node| shape.edit(&mut node.metadata.labels, &mut node.spec.taints));
        }

        for id in before.index().topology(key).members(value) {
            for pod in before.node(*id).pods.iter().filter(|pod| pod.is_active() && !pod.is_mirror()) {
                let node = self.state.node(*id);
                let daemon_set = self
                    .state
                    .cluster()
                    .workload_of(pod)
                    .filter(|owner| pod.is_from_daemon_set() && owner.is_edited() != Some(true));
                let is_unselected = daemon_set.is_some_and(|owner| {
                    !DaemonProbe::new(owner).selected(&self.state).any(|selected| selected.id == *id)
                });
                match if is_unselected { Some(0) } else { stay(pod, &node.node.spec.taints) } {
                    Some(seconds) => self.clock.after(seconds, Event::Expelled(pod.reference())),
                    None if pod.is_node_agent() => {}
                    None => self.drain.unsettled.push((pod.clone(), before.clone())),
                }
            }
        }
        self.retry_backlog();
    }

    /// The pod is deleted, and not evicted.
    pub(super) fn expel(&mut self, pod: &PodRef) {
        let Some(pod) = self.pod(pod).filter(|pod| pod.is_active() && !pod.node_name.is_empty()) else { return };
        self.terminate(&pod);
        if pod.is_from_daemon_set() {
            self.history.edit(&pod, |history| history.loss = Some(Loss::Daemon));
        }
    }

    /// The pods that run on, and that could have started again before their node changed, but cannot now.
    pub(super) fn latent(&self) -> Vec<Stranded> {
        let running = self
            .drain
            .unsettled
            .iter()
            .filter(|(pod, _)| self.pod(&pod.reference()).is_some_and(|now| now.is_active()));
        let running = running.sorted_by_key(|(pod, _)| pod.reference()).collect_vec();

        let mut latent = Vec::new();
        for alike in running.chunk_by(|(a, _), (b, _)| {
            a.metadata.controller().is_some() && a.metadata.controller() == b.metadata.controller() && a.spec == b.spec
        }) {
            let (first, before) = alike[0];
            let Some(unplaced) = homeless(&self.state, first) else { continue };
            let gets_node = self.scaling.autoscalers.afresh().scale_up(&unplaced.state, &unplaced.pod).node().is_some();
            if gets_node || homeless(before, first).is_some() {
                continue;
            }
            for (pod, _) in alike {
                let today = self.history.of(&pod.reference()).map_or(pod, |history| &history.pod);
                let (owner, strand) = (self.state.cluster().owner_of(pod), Strand::NoNode(unplaced.clone()));
                latent.push(Stranded { pod: today.reference(), owner, node: today.node_name.clone(), strand });
            }
        }
        latent
    }
}
