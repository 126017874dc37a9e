//! What is in the way in a rehearsal, and the alternatives for each such thing.

use berth_engine::autoscaler::Autoscalers;
use berth_engine::{
    schedule::{State, creation},
    simulation::{Block, Blocking, NeverReady, Outcome, Strand, Stranded, Unplaced},
};
use berth_model::PodRef;
use berth_model::{Change, Kind, Name, ObjectRef, OwnerRef, admission::AdmissionRefusal};
use indexmap::IndexMap;
use itertools::Itertools;

use super::operators;
use super::{
    disruption,
    editor::Editor,
    proposal::{Proposal, Step},
    propose::Timing,
    search, start, webhook,
};

/// One thing that is in the way, however many pods it holds up.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Trouble {
    /// These budgets refuse an eviction.
    Refused(Vec<ObjectRef>),
    /// An operator keeps this owner's pods.
    Held(OwnerRef),
    /// This owner's replacements come back.
    Returns(OwnerRef),
    /// This owner's pods do not end.
    Lingers(OwnerRef),
    /// This owner's replacements do not run. A proposal that only moves them to another gate has not helped.
    Stranded(OwnerRef),
    /// This webhook keeps replacements from being created.
    WebhookDown(Name),
    Protected(PodRef),
}

/// A pod that has a trouble.
#[derive(Clone, Copy)]
pub(super) enum TroubledPod<'a> {
    Blocking(&'a Blocking),
    Stranded(&'a Stranded),
    NeverReady(&'a NeverReady),
    /// One whose further replica does not get as far as a node.
    Unplaced(&'a Blocking, &'a Unplaced),
}

impl Trouble {
    pub fn is_stranding(&self) -> bool {
        matches!(self, Self::Stranded(_) | Self::WebhookDown(_))
    }
}

impl<'a> TroubledPod<'a> {
    /// The stranded ones first.
    pub fn one_for_each_trouble(outcome: &'a Outcome) -> IndexMap<Trouble, Self> {
        let mut troubles = IndexMap::new();
        let blocking = outcome.blocking.iter().map(|blocking| match &blocking.block {
            Block::SurgeUnplaced(further) | Block::NoPlace(further) => Self::Unplaced(blocking, further),
            _ => Self::Blocking(blocking),
        });
        let not_running = outcome
            .stranded
            .iter()
            .chain(&outcome.interrupted)
            .chain(&outcome.latent)
            .map(Self::Stranded)
            .chain(outcome.never_ready.iter().map(Self::NeverReady));
        for pod in not_running.chain(blocking) {
            troubles.entry(pod.trouble()).or_insert(pod);
        }
        troubles
    }

    fn trouble(self) -> Trouble {
        match self {
            Self::Stranded(stranded) => {
                if let Strand::Refused(Unplaced { state, pod }) = &stranded.strand
                    && let Err(AdmissionRefusal::WebhookDown(down)) = creation::check(state, pod)
                {
                    return Trouble::WebhookDown(down.webhook);
                }
                Trouble::Stranded(stranded.owner.clone())
            }
            Self::NeverReady(failed) => Trouble::Stranded(failed.owner.clone()),
            Self::Unplaced(blocking, _) => Trouble::Stranded(blocking.owner.clone()),
            Self::Blocking(Blocking { block, owner, pod, .. }) => match block {
                Block::Operator(_) => Trouble::Held(owner.clone()),
                Block::Refused { .. } | Block::SurgeUnplaced(_) | Block::LastReady => {
                    Trouble::Refused(block.budgets().iter().map(|budget| budget.reference()).collect())
                }
                Block::DoNotDisrupt => Trouble::Protected(pod.clone()),
                Block::NoPlace(_) => Trouble::Stranded(owner.clone()),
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
            Self::Stranded(Stranded { strand: Strand::Refused(replacement), .. }) => for_refused(state, replacement),
            Self::Unplaced(_, further) if further.pod.is_manifest() => for_refused(state, further),
            Self::Unplaced(blocking, further) => {
                let of_operator = state.cluster().pod(&blocking.pod).map(|pod| operators::proposals(state, pod));
                [for_replacement(state, further), each_alone(of_operator.unwrap_or_default())].concat()
            }
            Self::NeverReady(failed) => for_never_ready(state, failed),
            Self::Stranded(Stranded { strand: Strand::NotReplaced(_), owner, .. }) => {
                disruption::mend_replicas(state, owner).map(|proposal| vec![proposal]).into_iter().collect()
            }
        }
    }
}

/// What would let a replacement fit, found where the rehearsal left it, and done before the rehearsal starts.
pub(super) fn for_replacement(state: &State, Unplaced { state: end, pod }: &Unplaced) -> Vec<Vec<Proposal>> {
    let editor = Editor::of(end.cluster(), pod).starting_from(state.cluster());
    let found = search::candidates(end, &Autoscalers::of(end), &editor, Timing::BeforeDrain);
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

/// A webhook that is down at the end says little of what would have kept it up, so the rehearsal itself must judge.
fn for_refused(state: &State, replacement: &Unplaced) -> Vec<Vec<Proposal>> {
    match creation::check(&replacement.state, &replacement.pod) {
        Err(AdmissionRefusal::WebhookDown(down)) => {
            each_alone(webhook::proposals(&replacement.state, state.cluster(), &down))
        }
        _ => for_replacement(state, replacement),
    }
}

fn for_never_ready(state: &State, NeverReady { pod, replacement, failure, .. }: &NeverReady) -> Vec<Vec<Proposal>> {
    let cluster = state.cluster();
    let Some(pod) = cluster.pod(pod) else { return vec![] };
    let editor = Editor::of(cluster, pod);
    let proposals = start::proposals(cluster, &editor, replacement, failure).into_iter();
    each_alone(proposals.filter_map(|proposal| editor.resolve(cluster, editor.name_in(proposal))).collect())
}

fn each_alone(proposals: Vec<Proposal>) -> Vec<Vec<Proposal>> {
    proposals.into_iter().sorted_by_key(Proposal::cost).map(|proposal| vec![proposal]).collect()
}
