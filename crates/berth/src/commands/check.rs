//! `berth check`.

use std::{
    fs::File,
    io::BufReader,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use berth_engine::{schedule::State, scope::Scope};
use berth_model::{Coverage, Kind};
use berth_rules::{Baseline, Question, RULES, Rule, Severity};
use clap::{
    Args, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
};

use crate::{
    Globals, Outcome,
    config::Config,
    input::{InputFlags, ScopeFlags},
    output::{self, DataFormat},
    render::{
        Page,
        check::{self, Report},
        html, markdown,
    },
};

const EXAMPLES: &str = "\
Examples:
  berth check -A                                    The whole cluster
  berth check -f manifests/                         Files alone
  berth check -A -o json > known.json
  berth check --live -f new/ --baseline known.json  Only what these files would newly break";

/// Find placement faults in manifests or in a cluster
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// The output format
    #[arg(short, long, value_enum, default_value = "text", value_name = "FORMAT")]
    output: Format,
    /// Cut no list short, in the formats for people
    #[arg(long)]
    all: bool,
    /// Exit with 1 for a finding this grave or graver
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
            .filter(|rule| self.rules.is_empty() || self.rules.iter().any(|own| own.id == rule.id))
            .collect()
    }
}

pub fn question<'a>(rules: &'a [&'static Rule], scope: &'a Scope, config: &'a Config) -> Question<'a> {
    Question { rules, scope, routing: &config.routing, settings: &config.check }
}

fn read_baseline(path: &Path) -> Result<Baseline> {
    let read = || anyhow::Ok(serde_json::from_reader(BufReader::new(File::open(path)?))?);
    read().with_context(|| format!("cannot use {} as a baseline", path.display()))
}

impl Check {
    pub fn run(&self, globals: &Globals) -> Result<Outcome> {
        let (config, rules) = (globals.config.load()?, self.rules.chosen());
        let baseline = self.baseline.as_deref().map(read_baseline).transpose()?;
        let input = self.input.read_for_review(&globals.cluster)?;
        ensure!(input.objects > 0 || !input.failures.is_empty(), "the input holds no Kubernetes objects");
        let scope = input.scope(&self.scope);
        let (mut views, mut ignored, mut in_baseline) = (Vec::new(), 0, 0);
        for view in input.views() {
            let mut found = berth_rules::check(&State::new(view.cluster), question(&rules, &scope, &config));
            ignored += found.ignored.iter().filter(|finding| view.includes(&finding.at.object)).count();
            found.findings.retain(|finding| view.includes(&finding.at.object));
            in_baseline += baseline.as_ref().map_or(0, |baseline| baseline.hide_from(&mut found.findings));
            views.push((found.findings, view.sources));
        }

        let unreadable_kinds = input.cluster.unreadable_kinds();
        let report = Report {
            objects: input.objects,
            findings: check::locate(&views),
            ignored,
            in_baseline,
            incomplete: !unreadable_kinds.is_empty() || !input.failures.is_empty(),
            unreadable_kinds,
            unreadable_files: input.failures.iter().map(Into::into).collect(),
            has_nodes: input.cluster.coverage(Kind::Node) == Coverage::Present,
        };
        let page = || Page::of(self.all, |page| check::page(page, &report, &scope));
        match self.output {
            Format::Text => output::plain(&check::text(&report, &scope, self.all)),
            Format::Json => output::versioned(DataFormat::Json, &report),
            Format::Yaml => output::versioned(DataFormat::Yaml, &report),
            Format::Html => {
                output::plain(&html::document(&page(), &check::chart(&State::new(&input.cluster), &report)))
            }
            Format::Markdown => output::plain(&markdown::of(&page())),
            Format::Sarif => output::data(DataFormat::Json, &check::sarif(&report, &rules)),
            Format::Junit => output::plain(&check::junit(&report, &rules, self.fail_on.0)),
            Format::Github => output::plain(&check::github(&report)),
        }?;
        let fails = self.fail_on.0.is_some_and(|least| {
            views.iter().flat_map(|(findings, _)| findings).any(|finding| finding.severity >= least)
        });
        Ok(if input.failures.is_empty() { Outcome::of(fails, report.incomplete) } else { Outcome::NoAnswer })
    }
}
