//! A fork of the cluster with some proposals adopted.

use std::collections::BTreeSet;

use berth_engine::owner::{GitOps, is_from_helm, manager_of};
use berth_engine::schedule::State;
use berth_model::{Change, Cluster, Edit, Kind, Name, ObjectRef};
use indexmap::IndexMap;
use itertools::Itertools;

use super::proposal::{Identity, Proposal, Step};
use super::{Remedy, command};
use crate::words::{agree, gitops, kubectl_name, list_all};

/// It becomes a remedy once a trial shows that it works.
#[derive(Clone)]
pub(super) struct Candidate {
    pub state: State,
    pub adopted: Vec<Proposal>,
}

impl Candidate {
    pub fn new(state: &State) -> Self {
        Self { state: state.clone(), adopted: vec![] }
    }

    /// A further fork, unless the proposal does not apply.
    pub fn with(&self, proposal: &Proposal) -> Option<Self> {
        if self.is_undone_by(proposal) {
            return None;
        }
        let mut next = self.clone();
        for step in &proposal.steps {
            match step {
                Step::Spec(_) => return None,
                // An operator would undo it, and may have good reasons.
                Step::Change(change) | Step::Then(change)
                    if manager_of(next.state.cluster(), change.object()).is_some() =>
                {
                    return None;
                }
                Step::Change(change) | Step::Then(change) => next.state.apply(change).ok()?,
                Step::Command(_) => {}
                Step::AddNode(template) => {
                    let mut names = (1..=usize::MAX).map(|number| Name::from(format!("added-node-{number}")));
                    let name = names.find(|name| next.state.node_named(name).is_none())?;
                    template.launch(&mut next.state, &name);
                }
                Step::Suppose(effect) => effect(&mut next.state),
            }
        }
        next.adopted.push(proposal.clone());
        Some(next)
    }

    /// Whether a proposal removes or replaces a value that an adopted one has set.
    fn is_undone_by(&self, proposal: &Proposal) -> bool {
        proposal.edits().any(|(object, later)| {
            self.adopted.iter().flat_map(Proposal::edits).any(|(other, earlier)| {
                object == other && matches!(earlier, Edit::Set(field, _) if field == later.field()) && earlier != later
            })
        })
    }

    fn distinct(&self) -> impl Iterator<Item = &Proposal> {
        self.adopted.iter().unique_by(|proposal| (proposal.kind, &proposal.subject))
    }

    /// Several nodes cost no more than one.
    pub fn cost(&self) -> u32 {
        self.distinct().map(Proposal::cost).sum()
    }

    /// What tells it from other candidates.
    pub fn identities(&self) -> BTreeSet<Identity> {
        self.adopted.iter().map(Proposal::identity).collect()
    }

    /// `base` is the cluster before any of it.
    pub fn into_remedy(self, base: &Cluster, outcome: String) -> Remedy {
        let proposals =
            self.distinct().sorted_by_key(|proposal| (!proposal.loses_data, !proposal.is_by_hand())).collect_vec();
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
                Step::Command(_) | Step::Spec(_) | Step::AddNode(_) | Step::Suppose(_) => {}
            }
        }
        let prices = proposals.iter().flat_map(|proposal| &proposal.gives_up).cloned();
        let of_sources = self.adopted.iter().flat_map(Proposal::changes).filter_map(|change| source_of(base, change));
        Remedy {
            summary: self.clauses(proposals.iter().copied()).join(", and "),
            gives_up: prices.chain(of_sources).unique().collect(),
            outcome,
            by_hand: self.clauses(proposals.iter().copied().filter(|proposal| proposal.is_by_hand())),
            changes,
            commands,
        }
    }

    /// The instructions for some of its proposals. Moving the data of several claims is told once.
    fn clauses<'a>(&self, proposals: impl Iterator<Item = &'a Proposal>) -> Vec<String> {
        let times = self.adopted.iter().map(Proposal::identity).counts();
        let mut told: Vec<(&Proposal, Vec<&Name>)> = Vec::new();
        for proposal in proposals {
            match told.iter_mut().find(|(earlier, _)| proposal.moves_data_like(earlier)) {
                Some((_, claims)) => claims.extend(proposal.subject.object.iter().map(|claim| &claim.name)),
                None => told.push((proposal, vec![])),
            }
        }
        let clause = |(proposal, claims): (&Proposal, Vec<&Name>)| {
            let summary = proposal.summary_of(times[&proposal.identity()]);
            if claims.is_empty() {
                return summary;
            }
            format!("{summary} (likewise {} {})", agree(claims.len(), "claim", "claims"), list_all(claims))
        };
        // Objects of one name in two namespaces read alike, and their commands tell them apart.
        told.into_iter().map(clause).unique().collect()
    }

    /// What pods need comes before the workloads that make them, and deletions come last.
    fn steps_in_order(&self) -> Vec<Step> {
        let (mut patches, mut deletions) = (IndexMap::<&ObjectRef, Vec<Edit>>::new(), Vec::new());
        for change in self.adopted.iter().flat_map(Proposal::changes) {
            match change {
                Change::Patch(object, edits) => patches.entry(object).or_default().extend(edits.iter().cloned()),
                Change::Delete(_) if deletions.contains(change) => {}
                Change::Delete(_) => deletions.push(change.clone()),
            }
        }
        let patches = patches.into_iter().map(|(object, edits)| Change::Patch(object.clone(), edits));
        let rank = |change: &Change| {
            let kind = change.object().kind;
            (matches!(change, Change::Delete(_)), kind == Kind::Pod || kind.is_workload())
        };
        let steps = self.adopted.iter().flat_map(|proposal| &proposal.steps);
        let later = steps.filter(|step| matches!(step, Step::Then(_) | Step::Command(_)));
        patches.chain(deletions).sorted_by_key(rank).map(Step::Change).chain(later.cloned()).collect()
    }
}

/// What will put a changed object back.
fn source_of(cluster: &Cluster, change: &Change) -> Option<String> {
    let object = change.object();
    let metadata = cluster.object(object.kind, &object.namespace, &object.name)?.metadata();
    // Its labels are those of its template.
    if object.kind == Kind::Pod {
        return None;
    }
    let name = kubectl_name(&object.clone().into());
    match GitOps::of(metadata) {
        Some(tool) => Some(format!("{} will undo the change of {name} unless its repository has it too", gitops(tool))),
        None if is_from_helm(metadata) => {
            Some(format!("Helm's next release will undo the change of {name} unless its values have it too"))
        }
        None => None,
    }
}
