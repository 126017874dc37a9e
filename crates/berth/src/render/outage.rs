//! The text of `berth plan outage`.

use berth_answer::plan::outage::Report;
use berth_answer::words::{agree, list};
use itertools::Itertools;

use super::page::Page;
use super::{BAD, STRONG, findings};

pub fn report(page: &mut Page, report: &Report) {
    let each = report.each();
    let is_lasting = |outage: &Report| outage.findings.outages.iter().any(|outage| outage.seconds.is_none());
    let each = each.iter().sorted_by_key(|outage| (outage.survives, !is_lasting(outage))).collect_vec();
    for outage in &each {
        let is_qualified = outage.incomplete || !outage.findings.outages.is_empty();
        let style = if outage.survives { findings::style(&outage.findings, is_qualified) } else { BAD };
        page.line(0, style, &verdict(outage), "");
    }
    for outage in &each {
        let troubles = Page::of(page.all, |page| findings::troubles(page, &outage.findings));
        if let Some(zone) =
            outage.zone.as_ref().filter(|zone| each.len() > 1 && !zone.is_empty() && !troubles.is_empty())
        {
            page.gap();
            page.line(0, STRONG, &format!("== {zone} =="), "");
        }
        page.gap();
        page.append(&troubles);
    }
    page.gap();
    page.caveats(&report.caveats);
}

fn verdict(report: &Report) -> String {
    let found = &report.findings;
    let what = report.zone.as_ref().map_or_else(|| list(&report.nodes), |zone| format!("zone {zone}"));
    let reservations = findings::reservations(found, &[], report.incomplete);

    let (lasting, passing): (Vec<_>, Vec<_>) = found.outages.iter().partition(|outage| outage.seconds.is_none());
    let down = [(lasting, "for good"), (passing, "for a time")].into_iter().filter(|(outages, _)| !outages.is_empty());
    let down = down.map(|(outages, how_long)| {
        format!(
            "{} {} down {how_long}",
            list(outages.iter().map(|outage| &outage.object)),
            agree(outages.len(), "goes", "go")
        )
    });
    match down.collect_vec().as_slice() {
        [] => format!("Every workload keeps a ready replica without {what}{reservations}."),
        down if report.survives => format!("Without {what}, {}, which is accepted.", down.join(", and ")),
        down => format!("Without {what}, {}.", down.join(", and ")),
    }
}
