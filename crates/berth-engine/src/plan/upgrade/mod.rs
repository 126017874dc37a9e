//! The answer to `berth plan upgrade`.

mod blueprint;
mod orders;
mod procedure;
mod report;

use std::{cmp::Reverse, collections::BTreeMap};

use berth_model::{
    Name,
    api::{IntOrPercent, annotation},
};
use blueprint::Blueprint;
use itertools::Itertools;
use procedure::{Procedure, Purpose, Run, Zone, zone_of};
use rayon::prelude::*;
pub use report::*;

use super::{Findings, PlanError, assumptions, cures, simulation::Simulation};
use crate::{
    luck::Luck,
    platform::{Platform, Strategy},
    schedule::{NodeInfo, State},
    words::list,
};

/// No platform empties more nodes at a time.
const MAX_UNAVAILABLE: usize = 100;
/// An outage that grows by no more seconds than this is within the clock's own roughness.
const OUTAGE_TOLERANCE: u64 = 60;
/// The search for spare nodes adds some at most this often.
const SPARE_ROUNDS: usize = 12;

/// What to rehearse.
#[derive(Clone, Debug, Default)]
pub struct Question {
    /// With none, every group.
    pub groups: Vec<String>,
    /// The label that holds a node's group, instead of the platforms' own.
    pub group_label: Option<String>,
    /// Instead of the one that the nodes' labels show.
    pub platform: Option<Platform>,
    /// Whether new nodes come first.
    pub strategy: Strategy,
    /// How many nodes are emptied at a time; by default one.
    pub max_unavailable: Option<IntOrPercent>,
}

/// Told of each step of a long rehearsal: the group, and what is being done.
pub type Progress<'a> = &'a (dyn Fn(&Name, &str) + Sync);

type Orders<'a> = [(Vec<&'a NodeInfo>, Luck)];

/// Rehearses the upgrade of each group.
pub fn answer(state: &State, question: &Question, progress: Progress<'_>) -> Result<Report, PlanError> {
    let mut start = Simulation::new(state);
    start.retry_backlog();
    let group_of = |node: &NodeInfo| node.group_by(question.group_label.as_deref()).cloned();
    // Two platforms can each have a group of one name.
    let mut groups: BTreeMap<(Name, Platform), Vec<NodeInfo>> = BTreeMap::new();
    for node in start.state.nodes() {
        let key = group_of(node).map(|group| (group, question.platform.unwrap_or_else(|| Platform::of(node))));
        key.into_iter().for_each(|key| groups.entry(key).or_default().push(node.clone()));
    }
    if groups.is_empty() {
        return Err(PlanError::NoGroups(
            question
                .group_label
                .as_ref()
                .map_or("a label of a known kind of node group".into(), |key| format!("the label {key}")),
        ));
    }
    let known = || groups.keys().map(|(name, _)| name.as_str());
    if let Some(unknown) = question.groups.iter().find(|name| !known().contains(name.as_str())) {
        return Err(PlanError::unknown("node group", unknown, known()));
    }
    let asked = groups
        .iter()
        .filter(|((name, _), _)| question.groups.is_empty() || question.groups.iter().any(|asked| asked == *name));
    let groups = asked.map(|((group, platform), nodes)| {
        let procedure = Procedure {
            start: &start,
            group,
            nodes,
            blueprint: &Blueprint::of(nodes),
            platform: *platform,
            strategy: question.strategy,
            max_unavailable: question
                .max_unavailable
                .map_or(1, |limit| limit.ceil_of(nodes.len()))
                .clamp(1, nodes.len().min(MAX_UNAVAILABLE)),
            purpose: Purpose::Try,
            spares: BTreeMap::new(),
        };
        let mut report = rehearse(&procedure, &|step| progress(group, step));
        let play = |state: &State| {
            progress(group, "trying remedies");
            replay(&procedure, state, &|node| group_of(node).as_ref() == Some(group))
        };
        report.findings.remedies = cures::for_rehearsal(state, &report.findings, &play, "the upgrade succeeds");
        report
    });
    let groups = groups.collect_vec();
    let ungrouped = state.nodes().filter(|node| question.groups.is_empty() && group_of(node).is_none());
    Ok(Report {
        ungrouped: ungrouped.map(|node| node.name().clone()).collect(),
        incomplete: groups.iter().any(|group| group.incomplete),
        assumed_absent: assumptions::assumed_absent(state),
        unreadable_kinds: state.cluster().unreadable_kinds(),
        groups,
    })
}

