//! Why a pod keeps a node from being emptied.

use std::collections::HashMap;
use std::sync::Arc;

use berth_model::Name;
use berth_model::api::{Pod, Taint, Toleration};
use itertools::Itertools;

use super::world::World;
use super::{Absence, Block, Seconds, Unplaced};
use crate::evict::{self, BudgetStatus, DrainPolicy, EvictionRefusal, surge};
use crate::owner::seconds_to_end;
use crate::schedule::{Cycle, NodeId};

impl World {
    /// Records why each pod is still there. `limit` is given if more time might have helped.
    pub(super) fn blame(&mut self, pods: &[Arc<Pod>], limit: Option<Seconds>) {
        let policy = self.conditions.settings.policy;
        // The pods of a budget can be very many, and are looked at once.
        let mut absences = HashMap::new();
        for pod in pods {
            self.history.open(pod);
            if let Some(block) = self.block_by_operator(pod) {
                self.history.record_block(pod, &pod.node_name, block);
                continue;
            }
            let block = match evict::decide(&self.state, pod) {
                _ if self.is_protected(pod) => Block::DoNotDisrupt,
                Err(refusal) => {
                    let absence = match &refusal {
                        EvictionRefusal::Budget(status) => absences
                            .entry(Arc::as_ptr(&status.budget))
                            .or_insert_with(|| self.absence(status, limit))
                            .clone(),
                        EvictionRefusal::Overlap(_) | EvictionRefusal::Webhook(_) | EvictionRefusal::Denied(_) => None,
                    };
                    let no_surge = if policy == DrainPolicy::Surge { surge::obstacle(&self.state, pod) } else { None };
                    Block::Refused { refusal, absence, no_surge }
                }
                Ok(()) => self.block_without_refusal(pod, limit),
            };
            self.history.record_block(pod, &pod.node_name, block);
        }
    }

    fn block_by_operator(&self, pod: &Arc<Pod>) -> Option<Block> {
        match self.migration_target(pod) {
            Some(target) if target.node_name.is_empty() => Some(Block::SurgeUnplaced(self.unplaced(&target))),
            // Karpenter does not begin with a node whose budget allows nothing, so no operator sees a taint.
            _ if self.conditions.is_drift && !self.drain.nodes.contains(&pod.node_name) => None,
            _ => self.operator_block(pod),
        }
    }

    fn block_without_refusal(&self, pod: &Pod, limit: Option<Seconds>) -> Block {
        let further = self.drain.surges.get(&pod.reference()).and_then(|(_, further)| self.pod(further));
        if let Some(further) = further
            && further.node_name.is_empty()
        {
            return Block::SurgeUnplaced(self.unplaced(&further));
        }
        if self.conditions.settings.policy != DrainPolicy::Kubectl && pod.is_active() {
            return Block::LastReady;
        }
        match self.never_ends(pod) {
            Some(stuck) => Block::NeverEnds(stuck),
            None => Block::EndsLate { grace: seconds_to_end(pod), limit: limit.unwrap_or_default() },
        }
    }

    fn unplaced(&self, pod: &Arc<Pod>) -> Unplaced {
        Unplaced { state: Arc::new(self.state.clone()), pod: pod.clone() }
    }

    /// Why a budget's other pods are not there to be counted.
    fn absence(&self, status: &BudgetStatus, limit: Option<Seconds>) -> Option<Arc<Absence>> {
        // It allows nothing whatever its pods do.
        if status.failure.is_some() {
            return None;
        }
        let name_today = |pod: &Pod| self.history.origin(&pod.reference()).name;
        let is_replaced = |pod: &Pod| {
            let history = self.history.of(&pod.reference());
            history.is_some_and(|history| history.replacement.is_some() || pod.metadata.is_terminating())
        };
        let absent = status.unhealthy_pods().filter(|pod| !pod.is_finished()).collect_vec();
        if let Some(waiting) = absent.iter().find(|pod| pod.is_unscheduled()) {
            let (name, is_replacement) = (name_today(waiting), is_replaced(waiting));
            return Some(Arc::new(Absence::Unplaced { name, is_replacement, waiting: self.unplaced(waiting) }));
        }
        let unstarted = |pod: &&Arc<Pod>| {
            Some(Absence::Unstarted(name_today(pod), self.kubelets.unstarted.get(&pod.reference())?.clone()))
        };
        if let Some(absence) = absent.iter().find_map(unstarted) {
            return Some(Arc::new(absence));
        }
        if let Some(limit) = limit
            && absent.iter().any(|pod| is_replaced(pod))
        {
            return Some(Arc::new(Absence::TooSlow(limit)));
        }
        let unready = absent.iter().filter(|pod| !is_replaced(pod)).map(|pod| name_today(pod)).collect_vec();
        // If no pod is ready, the budget's numbers already say so, and no pod is named.
        if unready.is_empty() || status.healthy == 0 { None } else { Some(Arc::new(Absence::Unready(unready))) }
    }

    pub(super) fn tolerated_cordon(&self, pod: &Pod) -> Option<&Taint> {
        static CORDON: Taint = Taint::CORDON;
        // Karpenter does not wait for a pod that can come back.
        [&CORDON]
            .into_iter()
            .chain(&self.conditions.other_cordon)
            .find(|taint| !self.conditions.is_drift && pod.spec.tolerates(taint))
    }

    /// Records a replacement that could be given a node that is being emptied. `favourites` are those that score best.
    pub(super) fn check_return(&mut self, pod: &Pod, favourites: &[NodeId]) {
        let Some(taint) = self.tolerated_cordon(pod).cloned() else { return };
        let best = favourites.iter().map(|id| self.state.index().name(*id)).collect_vec();
        let (node, is_certain) = match best.first() {
            Some(&node) if best.iter().all(|name| self.drain.nodes.contains(*name)) => (Some(node.clone()), true),
            _ => (self.open_drained_node(pod), false),
        };
        let Some(node) = node else { return };
        let tolerates_all =
            pod.spec.tolerations.iter().any(|toleration| toleration.key.is_empty() && toleration.tolerates(&taint));
        self.history.record_block(pod, &node, Block::PassesCordon { taint, tolerates_all, is_certain });
    }

    /// A node being emptied that would take the pod past its cordon, if the pods that are leaving it ended quickly.
    fn open_drained_node(&self, pod: &Pod) -> Option<Name> {
        let (mut state, mut pod) = (self.state.clone(), pod.clone());
        let on_nodes =
            self.drain.nodes.iter().filter_map(|name| self.state.node_named(name)).flat_map(|node| &node.pods);
        for leaving in on_nodes.filter(|other| other.metadata.is_terminating()) {
            state.remove_pod(leaving);
        }
        Arc::make_mut(&mut pod.spec).tolerations.push(Toleration::of(&Taint::CORDON));
        let feasible = Cycle::new(&state, &pod).feasible_nodes();
        self.drain.nodes.iter().find(|name| state.index().id(name).is_some_and(|id| feasible.contains(id))).cloned()
    }
}
