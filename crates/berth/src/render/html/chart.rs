//! What the HTML shows beside the words: the nodes, and what each pod or object has to do with them.

use std::collections::HashMap;

use berth_engine::schedule::{NodeInfo, State};
use berth_model::Name;
use itertools::Itertools;
use serde::Serialize;

use crate::render::{Page, printable};

/// A colour and a sign, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Bad,
    Caution,
    Good,
    Target,
}

/// A mark, and what it means in the legend.
pub type Outcome = (Mark, &'static str);

#[derive(Serialize)]
pub struct Chart {
    /// The command, and what its subjects are called.
    command: &'static str,
    heading: &'static str,
    /// Each node's group, zone and name, in that order.
    nodes: Vec<[String; 3]>,
    /// How the nodes look while nothing is chosen. A node's first place counts.
    pub places: Vec<Place>,
    pub subjects: Vec<Subject>,
    pub timelines: Vec<Timeline>,
    /// Remedies that several subjects share.
    pub remedies: Vec<Page>,
    #[serde(skip)]
    positions: HashMap<Name, usize>,
}

/// Nodes with one outcome, for the same reasons.
#[derive(Serialize)]
pub struct Place {
    outcome: Outcome,
    reasons: Vec<String>,
    /// Runs of positions, each as its first and its length.
    runs: Vec<[usize; 2]>,
}

/// A pod, an object or a batch.
#[derive(Serialize)]
pub struct Subject {
    name: String,
    summary: String,
    pub mark: Mark,
    pub details: Page,
    pub places: Vec<Place>,
    /// A position in [`Chart::remedies`].
    pub remedies: Option<usize>,
}

#[derive(Serialize)]
pub struct Timeline {
    pub title: String,
    /// Each with its start and end, in seconds.
    pub batches: Vec<(u64, u64, Subject)>,
}

impl Subject {
    pub fn new(mark: Mark, name: &str, summary: &str) -> Self {
        let (name, summary) = (printable(name).into(), printable(summary).into());
        Self { name, summary, mark, details: Page::new(false), places: vec![], remedies: None }
    }
}

impl Chart {
    /// `group_label` holds a node's group, if that is not the platform's own label.
    pub fn new(command: &'static str, heading: &'static str, state: &State, group_label: Option<&str>) -> Self {
        let describe = |node: &NodeInfo| {
            [node.group_by(group_label), node.node.zone(), Some(node.name())]
                .map(|name| name.cloned().unwrap_or_default())
        };
        let nodes = state.nodes().map(describe).sorted().collect_vec();
        Self {
            command,
            heading,
            positions: nodes.iter().enumerate().map(|(position, [.., name])| (name.clone(), position)).collect(),
            nodes: nodes.into_iter().map(|node| node.map(|name| printable(&name).into())).collect(),
            places: vec![],
            subjects: vec![],
            timelines: vec![],
            remedies: vec![],
        }
    }

    /// Nodes that do not exist yet are left out.
    pub fn place<'a>(&self, outcome: Outcome, nodes: impl IntoIterator<Item = &'a Name>) -> Place {
        let positions = nodes.into_iter().filter_map(|name| self.positions.get(name).copied());
        let positions = positions.sorted_unstable().dedup().collect_vec();
        let runs = positions.chunk_by(|a, b| a + 1 == *b).map(|run| [run[0], run.len()]).collect();
        Place { outcome, reasons: vec![], runs }
    }

    /// Marks nodes, unless they have a mark already.
    pub fn mark<'a>(&mut self, outcome: Outcome, nodes: impl IntoIterator<Item = &'a Name>) {
        self.places.push(self.place(outcome, nodes));
    }
}

impl Place {
    pub fn because<'a>(self, reasons: impl IntoIterator<Item = &'a String>) -> Self {
        Self { reasons: reasons.into_iter().map(|reason| printable(reason).into()).collect(), ..self }
    }
}
