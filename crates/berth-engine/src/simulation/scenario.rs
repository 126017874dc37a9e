//! What is done to the nodes of a cluster.

use std::sync::Arc;

use berth_model::{Name, api::Taint};

use super::clock::LAUNCH;
use super::{Batch, Seconds, world::World};
use crate::{
    evict::DrainSettings,
    schedule::State,
    supply::{Launched, NodeTemplate, Zone},
};

/// A drain, an upgrade, or any other course of action on nodes.
#[derive(Clone, Debug, Default)]
pub struct Scenario {
    /// What is done, in order.
    pub actions: Vec<Action>,
    /// How nodes are emptied.
    pub settings: DrainSettings,
    /// A taint that may stand in for the cordon.
    pub other_cordon: Option<Taint>,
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
}

/// A node that Karpenter is to replace.
#[derive(Clone, Debug)]
pub struct Drifted {
    /// Its name.
    pub node: Name,
    /// How long its drain may take before its pods are deleted.
    pub grace: Option<Seconds>,
    /// The node that takes its place in a pool of fixed size. Otherwise its pods decide what is launched.
    pub twin: Option<(Name, Arc<NodeTemplate>)>,
}

impl Scenario {
    /// The nodes of each drain.
    pub fn batches(&self) -> Vec<Vec<Name>> {
        let drained = |action: &Action| match action {
            Action::Drain { nodes, .. } => Some(nodes.clone()),
            Action::Replace(batch) => Some(batch.iter().map(|drifted| drifted.node.clone()).collect()),
            Action::Cordon(_) | Action::Destroy(_) | Action::Launch(_) | Action::ScaleDown { .. } | Action::Wait(_) => {
                None
            }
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
            Action::Destroy(nodes) => nodes.iter().for_each(|name| self.destroy(name)),
            Action::Launch(nodes) => self.launch(nodes),
            Action::ScaleDown { zones, limit } => self.scale_down(zones, *limit),
            Action::Wait(seconds) => self.wait(*seconds),
        }
    }

    pub(super) fn launch(&mut self, nodes: &[(Name, Arc<NodeTemplate>)]) {
        self.wait(LAUNCH);
        let mut ids = Vec::new();
        for (name, template) in nodes {
            let Launched { id, missing } = template.launch(&mut self.state, name);
            ids.push(id);
            self.drain.missing_daemons.extend(missing);
        }
        self.drain.launched.extend(nodes.iter().map(|(name, template)| (template.zone(), name.clone())));
        self.offer_to_backlog(&ids);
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

/// How many pods a drain of these nodes has to move.
pub(crate) fn movable_pods(state: &State, nodes: &[Name]) -> usize {
    let pods = nodes.iter().filter_map(|name| state.node_named(name)).flat_map(|node| &node.pods);
    pods.filter(|pod| !pod.is_node_agent()).count()
}
