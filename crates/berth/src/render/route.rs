//! The text of `berth plan route`.

use berth_answer::{
    plan::route::{Entry, Outcome, PoolReport, Report},
    words::{agree, count},
};
use berth_engine::{route::Mode, scope::Scope};

use super::launched;
use super::{BAD, CAUTION, GOOD, PLAIN, Page, STRONG, place_of};

pub fn report(page: &mut Page, report: &Report, scope: &Scope) {
    let of = |outcome| report.workloads.iter().filter(move |entry| entry.outcome == outcome);
    let (place, routed) = (place_of(scope), report.routed.len());
    let pods = of(Outcome::Routed).chain(of(Outcome::Stranded)).map(|entry| entry.pods).sum();
    let moved = format!("{}{place} ({}) would be routed to the pool", count(routed, "workload"), count(pods, "pod"));
    match report.stranded.len() {
        _ if routed == 0 => page.line(0, GOOD, &format!("Nothing{place} would be routed to the pool."), ""),
        0 if report.incomplete => page.line(0, CAUTION, &format!("{moved}."), ""),
        0 => page.line(
            0,
            GOOD,
            &format!("{moved}, and none would be stranded{}.", launched::condition(&report.launched)),
            "",
        ),
        stranded => page.line(0, BAD, &format!("{moved}, and {stranded} would be stranded."), ""),
    }
    if report.mode == Mode::Audit {
        page.line(1, PLAIN, "", "The mode is audit, which moves nothing; this is what enforce would do.");
    }
    page.caveats(&report.caveats);
    pool(page, &report.pool, report.incomplete);
    launched::list(page, &report.launched);

    let reason = |entry: &Entry| entry.message.clone().unwrap_or_default();
    let stranded = of(Outcome::Stranded).map(|entry| {
        format!("{}, {} of {}: {}", entry.object, entry.stranded_pods, count(entry.pods, "pod"), reason(entry))
    });
    page.section(BAD, "Stranded:", stranded);
    let routed = of(Outcome::Routed).chain(of(Outcome::Stranded));
    page.section(STRONG, "Routed, for lack of:", routed.map(|entry| format!("{} ({})", entry.object, entry.missing)));
    let heading = format!("DaemonSets that the pool would lack, until their templates tolerate {}:", report.pool.taint);
    page.section(CAUTION, &heading, &report.missing_daemon_sets);
    page.section(CAUTION, "Fully declared, but not kept out of the pool:", &report.strays);
    let exempt = of(Outcome::Exempt).map(|entry| format!("{}: {}", entry.object, reason(entry)));
    page.section(STRONG, "Left alone, although they lack resources:", exempt);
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