fn play_all(procedure: &Procedure<'_>, orders: &Orders<'_>) -> Vec<Run> {
    orders.par_iter().map(|(order, luck)| procedure.play(order, *luck, false)).collect()
}

/// The worst outcome of the same procedure on another cluster, whose group may have more nodes.
fn replay(procedure: &Procedure<'_>, state: &State, is_member: &dyn Fn(&NodeInfo) -> bool) -> Findings {
    let mut start = Simulation::after_remedy(state);
    start.retry_backlog();
    let is_new = |node: &NodeInfo| procedure.start.state.node_named(node.name()).is_none();
    let is_old = |node: &NodeInfo| procedure.nodes.iter().any(|old| old.name() == node.name());
    let nodes =
        start.state.nodes().filter(|node| is_member(node) && (is_new(node) || is_old(node))).cloned().collect_vec();
    let runs =
        play_all(&Procedure { start: &start, nodes: &nodes, ..procedure.clone() }, &orders::of(&start.state, &nodes));
    runs.into_iter().map(|run| run.findings).max_by_key(Findings::badness).unwrap_or_default()
}

fn rehearse(procedure: &Procedure<'_>, progress: &dyn Fn(&str)) -> GroupReport {
    let state = &procedure.start.state;
    let orders = orders::of(state, procedure.nodes);
    progress(&format!("trying {} orders", orders.len()));
    let whole = |purpose| Procedure { purpose, ..procedure.clone() };
    let mut runs = play_all(&whole(Purpose::Compare), &orders);
    let best =
        runs.iter().position_min_by_key(|run| (run.findings.badness(), run.findings.outages.len())).unwrap_or_default();
    let worst = runs
        .iter()
        .position_min_by_key(|run| Reverse((run.findings.badness(), run.findings.outages.len())))
        .unwrap_or_default();
    let batches = runs[best].timeline.iter().map(|step| step.nodes.clone()).collect();
    let (depends_on_order, orders_troubled) = (
        !runs.iter().map(|run| run.findings.gravity()).all_equal(),
        runs.iter().filter(|run| run.findings.is_bad_news()).count(),
    );
    let max_unavailable = largest_safe_batch(procedure, &orders, &runs, progress);
    let Run { findings, timeline, has_replaced_unready, .. } = if runs[worst].findings.is_bad_news() {
        whole(Purpose::Tell).play(&orders[worst].0, orders[worst].1, false)
    } else {
        runs.swap_remove(worst)
    };
    let (spare_nodes, spares_suffice) = spares(procedure, &orders, &findings, progress);

    let nodes = procedure.nodes.iter().map(|node| node.name().clone()).collect_vec();
    let mut caveats = assumptions::about(state, &nodes);
    if has_replaced_unready {
        caveats.messages.extend(
            findings.risk_from_unready(&whole(Purpose::Compare).play(&orders[worst].0, orders[worst].1, true).findings),
        );
    }
    caveats.messages.extend(procedure.blueprint.caveat());
    let of_karpenter = || procedure.nodes.iter().filter(|node| node.labels().contains("karpenter.sh/nodepool"));
    let guarded = of_karpenter()
        .flat_map(|node| &node.pods)
        .filter(|pod| pod.metadata.annotations.contains(annotation::DO_NOT_DISRUPT));
    match list(guarded.map(|pod| pod.metadata.qualified_name())) {
        _ if of_karpenter().next().is_none() => {}
        pods if pods.is_empty() => {
            caveats.note("Karpenter sizes new nodes to fit their pods, which is not modelled.".into());
        }
        pods => caveats.doubt(format!(
            "Karpenter is not modelled, and may wait for ever for {pods}, annotated {}.",
            annotation::DO_NOT_DISRUPT
        )),
    }
    GroupReport {
        group: procedure.group.clone(),
        nodes,
        platform: procedure.platform,
        strategy: procedure.strategy,
        rehearsed_max_unavailable: procedure.max_unavailable,
        surge_nodes: procedure.surge().len(),
        succeeds: findings.blocking_pods.is_empty(),
        findings,
        timeline,
        orders_tried: orders.len(),
        orders_troubled,
        depends_on_order,
        max_unavailable,
        batches,
        spare_nodes,
        spares_suffice,
        incomplete: caveats.incomplete,
        caveats: caveats.messages,
    }
}

