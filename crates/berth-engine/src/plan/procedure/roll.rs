//! What every procedure is given, and what it makes.

use std::cell::Cell;
use std::sync::Arc;

use berth_model::Name;
use itertools::Itertools;

use crate::platform::Strategy;
use crate::schedule::{NodeInfo, State};
use crate::simulation::{Action, Seconds};
use crate::supply::{NodeGroup, NodeTemplate, Shape, Zone};

type NewNodes = Vec<(Name, Arc<NodeTemplate>)>;

/// One group's roll, in one order.
pub struct Roll<'a> {
    pub state: &'a State,
    pub group: &'a NodeGroup,
    pub shape: &'a Shape,
    pub strategy: Strategy,
    /// The nodes, in the order in which they go.
    pub order: Vec<&'a NodeInfo>,
    /// How many go at a time.
    pub batch: usize,
    /// How many of a batch have a new node before they go.
    pub surge: usize,
    /// The zone of each node that is added for good, before the roll.
    pub spares: Vec<Zone>,
    /// The zone of each node that is added for the time of the whole roll.
    pub surge_zones: Vec<Zone>,
    /// How long a drain may take.
    pub limit: Option<Seconds>,
    /// The number of the trial, which stands in for a platform's free choices.
    pub turn: usize,
    pub launched: Cell<usize>,
}

/// A roll, in a form that can be played beside others.
#[derive(Default)]
pub struct Steps {
    pub opening: Vec<Action>,
    pub rounds: Vec<Round>,
    pub closing: Vec<Action>,
}

/// One batch of nodes that go.
#[derive(Default)]
pub struct Round {
    pub before: NewNodes,
    pub nodes: Vec<Name>,
    pub after: NewNodes,
    pub limit: Option<Seconds>,
    pub pause: Seconds,
}

impl Roll<'_> {
    fn named(&self, template: NodeTemplate) -> (Name, Arc<NodeTemplate>) {
        self.launched.set(self.launched.get() + 1);
        (format!("new-{}-{}", self.group.name, self.launched.get()).into(), self.renewed(template))
    }

    pub fn renewed(&self, template: NodeTemplate) -> Arc<NodeTemplate> {
        Arc::new(self.shape.apply(self.state, template.upgraded()))
    }

    pub fn like(&self, nodes: &[&NodeInfo]) -> NewNodes {
        nodes.iter().map(|node| self.named(self.group.template_like(self.state, node))).collect()
    }

    pub fn in_zones<'z>(&self, zones: impl IntoIterator<Item = &'z Zone>) -> NewNodes {
        zones
            .into_iter()
            .filter_map(|zone| self.group.templates.get(zone))
            .map(|template| self.named(template.clone()))
            .collect()
    }

    /// A round without new nodes.
    pub fn round(&self, nodes: &[&NodeInfo]) -> Round {
        let nodes = nodes.iter().map(|node| node.name().clone()).sorted().collect();
        Round { nodes, limit: self.limit, pause: self.group.platform.procedure().pause, ..Round::default() }
    }
}

impl Steps {
    /// The actions of several rolls that run at the same time, batch beside batch.
    pub fn together(all: impl IntoIterator<Item = Self>) -> Vec<Action> {
        let (mut actions, mut rounds, mut closing) = (Vec::new(), Vec::<Round>::new(), Vec::new());
        for steps in all {
            actions.extend(steps.opening);
            closing.extend(steps.closing);
            for (position, round) in steps.rounds.into_iter().enumerate() {
                match rounds.get_mut(position) {
                    Some(joint) => joint.join(round),
                    None => rounds.push(round),
                }
            }
        }

        for Round { before, nodes, after, limit, pause } in rounds {
            let drain = Action::Drain { nodes: nodes.clone(), limit };
            actions.extend([
                Action::Launch(before),
                Action::Cordon(nodes.clone()),
                drain,
                Action::Wait(pause),
                Action::Destroy(nodes),
                Action::Launch(after),
            ]);
        }
        actions.extend(closing);
        actions
    }
}

impl Round {
    fn join(&mut self, other: Self) {
        self.before.extend(other.before);
        self.nodes.extend(other.nodes);
        self.after.extend(other.after);
        self.limit = self.limit.into_iter().chain(other.limit).min();
        self.pause = self.pause.max(other.pause);
    }
}
