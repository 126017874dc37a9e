//! Keeps a finding in a file that several environments share from being told, or fixed, for each of them.

use std::{collections::HashSet, hash::Hash, path::Path};

use berth_manifest::Sources;
use berth_model::ObjectRef;
use berth_rules::Finding;

/// The findings of earlier environments.
pub struct Repeats<'a, Detail> {
    seen: HashSet<(Option<&'a Path>, &'static str, ObjectRef, Detail)>,
    detail: fn(&Finding) -> Detail,
}

impl Repeats<'_, String> {
    /// For findings that are told: another environment's numbers are news.
    pub fn by_message() -> Self {
        Self { seen: HashSet::new(), detail: |finding| format!("{}: {}", finding.severity, finding.message) }
    }
}

impl Repeats<'_, ()> {
    /// For findings that are fixed: a second fix would not fit the file any more.
    pub fn by_rule() -> Self {
        Self { seen: HashSet::new(), detail: |_| () }
    }
}

impl<'a, Detail: Eq + Hash> Repeats<'a, Detail> {
    /// Those of one environment's findings that no earlier one had.
    pub fn sift(&mut self, mut findings: Vec<Finding>, sources: &'a Sources) -> Vec<Finding> {
        let detail = self.detail;
        let key = |finding: &Finding| {
            let object = &finding.at.object;
            (sources.path_of(object).map(|(path, _)| path), finding.rule, object.clone(), detail(finding))
        };
        findings.retain(|finding| !self.seen.contains(&key(finding)));
        self.seen.extend(findings.iter().map(key));
        findings
    }
}
