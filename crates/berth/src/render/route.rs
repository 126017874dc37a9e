//! The text of `berth plan route`.

use berth_answer::plan::route::{Entry, Outcome, PoolReport, Report, RequestsOnly};
use berth_answer::words::{agree, count, time};
use berth_engine::route::{Mode, Router};
use berth_engine::scope::Scope;

use super::{BAD, CAUTION, GOOD, PLAIN, Page, STRONG, launched, place_of};

pub fn report(page: &mut Page, report: &Report, scope: &Scope) {
    let of = |outcome| report.workloads.iter().filter(move |entry| entry.outcome == outcome);
    let (place, routed) = (place_of(scope), report.routed.len());
    let pods = of(Outcome::Routed).chain(of(Outcome::Stranded)).map(|entry| entry.pods).sum();
    let moved = format!("{}{place} ({}) would be routed to the pool", count(routed, "workload"), count(pods, "pod"));
    match report.stranded.len() {
        _ if routed == 0 => {
            let style = if report.incomplete { CAUTION } else { GOOD };
            page.line(0, style, &format!("Nothing{place} would be routed to the pool."), "");
        }
        0 if report.incomplete => page.line(0, CAUTION, &format!("{moved}."), ""),
        0 => page.line(
            0,
            GOOD,
            &format!("{moved}, and none would be stranded{}.", launched::condition(&report.launched)),
            "",
        ),
        stranded => page.line(0, BAD, &format!("{moved}, and {stranded} would be stranded."), ""),
    }
    settings(page, report);
    let already = report.workloads.iter().map(|entry| entry.routed_pods).sum();
    if already > 0 {
        let are = agree(already, "is", "are");
        page.line(
            1,
            PLAIN,
            "",
            &format!("{} {are} routed already. Any other moves when it is replaced.", count(already, "pod")),
        );
    }
    if let Some(lenient) = &report.requests_only {
        requests_only(page, lenient);
    }
    page.caveats(&report.caveats);
    pool(page, &report.pool, report.incomplete);
    launched::list(page, &report.launched);

    let reason = |entry: &Entry| entry.message.clone().unwrap_or_default();
    let stranded = of(Outcome::Stranded).map(|entry| {
        format!("{}, {} of {}: {}", entry.object, entry.stranded_pods, count(entry.pods, "pod"), reason(entry))
    });
    page.section(BAD, "Stranded:", stranded);
    let heading = "Slipped past routing, as pods do while the webhook is down. Each moves when it is replaced:";
    page.section(CAUTION, heading, &report.slipped);
    let (done, due): (Vec<_>, Vec<_>) =
        of(Outcome::Routed).chain(of(Outcome::Stranded)).partition(|entry| entry.routed_pods == entry.pods);
    page.section(STRONG, "Would be routed, for lack of:", due.into_iter().map(lack));
    page.section(STRONG, "Routed already, for lack of:", done.into_iter().map(lack));
    let heading = format!("DaemonSets that the pool would lack, until their templates tolerate {}:", report.pool.taint);
    page.section(CAUTION, &heading, &report.missing_daemon_sets);
    page.section(CAUTION, "Fully declared, but not kept out of the pool:", &report.strays);
    let exempt = of(Outcome::Exempt).map(|entry| format!("{}: {}", entry.object, reason(entry)));
    page.section(STRONG, "Left alone, although they lack resources:", exempt);
}

fn lack(entry: &Entry) -> String {
    let Entry { object, missing, routed_pods, pods, .. } = entry;
    if *routed_pods == 0 || routed_pods == pods {
        return format!("{object} ({missing})");
    }
    format!("{object} ({missing}), with {routed_pods} of {pods} pods routed already")
}

/// Whose settings were previewed.
fn settings(page: &mut Page, report: &Report) {
    if let Some(installed) = &report.installed {
        let router = match installed.router {
            Router::Webhook => "webhook",
            Router::Policy => "policy",
        };
        let since = installed.since.map(|since| format!(" since {}", time(since))).unwrap_or_default();
        let whose = if installed.previewed { "its settings" } else { "the settings of --config instead" };
        let (name, mode) = (&installed.name, installed.mode.name());
        page.line(1, PLAIN, "", &format!("The {router} {name} is in {mode} mode{since}. This previews {whose}."));
    }
    if report.mode == Mode::Audit {
        let is_of_file = report.installed.as_ref().is_some_and(|installed| !installed.previewed);
        let whose = if is_of_file { "That file's" } else { "The" };
        page.line(1, PLAIN, "", &format!("{whose} mode is audit, which moves nothing; this is what enforce would do."));
    }
}

fn requests_only(page: &mut Page, lenient: &RequestsOnly) {
    let result = match lenient {
        RequestsOnly { workloads: 0, .. } => "nothing would be routed".into(),
        RequestsOnly { workloads, pods, stranded } => format!(
            "{} ({}) would be routed, and {stranded} would be stranded",
            count(*workloads, "workload"),
            count(*pods, "pod")
        ),
    };
    let advice = format!("With `routing.require.limits: []`, which requires only requests, {result}.");
    page.line(1, STRONG, "Most of these pods lack only limits.", &advice);
}

fn pool(page: &mut Page, pool: &PoolReport, incomplete: bool) {
    page.gap();
    let heading = format!("The pool ({}, tainted {})", pool.label, pool.taint);
    match pool.nodes.len() {
        0 if incomplete => page.line(0, STRONG, &heading, "has no nodes that berth can see."),
        0 => page.line(0, STRONG, &heading, "has no nodes."),
        nodes => page.line(0, STRONG, &heading, &format!("has {}: {}.", count(nodes, "node"), page.list(&pool.nodes))),
    }
    if let Some(model) = &pool.new_nodes_like {
        let more = pool.nodes_needed - pool.nodes.len();
        let needs = format!("It needs {} in all: {more} more like {model}.", count(pool.nodes_needed, "node"));
        page.line(1, PLAIN, "", &format!("{needs} That counts only what pods request, so real use may need more."));
    }
    for (nodes, fault) in [
        (&pool.untainted, "the label but not the taint, so any pod can land there"),
        (&pool.unlabelled, "the taint but not the label, so routed pods are not sent there"),
    ] {
        if !nodes.is_empty() {
            page.line(
                1,
                CAUTION,
                "Warning:",
                &format!("{} {} {fault}.", page.list(nodes), agree(nodes.len(), "has", "have")),
            );
        }
    }
}
