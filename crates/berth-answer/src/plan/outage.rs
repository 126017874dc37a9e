//! The answer to `berth plan outage`. Its JSON is a public interface: add keys, never change them.

use berth_engine::owner::is_accepted;
use berth_engine::plan::outage::{Failure, OutagePlan, rehearse};
use berth_engine::schedule::State;
use berth_engine::simulation::{Loss, Outcome};
use berth_model::{Kind, Name, PodRef};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::findings::{Findings, sorted};
use super::nodes::SelectionError;
use crate::caveat::{Remark, remarks};
use crate::{Options, remedy};

/// What an outage does.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "OutageReport")]
pub struct Report {
    /// The zone that fails. It is null if nodes were named, and with `--each-zone`.
    pub zone: Option<Name>,
    /// The nodes that fail.
    pub nodes: Vec<Name>,
    /// Whether every workload keeps a ready replica, and every pod runs again.
    pub survives: bool,
    /// What happens to pods. With `--each-zone`, `stranded` and `outages` have those of all zones, and the rest is empty.
    #[serde(flatten)]
    pub findings: Findings,
    /// With `--each-zone`, the answer for each zone.
    pub zones: Vec<Report>,
    /// The kinds that the API server would not list.
    pub unreadable_kinds: Vec<Kind>,
    /// The kinds that could not be read or are not in the input, and without which the answer still stands.
    pub not_checked: Vec<Kind>,
    /// Whether the answer rests on something that berth could not see.
    pub incomplete: bool,
    /// What the answer takes for granted.
    pub caveats: Vec<Remark>,
}

fn zones(state: &State) -> Vec<&Name> {
    state.nodes().filter_map(|node| node.node.zone()).sorted().dedup().collect()
}

/// The failure of a zone that some node is in.
pub fn of_zone(state: &State, zone: &str) -> Result<Failure, SelectionError> {
    let known = zones(state).into_iter().map(Name::as_str).collect_vec();
    if known.contains(&zone) {
        Ok(Failure::Zone(zone.into()))
    } else {
        Err(SelectionError::unknown("zone", zone, &known))
    }
}

/// Rehearses one outage.
pub fn answer(state: &State, failure: &Failure, options: &Options<'_, Report>) -> Report {
    let (mut report, outcome) = verdict(state, failure, options);
    (options.on_verdict)(&report);
    if options.wants_remedies {
        report.findings.add_remedies(remedy::for_outage(state, failure, &outcome));
    }
    report
}

impl Report {
    /// Each zone's answer, or with a single outage, this one.
    pub fn each(&self) -> &[Self] {
        if self.zones.is_empty() { std::slice::from_ref(self) } else { &self.zones }
    }
}

fn verdict(state: &State, failure: &Failure, options: &Options<'_, Report>) -> (Report, Outcome) {
    let OutagePlan { outcome, caveats } = rehearse(state, failure);
    let report = Report {
        zone: if let Failure::Zone(zone) = failure { Some(zone.clone()) } else { None },
        nodes: failure.nodes(state),
        survives: !outcome.is_bad_news()
            && outcome.outages.iter().all(|outage| state.cluster().accepted().contains(&outage.owner))
            && outcome
                .lost
                .iter()
                .filter(|lost| matches!(lost.loss, Loss::NoController))
                .all(|lost| state.cluster().pod(&lost.pod).is_some_and(|pod| is_accepted(state.cluster(), pod))),
        findings: Findings::new(state.cluster(), &outcome, options.team_label),
        zones: vec![],
        unreadable_kinds: state.cluster().unreadable_kinds(),
        not_checked: caveats.not_checked(),
        incomplete: caveats.is_incomplete(),
        caveats: remarks(&caveats),
    };
    (report, outcome)
}

/// Rehearses the outage of each zone by itself.
pub fn of_each_zone(state: &State, options: &Options<'_, Report>) -> Result<Report, SelectionError> {
    let failures = zones(state).into_iter().map(|zone| Failure::Zone(zone.clone())).collect_vec();
    let (zones, outcomes): (Vec<_>, Vec<_>) = failures.iter().map(|failure| verdict(state, failure, options)).unzip();
    let first = zones.first().ok_or(SelectionError::NoZones)?;
    let stranded: Vec<PodRef> = sorted(zones.iter().flat_map(|zone| &zone.findings.stranded).unique());
    let outages = zones.iter().flat_map(|zone| zone.findings.outages.iter().cloned()).collect();
    let mut report = Report {
        zone: None,
        nodes: zones.iter().flat_map(|zone| zone.nodes.iter().cloned()).collect(),
        survives: zones.iter().all(|zone| zone.survives),
        findings: Findings::summed(stranded, outages),
        unreadable_kinds: first.unreadable_kinds.clone(),
        not_checked: first.not_checked.clone(),
        incomplete: zones.iter().any(|zone| zone.incomplete),
        caveats: zones.iter().flat_map(|zone| &zone.caveats).unique().cloned().collect(),
        zones,
    };
    (options.on_verdict)(&report);
    if options.wants_remedies {
        for ((zone, failure), outcome) in report.zones.iter_mut().zip(&failures).zip(&outcomes) {
            zone.findings.add_remedies(remedy::for_outage(state, failure, outcome));
        }
    }
    Ok(report)
}
