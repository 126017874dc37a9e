//! One small thing to do. Nothing says yet that it helps.

use std::sync::Arc;

use berth_engine::schedule::{NodeInfo, State};
use berth_engine::supply::{NodeGroup, NodeTemplate};
use berth_model::{Change, Edit, Name, ObjectRef, OwnerRef};

use super::kind::ProposalKind;
use crate::words::count;

#[derive(Clone)]
pub(super) struct Proposal {
    pub kind: ProposalKind,
    pub subject: Subject,
    /// What it costs beyond the usual for its kind.
    pub surcharge: u32,
    /// Such a proposal is told before any other.
    pub loses_data: bool,
    /// As an instruction. The search never looks at it.
    pub summary: String,
    pub gives_up: Vec<String>,
    pub steps: Vec<Step>,
}

/// What tells a proposal from others of its kind.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Subject {
    /// The object that it changes.
    pub object: Option<OwnerRef>,
    /// The names and the values that it is about, such as a label's key and its new value.
    pub terms: Vec<Name>,
}

/// Two proposals with one identity are the same proposal.
pub(super) type Identity = (ProposalKind, Subject);

#[derive(Clone)]
pub(super) enum Step {
    /// Edits within the pod's spec, until its editor has turned them into changes.
    Spec(Vec<Edit>),
    /// All patches of one object are made as one, so that it is rolled out or recreated once.
    Change(Change),
    /// A change that comes after those, and stays by itself.
    Then(Change),
    /// A command that waits for a controller, or wakes one.
    Command(String),
    AddNode(Arc<NodeTemplate>),
    /// Something outside the API, as it would leave the cluster.
    Suppose(Arc<dyn Fn(&mut State) + Send + Sync>),
}

impl Proposal {
    pub fn new(kind: ProposalKind, summary: impl Into<String>, steps: Vec<Step>) -> Self {
        let object = match steps.first() {
            Some(Step::Change(change) | Step::Then(change)) => Some(change.object().clone().into()),
            _ => None,
        };
        let subject = Subject { object, terms: vec![] };
        Self { kind, subject, surcharge: 0, loses_data: false, summary: summary.into(), gives_up: vec![], steps }
    }

    pub fn spec(kind: ProposalKind, summary: impl Into<String>, edits: impl Into<Vec<Edit>>) -> Self {
        Self::new(kind, summary, vec![Step::Spec(edits.into())])
    }

    pub fn change(kind: ProposalKind, summary: impl Into<String>, change: Change) -> Self {
        Self::new(kind, summary, vec![Step::Change(change)])
    }

    pub fn patch(
        kind: ProposalKind,
        summary: impl Into<String>,
        object: ObjectRef,
        edits: impl Into<Vec<Edit>>,
    ) -> Self {
        Self::change(kind, summary, Change::Patch(object, edits.into()))
    }

    pub fn suppose(
        kind: ProposalKind,
        summary: impl Into<String>,
        effect: impl Fn(&mut State) + Send + Sync + 'static,
    ) -> Self {
        Self::new(kind, summary, vec![Step::Suppose(Arc::new(effect))])
    }

    pub fn add_node(state: &State, model: &NodeInfo) -> Self {
        let template = NodeGroup::template_for(state, model);
        let terms = [template.group().unwrap_or(model.name()).clone(), template.zone()];
        Self::new(ProposalKind::AddNode, add_nodes(&template, 1), vec![Step::AddNode(Arc::new(template))]).about(terms)
    }

    /// Adds to its [`Subject::terms`].
    pub fn about(mut self, terms: impl IntoIterator<Item = impl ToString>) -> Self {
        self.subject.terms.extend(terms.into_iter().map(|term| term.to_string().into()));
        self
    }

    pub fn dearer_by(mut self, surcharge: u32) -> Self {
        self.surcharge += surcharge;
        self
    }

    pub fn giving_up(mut self, what: impl Into<String>) -> Self {
        self.gives_up.push(what.into());
        self
    }

    /// Says first of all that `data` is lost.
    pub fn losing(self, data: &str) -> Self {
        Self { loses_data: true, summary: format!("losing {data}, {}", self.summary), ..self }
    }

    pub fn then(mut self, steps: impl IntoIterator<Item = Step>) -> Self {
        self.steps.extend(steps);
        self
    }

    pub fn identity(&self) -> Identity {
        (self.kind, self.subject.clone())
    }

    /// How invasive it is.
    pub fn cost(&self) -> u32 {
        self.kind.cost() + self.surcharge
    }

    pub fn is_new_node(&self) -> bool {
        self.kind == ProposalKind::AddNode
    }

    /// Whether both do the same with the data of two claims of one namespace.
    pub fn moves_data_like(&self, other: &Self) -> bool {
        let claims = self.subject.object.as_ref().zip(other.subject.object.as_ref());
        (self.kind, other.kind) == (ProposalKind::MoveData, ProposalKind::MoveData)
            && self.subject.terms == other.subject.terms
            && claims.is_some_and(|(own, other)| own.namespace == other.namespace)
    }

    pub fn is_by_hand(&self) -> bool {
        matches!(self.steps.first(), Some(Step::AddNode(_) | Step::Suppose(_)))
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.steps.iter().filter_map(|step| if let Step::Change(change) = step { Some(change) } else { None })
    }

    /// Each edit, with its object.
    pub fn edits(&self) -> impl Iterator<Item = (&ObjectRef, &Edit)> {
        self.changes().flat_map(|change| {
            let edits = if let Change::Patch(_, edits) = change { &edits[..] } else { &[] };
            edits.iter().map(|edit| (change.object(), edit))
        })
    }

    /// The instruction to do it this many times.
    pub fn summary_of(&self, times: usize) -> String {
        match self.steps.first() {
            Some(Step::AddNode(template)) => add_nodes(template, times),
            _ => self.summary.clone(),
        }
    }
}

fn add_nodes(template: &NodeTemplate, nodes: usize) -> String {
    let place = match (template.group(), &template.model) {
        (Some(group), _) => format!(" to group {group}"),
        (None, Some(model)) => format!(" like {model}"),
        (None, None) => String::new(),
    };
    let zone = template.zone();
    let zone = if zone.is_empty() { String::new() } else { format!(" in zone {zone}") };
    format!("add {}{place}{zone}", count(nodes, "node"))
}
