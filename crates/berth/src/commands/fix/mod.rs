//! `berth fix`.

mod agreement;
mod cluster;
mod files;
mod repair;
mod review;
mod undo;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use berth_answer::words::{agree, count};
use berth_rules::{Finding, Severity};
use clap::Args;

use self::review::Review;
use super::check::{RuleFlags, question};
use crate::autoscaling::AutoscalingFlag;
use crate::globals::Globals;
use crate::input::{InputFlags, Live, ScopeFlags};
use crate::output;
use crate::repeats::Repeats;
use crate::status::Status;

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

impl Fix {
    pub fn run(&self, globals: &Globals) -> Result<Status> {
        ensure!(!self.input.has_overlays(), "what kustomize has built cannot be edited; give the folder with -f");
        let review = Review { only_show: self.diff, has_consent: self.yes };
        if let Some(path) = &self.undo {
            return crate::runtime::start()?.block_on(undo::run(path, review, &globals.cluster));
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
            let is_in_input =
                |finding: &Finding| !self.input.has_files() || view.sources.path_of(&finding.at.object).is_some();
            let cluster = AutoscalingFlag::default().cluster(globals, &view.cluster)?;
            let (fixable, left) = berth_rules::repairs(&cluster, question(&rules, &scope, config), with_unsafe);
            proposed.push((fixable.into_iter().filter(is_in_input).collect(), view.sources));
            remaining.extend(told.sift(left, view.sources).into_iter().filter(is_in_input));
        }
        let (repairs, disputed) = agreement::settle(&proposed);
        let mut leftovers = match &input.live {
            Some(Live { connection, runtime }) if !self.input.has_files() => {
                let undo_file = self.undo_file.as_deref();
                runtime.block_on(cluster::run(
                    &repairs,
                    &input.cluster,
                    review,
                    undo_file,
                    &globals.cluster,
                    connection,
                ))?
            }
            _ => files::run(&repairs, self.diff)?,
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
            Status::NoAnswer
        } else {
            Status::of(is_bad_news, !input.cluster.unreadable_kinds().is_empty())
        })
    }
}
