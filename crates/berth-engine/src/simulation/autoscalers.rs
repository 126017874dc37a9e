//! The autoscalers at work: they see pods wait, and some minutes later nodes join.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use berth_model::api::Pod;
use berth_model::{Name, PodRef};
use itertools::Itertools;

use super::clock::{Event, LAUNCH, Seconds};
use super::world::World;
use crate::autoscaler::{Doubt, Launch, ScaleUp};
use crate::schedule::{Cycle, NodeId, State};

/// Karpenter gathers pods for up to this long, and Cluster Autoscaler looks this often.
const NOTICE: Seconds = 10;

/// Other pods may take the node that was launched for a pod, but not for ever.
const LAUNCHES_PER_POD: usize = 3;

impl World {
    pub(super) fn alert_autoscalers(&mut self) {
        let scaling = &mut self.scaling;
        let is_anyone_waiting = !self.queue.active.is_empty() || !self.queue.parked.is_empty();
        if std::mem::take(&mut scaling.has_news)
            && is_anyone_waiting
            && !scaling.is_due
            && !scaling.autoscalers.is_empty()
        {
            scaling.is_due = true;
            self.clock.after(NOTICE, Event::Provision);
        }
    }

    /// Asks for nodes for the replacements that wait.
    pub(super) fn provision(&mut self) {
        self.scaling.is_due = false;
        let leaders = self.queue.active.iter().chain(self.queue.parked.iter().map(|(pod, _)| pod));
        let pods = self.queue.with_followers(leaders).cloned().collect_vec();
        self.provision_for(&pods);
    }

    /// The pods that wait today get their nodes too, and use up the limits first.
    pub(super) fn provision_backlog(&mut self) {
        if !self.scaling.autoscalers.is_empty() {
            let pods = self.queue.with_followers(self.queue.backlog.iter()).cloned().collect_vec();
            self.provision_for(&pods);
        }
    }

    fn provision_for(&mut self, pods: &[PodRef]) {
        let scaling = &self.scaling;
        let served: BTreeSet<_> =
            scaling.coming.iter().flat_map(|launch| &launch.pods).map(|pod| pod.reference()).collect();
        let is_open = |pod: &&PodRef| {
            !served.contains(pod)
                && !scaling.refused.contains_key(pod)
                && scaling.launches_for.get(pod) < Some(&LAUNCHES_PER_POD)
        };
        let waiting = pods.iter().filter(is_open).filter_map(|pod| self.pod(pod));
        let mut waiting = waiting
            .filter(|pod| pod.is_unscheduled() && !pod.is_manifest() && pod.status.nominated_node_name.is_empty())
            .collect_vec();
        let Some(first) = waiting.first() else { return };
        if let Some(answer) = self.scaling.autoscalers.stopped(&self.state, first).map(Arc::new) {
            self.scaling.ignored.extend(waiting.iter().map(|pod| (pod.reference(), answer.clone())));
            return;
        }
        self.scaling.ignored.clear();

        let (mut soon, nodes) = self.with_coming_nodes();
        waiting.retain(|pod| {
            let slot = {
                let mut cycle = Cycle::new(&soon, pod);
                nodes.iter().position(|id| cycle.fits(soon.node(*id)))
            };
            if let Some(slot) = slot {
                soon.place(pod, nodes[slot]);
                self.scaling.coming[slot].pods.push(pod.clone());
            }
            slot.is_none()
        });

        let provisioned = self.scaling.autoscalers.provision(&mut soon, &waiting);
        self.scaling.refused.extend(provisioned.unserved.into_iter().map(|(pod, answer)| (pod.reference(), answer)));
        self.scaling.misgivings.extend(provisioned.doubts);
        provisioned.launches.into_iter().for_each(|launch| self.order(launch));
    }

    /// The cluster as it will be when the nodes that are on their way have joined, and those nodes.
    pub(super) fn with_coming_nodes(&self) -> (State, Vec<NodeId>) {
        let (mut soon, mut nodes) = (self.state.clone(), Vec::new());
        for launch in &self.scaling.coming {
            let id = launch.new.template.launch(&mut soon, &launch.node).id;
            for pod in
                launch.pods.iter().filter_map(|pod| self.pod(&pod.reference())).filter(|pod| pod.is_unscheduled())
            {
                soon.place(&pod, id);
            }
            nodes.push(id);
        }
        (soon, nodes)
    }

    pub(super) fn order(&mut self, launch: Launch) {
        for pod in &launch.pods {
            *self.scaling.launches_for.entry(pod.reference()).or_default() += 1;
        }
        self.clock.after(LAUNCH, Event::Joined(launch.node.clone()));
        self.scaling.coming.push(launch);
    }

    pub(super) fn join(&mut self, node: &Name) -> Option<NodeId> {
        let position = self.scaling.coming.iter().position(|launch| launch.node == *node)?;
        let launch = self.scaling.coming.remove(position);
        let launched = launch.new.template.launch(&mut self.state, node);
        self.drain.missing_daemons.extend(launched.missing);
        self.scaling.joined.push(launch);
        self.scaling.has_news = true;
        Some(launched.id)
    }

    /// The launches that the outcome relies on, each with its pods as they are named today.
    pub(super) fn needed_launches(&self) -> Vec<Launch> {
        if self.scaling.joined.is_empty() {
            return vec![];
        }
        let budgets_of = |pod: &Pod| self.state.budgets_of(pod).map(Arc::as_ptr).collect_vec();
        let budgets: BTreeSet<_> = self.history.pods().flat_map(|pod| budgets_of(pod)).collect();
        // A pod that waits today matters if a budget waits for it.
        let matters = |pod: &&Arc<Pod>| {
            !pod.is_node_agent()
                && (self.history.of(&pod.reference()).is_some()
                    || budgets_of(pod).iter().any(|budget| budgets.contains(budget)))
        };
        let today = |pod: &Arc<Pod>| self.history.of(&pod.reference()).map_or(pod, |history| &history.pod).clone();

        let with_pods = self.scaling.joined.iter().filter_map(|launch| {
            let pods = self.state.node_named(&launch.node)?.pods.iter().filter(matters).map(today);
            Some(Launch { pods: pods.sorted_by_key(|pod| pod.reference()).collect(), ..launch.clone() })
        });
        with_pods.filter(|launch| !launch.pods.is_empty()).collect()
    }

    /// Why no node came for the pods that are left without one.
    pub(super) fn unserved(&self) -> BTreeMap<PodRef, Arc<ScaleUp>> {
        let waiting = self
            .scaling
            .refused
            .iter()
            .chain(&self.scaling.ignored)
            .filter(|(pod, _)| self.pod(pod).is_some_and(|pod| pod.is_unscheduled()));
        waiting.chain(&self.scaling.homeless).map(|(pod, answer)| (pod.clone(), answer.clone())).collect()
    }

    /// What could not be told about the replacements that still wait, and about the launches.
    pub(super) fn scaling_doubts(
        &self,
        unserved: &BTreeMap<PodRef, Arc<ScaleUp>>,
        relies_on_launches: bool,
    ) -> Vec<Doubt> {
        let refusals = unserved.iter().filter(|(pod, _)| self.history.of(pod).is_some());
        let misgivings = if relies_on_launches { self.scaling.misgivings.clone() } else { vec![] };
        Doubt::distinct(refusals.flat_map(|(_, answer)| answer.all_doubts()).chain(misgivings))
    }
}
