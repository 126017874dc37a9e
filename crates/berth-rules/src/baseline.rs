//! What an earlier run found.

use std::collections::HashMap;

use serde::Deserialize;

use crate::{Finding, Severity};

/// The part of `berth check -o json` that identifies its findings. Lines and wording may change without making a
/// finding new.
#[derive(Deserialize)]
#[serde(expecting = "the output of `berth check -o json`")]
pub struct Baseline {
    findings: Vec<Known>,
}

#[derive(Deserialize)]
struct Known {
    rule: String,
    object: String,
    severity: Severity,
    #[serde(default)]
    subjects: Vec<String>,
    /// The overlays in which it was found. Without any, it is known everywhere.
    #[serde(default)]
    overlays: Vec<String>,
}

impl Baseline {
    /// Drops the findings that it holds, unless they have grown graver or wider. Returns how many.
    pub fn hide_from(&self, findings: &mut Vec<Finding>, overlay_of: impl Fn(&Finding) -> Option<String>) -> usize {
        let before = findings.len();
        let mut known: HashMap<_, Vec<_>> = HashMap::new();
        for old in &self.findings {
            known.entry((old.rule.as_str(), old.object.clone())).or_default().push(old);
        }
        findings.retain(|new| {
            let covers = |old: &&Known| {
                // A fault that was accepted in staging is new in production.
                let is_elsewhere =
                    !old.overlays.is_empty() && overlay_of(new).is_some_and(|overlay| !old.overlays.contains(&overlay));
                !is_elsewhere
                    && old.severity >= new.severity
                    && new.subjects.iter().all(|subject| old.subjects.contains(subject))
            };
            !known.get(&(new.rule, new.object.to_string())).is_some_and(|olds| olds.iter().any(covers))
        });
        before - findings.len()
    }
}
