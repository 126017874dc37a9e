//! What is in the way in a rehearsal, and the alternatives for each such thing.

use berth_engine::{
    schedule::State,
    simulation::{Block, Blocking, Outcome, Strand, Stranded, Unplaced},
};
use berth_model::{Change, Kind, ObjectRef, OwnerRef};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{
    disruption,
    editor::Editor,
    proposal::{Proposal, Step},
    propose::Timing,
    search,
};

/// One thing that is in the way, however many pods it holds up.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Trouble {
    /// These budgets refuse an eviction.
    Refused(Vec<ObjectRef>),
    /// This owner's replacements come back.
    Returns(OwnerRef),
    /// This owner's pods do not end.
    Lingers(OwnerRef),
    /// This owner's replacements get no node.
    Stranded(OwnerRef),
}

/// A pod that has a trouble.
#[derive(Clone, Copy)]
pub(super) enum TroubledPod<'a> {
    Blocking(&'a Blocking),
    Stranded(&'a Stranded),
}

impl Trouble {
    pub fn is_stranding(&self) -> bool {
        matches!(self, Self::Stranded(_))
    }
}

impl<'a> TroubledPod<'a> {
    /// The stranded ones first.
    pub fn one_for_each_trouble(outcome: &'a Outcome) -> IndexMap<Trouble, Self> {
        let mut troubles = IndexMap::new();
        for pod in outcome.stranded.iter().map(Self::Stranded).chain(outcome.blocking.iter().map(Self::Blocking)) {
            troubles.entry(pod.trouble()).or_insert(pod);
        }
        troubles
    }

    fn trouble(self) -> Trouble {
        match self {
            Self::Stranded(stranded) => Trouble::Stranded(stranded.owner.clone()),
            Self::Blocking(Blocking { block, owner, .. }) => match block {
                Block::Refused { .. } | Block::SurgeUnplaced(_) | Block::LastReady => {
                    Trouble::Refused(block.budgets().iter().map(|budget| budget.reference()).collect())
                }
                Block::NamesNode | Block::PassesCordon { .. } => Trouble::Returns(owner.clone()),
                Block::NeverEnds(_) | Block::EndsLate { .. } => Trouble::Lingers(owner.clone()),
            },
        }
    }

    /// The mildest first. `state` is the cluster before the rehearsal.
    pub fn alternatives(self, state: &State) -> Vec<Vec<Proposal>> {
        match self {
            Self::Blocking(blocking) => disruption::alternatives(state, blocking),
            Self::Stranded(Stranded { strand: Strand::NoNode(replacement), .. }) => for_replacement(state, replacement),
            Self::Stranded(Stranded { strand: Strand::NotReplaced(_), owner, .. }) => {
                disruption::mend_replicas(state, owner).map(|proposal| vec![proposal]).into_iter().collect()
            }
        }
    }
}

/// What would let a replacement fit, found where the rehearsal left it, and done before the rehearsal starts.
fn for_replacement(state: &State, Unplaced { state: end, pod }: &Unplaced) -> Vec<Vec<Proposal>> {
    let editor = Editor::of(end.cluster(), pod).starting_from(state.cluster());
    let found = search::candidates(end, &editor, Timing::BeforeDrain);
    let mut alternatives = found.into_iter().map(|(candidate, _)| candidate.adopted).collect_vec();
    // The pods that wait at the end do not exist yet.
    for proposal in alternatives.iter_mut().flatten() {
        proposal.steps.retain(|step| !matches!(step, Step::Change(Change::Delete(object)) if object.kind == Kind::Pod));
    }
    // Chance, and other pods that are stranded too, can take the room on a new node.
    if let Some(nodes) = alternatives.iter().find(|proposals| proposals.iter().all(Proposal::is_new_node)).cloned() {
        alternatives.extend([2, 4].map(|times| vec![nodes.clone(); times].concat()));
    }
    alternatives
}
