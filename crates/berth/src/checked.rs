//! What the rules have found in an input, one environment after another.

use berth_answer::caveat::remarks;
use berth_answer::launched::Launched;
use berth_engine::autoscaler::Provisioned;
use berth_engine::caveat::{self, Caveats, Subject};
use berth_engine::schedule::State;
use berth_manifest::Sources;
use berth_model::{Coverage, Kind};
use berth_rules::{Baseline, Finding, Question, Severity};

use crate::input::Input;
use crate::render::check::{self, Report};
use crate::repeats::Repeats;

#[derive(Default)]
pub struct Checked<'a> {
    /// Each environment's findings.
    views: Vec<(Vec<Finding>, &'a Sources)>,
    told: Repeats<'a>,
    untold: Repeats<'a>,
    ignored: usize,
    in_baseline: usize,
    caveats: Caveats,
    provisioned: Provisioned,
}

impl<'a> Checked<'a> {
    /// Checks one environment.
    pub fn add(&mut self, state: &State, sources: &'a Sources, question: Question<'_>, baseline: Option<&Baseline>) {
        let found = berth_rules::check(state, question);
        self.caveats = caveat::gather(state, Subject::Gates(&Kind::required().collect::<Vec<_>>()));
        self.provisioned.add(found.provisioned);
        self.ignored += self.untold.sift(found.ignored, sources).len();
        let mut findings = self.told.sift(found.findings, sources);
        self.in_baseline += baseline
            .map_or(0, |baseline| baseline.hide_from(&mut findings, |finding| sources.overlay_of(&finding.at.object)));
        self.views.push((findings, sources));
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.views.iter().flat_map(|(findings, _)| findings)
    }

    pub fn has_any_as_grave_as(&self, least: Severity) -> bool {
        self.findings().any(|finding| finding.severity >= least)
    }

    pub fn report<'r>(&'r self, input: &'r Input) -> Report<'r> {
        let (mut caveats, mut of_scaling, provisioned) = (self.caveats.clone(), Caveats::default(), &self.provisioned);
        caveats.add_scaling(provisioned.launches.iter().map(|launch| &launch.new), provisioned.all_doubts());
        of_scaling.add_scaling([], provisioned.all_doubts());
        Report {
            objects: input.objects,
            findings: check::locate(&self.views),
            launched: Launched::all_of(&provisioned.launches),
            ignored: self.ignored,
            in_baseline: self.in_baseline,
            incomplete: caveats.is_incomplete() || !input.failures.is_empty(),
            unreadable_kinds: input.cluster.unreadable_kinds(),
            not_checked: caveats.not_checked(),
            not_looked_into: &input.opaque,
            caveats: remarks(&caveats),
            scaling_doubts: remarks(&of_scaling),
            unreadable_files: input.failures.iter().map(Into::into).collect(),
            has_nodes: input.cluster.coverage(Kind::Node) == Coverage::Present,
        }
    }
}
