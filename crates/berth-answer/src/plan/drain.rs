//! The answer to `berth plan drain`.

use berth_engine::plan::drain::in_order;
use berth_engine::{
    evict::{DrainPolicy, DrainSettings},
    plan::drain::{DrainPlan, rehearse, worst_from},
    schedule::State,
    simulation::{Block, Outcome, Start},
};
use berth_model::{Kind, Name};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Batch, Findings};
use crate::{
    caveat::{Remark, assumed_absent, remarks},
    remedy::{self, Remedy},
};

/// The whole answer.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The nodes, in the order in which they are emptied.
    pub nodes: Vec<Name>,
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
pub fn answer(state: &State, nodes: &[Name], settings: &DrainSettings) -> Report {
    let DrainPlan { outcome, depends_on_order, caveats } = rehearse(state, nodes, settings);
    let play = |state: &State| worst_from(Start::after_remedy(state), nodes, settings);
    let mut remedies = Vec::from_iter(by_own_drain(state, nodes, settings, &outcome));
    remedies.extend(remedy::for_rehearsal(state, &outcome, &play, "it drains"));
    Report {
        nodes: nodes.into(),
        drains: outcome.blocking.is_empty(),
        findings: Findings::new(&outcome, remedies),
        depends_on_order,
        timeline: Batch::all_of(&outcome),
        assumed_absent: assumed_absent(&caveats),
        unreadable_kinds: state.cluster().unreadable_kinds(),
        not_checked: caveats.not_checked(),
        incomplete: caveats.is_incomplete(),
        caveats: remarks(&caveats),
    }
}

/// What `berth drain` can do that the rehearsed drain does not.
fn by_own_drain(state: &State, nodes: &[Name], settings: &DrainSettings, outcome: &Outcome) -> Option<Remedy> {
    let cleared_by = |policy, helps: fn(&Block) -> bool| {
        if settings.policy >= policy || !outcome.blocking.iter().any(|blocking| helps(&blocking.block)) {
            return None;
        }
        let (nodes, settings) = (in_order(state, nodes.into(), policy), DrainSettings { policy, ..settings.clone() });
        let other = worst_from(Start::new(state), &nodes, &settings);
        if other.is_bad_news() { None } else { Some(other) }
    };
    if let Some(careful) = cleared_by(DrainPolicy::Careful, |block| matches!(block, Block::Operator(_))) {
        return Some(remedy::by_careful_drain(&careful));
    }
    let surged = cleared_by(DrainPolicy::Surge, |block| matches!(block, Block::Refused { .. } | Block::LastReady))?;
    Some(remedy::by_surge(&surged))
}
