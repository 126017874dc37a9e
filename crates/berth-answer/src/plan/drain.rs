//! The answer to `berth plan drain`.

use std::collections::HashSet;

use berth_engine::evict::{DrainPolicy, DrainSettings};
use berth_engine::plan::drain::{DrainPlan, in_order, rehearse, worst_from};
use berth_engine::schedule::State;
use berth_engine::simulation::{Block, Extent, Outcome, Start};
use berth_model::{Kind, Name};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Batch, Findings};
use crate::Options;
use crate::caveat::{Remark, assumed_absent, remarks};
use crate::remedy::{self, Goal, Remedy};

/// The whole answer.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The nodes, in the order in which they are emptied.
    pub nodes: Vec<Name>,
    /// The node group that they make up, if they are exactly one.
    pub group: Option<Name>,
    /// Whether every node ends up empty.
    pub drains: bool,
    /// What happens to the pods, in the worst of the runs.
    #[serde(flatten)]
    pub findings: Findings,
    /// Whether other runs went better, with evictions in another order or ties broken otherwise.
    pub depends_on_order: bool,
    /// Each node's turn.
    pub timeline: Vec<Batch>,
    /// Kinds of which the input holds none, and of which the cluster is assumed to have none.
    pub assumed_absent: Vec<Kind>,
    /// The kinds that the API server would not list.
    pub unreadable_kinds: Vec<Kind>,
    /// The kinds that could not be read or are not in the input, and without which the answer still stands.
    pub not_checked: Vec<Kind>,
    /// Whether the answer rests on something that berth could not see.
    pub incomplete: bool,
    /// Those things, and whatever else is assumed.
    pub caveats: Vec<Remark>,
}

/// Rehearses a drain, and looks for remedies if it goes badly.
pub fn answer(state: &State, nodes: &[Name], settings: &DrainSettings, options: &Options<'_, Report>) -> Report {
    let DrainPlan { outcome, depends_on_order, caveats } = rehearse(state, nodes, settings);
    let retired = whole_groups(state, nodes);
    let is_member = |name: &Name| state.node_named(name).is_some_and(|node| node.group.as_ref() == retired.first());
    let mut report = Report {
        nodes: nodes.into(),
        group: if nodes.iter().all(is_member) { retired.first().cloned() } else { None },
        drains: outcome.blocking.is_empty(),
        findings: Findings::new(state.cluster(), &outcome, options.team_label),
        depends_on_order,
        timeline: Batch::all_of(&outcome),
        assumed_absent: assumed_absent(&caveats),
        unreadable_kinds: state.cluster().unreadable_kinds(),
        not_checked: caveats.not_checked(),
        incomplete: caveats.is_incomplete(),
        caveats: remarks(&caveats),
    };
    (options.on_verdict)(&report);
    if options.wants_remedies {
        let play = |state: &State, extent: Extent<'_>| worst_from(Start::after_remedy(state), nodes, settings, extent);
        let mut remedies =
            remedy::for_rehearsal(state, &outcome, Goal { play: &play, success: "it drains", retired: &retired });
        remedies.of_whole.splice(0..0, by_own_drain(state, nodes, settings, &outcome));
        report.findings.add_remedies(remedies);
    }
    report
}

/// The groups of which every node is drained.
fn whole_groups(state: &State, nodes: &[Name]) -> Vec<Name> {
    let drained: HashSet<_> = nodes.iter().collect();
    let (emptied, kept): (Vec<_>, Vec<_>) = state.nodes().partition(|node| drained.contains(node.name()));
    let kept: HashSet<_> = kept.iter().filter_map(|node| node.group.as_ref()).collect();
    emptied.iter().filter_map(|node| node.group.clone()).filter(|group| !kept.contains(group)).unique().collect()
}

/// What `berth drain` can do that the rehearsed drain does not.
fn by_own_drain(state: &State, nodes: &[Name], settings: &DrainSettings, outcome: &Outcome) -> Option<Remedy> {
    let cleared_by = |policy, helps: fn(&Block) -> bool| {
        if settings.policy >= policy || !outcome.blocking.iter().any(|blocking| helps(&blocking.block)) {
            return None;
        }
        let (nodes, settings) = (in_order(state, nodes.into(), policy), DrainSettings { policy, ..settings.clone() });
        let other = worst_from(Start::new(state), &nodes, &settings, Extent::default());
        if other.is_bad_news() { None } else { Some(other) }
    };
    if let Some(careful) = cleared_by(DrainPolicy::Careful, |block| matches!(block, Block::Operator(_))) {
        return Some(remedy::by_careful_drain(&careful));
    }
    let surged = cleared_by(DrainPolicy::Surge, |block| matches!(block, Block::Refused { .. } | Block::LastReady))?;
    Some(remedy::by_surge(&surged))
}
