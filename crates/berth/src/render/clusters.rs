//! The table of `berth plan upgrade` for many clusters.

use berth_answer::CauseAnswer;
use berth_answer::caveat::Level;
use berth_answer::plan::clusters::{ClusterReport, Report, Verdict};
use berth_answer::plan::upgrade::GroupReport;
use berth_answer::words::{agree, count, kubectl_name, list_all};
use itertools::Itertools;
use textwrap::core::display_width;

use super::{BAD, CAUTION, FAINT, GOOD, Page, printable};

const HEADINGS: [&str; 4] = ["CLUSTER", "VERSION", "VERDICT", "IN THE WAY"];

pub fn report(page: &mut Page, report: &Report) {
    let (all, blocked) = (report.clusters.len(), report.count(Verdict::Blocked));
    let untold = all - blocked - report.count(Verdict::Ready);
    let clusters = count(all, "cluster");
    let (style, verdict) = match (blocked, untold) {
        (0, 0) if report.clusters.iter().any(|cluster| !left_out(cluster).is_empty()) => {
            (CAUTION, format!("The node groups of {clusters} can be upgraded, but not everything was checked."))
        }
        (0, 0) => (GOOD, format!("{all} of {clusters} can be upgraded.")),
        (0, _) => (CAUTION, format!("For {untold} of {clusters}, berth cannot tell whether an upgrade would succeed.")),
        (_, 0) => (BAD, format!("{blocked} of {clusters} {} not ready for an upgrade.", agree(blocked, "is", "are"))),
        _ => {
            let are = agree(blocked, "is", "are");
            (
                BAD,
                format!("{blocked} of {clusters} {are} not ready for an upgrade, and for {untold} berth cannot tell."),
            )
        }
    };
    page.line(0, style, &verdict, "");
    page.gap();
    let rows = report.clusters.iter().map(|cluster| row(page, cluster)).collect_vec();
    table(page, &[vec![HEADINGS.map(String::from)], rows].concat());
    if blocked > 0 {
        page.gap();
        page.line(0, FAINT, "`berth plan upgrade --context CLUSTER` gives one cluster's causes and remedies.", "");
    }
}

fn row(page: &Page, cluster: &ClusterReport) -> [String; 4] {
    let groups = cluster.upgrade.iter().flat_map(|report| &report.groups);
    let (verdict, in_the_way) = match cluster.verdict {
        Verdict::Ready => ("ready", left_out(cluster)),
        Verdict::Blocked => {
            let blocked = groups.filter(|group| group.is_bad_news());
            ("blocked", blocked.map(|group| format!("{}: {}", group.group, obstacles(page, group))).join("; "))
        }
        Verdict::Incomplete => {
            let doubt = groups.flat_map(|group| &group.caveats).find(|remark| remark.level == Level::Doubt);
            ("incomplete", doubt.map(|doubt| doubt.text.clone()).unwrap_or_default())
        }
        Verdict::Unknown => ("unknown", cluster.error.iter().flat_map(|error| error.lines()).take(1).collect()),
    };
    let version = cluster.version.as_deref().unwrap_or("-");
    [cluster.context.as_str(), version, verdict, &in_the_way].map(|cell| printable(cell).into_owned())
}

/// What the answer for a cluster says nothing about.
fn left_out(cluster: &ClusterReport) -> String {
    let Some(report) = &cluster.upgrade else { return String::new() };
    let mut parts = report.not_checked.iter().map(|kind| kind.plural().to_owned()).collect_vec();
    if !report.ungrouped.is_empty() {
        parts.insert(0, format!("{} in no group", count(report.ungrouped.len(), "node")));
    }
    if parts.is_empty() { String::new() } else { format!("not checked: {}", list_all(parts)) }
}

fn obstacles(page: &Page, group: &GroupReport) -> String {
    let name = |cause: &CauseAnswer| match &cause.object {
        Some(object) if !object.namespace.is_empty() => format!("{} in {}", kubectl_name(object), object.namespace),
        _ => cause.title(),
    };
    let holds = group.drift.iter().flat_map(|drift| drift.holds.clone());
    page.list(holds.chain(group.findings.causes.iter().map(name)).unique())
}

fn table(page: &mut Page, rows: &[[String; 4]]) {
    let width = |column: usize| rows.iter().map(|row| display_width(&row[column])).max().unwrap_or_default();
    let widths = [0, 1, 2, 3].map(width);
    for row in rows {
        let padded =
            row.iter().zip(widths).map(|(cell, width)| cell.clone() + &" ".repeat(width - display_width(cell)));
        page.verbatim(0, { padded }.join("  ").trim_end());
    }
}
