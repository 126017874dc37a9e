//! The fixes that are to be made, and those that were not made after all.

use berth_manifest::Sources;
use berth_rules::{Finding, Fix};

use crate::output;

/// A finding that is to be fixed, and where its objects came from.
pub(super) type Repair<'a> = (Finding, &'a Sources);

pub(super) fn fixes<'a>(repairs: &'a [Repair<'a>]) -> impl Iterator<Item = (&'a Finding, &'a Fix, &'a Sources)> {
    repairs.iter().filter_map(|(finding, sources)| Some((finding, finding.fix.as_ref()?, *sources)))
}

/// The findings whose fixes were not made after all.
#[derive(Default)]
pub(super) struct Leftovers<'a> {
    pub findings: Vec<&'a Finding>,
    /// Whether that is because something went wrong.
    pub has_failed: bool,
}

impl<'a> Leftovers<'a> {
    pub fn decline(&mut self, finding: &'a Finding, reason: &str) {
        output::warning(&format!("{}: {} is not fixed: {reason}", finding.object, finding.rule));
        self.findings.push(finding);
    }
}
