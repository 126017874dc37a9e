//! Looks for courses after which a drain or an upgrade neither blocks nor strands.
//!
//! Every trouble has its cures, the mildest first. Each round plays one cure of every trouble at once, and moves on
//! to the next for those that are still there, so the number of plays does not grow with the number of troubles.

mod disruption;

use berth_model::{
    Change, Kind, ObjectRef,
    api::{StrategyType, Workload},
};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{BlockingKind, Findings};
use crate::{
    remedy::{Course, Occasion, Owner, Proposal, Remedy, Step, command, courses},
    rollout::{Rollout, active_pods, rolled_out, scatterings},
    schedule::State,
    words::{duration, list},
};

const MAX_ROUNDS: usize = 14;
/// With more troubles than this, the search for other and smaller remedies is not worth its time.
const FEW_TROUBLES: usize = 4;
const OFFERED: usize = 3;
/// New pods are scattered as often as makes this many nodes in all, but within [`SCATTERINGS`].
const EFFORT: usize = 1000;
const SCATTERINGS: (usize, usize) = (2, 24);

/// A budget, or a workload, and how it is in the way.
type Trouble = (Option<BlockingKind>, String);
type Cure = Vec<Proposal>;
type Play<'a> = &'a dyn Fn(&State) -> Findings;

/// `findings` are those of `play` on `state`. `success` says in words what is wanted.
pub fn for_rehearsal(state: &State, findings: &Findings, play: Play<'_>, success: &str) -> Vec<Remedy> {
    let play = &|changed: &State| wherever_pods_land(state, changed, play);
    let mut found: Vec<(Course, Findings)> = Vec::new();
    let mut refused = Vec::new();
    while findings.is_bad_news() && found.len() < OFFERED && refused.len() <= OFFERED {
        let Some((cures, course, after)) = cure_all(state, findings, play, &refused) else { break };
        let adds_to = |(known, _): &(Course, Findings)| {
            known.summaries().iter().all(|summary| course.summaries().contains(summary))
        };
        if !found.iter().any(adds_to) {
            found.push((course, after));
        }
        // Ruling out the first cure brings the next to light.
        match cures.first() {
            Some(first) if cures.len() <= FEW_TROUBLES => refused.push(sort_of(first)),
            _ => break,
        }
    }
    let remedies = found.into_iter().sorted_by_key(|(course, _)| course.cost()).map(|(course, after)| {
        let time = if after.seconds == 0 { String::new() } else { format!(" in about {}", duration(after.seconds)) };
        course.into_remedy(state.cluster(), format!("then {success}{time}"))
    });
    remedies.unique_by(|remedy| remedy.summary.clone()).collect()
}

/// A remedy that makes new pods must work on whichever nodes they get.
fn wherever_pods_land(base: &State, state: &State, play: Play<'_>) -> Findings {
    let expected = play(state);
    if expected.is_bad_news() {
        return expected;
    }
    let draws = (EFFORT / state.nodes().len().max(1)).clamp(SCATTERINGS.0, SCATTERINGS.1);
    scatterings(base.cluster(), state, draws).map(|state| play(&state)).find(Findings::is_bad_news).unwrap_or(expected)
}

/// Cures of one sort, such as two ways to write the same numbers, are no alternatives to each other.
fn sort_of(cure: &Cure) -> Vec<u32> {
    cure.iter().map(|proposal| proposal.cost).dedup().collect()
}

fn cure_all(
    state: &State,
    findings: &Findings,
    play: Play<'_>,
    refused: &[Vec<u32>],
) -> Option<(Vec<Cure>, Course, Findings)> {
    // Each trouble's remaining cures; the first is the one in use.
    let mut options: IndexMap<Trouble, Vec<Cure>> = IndexMap::new();
    let (mut course, mut findings) = (Course::new(state), findings.clone());
    for _ in 0..MAX_ROUNDS {
        let current = rolled_out(&course.state);
        let present = troubles(&findings).unique_by(|(trouble, _)| trouble.clone()).collect_vec();
        // A stranded pod uses up its budget, so the budget may be innocent.
        let has_new_stranding =
            present.iter().any(|(trouble, _)| trouble.0.is_none() && !options.contains_key(trouble));
        for (trouble, position) in present.into_iter().filter(|(trouble, _)| trouble.0.is_none() || !has_new_stranding)
        {
            if let Some(cures) = options.get_mut(&trouble) {
                cures.remove(0);
                continue;
            }
            let mut cures = match trouble.0 {
                Some(_) => disruption::cures(&current, &findings.blockers[position]),
                None => for_stranding(&current, &findings, position),
            };
            cures.retain(|cure| !refused.contains(&sort_of(cure)));
            options.insert(trouble, cures);
        }
        course = Course::new(state);
        for cures in options.values_mut() {
            let (usable, next) =
                cures.iter().enumerate().find_map(|(index, cure)| Some((index, adopt(&course, cure)?)))?;
            cures.drain(..usable);
            course = next;
        }
        findings = play(&course.state);
        if !findings.is_bad_news() {
            let cures = options.into_values().filter_map(|cures| cures.into_iter().next()).collect();
            return Some(pare_down(state, play, (cures, course, findings)));
        }
    }
    None
}

