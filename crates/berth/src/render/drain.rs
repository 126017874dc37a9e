//! The text of `berth plan drain`.

use berth_answer::plan::drain::Report;
use berth_answer::words::{count, duration, list};

use super::{CAUTION, Page, STRONG, findings};

pub fn report(page: &mut Page, report: &Report) {
    let found = &report.findings;
    let nodes = match &report.group {
        Some(group) if report.nodes.len() > 1 => format!("Group {group} ({})", count(report.nodes.len(), "node")),
        _ => list(&report.nodes),
    };
    let verdict = if report.drains {
        let reservations = findings::reservations(found, &report.assumed_absent, report.incomplete);
        let time = if found.seconds == 0 { "at once".into() } else { format!("in about {}", duration(found.seconds)) };
        format!("{nodes} would drain {time}{reservations}.")
    } else {
        format!("{nodes} would not drain: {}.", findings::blockers(found))
    };
    page.line(0, findings::style(found, report.incomplete || !report.assumed_absent.is_empty()), &verdict, "");
    if report.depends_on_order {
        page.line(
            1,
            CAUTION,
            "It depends on chance:",
            "with evictions in another order, or ties between nodes broken otherwise, it goes better.",
        );
    }
    findings::troubles(page, found);
    if findings::has_room_for_details(page, found) {
        details(page, report);
    }
    page.gap();
    page.caveats(&report.caveats);
}

fn details(page: &mut Page, report: &Report) {
    let found = &report.findings;
    if report.timeline.len() > 1 {
        findings::timeline(page, &report.timeline, "blocked");
    }
    let moves = found
        .moves
        .iter()
        .filter(|moved| !found.blocking_pods.contains(&moved.pod) && !found.never_ready.contains(&moved.pod));
    page.section(STRONG, "Moves:", moves.map(|moved| format!("{}: {} to {}", moved.pod, moved.from, moved.to)));
}
