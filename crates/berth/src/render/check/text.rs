//! Findings as a compiler would print them.

use std::cmp::Reverse;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use berth_answer::caveat;
use berth_answer::words::{count, list, list_all};
use berth_engine::scope::Scope;
use berth_rules::Severity;
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Located, Report, Spot};
use crate::render::{BAD, CAUTION, GOOD, PLAIN, Page, STRONG, launched, place_of, printable};

/// The start of a run with more findings than this scrolls out of view.
const LONG_RUN: usize = 10;

/// A long run has its errors last, and the notes of one rule only once.
pub fn text(report: &Report<'_>, scope: &Scope, all: bool) -> String {
    let mut findings = report.findings.iter().collect_vec();
    let is_long = findings.len() > LONG_RUN;
    if is_long {
        findings.sort_by_key(|finding| finding.severity);
    }
    let mut notes = IndexMap::<_, Vec<_>>::new();
    if is_long && !all {
        for note in findings.extract_if(.., |finding| finding.severity == Severity::Note) {
            notes.entry(note.rule).or_default().push(note);
        }
    }
    let folded = notes.into_values().map(|notes| {
        let others = list(notes[1..].iter().map(|note| printable(&note.object.to_string()).into_owned()));
        let likewise = Level::NOTE.with_name("also").message(format!("{others}; --all shows them"));
        diagnostic(notes[0]).elements(if notes.len() > 1 { Some(likewise) } else { None })
    });
    let diagnostics = folded.chain(findings.into_iter().map(diagnostic));
    let closing = Page::of(all, |page| {
        if is_long {
            by_rule(page, report);
        }
        summary(page, report, scope);
    });
    diagnostics.map(|group| Renderer::styled().render(&[group]) + "\n\n").collect::<String>() + &closing.text()
}

fn by_rule(page: &mut Page, report: &Report<'_>) {
    let counts =
        report.findings.iter().map(|finding| (Reverse(finding.severity), finding.rule)).sorted().dedup_with_count();
    let lines = counts.map(|(number, (Reverse(severity), rule))| format!("{rule}: {}", count(number, severity.name())));
    page.section(STRONG, "By rule:", lines);
    page.gap();
}

fn diagnostic<'a>(finding: &'a Located<'_>) -> Group<'a> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = printable(&format!("{}: {}", finding.object, finding.message)).into_owned();
    let mut group = Group::with_title(level.primary_title(title).id(finding.rule));
    let spots = [(&finding.at, AnnotationKind::Primary)].into_iter();
    let spots = spots.chain(finding.related.iter().map(|related| (&related.at, AnnotationKind::Context))).collect_vec();
    for (spot, kind) in &spots {
        let path = spot.file.as_deref().map(printable);
        group = match (&spot.excerpt, path, spot.line) {
            (Some((source, span)), path, Some(line)) => {
                let annotation = kind.span(span.clone()).label(printable(&spot.label.text));
                group.element(Snippet::source(masked(source)).path(path).line_start(line).annotation(annotation))
            }
            (_, Some(path), Some(line)) => group.element(Origin::path(path).line(line)),
            (_, Some(path), None) => group.element(Origin::path(path)),
            (_, None, _) => group,
        };
    }
    let unseen =
        spots.iter().filter(|(spot, _)| spot.excerpt.is_none()).map(|(spot, _)| ("at", in_words(spot, finding)));
    let remarks = unseen.chain(finding.remarks());
    group.elements(remarks.map(|(name, text)| Level::NOTE.with_name(name).message(printable(&text).into_owned())))
}

pub(super) fn in_words(spot: &Spot<'_>, finding: &Located<'_>) -> String {
    let object = berth_model::OwnerRef::from(spot.label.object.clone());
    let owner = if object == *finding.object { String::new() } else { format!(" of {object}") };
    format!("{}{owner}: {}", spot.field, spot.label.text)
}

/// Source without its control characters, and with every byte still in its place.
fn masked(source: &str) -> String {
    let mask = |c: char| {
        if c != '\t' && printable(c.encode_utf8(&mut [0; 4])).len() != c.len_utf8() {
            "?".repeat(c.len_utf8())
        } else {
            c.into()
        }
    };
    source.chars().map(mask).collect()
}

pub(super) fn summary(page: &mut Page, report: &Report<'_>, scope: &Scope) {
    let counts = [Severity::Error, Severity::Warning, Severity::Note].into_iter().filter_map(|severity| {
        let number = report.findings.iter().filter(|finding| finding.severity == severity).count();
        if number > 0 { Some(count(number, severity.name())) } else { None }
    });
    let (style, found) = match report.findings.iter().map(|finding| finding.severity).max() {
        None if !report.unreadable_files.is_empty() => {
            (BAD, format!("{} could not be checked", count(report.unreadable_files.len(), "file")))
        }
        None => (
            if report.incomplete { CAUTION } else { GOOD },
            if report.in_baseline > 0 { "No new findings" } else { "No findings" }.into(),
        ),
        Some(gravest) => (if gravest == Severity::Error { BAD } else { CAUTION }, list_all(counts)),
    };
    let hidden = [(report.ignored, "ignored"), (report.in_baseline, "in the baseline")];
    let hidden =
        hidden.iter().filter(|(number, _)| *number > 0).map(|(number, why)| format!("; {number} {why}")).join("");
    page.line(
        0,
        style,
        &format!("{found}{}{}.", place_of(scope), launched::condition(&report.launched)),
        &format!("{} read{hidden}.", count(report.objects, "object")),
    );
    if !report.unreadable_files.is_empty() || (report.incomplete && !report.unreadable_kinds.is_empty()) {
        let files = report.unreadable_files.iter().map(|broken| broken.file.as_str());
        let unread = page.list(files.chain(report.unreadable_kinds.iter().map(|kind| kind.plural())));
        page.line(1, CAUTION, "Incomplete:", &format!("{unread} could not be read."));
    }
    if !report.not_looked_into.is_empty() {
        let kinds = list_all(report.not_looked_into.iter().map(|(kind, number)| format!("{kind} ({number})")));
        let advice =
            "Check their rendered manifests or the live cluster, or declare the kind under workloads in berth.yaml.";
        page.line(1, CAUTION, "Not looked into:", &format!("{kinds}. {advice}"));
    }
    page.caveats(
        report.caveats.iter().filter(|remark| remark.level != caveat::Level::Doubt).chain(&report.scaling_doubts),
    );
    launched::list(page, &report.launched);
    if !report.has_nodes {
        page.line(
            1,
            PLAIN,
            "",
            "The input holds no nodes, so whether pods fit was not checked; --live adds the cluster's.",
        );
    }
}