/// Each trouble, with its position among the blockers or the strandings.
fn troubles(findings: &Findings) -> impl Iterator<Item = (Trouble, usize)> {
    let name =
        |owner: &Option<ObjectRef>, pod: &String| owner.as_ref().map_or_else(|| pod.clone(), ToString::to_string);
    let blockers = findings.blockers.iter().enumerate().map(move |(position, blocking)| {
        let trouble = match blocking.kind {
            BlockingKind::Refused => (Some(BlockingKind::Refused), blocking.budgets.iter().join(" ")),
            BlockingKind::Returns | BlockingKind::MayReturn => {
                (Some(BlockingKind::Returns), name(&blocking.owner, &blocking.pod))
            }
            BlockingKind::Lingers => (Some(BlockingKind::Lingers), name(&blocking.owner, &blocking.pod)),
        };
        (trouble, position)
    });
    findings
        .strandings
        .iter()
        .enumerate()
        .map(move |(position, stranded)| ((None, name(&stranded.owner, &stranded.pod)), position))
        .chain(blockers)
}

/// What would let the replacement fit, found where the rehearsal left it, and done before the rehearsal starts.
fn for_stranding(state: &State, findings: &Findings, position: usize) -> Vec<Cure> {
    let stranded = &findings.strandings[position];
    let Some((end, pod)) = findings.end.as_ref().zip(stranded.replacement.as_ref()) else {
        return disruption::for_waiting_replica(state, stranded).into_iter().collect();
    };
    let owner = Owner::of(end.cluster(), pod).starting_from(state.cluster());
    let courses = courses(end, &owner, Occasion::Rehearsal).into_iter();
    let mut cures = courses.map(|(course, _)| course.adopted).collect_vec();
    for proposal in cures.iter_mut().flatten() {
        proposal.steps.retain(|step| !matches!(step, Step::Change(Change::Delete(object)) if object.kind == Kind::Pod));
    }
    // Chance, and other pods that are stranded too, can take the room on a new node.
    let with_more =
        |cure: &Cure, times| cure.iter().all(Proposal::is_new_node).then(|| vec![cure.clone(); times].concat());
    let more =
        [2, 4].into_iter().filter_map(|times| cures.iter().find_map(|cure| with_more(cure, times))).collect_vec();
    [cures, more].concat()
}

/// `None` if a cure does not apply, or starts a rollout that cannot finish. Otherwise it waits for each rollout.
fn adopt(course: &Course, cure: &Cure) -> Option<Course> {
    let mut next = cure.iter().try_fold(course.clone(), |course, proposal| course.with(proposal))?;
    let steps = cure.iter().flat_map(|proposal| &proposal.steps);
    let changed = steps.filter_map(|step| {
        if let Step::Change(change) = step { next.state.cluster().workload(change.object()) } else { None }
    });
    let rolling =
        changed.filter(|workload| matches!(workload.kind, Kind::Deployment | Kind::StatefulSet)).cloned().collect_vec();
    for workload in rolling {
        let rollout = Rollout::play(&next.state, &workload);
        rollout.stuck.is_empty().then_some(())?;
        next.adopted.last_mut()?.steps.extend(wait_for(&workload, &rollout).map(Step::Command));
    }
    Some(next)
}

/// The command that ends when a rollout has, unless no controller will start one.
fn wait_for(workload: &Workload, rollout: &Rollout) -> Option<String> {
    (workload.metadata.is_stored() && workload.spec.update_strategy.kind != StrategyType::OnDelete).then_some(())?;
    let reference = workload.reference();
    let pods = active_pods(rollout.state.cluster(), &reference);
    Some(match pods.iter().filter(|pod| pod.metadata.is_stored() && !pod.is_ready()).count() {
        0 => command::await_rollout(&reference),
        unready => command::await_ready(&reference, pods.len() - unready),
    })
}

/// Leaves out each cure that the others have made needless.
fn pare_down(state: &State, play: Play<'_>, mut best: (Vec<Cure>, Course, Findings)) -> (Vec<Cure>, Course, Findings) {
    for index in (0..best.0.len()).rev().filter({
        let count = best.0.len();
        move |_| (2..=FEW_TROUBLES).contains(&count)
    }) {
        let mut fewer = best.0.clone();
        fewer.remove(index);
        let course = fewer.iter().try_fold(Course::new(state), |course, cure| adopt(&course, cure));
        if let Some((findings, course)) =
            course.map(|course| (play(&course.state), course)).filter(|(findings, _)| !findings.is_bad_news())
        {
            best = (fewer, course, findings);
        }
    }
    best
}

/// The remedy that changes nothing for good. `findings` are those of a drain with surge.
pub fn by_surge(findings: &Findings) -> Remedy {
    let summary = "use `berth drain --surge`".to_owned();
    Remedy {
        gives_up: vec![format!(
            "one more replica of {} runs for a while",
            list(findings.surged.iter().map(|deployment| &deployment.name))
        )],
        outcome: format!("then it drains in about {}", duration(findings.seconds)),
        by_hand: vec![summary.clone()],
        summary,
        changes: vec![],
        commands: vec![],
    }
}
