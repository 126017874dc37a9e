//! The text of `berth plan upgrade`.

use berth_answer::plan::upgrade::{GroupReport, Report};
use berth_answer::words::{agree, count, duration, list, list_all, time};
use berth_engine::platform::{DrainLimit, Overrun, Platform, Strategy};
use itertools::Itertools;

use super::{BAD, CAUTION, FAINT, PLAIN, Page, STRONG, findings};

pub fn report(page: &mut Page, report: &Report, force: bool) {
    let groups =
        report.groups.iter().sorted_by_key(|group| (group.succeeds, !group.findings.is_bad_news())).collect_vec();
    let headline = |page: &mut Page, group: &GroupReport| {
        let is_qualified = group.incomplete || !report.assumed_absent.is_empty();
        let style = if group.succeeds { findings::style(&group.findings, is_qualified) } else { BAD };
        page.line(0, style, &verdict(report, group, force), "");
    };
    groups.iter().for_each(|group| headline(page, group));
    // With several groups in trouble, only their causes fit on a screen.
    let is_brief =
        !page.all && groups.len() > 1 && groups.iter().map(|group| group.findings.causes.len()).sum::<usize>() > 1;
    for group in groups.iter().filter(|group| !is_brief || !group.findings.causes.is_empty()) {
        if groups.len() > 1 {
            page.gap();
            page.line(0, STRONG, &format!("== {} ==", group.group), "");
        }
        if is_brief {
            findings::in_brief(page, &group.findings);
        } else {
            details(page, group, force, groups.len() == 1);
        }
    }
    if is_brief {
        page.gap();
        page.line(0, FAINT, "Name one group, or add --all, for its downtime, lost data, timeline and settings.", "");
    }
    page.gap();
    page.caveats(groups.iter().flat_map(|group| &group.caveats).unique());
    if !report.ungrouped.is_empty() {
        page.line(
            1,
            CAUTION,
            "Note:",
            &format!("In no group, and so not rehearsed: {}.", page.list(&report.ungrouped)),
        );
    }
    if groups.iter().any(|group| group.platform == Platform::Eks && !group.succeeds) {
        page.line(1, CAUTION, "Note:", "CDK's Nodegroup sets forceUpdate to true unless told otherwise, so it overrides budgets silently instead of failing.");
    }
}

fn verdict(report: &Report, group: &GroupReport, force: bool) -> String {
    let (found, name) = (&group.findings, &group.group);
    let blockers = findings::blockers(found);
    let would = if group.orders_troubled < group.orders_tried { "could" } else { "would" };
    let holds = group.drift.iter().flat_map(|drift| &drift.holds).join("; ");
    match group.procedure.drain_limit {
        _ if !holds.is_empty() => format!("The upgrade of {name} would not finish: {holds}."),
        _ if group.succeeds => {
            let reservations = findings::reservations(found, &report.assumed_absent, group.incomplete);
            format!("The upgrade of {name} would succeed in about {}{reservations}.", duration(found.seconds))
        }
        _ if force => format!(
            "The forced upgrade of {name} would take about {} and kill {}{}.",
            duration(found.seconds),
            list(&found.blocking_pods),
            findings::reservations(found, &report.assumed_absent, group.incomplete)
        ),
        Some(DrainLimit { then: Overrun::Fails(code), .. }) => {
            let code = code.map(|code| format!(" with {code}")).unwrap_or_default();
            format!("The upgrade of {name} {would} fail{code}: {blockers}.")
        }
        Some(DrainLimit { then: Overrun::Forces, seconds }) => {
            let time = if seconds == 3600 { "an hour".into() } else { duration(seconds) };
            format!("The upgrade of {name} {would} stall for {time} and then use force: {blockers}.")
        }
        None => format!("The upgrade of {name} {would} hang: {blockers}."),
    }
}

