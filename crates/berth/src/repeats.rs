//! Keeps a finding in a file that several environments share from being told for each of them.

use std::{collections::HashSet, path::Path};

use berth_manifest::Sources;
use berth_rules::Finding;

/// The findings of earlier environments.
#[derive(Default)]
pub struct Repeats<'a>(HashSet<(Option<&'a Path>, String)>);

impl<'a> Repeats<'a> {
    /// Those of one environment's findings that no earlier one had. One with other numbers is news.
    pub fn sift(&mut self, mut findings: Vec<Finding>, sources: &'a Sources) -> Vec<Finding> {
        let key = |Finding { rule, severity, message, at, .. }: &Finding| {
            (sources.path_of(&at.object), format!("{rule} {} {severity} {message}", at.object))
        };
        findings.retain(|finding| !self.0.contains(&key(finding)));
        self.0.extend(findings.iter().map(key));
        findings
    }
}
