//! One upgrade of one group, in one order.

use std::collections::BTreeMap;

use berth_model::{Name, api::resource};
use itertools::Itertools;

use super::blueprint::Blueprint;
use crate::{
    luck::Luck,
    plan::{
        Findings,
        drain::{Step, movable_pods},
        simulation::{Seconds, Simulation},
    },
    platform::{Platform, Strategy},
    rollout::new_node,
    schedule::NodeInfo,
};

/// From asking for a machine to its node being ready.
pub const LAUNCH: Seconds = 3 * 60;

const HOPELESS: usize = 20;

/// A node's zone, empty if it has none.
pub(super) type Zone = Name;

/// What is the same in every order.
#[derive(Clone)]
pub(super) struct Procedure<'a> {
    pub start: &'a Simulation,
    pub group: &'a Name,
    /// The old nodes.
    pub nodes: &'a [NodeInfo],
    pub blueprint: &'a Blueprint,
    pub platform: Platform,
    pub strategy: Strategy,
    pub max_unavailable: usize,
    pub purpose: Purpose,
    /// Nodes that are added to the group beforehand, and stay.
    pub spares: BTreeMap<Zone, usize>,
}

/// What a run is for, and so how much of it is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// To be shown, with the causes of its findings.
    Tell,
    /// To be compared with other orders.
    Compare,
    /// To see whether some change helps. It is given up once [`HOPELESS`] batches have blocked.
    Try,
}

pub(super) struct Run {
    /// Whether it was given up. Its findings are then bad news, but not all of it.
    pub is_hopeless: bool,
    pub findings: Findings,
    pub timeline: Vec<Step>,
    pub has_replaced_unready: bool,
}

pub(super) fn zone_of(node: &NodeInfo) -> Zone {
    node.node.zone().cloned().unwrap_or_default()
}

impl Procedure<'_> {
    /// The smallest old node of each zone, since any of the group's sizes may be what comes.
    pub fn models(&self) -> Vec<&NodeInfo> {
        let size = |node: &NodeInfo| [resource::CPU, resource::MEMORY].map(|name| node.allocatable.get(name));
        self.nodes.iter().sorted_by_key(|node| (zone_of(node), size(node))).unique_by(|node| zone_of(node)).collect()
    }

    /// The models of the nodes that EKS adds before it starts: two for each zone, or one for each node in a batch.
    pub fn surge(&self) -> Vec<&NodeInfo> {
        let models = self.models();
        let surges = self.platform == Platform::Eks && self.strategy == Strategy::Default;
        let count = if surges { self.max_unavailable.max(2 * models.len()) } else { 0 };
        models.into_iter().cycle().take(count).collect()
    }

    /// Plays it to the end. Where a real upgrade would stop, this one forces the node out and goes on, so that every
    /// blocker is found.
    pub fn play(&self, order: &[&NodeInfo], luck: Luck, unready_is_inherited: bool) -> Run {
        let mut simulation = self.start.clone();
        (simulation.luck, simulation.unready_is_inherited) = (luck, unready_is_inherited);
        simulation.is_told = self.purpose == Purpose::Tell;
        simulation.other_cordon = self.platform.other_cordon();
        let mut launched = Vec::new();
        let models = self.models();
        let spares = models.iter().flat_map(|model| {
            std::iter::repeat_n(*model, self.spares.get(&zone_of(model)).copied().unwrap_or_default())
        });
        self.launch(&mut simulation, &spares.chain(self.surge()).collect_vec(), &mut launched);
        if self.platform == Platform::Eks {
            simulation.cordon(self.nodes.iter().map(NodeInfo::name));
        }
        let launches_first = self.platform != Platform::Eks && self.strategy == Strategy::Default;
        let (mut timeline, mut is_hopeless) = (Vec::<Step>::new(), false);
        for batch in order.chunks(self.max_unavailable) {
            is_hopeless =
                self.purpose == Purpose::Try && timeline.iter().filter(|step| !step.drains).count() >= HOPELESS;
            if is_hopeless {
                break;
            }
            let names = batch.iter().map(|node| node.name().clone()).sorted().collect_vec();
            if launches_first {
                self.launch(&mut simulation, batch, &mut launched);
            }
            simulation.cordon(&names);
            timeline.push(Step::take(&mut simulation, &names, self.platform.drain_limit()));
            simulation.wait(self.platform.pause());
            names.iter().for_each(|name| simulation.destroy(name));
            if !launches_first {
                self.launch(&mut simulation, batch, &mut launched);
            }
        }
        self.scale_down(&mut simulation, launched);
        Run {
            is_hopeless,
            has_replaced_unready: simulation.has_replaced_unready,
            findings: simulation.finish(),
            timeline,
        }
    }

    fn launch(&self, simulation: &mut Simulation, models: &[&NodeInfo], launched: &mut Vec<(Zone, Name)>) {
        if !models.is_empty() {
            simulation.wait(LAUNCH);
        }
        let mut nodes = Vec::new();
        for model in models {
            let name = Name::from(format!("new-{}-{}", self.group, launched.len() + 1));
            nodes.push(new_node::launch(&mut simulation.state, self.blueprint.node_like(model, &name), model));
            launched.push((zone_of(model), name));
        }
        simulation.offer_to_backlog(&nodes);
    }

    /// Returns the group to its size. This honours no budget, so it can strand pods but cannot fail. Which nodes go is
    /// the platform's choice; here it is the emptiest of each zone.
    fn scale_down(&self, simulation: &mut Simulation, mut launched: Vec<(Zone, Name)>) {
        launched.sort_by_cached_key(|(_, name)| movable_pods(&simulation.state, std::slice::from_ref(name)));
        let mut leaving = Vec::new();
        for model in self.surge() {
            leaving.extend(
                launched
                    .iter()
                    .position(|(zone, _)| *zone == zone_of(model))
                    .map(|position| launched.remove(position).1),
            );
        }
        simulation.cordon(&leaving);
        for name in &leaving {
            simulation.retire(name, self.platform.drain_limit());
        }
    }
}
