//! The rehearsal of an outage: nodes stop at once, and stay down.

use berth_model::Name;

use crate::caveat::{self, Caveats, Subject};
use crate::schedule::State;
use crate::simulation::{Action, Extent, Gravity, Outcome, Scenario, Start, Trial};
use crate::supply::Zone;
use crate::tie_break::TieBreak;

/// How many ways the ties between nodes are broken.
const RUNS: usize = 4;

/// What fails.
#[derive(Clone, Debug)]
pub enum Failure {
    /// These nodes.
    Nodes(Vec<Name>),
    /// Every node of a zone, and nothing can be launched there.
    Zone(Zone),
}

/// What an outage does.
pub struct OutagePlan {
    /// The worst run.
    pub outcome: Outcome,
    /// What the answer takes for granted.
    pub caveats: Caveats,
}

impl Failure {
    /// The nodes that go down.
    pub fn nodes(&self, state: &State) -> Vec<Name> {
        match self {
            Self::Nodes(nodes) => nodes.clone(),
            Self::Zone(zone) => {
                state.nodes().filter(|node| node.node.zone() == Some(zone)).map(|node| node.name().clone()).collect()
            }
        }
    }
}

/// Plays the outage.
pub fn rehearse(state: &State, failure: &Failure) -> OutagePlan {
    let start = Start::new(state).with_cordons(&[]);
    let outcome = worst_from(&start, failure, Extent::default());
    let caveats =
        caveat::gather(start.state(), Subject::Outage { nodes: &failure.nodes(start.state()), outcome: &outcome });
    OutagePlan { outcome, caveats }
}

/// The worst run. A node that a remedy has added to a zone fails with it.
pub fn worst_from(start: &Start, failure: &Failure, extent: Extent<'_>) -> Outcome {
    let closed_zone = if let Failure::Zone(zone) = failure { Some(zone.clone()) } else { None };
    let scenario = Scenario {
        actions: vec![Action::Fail(failure.nodes(start.state()))],
        closed_zone,
        followed: extent.owners.into(),
        ..Scenario::default()
    };
    let trials: Vec<_> =
        TieBreak::all().take(RUNS).map(|tie_break| Trial { scenario: scenario.clone(), tie_break }).collect();
    start.play_extent(&trials, Gravity::Count, extent)
}