/// Bisects, so the number that it gives has been played in every order. `asked` are the procedure's own runs.
fn largest_safe_batch(
    procedure: &Procedure<'_>,
    orders: &Orders<'_>,
    asked: &[Run],
    progress: &dyn Fn(&str),
) -> Option<usize> {
    let harm_of = |runs: &[Run]| {
        let findings = || runs.iter().map(|run| &run.findings);
        let outages = findings().flat_map(|findings| &findings.outages);
        let outages =
            outages.map(|outage| (outage.object.clone(), outage.seconds.unwrap_or(u64::MAX))).into_grouping_map().max();
        let stranded = findings().map(|findings| findings.stranded.len()).max();
        findings().all(|findings| findings.blocking_pods.is_empty()).then_some((stranded, outages))
    };
    let harm_at = |max_unavailable: usize| {
        progress(&format!("trying {max_unavailable} at a time"));
        if max_unavailable == procedure.max_unavailable {
            harm_of(asked)
        } else {
            harm_of(&play_all(&Procedure { max_unavailable, ..procedure.clone() }, orders))
        }
    };
    let least = harm_at(1)?;
    let (mut safe, mut unsafe_from) = (1, procedure.nodes.len().min(MAX_UNAVAILABLE) + 1);
    // The largest comes first: where it is safe, one step does the work of seven.
    let mut largest = Some(unsafe_from - 1);
    while unsafe_from - safe > 1 {
        let middle = largest.take().unwrap_or(usize::midpoint(safe, unsafe_from));
        let is_no_longer = |(object, seconds): (&_, &u64)| {
            least.1.get(object).is_some_and(|least| *seconds <= least.saturating_add(OUTAGE_TOLERANCE))
        };
        let is_safe =
            harm_at(middle).is_some_and(|(stranded, outages)| stranded <= least.0 && outages.iter().all(is_no_longer));
        *if is_safe { &mut safe } else { &mut unsafe_from } = middle;
    }
    Some(safe)
}

/// Adds spare nodes for as long as that helps: one in the zone where it helps most, else one in every zone.
fn spares(
    procedure: &Procedure<'_>,
    orders: &Orders<'_>,
    worst: &Findings,
    progress: &dyn Fn(&str),
) -> (BTreeMap<Zone, usize>, bool) {
    let zones = procedure.models().into_iter().map(zone_of).collect_vec();
    let (mut current, mut badness) = (procedure.clone(), worst.badness());
    for _ in 0..SPARE_ROUNDS {
        if badness.1 == 0 {
            break;
        }
        progress("looking for spare nodes that would help");
        let with = |zones: &[Zone]| {
            let mut next = current.clone();
            zones.iter().for_each(|zone| *next.spares.entry(zone.clone()).or_default() += 1);
            let runs = play_all(&next, orders);
            let worst = runs.iter().map(|run| run.findings.badness()).max().unwrap_or_default();
            (worst < badness && runs.iter().all(|run| !run.is_hopeless)).then_some((next, worst))
        };
        let single = zones.chunks(1).filter_map(with).min_by_key(|(_, worst)| *worst);
        let Some(better) = single.or_else(|| with(&zones)).or_else(|| with(&[&zones[..], &zones].concat())) else {
            break;
        };
        (current, badness) = better;
    }
    let suffice = !current.spares.is_empty() && badness.1 == 0;
    (current.spares, suffice)
}
