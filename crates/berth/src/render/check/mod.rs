//! The findings of `berth check`, with their places. Their JSON is a public interface: add keys, never change them.

mod ci;
mod document;
mod text;

use berth_manifest::{LoadError, Place, Sources};
use berth_model::Kind;
use berth_rules::{Finding, Label, Severity};
pub use ci::{github, junit, sarif};
pub use document::{chart, page};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;
pub use text::text;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report<'a> {
    pub objects: usize,
    pub findings: Vec<Located<'a>>,
    pub ignored: usize,
    pub in_baseline: usize,
    pub incomplete: bool,
    pub unreadable_kinds: Vec<Kind>,
    pub unreadable_files: Vec<BrokenFile>,
    pub has_nodes: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct BrokenFile {
    file: String,
    line: Option<usize>,
    message: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Located<'a> {
    rule: &'static str,
    severity: Severity,
    object: &'a str,
    message: &'a str,
    #[serde(flatten)]
    at: Spot<'a>,
    consequence: &'a str,
    help: &'a str,
    related: Vec<Related<'a>>,
    fix: Option<FixSummary<'a>>,
    subjects: &'a [String],
}

#[derive(Serialize, JsonSchema)]
struct Spot<'a> {
    file: Option<String>,
    line: Option<usize>,
    field: String,
    #[serde(skip)]
    label: &'a Label,
    #[serde(skip)]
    excerpt: Option<(String, std::ops::Range<usize>)>,
}

#[derive(Serialize, JsonSchema)]
struct Related<'a> {
    object: String,
    message: &'a str,
    #[serde(flatten)]
    at: Spot<'a>,
}

#[derive(Serialize, JsonSchema)]
struct FixSummary<'a> {
    summary: &'a str,
    safe: bool,
}

impl From<&LoadError> for BrokenFile {
    fn from(failure: &LoadError) -> Self {
        Self {
            file: failure.path.display().to_string(),
            line: failure.error.line(),
            message: failure.error.to_string(),
        }
    }
}

impl<'a> Located<'a> {
    /// The field at fault, then those that it disagrees with.
    fn spots(&self) -> impl Iterator<Item = &Spot<'a>> {
        [&self.at].into_iter().chain(self.related.iter().map(|related| &related.at))
    }

    /// What comes of it and what to do, each with its label.
    fn remarks(&self) -> impl Iterator<Item = (&'static str, String)> {
        let fix = self.fix.as_ref().map(|fix| {
            ("fix", format!("`berth fix{}` would {}", if fix.safe { "" } else { " --unsafe" }, fix.summary))
        });
        [("so", self.consequence.into()), ("help", self.help.into())].into_iter().chain(fix)
    }
}

impl<'a> Spot<'a> {
    fn new(label: &'a Label, place: Option<Place>) -> Self {
        let (file, line) = place.as_ref().map(|place| (place.path.display().to_string(), place.line)).unzip();
        Self { file, line, field: label.field.to_string(), label, excerpt: place.and_then(|place| place.excerpt) }
    }
}

/// Finds each label's place, and puts the findings in the order of their files and lines.
pub fn locate<'a>(views: &'a [(Vec<Finding>, &Sources)]) -> Vec<Located<'a>> {
    let located = views.iter().flat_map(|(findings, sources)| locate_in(findings, sources));
    located.sorted_by(|a, b| (&a.at.file, a.at.line).cmp(&(&b.at.file, b.at.line))).collect()
}

fn locate_in<'a>(findings: &'a [Finding], sources: &Sources) -> Vec<Located<'a>> {
    let labels = findings.iter().flat_map(|finding| [&finding.at].into_iter().chain(&finding.related));
    let mut places = sources.locate(&labels.map(|label| (&label.object, &label.field)).collect_vec()).into_iter();
    let mut spot = |label| Spot::new(label, places.next().flatten());
    let located = findings.iter().map(|finding| Located {
        rule: finding.rule,
        severity: finding.severity,
        object: &finding.object,
        message: &finding.message,
        at: spot(&finding.at),
        consequence: &finding.consequence,
        help: &finding.help,
        related: (finding.related.iter())
            .map(|label| Related { object: label.object.to_string(), message: &label.text, at: spot(label) })
            .collect(),
        fix: finding.fix.as_ref().map(|fix| FixSummary { summary: &fix.summary, safe: fix.is_safe }),
        subjects: &finding.subjects,
    });
    located.collect()
}
