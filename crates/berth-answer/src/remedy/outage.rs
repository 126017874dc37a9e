//! What would have saved the workloads in an outage.

use berth_engine::plan::outage::{Failure, worst_from};
use berth_engine::schedule::State;
use berth_engine::simulation::{Extent, Outcome, Start, Strand};
use berth_model::api::{Workload, label};
use berth_model::{Edit, Field, OwnerRef};
use itertools::Itertools;
use serde_json::json;

use super::candidate::Candidate;
use super::kind::ProposalKind;
use super::proposal::Proposal;
use super::rehearsal::{CAUSE_IS_GONE, Goal, Remedies, Together, for_rehearsal};
use super::report::Remedy;
use crate::cause;
use crate::words::{agree, list};

pub fn for_outage(state: &State, failure: &Failure, outcome: &Outcome) -> Remedies {
    let play =
        |state: &State, extent: Extent<'_>| worst_from(&Start::after_remedy(state).with_cordons(&[]), failure, extent);
    // Nothing but the end of its node frees a pod that is stuck on it, or a disk that is attached to it.
    let of_placement = |mut outcome: Outcome| {
        outcome.stranded.retain(|stranded| !matches!(stranded.strand, Strand::NotReplaced(_)));
        outcome.never_ready.clear();
        outcome
    };
    let goal = Goal {
        play: &|state, extent| of_placement(play(state, extent)),
        success: "every replacement finds a node",
        retired: &[],
    };
    let searched = of_placement(outcome.clone());
    let (mut remedies, causes) = (for_rehearsal(state, &searched, goal), cause::of(&searched));
    // The pods that are stuck stay so, and then no remedy is one for the whole.
    if causes.len() < cause::of(outcome).len() {
        remedies.together = Together::Untried;
        if let Ok(only) = causes.into_keys().exactly_one() {
            let own = remedies.of_whole.drain(..).map(|remedy| Remedy { outcome: CAUSE_IS_GONE.into(), ..remedy });
            remedies.by_cause.insert(only, own.collect());
        }
    }
    remedies.for_outages = spread_out(state, failure, outcome, &|state| play(state, Extent::default()));
    remedies
}

/// Gives each Deployment that goes down a replica elsewhere, as far as that keeps it up.
fn spread_out(state: &State, failure: &Failure, outcome: &Outcome, play: &dyn Fn(&State) -> Outcome) -> Option<Remedy> {
    let key = if matches!(failure, Failure::Zone(_)) { label::ZONE } else { label::HOSTNAME };
    let deployment = |owner: &OwnerRef| {
        state
            .cluster()
            .workload(&owner.workload()?)
            .filter(|workload| workload.kind.can_surge() && workload.template_source().is_none())
    };
    let proposals = outcome
        .outages
        .iter()
        .filter_map(|outage| Some((&outage.owner, spread(deployment(&outage.owner)?, key)?)))
        .collect_vec();
    let adopt = |proposals: &[(&OwnerRef, Proposal)]| {
        proposals.iter().try_fold(Candidate::new(state), |candidate, (_, proposal)| candidate.with(proposal))
    };

    let still_down = play(&adopt(&proposals)?.state).outages;
    let helping = proposals
        .into_iter()
        .filter(|(owner, _)| !still_down.iter().any(|outage| outage.owner == **owner))
        .collect_vec();
    let outcome = format!(
        "then {} {} a ready replica",
        list(helping.iter().map(|(owner, _)| &owner.name)),
        agree(helping.len(), "keeps", "keep")
    );
    if helping.is_empty() { None } else { Some(adopt(&helping)?.into_remedy(state.cluster(), outcome)) }
}

fn spread(deployment: &Workload, key: &str) -> Option<Proposal> {
    let spec = &deployment.template().spec;
    // Replicas that mount one claim are seldom meant to run side by side.
    if spec.volumes.iter().any(|volume| volume.persistent_volume_claim.is_some())
        || spec.topology_spread_constraints.iter().any(|own| own.topology_key == key)
    {
        return None;
    }
    // A domain that is down must not count, and neither must the old pods during the rollout.
    let constraint = json!({
        "topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "nodeTaintsPolicy": "Honor",
        "labelSelector": {"matchLabels": deployment.template().metadata.labels}, "matchLabelKeys": [label::revision_of(deployment.kind)],
    });
    let replicas = deployment.replicas().max(2);
    let edits = [
        Edit::set(Field::new("spec.replicas"), replicas),
        Edit::Append(Field::new("spec.template.spec.topologySpreadConstraints"), constraint),
    ];
    let summary = format!("spread {replicas} replicas of {} {} over {key}", deployment.kind, deployment.name());
    let proposal = Proposal::patch(ProposalKind::ScaleUp, summary, deployment.reference(), edits);
    Some(proposal.giving_up("it must be able to run with that many replicas, and its pods are replaced once"))
}