fn details(page: &mut Page, group: &GroupReport, force: bool, is_alone: bool) {
    let procedure = &group.procedure;
    let platform = procedure.brand.unwrap_or("a generic rolling upgrade");
    let capacity = match (group.strategy, group.surge_nodes) {
        _ if group.drift.is_some() => "the nodes that their pods need launched first".into(),
        (Strategy::InPlace, _) => "each machine coming back with its disks".into(),
        (Strategy::BlueGreen, _) => "all new nodes first".into(),
        (Strategy::Default, _) if group.platform == Platform::Aks => {
            "surge nodes first, in any zone, and each old node reimaged".into()
        }
        (Strategy::Minimal, _) => "each new node after its old one".into(),
        (_, 0) => "each new node before its old one".into(),
        (_, surge) => format!("{} added first and removed last", count(surge, "surge node")),
    };
    let (nodes, batch) = (count(group.nodes.len(), "node"), group.rehearsed_max_unavailable);
    page.line(
        1,
        PLAIN,
        "",
        &format!("Rehearsed as {platform}: {nodes}, {batch} at a time, {capacity}, in {} trials.", group.orders_tried),
    );
    if let Some(begins) = group.drift.as_ref().and_then(|drift| drift.begins) {
        page.line(
            1,
            CAUTION,
            "It does not begin now:",
            &format!("the pool's disruption budgets next let it at {}.", time(begins)),
        );
    }
    if group.depends_on_order {
        let is_other_order = !group.batches.iter().eq(group.timeline.iter().map(|step| &step.nodes));
        let best = page.list(group.batches.iter().map(|batch| batch.join("+")));
        let best = if is_other_order { format!("; the best is {best}") } else { String::new() };
        page.line(
            1,
            CAUTION,
            "It depends on the order of nodes and evictions:",
            &format!("the worst is told here{best}."),
        );
    }
    findings::troubles(page, &group.findings);
    if (is_alone || page.all) && findings::has_room_for_details(page, &group.findings) {
        timeline(page, group, force);
    }
    page.gap();
    if !group.succeeds && group.drift.is_none() {
        let down = group.findings.outages.iter().map(|outage| &outage.object).collect_vec();
        let outages = if down.is_empty() {
            String::new()
        } else {
            format!(", and {} would have no ready replica for a time", page.list(down))
        };
        page.line(
            0,
            STRONG,
            "With force:",
            &format!(
                "{} would be killed where {} running{outages}.",
                page.list(&group.findings.blocking_pods),
                agree(group.findings.blocking_pods.len(), "it is", "they are")
            ),
        );
    }
    if !group.spare_nodes.is_empty() {
        let spares =
            list_all(group.spare_nodes.iter().map(|(zone, nodes)| {
                if zone.is_empty() { nodes.to_string() } else { format!("{nodes} in zone {zone}") }
            }));
        let effect =
            if group.spares_suffice { "nothing blocks or is stranded" } else { "fewer pods block or are stranded" };
        page.line(0, STRONG, "Spare nodes:", &format!("add {spares} to the group first, and {effect}."));
    }
    safe_batch(page, group);
}

/// Under the platform's own names, since the same number means something else under the other one.
fn safe_batch(page: &mut Page, group: &GroupReport) {
    let (label, rest) = match (group.max_unavailable, group.max_surge) {
        (Some(safe), surge) if group.drift.is_some() => {
            ("Largest safe disruption budget:", format!("{}.", count(safe.max(surge.unwrap_or_default()), "node")))
        }
        (None, _) => ("No batch size is safe:", "even one node at a time blocks.".into()),
        (Some(0), Some(surge)) => ("Largest safe maxSurge:", format!("{surge}, with maxUnavailable 0.")),
        (Some(safe), Some(surge)) => ("Largest safe maxUnavailable:", format!("{safe}, with maxSurge {surge}.")),
        (Some(safe), None) => ("Largest safe maxUnavailable:", format!("{safe}.")),
    };
    page.line(0, STRONG, label, &rest);
}

fn timeline(page: &mut Page, group: &GroupReport, force: bool) {
    let procedure = &group.procedure;
    let limit =
        procedure.drain_limit.as_ref().map(|limit| format!(" after {}", duration(limit.seconds))).unwrap_or_default();
    let is_forced = force || procedure.drain_limit.as_ref().is_some_and(|limit| limit.then == Overrun::Forces);
    findings::timeline(
        page,
        &group.timeline,
        &if group.drift.is_some() && !is_forced {
            "held".into()
        } else if is_forced {
            format!("forced out{limit}")
        } else {
            format!("blocked{limit}; only force gets past this")
        },
    );
}
