//! What is done to the nodes of a cluster.

use std::sync::Arc;

use berth_model::api::Taint;
use berth_model::{Name, OwnerRef};

use super::clock::LAUNCH;
use super::drainer::movable_pods;
use super::world::{Drifted, World};
use super::{Batch, Seconds};
use crate::evict::DrainSettings;
use crate::supply::{Launched, NodeTemplate, Shape, Zone};

/// A drain, an upgrade, or any other course of action on nodes.
#[derive(Clone, Debug, Default)]
pub struct Scenario {
    /// What is done, in order.
    pub actions: Vec<Action>,
    /// How nodes are emptied.
    pub settings: DrainSettings,
    /// A taint that may stand in for the cordon.
    pub other_cordon: Option<Taint>,
    /// The groups in which no autoscaler launches a node.
    pub closed_groups: Vec<Name>,
    /// The zone in which none does.
    pub closed_zone: Option<Zone>,
    /// If there are any, a node that fails takes only these owners' pods with it. That is enough to try a remedy.
    pub followed: Vec<OwnerRef>,
    /// A node that comes back under its name has its data still.
    pub keeps_disks: bool,
}

/// One thing that is done to nodes.
#[derive(Clone, Debug)]
pub enum Action {
    /// Cordons them.
    Cordon(Vec<Name>),
    /// Evicts the pods of cordoned nodes, for at most `limit`.
    Drain {
        /// The nodes.
        nodes: Vec<Name>,
        /// How long that may take.
        limit: Option<Seconds>,
    },
    /// Deletes them with whatever is still on them.
    Destroy(Vec<Name>),
    /// Adds nodes of these names, and waits until they are ready.
    Launch(Vec<(Name, Arc<NodeTemplate>)>),
    /// Removes one of the launched nodes from each of `zones`. It cannot fail, but it can strand pods.
    ScaleDown {
        /// A zone for each node that goes.
        zones: Vec<Zone>,
        /// How long each may take to empty before it is destroyed.
        limit: Seconds,
    },
    /// Lets time pass.
    Wait(Seconds),
    /// Karpenter replaces these nodes together.
    Replace(Vec<Drifted>),
    /// It comes back to the nodes that it had to leave alone.
    ReplaceHeld,
    /// Drains the nodes together, and ends them after the limit whatever is left on them.
    Delete {
        /// The nodes.
        nodes: Vec<Name>,
        /// How long their pods have to leave. With none, no budget is asked.
        limit: Seconds,
    },
    /// A group is gone and its successor is not there yet. The pods that wait now are interrupted.
    Gap,
    /// Changes the labels and taints of running nodes.
    Reshape {
        /// The label that the nodes have.
        label: (&'static str, Name),
        /// The changes.
        shape: Box<Shape>,
    },
    /// The nodes stop, and stay in the cluster.
    Fail(Vec<Name>),
}

impl Scenario {
    /// The nodes of each drain.
    pub fn batches(&self) -> Vec<Vec<Name>> {
        let drained = |action: &Action| match action {
            Action::Drain { nodes, .. } => Some(nodes.clone()),
            Action::Replace(batch) => Some(batch.iter().map(|drifted| drifted.node.clone()).collect()),
            Action::Cordon(_)
            | Action::Destroy(_)
            | Action::Launch(_)
            | Action::ScaleDown { .. }
            | Action::Wait(_)
            | Action::Delete { .. }
            | Action::Gap
            | Action::Reshape { .. }
            | Action::Fail(_)
            | Action::ReplaceHeld => None,
        };
        self.actions.iter().filter_map(drained).collect()
    }
}

impl World {
    pub(super) fn take(&mut self, action: &Action) {
        match action {
            Action::Cordon(nodes) => self.cordon(nodes),
            Action::Drain { nodes, limit } => {
                let (start, pods) = (self.clock.now, movable_pods(&self.state, nodes));
                let drains = self.empty(nodes, *limit);
                self.drain.batches.push(Batch { nodes: nodes.clone(), start, end: self.clock.now, pods, drains });
            }
            Action::Replace(nodes) => self.replace_drifted(nodes),
            Action::ReplaceHeld => self.replace_held(),
            Action::Delete { nodes, limit } => self.delete(nodes, *limit),
            Action::Gap => self.note_gap(),
            Action::Reshape { label: (key, value), shape } => self.reshape((key, value), shape),
            Action::Fail(nodes) => self.fail(nodes),
            Action::Destroy(nodes) => nodes.iter().for_each(|name| self.destroy(name)),
            Action::Launch(nodes) => self.launch(nodes),
            Action::ScaleDown { zones, limit } => self.scale_down(zones, *limit),
            Action::Wait(seconds) => self.wait(*seconds),
        }
    }

    pub(super) fn launch(&mut self, nodes: &[(Name, Arc<NodeTemplate>)]) {
        if nodes.is_empty() {
            return;
        }
        self.wait(LAUNCH);
        let mut ids = Vec::new();
        for (name, template) in nodes {
            let Launched { id, missing } = template.launch(&mut self.state, name);
            ids.push(id);
            self.state.node(id).pods.clone().iter().for_each(|daemon| self.note_architecture(daemon));
            self.drain.missing_daemons.extend(missing);
        }
        self.drain.launched.extend(nodes.iter().map(|(name, template)| (template.zone(), name.clone())));
        self.offer_to_backlog(&ids);
    }

    fn note_gap(&mut self) {
        self.settle();
        let state = Arc::new(self.state.clone());
        self.drain.interrupted.extend(self.history.outcome(&state, &self.kubelets.unstarted).stranded);
    }

    /// Which nodes go is the platform's choice. Here it is the emptiest of each zone.
    fn scale_down(&mut self, zones: &[Zone], limit: Seconds) {
        let launched = &mut self.drain.launched;
        launched.sort_by_cached_key(|(_, name)| movable_pods(&self.state, std::slice::from_ref(name)));
        let mut leaving = Vec::new();
        for wanted in zones {
            if let Some(position) = launched.iter().position(|(zone, _)| zone == wanted) {
                leaving.push(launched.remove(position).1);
            }
        }
        self.cordon(&leaving);
        for name in &leaving {
            self.retire(name, limit);
        }
    }
}
