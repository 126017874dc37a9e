//! The nodes to add to a group before its upgrade.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Upgrade;
use crate::simulation::Outcome;
use crate::supply::Zone;

/// The search adds nodes at most this often.
const ROUNDS: usize = 12;
/// It has fewer rounds if they would move more pods than this.
const WORK: usize = 60_000;

/// The nodes with which fewer pods block or are stranded.
#[derive(Clone, Debug, Default)]
pub struct Spares {
    /// How many in each zone.
    pub nodes: BTreeMap<Zone, usize>,
    /// Whether none does with them.
    pub suffice: bool,
}

/// Whether a pod blocks, and how many are in trouble.
type Trouble = (bool, usize);

fn trouble_in(outcome: &Outcome) -> Trouble {
    (!outcome.blocking.is_empty(), outcome.troubled_pods())
}

/// Adds nodes for as long as that helps: one in the zone where it helps most, else one or two in every zone.
pub(super) fn search(upgrade: &Upgrade<'_>, worst: &Outcome) -> Spares {
    const NO_TROUBLE: Trouble = (false, 0);
    let zones = upgrade.group.templates.keys().collect_vec();
    let (mut current, mut trouble) = (upgrade.clone(), trouble_in(worst));
    if worst.troubled_pods() == worst.blocking.iter().filter(|blocking| !blocking.block.may_lack_room()).count() {
        return Spares::default();
    }
    let work_of_round = (worst.work * (zones.len() + 2)).max(1);
    for _ in 0..(WORK / work_of_round).min(ROUNDS) {
        if trouble == NO_TROUBLE {
            break;
        }
        let helping = |zones: &[&Zone], each: usize| {
            let mut next = current.clone();
            for &zone in zones {
                *next.spares.entry(zone.clone()).or_default() += each;
            }
            let rehearsal = next.try_out();
            let left = trouble_in(rehearsal.worst());
            if left < trouble && rehearsal.runs.iter().all(|run| !run.is_hopeless) { Some((next, left)) } else { None }
        };
        let single = zones.chunks(1).filter_map(|zone| helping(zone, 1)).min_by_key(|(_, left)| *left);
        let Some(better) = single.or_else(|| helping(&zones, 1)).or_else(|| helping(&zones, 2)) else { break };
        (current, trouble) = better;
    }
    Spares { suffice: !current.spares.is_empty() && trouble == NO_TROUBLE, nodes: current.spares }
}
