//! The findings of `berth check`, with their places. Their JSON is a public interface: add keys, never change them.

mod ci;
mod document;
mod text;

use std::collections::BTreeMap;

use berth_answer::caveat::Remark;
use berth_answer::launched::Launched;
use berth_answer::words::list_all;
use berth_manifest::{LoadError, Place, Sources};
use berth_model::{Kind, Name, OwnerRef};
use berth_rules::{Finding, Label, Severity};
pub use ci::{github, junit, sarif};
pub use document::{chart, page};
use indexmap::IndexMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;
pub use text::text;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report<'a> {
    /// How many objects were read, of any kind.
    pub objects: usize,
    /// In the order of their files and lines.
    pub findings: Vec<Located<'a>>,
    /// The nodes that an autoscaler would launch for pods that fit nowhere now. Those pods are no findings.
    pub launched: Vec<Launched>,
    /// How many findings an annotation or the configuration hides.
    pub ignored: usize,
    /// How many the baseline hides.
    pub in_baseline: usize,
    /// Whether some file or kind could not be read.
    pub incomplete: bool,
    /// The kinds that the API server would not list.
    pub unreadable_kinds: Vec<Kind>,
    /// The kinds that could not be read or are not in the input, and without which the answer still stands.
    pub not_checked: Vec<Kind>,
    /// By kind, how many manifests make pods that berth cannot see, as a HelmRelease does.
    pub not_looked_into: &'a BTreeMap<Name, usize>,
    /// What the answer rests on.
    pub caveats: Vec<Remark>,
    /// Those of the caveats that are doubts about the autoscalers.
    #[serde(skip)]
    pub scaling_doubts: Vec<Remark>,
    /// The files that could not be read, and were left out whole.
    pub unreadable_files: Vec<BrokenFile>,
    /// Whether the input holds nodes. Without them, some rules can tell less.
    pub has_nodes: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct BrokenFile {
    /// The file.
    file: String,
    /// The line at fault, counted from 1.
    line: Option<usize>,
    /// What is wrong with it.
    message: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Located<'a> {
    /// The rule's id.
    rule: &'static str,
    /// How grave it is.
    severity: Severity,
    /// The object at fault, or its controller if the input lacks that.
    object: &'a OwnerRef,
    /// What is wrong.
    message: &'a str,
    #[serde(flatten)]
    at: Spot<'a>,
    /// The folders of -k in which it was found.
    overlays: Vec<String>,
    /// What comes of it.
    consequence: &'a str,
    /// What to do.
    help: &'a str,
    /// The other fields that have a part in it.
    related: Vec<Related<'a>>,
    /// What `berth fix` would do, if anything.
    fix: Option<FixSummary<'a>>,
    /// What it covers, in a form that stays. To a baseline, a further one makes the finding new.
    subjects: &'a [String],
}

#[derive(Serialize, JsonSchema)]
struct Spot<'a> {
    /// The file, unless the object is from a cluster.
    file: Option<String>,
    /// The line in it, counted from 1.
    line: Option<usize>,
    /// The path of the field in its object.
    field: String,
    #[serde(skip)]
    label: &'a Label,
    #[serde(skip)]
    excerpt: Option<(String, std::ops::Range<usize>)>,
}

#[derive(Serialize, JsonSchema)]
struct Related<'a> {
    /// The object that has the field.
    object: String,
    /// What part the field has.
    message: &'a str,
    #[serde(flatten)]
    at: Spot<'a>,
}

#[derive(Serialize, JsonSchema)]
struct FixSummary<'a> {
    /// As an instruction.
    summary: &'a str,
    /// Whether it is made without `--unsafe`.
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
        let overlays = if self.overlays.is_empty() { None } else { Some(("in", list_all(&self.overlays))) };
        overlays.into_iter().chain([("so", self.consequence.into()), ("help", self.help.into())]).chain(fix)
    }
}

impl<'a> Spot<'a> {
    /// `web.yaml:12`, as far as that is known.
    fn file_and_line(&self) -> Option<String> {
        let file = self.file.as_ref()?;
        Some(self.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
    }

    fn new(label: &'a Label, place: Option<Place>) -> Self {
        let file = place.as_ref().map(|place| place.path.display().to_string());
        let line = place.as_ref().and_then(|place| place.line);
        Self { file, line, field: label.field.to_string(), label, excerpt: place.and_then(|place| place.excerpt) }
    }
}

/// Finds each label's place, and puts the findings in the order of their files and lines.
pub fn locate<'a>(views: &'a [(Vec<Finding>, &Sources)]) -> Vec<Located<'a>> {
    let located = views.iter().flat_map(|(findings, sources)| locate_in(findings, sources));
    fold_overlays(located).sorted_by(|a, b| (&a.at.file, a.at.line).cmp(&(&b.at.file, b.at.line))).collect()
}

/// A fault in a base is told once, with every overlay that has it.
fn fold_overlays<'a>(findings: impl Iterator<Item = Located<'a>>) -> impl Iterator<Item = Located<'a>> {
    let (mut others, mut rendered) = (Vec::new(), IndexMap::<_, Located<'_>>::new());
    for finding in findings {
        if finding.overlays.is_empty() {
            others.push(finding);
            continue;
        }
        let Located { rule, severity, object, message, at, .. } = &finding;
        let key = (*rule, severity.name(), *object, *message, at.file.clone(), at.line);
        rendered.entry(key).and_modify(|first| first.overlays.extend_from_slice(&finding.overlays)).or_insert(finding);
    }
    others.into_iter().chain(rendered.into_values())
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
        overlays: Vec::from_iter(sources.overlay_of(&finding.at.object)),
        consequence: &finding.consequence,
        help: &finding.help,
        related: (finding.related.iter())
            .map(|label| Related { object: label.object.to_string(), message: &label.text, at: spot(label) })
            .collect(),
        fix: fix_of(finding, sources),
        subjects: &finding.subjects,
    });
    located.collect()
}

fn fix_of<'a>(finding: &'a Finding, sources: &Sources) -> Option<FixSummary<'a>> {
    // `berth fix` takes no -k, and without it would turn to the live cluster.
    if sources.overlay_of(&finding.at.object).is_some() {
        return None;
    }
    finding.fix.as_ref().map(|fix| FixSummary { summary: &fix.summary, safe: fix.is_safe })
}
