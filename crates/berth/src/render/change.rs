//! The text of `berth plan change`.

use berth_answer::plan::change::{Action, Rehearsed, Report};
use berth_answer::words::{agree, list, list_all, time};
use itertools::Itertools;

use super::page::Page;
use super::{BAD, CAUTION, FAINT, PLAIN, STRONG, findings};

pub fn report(page: &mut Page, report: &Report) {
    let found = &report.findings;
    let style =
        if report.safe { findings::style(found, report.incomplete || !report.assumed_absent.is_empty()) } else { BAD };
    page.line(0, style, &verdict(report), "");

    let (unchanged, changed): (Vec<_>, Vec<_>) = report.groups.iter().partition(|group| group.action == Action::None);
    for group in changed {
        page.line(1, STRONG, &format!("{}:", group.group), &format!("{}.", group.summary));
    }
    if !unchanged.is_empty() {
        page.line(
            1,
            PLAIN,
            "",
            &format!("No node changes in {}.", page.list(unchanged.iter().map(|group| &group.group))),
        );
    }
    if report.depends_on_order {
        page.line(1, CAUTION, "It depends on the order of nodes and evictions:", "the worst is told here.");
    }

    page.section(BAD, "Killed by force:", &report.forced);
    findings::troubles(page, found);
    if findings::has_room_for_details(page, found) {
        findings::timeline(page, &report.timeline, "not emptied in time");
    }

    page.gap();
    page.caveats(&report.caveats);
    page.line(1, FAINT, &rehearsed(&report.cluster), "");
}

fn verdict(report: &Report) -> String {
    let found = &report.findings;
    let mut changed =
        report.groups.iter().filter(|group| !matches!(group.action, Action::None | Action::Create)).peekable();
    if report.safe && report.incomplete && changed.peek().is_some() && changed.all(|group| group.nodes.is_empty()) {
        return "The change could not be rehearsed: this cluster has no node of the groups that it changes.".into();
    }
    if report.safe {
        let touches = report.groups.iter().any(|group| group.action != Action::None);
        let opening = if touches { "The change is safe" } else { "The change touches no node group" };
        return format!("{opening}{}.", findings::reservations(found, &report.assumed_absent, report.incomplete));
    }

    let refused = report.groups.iter().filter(|group| group.refused).map(|group| &group.group).collect_vec();
    let (killed, blocking): (Vec<_>, Vec<_>) =
        found.blocking_pods.iter().cloned().partition(|pod| report.forced.contains(pod));
    let harms = [
        (&blocking, agree(blocking.len(), "blocks it", "block it")),
        (&killed, "would be killed by force"),
        (&found.stranded, "would be stranded"),
        (&found.never_ready, "would not start again"),
        (&report.interrupted, "would have no node for a time"),
        (&report.latent, "could not start again"),
    ];
    let harms =
        harms.into_iter().filter(|(pods, _)| !pods.is_empty()).map(|(pods, harm)| format!("{} {harm}", list(pods)));
    let failure = (!refused.is_empty()).then(|| format!("it would fail for {}", list_all(refused)));
    format!("The change is not safe: {}.", failure.into_iter().chain(harms).join("; "))
}

fn rehearsed(Rehearsed { name, version, time: read }: &Rehearsed) -> String {
    let name = name.as_ref().map_or("the cluster".into(), |name| format!("cluster {name}"));
    let version = version.as_ref().map(|version| format!(", Kubernetes {version}")).unwrap_or_default();
    let read = read.map(|read| format!(", as it was at {}", time(read))).unwrap_or_default();
    format!("Rehearsed on {name}{version}{read}.")
}
