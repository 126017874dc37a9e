//! Keeps a finding in a file that several environments share from being told for each of them.

use std::collections::HashSet;
use std::path::Path;

use berth_manifest::Sources;
use berth_model::ObjectRef;
use berth_rules::{Finding, Severity};

/// The findings of earlier environments.
#[derive(Default)]
pub struct Repeats<'a>(HashSet<Key<'a>>);

/// The file, the rule, the object, the severity, the subjects, and the message for its numbers.
type Key<'a> = (Option<&'a Path>, &'static str, ObjectRef, Severity, Vec<String>, String);

impl<'a> Repeats<'a> {
    /// Those of one environment's findings that no earlier one had. One with other numbers is news.
    pub fn sift(&mut self, mut findings: Vec<Finding>, sources: &'a Sources) -> Vec<Finding> {
        let key = |Finding { rule, severity, message, at, subjects, .. }: &Finding| {
            (sources.path_of(&at.object), *rule, at.object.clone(), *severity, subjects.clone(), message.clone())
        };
        findings.retain(|finding| !self.0.contains(&key(finding)));
        self.0.extend(findings.iter().map(key));
        findings
    }
}
