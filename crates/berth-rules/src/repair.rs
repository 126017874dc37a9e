//! Plays fixes on a fork of the cluster until none is left.

use std::collections::HashSet;

use berth_engine::schedule::State;
use berth_model::{Change, Cluster};

use crate::{Finding, Question, check};

/// One fix can call for another, but no chain of them is this long.
const MAX_ROUNDS: usize = 10;

/// The findings whose fixes are to be made, in this order, and the findings that then remain.
///
/// An object gets one fix in each round, so that every fix is worked out from the object as it will then be.
pub fn repairs(cluster: &Cluster, question: Question<'_>, with_unsafe: bool) -> (Vec<Finding>, Vec<Finding>) {
    let (mut cluster, mut repairs) = (cluster.clone(), Vec::new());
    let mut findings = check(&State::new(&cluster), question).findings;
    for _ in 0..MAX_ROUNDS {
        let mut touched = HashSet::new();
        for finding in &findings {
            let Some(fix) = finding.fix.as_ref().filter(|fix| fix.is_safe || with_unsafe) else { continue };
            let mut fork = cluster.clone();
            let is_free = fix.changes.iter().all(|change| !touched.contains(change.object()));
            if is_free && fix.changes.iter().all(|change| change.apply(&mut fork).is_ok()) {
                touched.extend(fix.changes.iter().map(Change::object).cloned());
                repairs.push(finding.clone());
                cluster = fork;
            }
        }
        if touched.is_empty() {
            break;
        }
        findings = check(&State::new(&cluster), question).findings;
    }
    (repairs, findings)
}
