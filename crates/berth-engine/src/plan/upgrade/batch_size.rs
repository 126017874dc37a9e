//! How many nodes can safely be emptied at a time.

use std::collections::HashMap;

use berth_model::OwnerRef;

use super::Upgrade;
use crate::simulation::{Rehearsal, Seconds};

/// An outage that grows by no more than this is within the clock's own roughness.
const OUTAGE_TOLERANCE: Seconds = 60;

/// The most harm that any order does, where none blocks.
#[derive(Clone, Default)]
pub(super) struct Harm {
    stranded: usize,
    outages: HashMap<OwnerRef, Seconds>,
}

impl Harm {
    pub fn of(rehearsal: &Rehearsal) -> Option<Self> {
        let mut harm = Self::default();
        for run in &rehearsal.runs {
            if !run.blocking.is_empty() {
                return None;
            }
            harm.stranded = harm.stranded.max(run.troubled_pods());
            for outage in &run.outages {
                let longest = harm.outages.entry(outage.owner.clone()).or_default();
                *longest = outage.seconds.unwrap_or(Seconds::MAX).max(*longest);
            }
        }
        Some(harm)
    }

    fn is_within(&self, least: &Self) -> bool {
        let is_no_longer = |(owner, seconds): (&OwnerRef, &Seconds)| {
            least.outages.get(owner).is_some_and(|least| *seconds <= least.saturating_add(OUTAGE_TOLERANCE))
        };
        self.stranded <= least.stranded && self.outages.iter().all(is_no_longer)
    }
}

/// Bisects, so the number that it gives has been played in every order. `asked` is of the upgrade's own batch.
pub(super) fn largest_safe(upgrade: &Upgrade<'_>, asked: Option<&Harm>, progress: &dyn Fn(usize)) -> Option<usize> {
    let harm_at = |batch: usize| {
        progress(batch);
        if batch == upgrade.batch { asked.cloned() } else { Harm::of(&Upgrade { batch, ..upgrade.clone() }.try_out()) }
    };
    let least = harm_at(1)?;
    let is_safe = |batch: usize| harm_at(batch).is_some_and(|harm| harm.is_within(&least));
    // Where the largest is safe, one step does the work of seven.
    let largest = upgrade.largest_batch();
    if largest == 1 || is_safe(largest) {
        return Some(largest);
    }
    let (mut safe, mut harmful) = (1, largest);
    while harmful - safe > 1 {
        let middle = usize::midpoint(safe, harmful);
        if is_safe(middle) {
            safe = middle;
        } else {
            harmful = middle;
        }
    }
    Some(safe)
}
