//! `berth check`.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use berth_engine::schedule::State;
use berth_engine::scope::Scope;
use berth_rules::{Baseline, Question, RULES, Rule, Severity};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use crate::autoscaling::AutoscalingFlag;
use crate::checked::Checked;
use crate::config::Config;
use crate::globals::Globals;
use crate::input::{InputFlags, ScopeFlags};
use crate::output::{self, DataFormat, ReportFlags};
use crate::probe::{ProbeFlag, Subjects};
use crate::render::check;
use crate::status::Status;

const EXAMPLES: &str = "\
Examples:
  berth check -A                                    The whole cluster
  berth check -f manifests/                         Files alone
  berth check -k overlays/prod -k overlays/test     Each overlay as kustomize builds it
  berth check -A -o json > known.json
  berth check --live -f new/ --baseline known.json  Only what these files would newly break";

/// Find placement faults in manifests or in a cluster
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    #[command(flatten)]
    report: ReportFlags<Format>,
    /// Exit with 1 for a finding of this severity or a higher one
    #[arg(long, default_value = "error", value_name = "SEVERITY")]
    #[arg(value_parser = PossibleValuesParser::new(["error", "warning", "note", "never"]).map(|word| Threshold(word.parse().ok())))]
    fail_on: Threshold,
    /// Hide the findings that this earlier output of -o json holds
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    autoscaling: AutoscalingFlag,
    #[command(flatten)]
    probe: ProbeFlag,
    #[command(flatten)]
    scope: ScopeFlags,
}

#[derive(Clone, Copy)]
struct Threshold(Option<Severity>);

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Yaml,
    Html,
    Markdown,
    Sarif,
    Junit,
    Github,
}

#[derive(Args)]
pub struct RuleFlags {
    /// Run only this rule; may be repeated, or be a list with commas
    #[arg(long = "rule", value_name = "ID", value_delimiter = ',', value_parser = Rule::named)]
    rules: Vec<&'static Rule>,
}

impl RuleFlags {
    /// The chosen rules, each once, in their usual order.
    pub fn chosen(&self) -> Vec<&'static Rule> {
        RULES
            .iter()
            .copied()
            .filter(|rule| self.rules.is_empty() || self.rules.iter().any(|chosen| chosen.id == rule.id))
            .collect()
    }
}

pub fn question<'a>(rules: &'a [&'static Rule], scope: &'a Scope, config: &'a Config) -> Question<'a> {
    Question { rules, scope, routing: &config.routing, settings: &config.check }
}

fn workloads_in(state: &State, scope: &Scope) -> Subjects {
    let all = state.cluster().workloads().filter(|workload| workload.parent().is_none() && workload.ending().is_none());
    Subjects { workloads: all.filter(|workload| scope.includes_workload(workload)).cloned().collect(), evicted: vec![] }
}

fn read_baseline(path: &Path) -> Result<Baseline> {
    let read = || anyhow::Ok(serde_json::from_reader(BufReader::new(File::open(path)?))?);
    read().with_context(|| format!("cannot use {} as a baseline", path.display()))
}

impl Check {
    pub fn run(&self, globals: &Globals) -> Result<Status> {
        let (config, rules) = (globals.config.load()?, self.rules.chosen());
        let baseline = self.baseline.as_deref().map(read_baseline).transpose()?;
        let input = self.input.read_for_review(&globals.cluster)?;
        ensure!(input.objects > 0 || !input.failures.is_empty(), "the input holds no Kubernetes objects");
        let scope = input.scope(&self.scope);
        let mut checked = Checked::default();
        for view in input.views() {
            let mut state = self.autoscaling.state(globals, &view.cluster)?;
            self.probe.run(&input, &mut state, |state| Ok(workloads_in(state, &scope)))?;
            checked.add(&state, view.sources, question(&rules, &scope, config), baseline.as_ref());
        }

        let report = checked.report(&input);
        let as_any_report = |format| {
            let chart = || check::chart(&State::new(&input.cluster), &report);
            output::report(&self.report.with(format), &report, |page| check::page(page, &report, &scope), chart)
        };
        match self.report.output {
            Format::Text => output::plain(&check::text(&report, &scope, self.report.all)),
            Format::Json => as_any_report(output::Format::Json),
            Format::Yaml => as_any_report(output::Format::Yaml),
            Format::Html => as_any_report(output::Format::Html),
            Format::Markdown => as_any_report(output::Format::Markdown),
            Format::Sarif => output::data(DataFormat::Json, &check::sarif(&report, &rules)),
            Format::Junit => output::plain(&check::junit(&report, &rules, self.fail_on.0)),
            Format::Github => output::plain(&check::github(&report)),
        }?;
        let fails = self.fail_on.0.is_some_and(|least| checked.has_any_as_grave_as(least));
        Ok(if input.failures.is_empty() { Status::of(fails, report.incomplete) } else { Status::NoAnswer })
    }
}
