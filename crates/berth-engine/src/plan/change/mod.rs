//! The rehearsal of a change to the infrastructure: all its groups together, with its own settings.

mod matching;
mod nodes;
mod scenario;

use berth_model::infrastructure::Infrastructure;
use itertools::Itertools;
pub use matching::{Matched, group_label};

use super::upgrade::orders;
use crate::caveat::{self, Caveats, Subject};
use crate::simulation::{Effort, Gravity, Outcome, Rehearsal, Start, Trial};

/// What a change does.
pub struct ChangePlan {
    /// The worst run.
    pub outcome: Outcome,
    /// Whether other runs went better.
    pub depends_on_order: bool,
    /// What the answer takes for granted.
    pub caveats: Caveats,
}

/// Plays the change in several orders.
pub fn rehearse(start: &Start, change: &Infrastructure) -> ChangePlan {
    let (state, groups) = (start.state(), Matched::all(start.state(), change));
    let rehearsal = play(start, change, Effort::Whole);

    let touched = groups.iter().filter(|group| group.is_played).flat_map(|group| &group.members);
    let nodes = touched.map(|node| node.name().clone()).collect_vec();
    let machines = groups
        .iter()
        .filter(|group| group.is_played)
        .filter_map(|group| nodes::shape(state, group.change).machine)
        .collect_vec();
    let subject = Subject::Change {
        nodes: &nodes,
        outcome: rehearsal.worst(),
        machines: &machines,
        gaps: &matching::gaps(&groups, change),
    };
    ChangePlan {
        caveats: caveat::gather(state, subject),
        depends_on_order: rehearsal.depends_on_order(),
        outcome: rehearsal.into_worst(),
    }
}

/// The worst run, for a remedy's trial.
pub fn worst_from(start: &Start, change: &Infrastructure) -> Outcome {
    play(start, change, Effort::UntilHopeless).into_worst()
}

fn play(start: &Start, change: &Infrastructure, effort: Effort) -> Rehearsal {
    let state = start.state();
    let groups = Matched::all(state, change).into_iter().filter(|group| group.is_played).collect_vec();
    let nodes = groups.iter().flat_map(|group| group.members.iter().cloned()).collect_vec();
    let trials = orders::of(state, &nodes).into_iter().enumerate().map(|(turn, (order, tie_break))| Trial {
        scenario: scenario::of(state, &groups, change.deletes_last, &order, turn),
        tie_break,
    });
    start.play_worst(&trials.collect_vec(), Gravity::Count, effort)
}
