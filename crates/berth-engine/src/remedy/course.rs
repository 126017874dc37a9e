//! A fork of the cluster with some proposals adopted.

use std::sync::Arc;

use berth_model::{Change, Cluster, Edit, Kind, Name, ObjectRef};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Remedy, command};
use crate::{
    rollout::new_node,
    schedule::{NodeInfo, State},
    words::count,
};

/// One small thing to do. Nothing says yet that it helps.
#[derive(Clone)]
pub(crate) struct Proposal {
    /// How invasive it is, from 0 for waiting to 100 for losing data.
    pub cost: u32,
    pub summary: String,
    pub gives_up: Vec<String>,
    pub steps: Vec<Step>,
}

#[derive(Clone)]
pub(crate) enum Step {
    /// Edits within the pod's spec, until its owner has turned them into changes.
    Spec(Vec<Edit>),
    /// All patches of one object are made as one, so that it is rolled out or recreated once.
    Change(Change),
    /// A change that comes after those, and stays by itself.
    Then(Change),
    /// A command that waits for a controller, or wakes one.
    Command(String),
    AddNode(Arc<NodeInfo>),
    /// Something outside the API, as it would leave the cluster.
    Suppose(Arc<dyn Fn(&mut State) + Send + Sync>),
}

/// Starts the summary of a proposal that loses data, which is then told before any other.
pub(crate) const LOSING: &str = "losing";

impl Proposal {
    pub fn new(cost: u32, summary: impl Into<String>, step: Step) -> Self {
        Self { cost, summary: summary.into(), gives_up: vec![], steps: vec![step] }
    }

    pub fn spec(cost: u32, summary: impl Into<String>, edits: impl Into<Vec<Edit>>) -> Self {
        Self::new(cost, summary, Step::Spec(edits.into()))
    }

    pub fn patch(cost: u32, summary: impl Into<String>, object: ObjectRef, edits: impl Into<Vec<Edit>>) -> Self {
        Self::new(cost, summary, Step::Change(Change::Patch(object, edits.into())))
    }

    pub fn suppose(cost: u32, summary: impl Into<String>, effect: impl Fn(&mut State) + Send + Sync + 'static) -> Self {
        Self::new(cost, summary, Step::Suppose(Arc::new(effect)))
    }

    pub fn add_node(model: &NodeInfo) -> Self {
        let place = match (&model.group, model.node.zone()) {
            (Some(group), Some(zone)) => format!("to group {group} in zone {zone}"),
            (Some(group), None) => format!("to group {group}"),
            (None, Some(zone)) => format!("like {} in zone {zone}", model.name()),
            (None, None) => format!("like {}", model.name()),
        };
        Self::new(60, format!("add 1 node {place}"), Step::AddNode(Arc::new(model.clone())))
    }

    pub fn giving_up(mut self, what: impl Into<String>) -> Self {
        self.gives_up.push(what.into());
        self
    }

    pub fn then(mut self, steps: impl IntoIterator<Item = Step>) -> Self {
        self.steps.extend(steps);
        self
    }

    pub fn is_new_node(&self) -> bool {
        matches!(self.steps.first(), Some(Step::AddNode(_)))
    }

    fn is_by_hand(&self) -> bool {
        matches!(self.steps.first(), Some(Step::AddNode(_) | Step::Suppose(_)))
    }

    fn changes(&self) -> impl Iterator<Item = &Change> {
        self.steps.iter().filter_map(|step| if let Step::Change(change) = step { Some(change) } else { None })
    }
}

#[derive(Clone)]
pub(crate) struct Course {
    pub state: State,
    pub adopted: Vec<Proposal>,
}

impl Course {
    pub fn new(state: &State) -> Self {
        Self { state: state.clone(), adopted: vec![] }
    }

    /// A further fork, unless the proposal does not apply.
    pub fn with(&self, proposal: &Proposal) -> Option<Self> {
        let mut next = self.clone();
        for step in &proposal.steps {
            match step {
                Step::Spec(_) => return None,
                Step::Change(change) | Step::Then(change) => next.state.apply(change).ok()?,
                Step::Command(_) => {}
                Step::AddNode(model) => {
                    let names = (1..).map(|number| Name::from(format!("added-node-{number}")));
                    let name =
                        names.take(next.state.nodes().len() + 1).find(|name| next.state.node_named(name).is_none())?;
                    new_node::launch(&mut next.state, new_node::like(model, &name), model);
                }
                Step::Suppose(effect) => effect(&mut next.state),
            }
        }
        next.adopted.push(proposal.clone());
        Some(next)
    }

    pub fn cost(&self) -> u32 {
        self.adopted.iter().unique_by(|proposal| &proposal.summary).map(|proposal| proposal.cost).sum()
    }

    /// What tells it from other courses.
    pub fn summaries(&self) -> Vec<&String> {
        self.adopted.iter().map(|proposal| &proposal.summary).sorted().dedup().collect()
    }

    /// `base` is the cluster before any of it.
    pub fn into_remedy(self, base: &Cluster, outcome: String) -> Remedy {
        let proposals = self
            .adopted
            .iter()
            .sorted_by_key(|proposal| (!proposal.summary.starts_with(LOSING), !proposal.is_by_hand()))
            .collect_vec();
        let told = |proposal: &&Proposal| {
            let times = self.adopted.iter().filter(|other| other.summary == proposal.summary).count();
            proposal.summary.replacen("add 1 node", &format!("add {}", count(times, "node")), 1)
        };
        let (mut cluster, mut changes, mut commands) = (base.clone(), Vec::new(), Vec::new());
        for step in self.steps_in_order() {
            match step {
                Step::Change(change) | Step::Then(change) => {
                    changes.push(command::describe(&cluster, &change));
                    commands.extend(command::commands(&cluster, &change));
                    // It has applied once already.
                    let _ = change.apply(&mut cluster);
                }
                Step::Command(line) if !commands.contains(&line) => commands.push(line),
                _ => {}
            }
        }
        Remedy {
            summary: proposals.iter().map(told).unique().join(", and "),
            gives_up: proposals.iter().flat_map(|proposal| &proposal.gives_up).unique().cloned().collect(),
            outcome,
            by_hand: proposals.iter().filter(|proposal| proposal.is_by_hand()).map(told).unique().collect(),
            changes,
            commands,
        }
    }

    /// What pods need comes before the workloads that make them, and deletions come last.
    fn steps_in_order(&self) -> Vec<Step> {
        let (mut patches, mut others) = (IndexMap::<&ObjectRef, Vec<Edit>>::new(), Vec::new());
        for change in self.adopted.iter().flat_map(Proposal::changes) {
            match change {
                Change::Patch(object, edits) => patches.entry(object).or_default().extend(edits.iter().cloned()),
                Change::Delete(_) if others.contains(change) => {}
                Change::Delete(_) => others.push(change.clone()),
            }
        }
        let patches = patches.into_iter().map(|(object, edits)| Change::Patch(object.clone(), edits));
        let rank = |change: &Change| {
            let kind = change.object().kind;
            (matches!(change, Change::Delete(_)), kind == Kind::Pod || Kind::WORKLOADS.contains(&kind))
        };
        let later = self
            .adopted
            .iter()
            .flat_map(|proposal| &proposal.steps)
            .filter(|step| matches!(step, Step::Then(_) | Step::Command(_)));
        patches.chain(others).sorted_by_key(rank).map(Step::Change).chain(later.cloned()).collect()
    }
}
