//! The answers as metrics. Their names and labels are a public interface.

use berth_answer::plan::outage;
use berth_answer::plan::upgrade::GroupReport;
use berth_answer::why::{self, Diagnosis};
use berth_answer::words::kubectl_name;
use berth_model::{Cluster, Kind, OwnerRef, PodRef};
use berth_rules::{Finding, RULES, Severity};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::gauge::Gauge;

pub fn of_upgrade(groups: &[GroupReport], ungrouped: usize, not_checked: &[Kind]) -> Vec<Gauge> {
    let mut ready = Gauge::new("berth_upgrade_ready", "1 if the group can be upgraded and berth has no doubt, else 0");
    let mut incomplete = Gauge::new("berth_upgrade_incomplete", "1 if the answer rests on what berth cannot see");
    let mut blockers = Gauge::new("berth_upgrade_blockers", "The pods that an object holds up in the group's upgrade");
    for group in groups {
        let name = ("group", group.group.as_str());
        ready.set(&[name], !group.is_bad_news() && !group.incomplete);
        incomplete.add(&[name], group.incomplete.into());
        for cause in &group.findings.causes {
            let (namespace, object) = cause.object.as_ref().map(names_of).unwrap_or_default();
            let labels = [name, ("namespace", namespace), ("object", &object), ("cause", &word_for(cause.kind))];
            blockers.add(&labels, cause.pods.len());
        }
    }
    let mut outside =
        Gauge::new("berth_upgrade_ungrouped_nodes", "The nodes that are in no group, and so not rehearsed");
    outside.add(&[], ungrouped);
    let mut unread = Gauge::new("berth_watch_not_checked", "1 for each optional kind that could not be listed");
    not_checked.iter().for_each(|kind| unread.add(&[("kind", kind.name())], 1));
    let count = Gauge::of("berth_upgrade_groups", "The node groups that were rehearsed", groups.len() as u64);
    vec![ready.bounded(), incomplete.bounded(), blockers.bounded(), count, outside, unread]
}

pub fn of_outages(cluster: &Cluster, zones: &[outage::Report]) -> Vec<Gauge> {
    let mut survives = Gauge::new("berth_zone_survives", "1 if every workload survives the loss of the zone, else 0");
    let mut at_risk =
        Gauge::new("berth_zone_workloads_at_risk", "1 for a workload that the loss of the zone would harm");
    for report in zones {
        let zone = ("zone", report.zone.as_deref().unwrap_or_default());
        survives.set(&[zone], report.survives && !report.incomplete);
        for (owner, harm) in harmed(cluster, report) {
            let (namespace, object) = names_of(&owner);
            at_risk.add(&[zone, ("namespace", namespace), ("object", &object), ("harm", harm)], 1);
        }
    }
    vec![survives.bounded(), at_risk.bounded()]
}

/// Each owner once, with the worst that happens to it. The worst come first, since they are the last to be dropped.
fn harmed(cluster: &Cluster, report: &outage::Report) -> IndexMap<OwnerRef, &'static str> {
    let (found, mut harmed) = (&report.findings, IndexMap::new());
    let owner_of = |pod: &PodRef| cluster.pod(pod).map(|pod| cluster.owner_of(pod));
    let (lasting, passing): (Vec<_>, Vec<_>) = found.outages.iter().partition(|outage| outage.seconds.is_none());
    for (harm, owners) in [
        ("downForGood", lasting.iter().map(|outage| outage.object.clone()).collect_vec()),
        ("lost", found.lost.iter().filter(|loss| loss.whole).filter_map(|loss| owner_of(&loss.pod)).collect()),
        ("downForATime", passing.iter().map(|outage| outage.object.clone()).collect()),
        ("fewerReplicas", found.stranded.iter().chain(&found.never_ready).filter_map(owner_of).collect()),
    ] {
        for owner in owners.into_iter().filter(|owner| !cluster.accepted().contains(owner)) {
            harmed.entry(owner).or_insert(harm);
        }
    }
    harmed
}

pub fn of_stuck_pods(report: &why::Report) -> Gauge {
    let mut stuck = Gauge::new("berth_stuck_pods", "The pods of an object that are not created, placed or started");
    for answer in report.pods.iter().filter(|answer| answer.diagnosis.is_stuck()) {
        let owner = answer.owner_or_itself().into();
        let (namespace, object) = names_of(&owner);
        let (cause, reason) = (word_for(answer.diagnosis.cause_kind()), reason_of(&answer.diagnosis));
        stuck.add(&[("namespace", namespace), ("object", &object), ("cause", &cause), ("reason", &reason)], 1);
    }
    stuck.bounded()
}

/// One word of a fixed set. A sentence has numbers in it, and would make a new series in each round.
fn reason_of(diagnosis: &Diagnosis) -> String {
    if let Some(failure) = &diagnosis.start_failure {
        return word_for(failure.cause);
    }
    let nearest = diagnosis.rejections.first().and_then(|rejection| rejection.details.first());
    match diagnosis.obstacles.first().or(nearest).and_then(|detail| detail.filter) {
        Some(filter) => word_for(filter),
        None => word_for(diagnosis.verdict),
    }
}

pub fn of_findings<'a>(findings: impl Iterator<Item = &'a Finding>) -> Gauge {
    let mut counts = Gauge::new("berth_findings", "The findings of berth check");
    for (rule, severity) in RULES.iter().cartesian_product([Severity::Error, Severity::Warning, Severity::Note]) {
        counts.add(&[("rule", rule.id), ("severity", severity.name())], 0);
    }
    for finding in findings {
        counts.add(&[("rule", finding.rule), ("severity", finding.severity.name())], 1);
    }
    counts
}

fn names_of(object: &OwnerRef) -> (&str, String) {
    (&object.namespace, kubectl_name(object))
}

/// The word that the JSON answers have for a value.
fn word_for(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}
