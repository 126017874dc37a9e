//! Looks for changes after which nothing keeps an autoscaler from removing a node.

use std::sync::Arc;

use berth_engine::autoscaler::{Allowance, Autoscalers, Hold, Homeless, PodHold, Removal, ScalingGroup};
use berth_engine::schedule::State;
use berth_engine::simulation::Unplaced;
use berth_model::api::{NodePool, Pod, annotation};
use berth_model::{Edit, Field, Kind, Name, ObjectRef};
use itertools::Itertools;

use super::annotations::{annotate, unprotect};
use super::candidate::Candidate;
use super::kind::ProposalKind;
use super::proposal::Proposal;
use super::propose::edit_group;
use super::report::Remedy;
use super::search::OFFERED;
use super::{alternatives, disruption};
use crate::explain::scale_up;
use crate::words::count;

/// One change can bring the next reason to light, as a budget does behind an annotation.
const ROUNDS: usize = 4;

/// The first remedy takes the mildest proposal for each reason, and each further one the next mildest.
pub fn for_node(state: &State, autoscalers: &Autoscalers, node: &Name, removal: &Removal) -> Vec<Remedy> {
    let solved = (0..OFFERED).filter_map(|choice| solve(state, autoscalers, node, removal, choice));
    let distinct =
        solved.unique_by(|(candidate, _)| candidate.identities()).sorted_by_key(|(candidate, _)| candidate.cost());
    let remedies = distinct.map(|(candidate, left)| {
        let outcome = if left.is_removable() == Some(true) {
            "then the node can go"
        } else {
            "then nothing that berth can see keeps the node"
        };
        candidate.into_remedy(state.cluster(), outcome.into())
    });
    remedies.collect()
}

fn solve(
    state: &State,
    autoscalers: &Autoscalers,
    node: &Name,
    removal: &Removal,
    choice: usize,
) -> Option<(Candidate, Removal)> {
    let (mut candidate, mut left) = (Candidate::new(state), removal.clone());
    for _ in 0..ROUNDS {
        let now = candidate.state.clone();
        let of_node = left.holds.iter().map(|hold| {
            for_hold(&now, node, left.group.as_ref(), hold).into_iter().map(|proposal| vec![proposal]).collect()
        });
        for alternatives in of_node.chain(left.pods.iter().map(|(pod, hold)| for_pod_hold(&now, pod, hold))) {
            let chosen: &Vec<Proposal> = alternatives.get(choice).or(alternatives.first())?;
            // Pods of one workload or budget get the same proposal.
            let known = candidate.identities();
            for proposal in chosen.iter().filter(|proposal| !known.contains(&proposal.identity())) {
                candidate = candidate.with(proposal)?;
            }
        }

        let state = &candidate.state;
        left = autoscalers.after(state).removal(state, state.node_named(node)?);
        if left.is_removable() != Some(false) {
            return Some((candidate, left));
        }
    }
    None
}

fn for_hold(state: &State, node: &Name, group: Option<&ScalingGroup>, hold: &Hold) -> Option<Proposal> {
    let in_pool = |key: &str, value: &str, price: &str| {
        let (group, pool) = (group?, state.cluster().get::<NodePool>(&group?.id)?);
        let (summary, edit) = (
            format!("set {key} of {} to {value}", scale_up::group(group)),
            Edit::set(Field::new("spec.disruption").key(key), value),
        );
        Some(Proposal::patch(ProposalKind::LoosenPool, summary, pool.reference(), [edit]).about([key]).giving_up(price))
    };
    match hold {
        Hold::Annotated(key) => unannotate_node(state, node, key),
        Hold::AtMinimum(least) => {
            let (least, id) = (least.checked_sub(1)?, group?.id.clone());
            let summary = format!("lower the minimum size of {} to {least}", scale_up::group(group?));
            Some(Proposal::suppose(ProposalKind::LoosenPool, summary, move |state| {
                edit_group(state, &id, |status| status.health.min_size = least);
            }))
        }
        Hold::OnlyWhenEmpty => {
            in_pool("consolidationPolicy", "WhenEmptyOrUnderutilized", "running pods are moved to save nodes")
        }
        Hold::Never => in_pool("consolidateAfter", "0s", "every node of the pool can be consolidated at once"),
        Hold::Budget(allowance) => Some(widen_budget(&**state.cluster().get::<NodePool>(&group?.id)?, allowance)),
        Hold::Unmanaged
        | Hold::NotRunning
        | Hold::Disabled
        | Hold::ClusterUnhealthy
        | Hold::Utilized { .. }
        | Hold::Uninitialized
        | Hold::Static
        | Hold::NoReplacement(_)
        | Hold::Settling(_)
        | Hold::Replacements(_)
        | Hold::NothingCheaper(_) => None,
    }
}

fn unannotate_node(state: &State, node: &Name, key: &str) -> Option<Proposal> {
    let object = ObjectRef::new(Kind::Node, &state.node_named(node)?.node.metadata);
    let (summary, edit) =
        (format!("remove the annotation {key} from {node}"), Edit::Remove(Field::new("metadata.annotations").key(key)));
    Some(Proposal::patch(ProposalKind::Annotate, summary, object, [edit]).giving_up("whatever the node was kept for"))
}

fn widen_budget(pool: &NodePool, allowance: &Allowance) -> Proposal {
    let (nodes, field) = (allowance.disrupted.len() + 1, Field::new("spec.disruption.budgets"));
    let edit = match pool.spec.disruption.budgets {
        Some(_) => Edit::set(field.item(allowance.position).at("nodes"), nodes.to_string()),
        None => Edit::set(field, serde_json::json!([{"nodes": nodes.to_string()}])),
    };
    let summary = format!(
        "let disruption budget {} of pool {} allow {}",
        allowance.position + 1,
        pool.name(),
        count(nodes, "node")
    );
    Proposal::patch(ProposalKind::LoosenPool, summary, pool.reference(), [edit])
        .about([allowance.position])
        .giving_up("nodes are disrupted while that budget was meant to keep them")
}

fn for_pod_hold(state: &State, pod: &Arc<Pod>, hold: &PodHold) -> Vec<Vec<Proposal>> {
    let safe = || annotate(state, pod, annotation::SAFE_TO_EVICT, Some("true"));
    let only = match hold {
        PodHold::DoNotDisrupt(_) => unprotect(state, pod),
        PodHold::NoController => safe().giving_up("it is deleted, and nothing makes it again"),
        PodHold::LocalStorage(volume) => safe().giving_up(format!("what it keeps in {volume} is lost")),
        PodHold::NotSafeToEvict | PodHold::OnCompletion | PodHold::CustomController(_) | PodHold::System(_) => {
            safe().giving_up("it is evicted whatever it is doing")
        }
        PodHold::Unsettled(_) | PodHold::ControllerMissing | PodHold::TooFewReplicas(_) => return vec![],
        PodHold::Budget(budget) => return disruption::for_budgets(state, pod, std::slice::from_ref(budget)),
        PodHold::Overlap(budgets) => return disruption::for_budgets(state, pod, budgets),
        PodHold::NoPlace(homeless) => {
            let Homeless { state: end, successor, .. } = homeless.as_ref();
            let found = alternatives::for_replacement(
                state,
                &Unplaced { state: Arc::new(end.clone()), pod: successor.clone() },
            );
            // To add a node in order to remove one helps nobody.
            return found.into_iter().filter(|proposals| !proposals.iter().any(Proposal::is_new_node)).collect();
        }
    };
    vec![vec![only]]
}
