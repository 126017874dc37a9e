//! An object that several environments share is fixed only if they all would fix it alike, and then once.

use std::collections::HashMap;
use std::path::Path;

use berth_manifest::Sources;
use berth_model::{Change, ObjectRef};
use berth_rules::Finding;
use itertools::Itertools;

use super::repair::Repair;

/// For each object, the fixes that change it: each with all of its changes, and their files.
type Plan<'a> = HashMap<&'a ObjectRef, Vec<Vec<(Option<&'a Path>, &'a Change)>>>;

fn changes(finding: &Finding) -> impl Iterator<Item = &Change> {
    finding.fix.iter().flat_map(|fix| &fix.changes)
}

fn plan<'a>(findings: &'a [Finding], sources: &'a Sources) -> Plan<'a> {
    let steps = findings.iter().flat_map(|finding| {
        let whole = changes(finding).map(|change| (sources.path_of(change.object()), change)).collect_vec();
        changes(finding).map(move |change| (change.object(), whole.clone()))
    });
    steps.into_group_map()
}

/// Of each environment's fixable findings, those to be fixed, and those on which the environments disagree.
pub(super) fn settle<'a>(environments: &[(Vec<Finding>, &'a Sources)]) -> (Vec<Repair<'a>>, Vec<Repair<'a>>) {
    let plans = environments.iter().map(|(findings, sources)| plan(findings, sources)).collect_vec();
    let (mut agreed, mut disputed) = (Vec::new(), Vec::new());
    for (index, (findings, sources)) in environments.iter().enumerate() {
        for finding in findings {
            let objects = changes(finding).map(Change::object).collect_vec();
            let sharers = objects.into_iter().cartesian_product(0..environments.len());
            let sharers = sharers
                .filter(|(object, other)| environments[*other].1.path_of(object) == sources.path_of(object))
                .collect_vec();
            if sharers.iter().any(|(object, other)| plans[*other].get(object) != plans[index].get(object)) {
                disputed.push((finding.clone(), *sources));
            } else if sharers.iter().all(|(_, other)| *other >= index) {
                agreed.push((finding.clone(), *sources));
            }
        }
    }
    (agreed, disputed)
}
