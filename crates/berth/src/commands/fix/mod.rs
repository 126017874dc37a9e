//! `berth fix`.

mod agreement;
mod cluster;
mod files;
mod undo;

use std::path::PathBuf;

use anyhow::Result;
use berth_engine::words::{agree, count};
use berth_rules::{Finding, Severity};
use clap::Args;

use super::check::{RuleFlags, question};
use crate::{
    Globals, Outcome,
    input::{InputFlags, ScopeFlags},
    output,
    repeats::Repeats,
};

/// Repair what `berth check` finds: in the files of -f, or else in the cluster
///
/// A file keeps every byte that the fix does not need to change. A cluster is changed only after a dry run and your
/// consent, and what is needed to undo that is saved first.
#[derive(Args)]
pub struct Fix {
    /// Only show what would change
    #[arg(long, visible_alias = "dry-run")]
    diff: bool,
    /// Also make the fixes that change behaviour
    #[arg(long = "unsafe")]
    with_unsafe: bool,
    #[command(flatten)]
    rules: RuleFlags,
    /// Change the cluster without asking
    #[arg(short, long, help_heading = "On a cluster")]
    yes: bool,
    /// Where to save what is needed to undo it; by default berth-undo-TIME.json
    #[arg(long, value_name = "FILE", conflicts_with = "files", help_heading = "On a cluster")]
    undo_file: Option<PathBuf>,
    /// Take back the changes that this file records
    #[arg(long, value_name = "FILE", help_heading = "On a cluster")]
    #[arg(conflicts_with_all = ["files", "undo_file", "rules", "with_unsafe"])]
    undo: Option<PathBuf>,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    scope: ScopeFlags,
}

/// The findings whose fixes were not made after all.
#[derive(Default)]
struct Leftovers<'a> {
    findings: Vec<&'a Finding>,
    /// Whether that is because something went wrong.
    has_failed: bool,
}

impl<'a> Leftovers<'a> {
    fn decline(&mut self, finding: &'a Finding, reason: &str) {
        output::warning(&format!("{}: {} is not fixed: {reason}", finding.object, finding.rule));
        self.findings.push(finding);
    }
}

/// A finding that is to be fixed, and where its objects came from.
type Repair<'a> = (Finding, &'a berth_manifest::Sources);

fn fixes<'a>(
    repairs: &'a [Repair<'a>],
) -> impl Iterator<Item = (&'a Finding, &'a berth_rules::Fix, &'a berth_manifest::Sources)> {
    repairs.iter().filter_map(|(finding, sources)| Some((finding, finding.fix.as_ref()?, *sources)))
}

impl Fix {
    pub fn run(&self, globals: &Globals) -> Result<Outcome> {
        if let Some(path) = &self.undo {
            return crate::runtime()?.block_on(undo::run(self, path, &globals.cluster));
        }
        let (config, rules) = (globals.config.load()?, self.rules.chosen());
        let input = self.input.read_for_review(&globals.cluster)?;
        let scope = input.scope(&self.scope);
        // A broken file may hold what makes an unsafe fix needless.
        let with_unsafe = self.with_unsafe && input.failures.is_empty();
        if with_unsafe != self.with_unsafe {
            output::warning("no unsafe fix is made while a file cannot be read");
        }
        let (mut proposed, mut remaining, mut told) = (Vec::new(), Vec::new(), Repeats::default());
        for view in input.views() {
            // With --live, the cluster's own faults are not the files' to answer for.
            let is_own =
                |finding: &Finding| !self.input.has_files() || view.sources.path_of(&finding.at.object).is_some();
            let (fixable, left) = berth_rules::repairs(&view.cluster, question(&rules, &scope, config), with_unsafe);
            proposed.push((fixable.into_iter().filter(is_own).collect(), view.sources));
            remaining.extend(told.sift(left, view.sources).into_iter().filter(is_own));
        }
        let (repairs, disputed) = agreement::settle(&proposed);
        let mut leftovers = if self.input.has_files() {
            files::run(&repairs, self.diff)?
        } else {
            crate::runtime()?.block_on(cluster::run(self, &repairs, &input.cluster, &globals.cluster))?
        };
        let made = repairs.len() - leftovers.findings.len();
        let disputed: Vec<_> =
            disputed.into_iter().flat_map(|(finding, sources)| told.sift(vec![finding], sources)).collect();
        for finding in &disputed {
            leftovers.decline(finding, "it would change a file that environments with different needs share");
        }

        let left = remaining.len() + leftovers.findings.len();
        let rest = match remaining.iter().filter(|finding| finding.fix.is_some()).count() {
            _ if left == 0 => String::new(),
            0 => format!("; {left} {}, which `berth check` shows", agree(left, "remains", "remain")),
            fixable => format!("; {left} {}, of which --unsafe would fix {fixable}", agree(left, "remains", "remain")),
        };
        output::note(&format!("{} {}{rest}", if self.diff { "would fix" } else { "fixed" }, count(made, "finding")));
        let is_bad_news =
            !leftovers.findings.is_empty() || remaining.iter().any(|finding| finding.severity == Severity::Error);
        Ok(if leftovers.has_failed || !input.failures.is_empty() {
            Outcome::NoAnswer
        } else {
            Outcome::of(is_bad_news, !input.cluster.unreadable_kinds().is_empty())
        })
    }
}
