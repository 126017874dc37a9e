//! The charts of `berth plan drain` and `berth plan upgrade`.

use std::collections::{HashMap, HashSet};

use berth_answer::plan::{Batch, Findings, change, drain, outage, upgrade};
use berth_answer::words::{count, duration, list};
use berth_engine::schedule::State;
use berth_model::{Name, PodRef};
use indexmap::IndexMap;

use super::chart::Timeline;
use super::{Chart, Mark, Outcome, Subject};
use crate::render::page::BULLET;
use crate::render::{PLAIN, Page, printable, remedies};

const BLOCKED: Outcome = (Mark::Bad, "blocked");
const HARMS: Outcome = (Mark::Caution, "strands or loses a pod");
const EMPTIED: Outcome = (Mark::Good, "emptied");
const RECEIVES: Outcome = (Mark::Target, "receives a pod");

pub fn drain(state: &State, report: &drain::Report, group_label: Option<&str>) -> Chart {
    let mut chart = Chart::new("plan drain", "Pods", state, group_label);
    add_rehearsals(&mut chart, &[("Timeline".into(), &report.findings, &report.timeline)]);
    chart
}

pub fn upgrade(state: &State, report: &upgrade::Report, group_label: Option<&str>) -> Chart {
    let mut chart = Chart::new("plan upgrade", "Pods", state, group_label);
    let rehearsals = report
        .groups
        .iter()
        .map(|group| (format!("Batches of {}", printable(&group.group)), &group.findings, group.timeline.as_slice()));
    add_rehearsals(&mut chart, &rehearsals.collect::<Vec<_>>());
    chart
}

pub fn change(state: &State, report: &change::Report) -> Chart {
    let mut chart = Chart::new("plan change", "Pods", state, None);
    for (harm, pods) in [
        ("has no node for a time", &report.interruptions),
        ("would be stranded at its next restart", &report.latencies),
    ] {
        chart.mark(HARMS, pods.iter().map(|pod| &pod.node));
        for pod in pods {
            let mut subject = Subject::new(Mark::Bad, &pod.pod.to_string(), &format!("{harm}: {}", pod.message));
            subject.places.push(chart.place(HARMS, [&pod.node]));
            chart.subjects.push(subject);
        }
    }
    add_rehearsals(&mut chart, &[("Timeline".into(), &report.findings, &report.timeline)]);
    chart
}

pub fn outage(state: &State, report: &outage::Report) -> Chart {
    let mut chart = Chart::new("plan outage", "Pods", state, None);
    let each = report.each();
    let rehearsals: Vec<_> = each.iter().map(|outage| (String::new(), &outage.findings, &[][..])).collect();
    add_rehearsals(&mut chart, &rehearsals);
    chart.timelines.clear();
    chart.mark((Mark::Caution, "fails"), &report.nodes);
    chart
}

fn add_rehearsals(chart: &mut Chart, rehearsals: &[(String, &Findings, &[Batch])]) {
    let all = || rehearsals.iter().map(|(_, findings, _)| *findings);
    let lost = all().flat_map(|findings| &findings.lost).filter(|loss| loss.whole).map(|loss| &loss.node);
    chart.mark(BLOCKED, all().flat_map(|findings| &findings.blockers).map(|blocking| &blocking.node));
    chart.mark(
        HARMS,
        all()
            .flat_map(|findings| findings.strandings.iter().chain(&findings.start_failures))
            .map(|stranded| &stranded.node)
            .chain(lost),
    );
    chart.mark(EMPTIED, rehearsals.iter().flat_map(|(.., steps)| *steps).flat_map(|step| &step.nodes));
    chart.mark(RECEIVES, all().flat_map(|findings| &findings.moves).map(|moved| &moved.to));
    for (title, findings, steps) in rehearsals {
        let mut remedies_of = HashMap::new();
        for cause in &findings.causes {
            remedies_of.extend(cause.pods.iter().map(|pod| (pod, chart.remedies.len())));
            let own = if cause.remedies.is_empty() { &findings.remedies } else { &cause.remedies };
            chart.remedies.push(Page::of(false, |page| remedies::list(page, 0, own)));
        }
        for (pod, mut subject) in pods(chart, findings) {
            subject.remedies = remedies_of.get(&pod).copied();
            chart.subjects.push(subject);
        }
        let batches =
            (1..).zip(*steps).map(|(number, step)| (step.start, step.end, batch(chart, number, step))).collect();
        chart.timelines.push(Timeline { title: title.clone(), batches });
    }
    chart.subjects.sort_by_key(|subject| subject.mark);
}

/// Each pod once, under the gravest thing that happens to it.
fn pods(chart: &Chart, findings: &Findings) -> IndexMap<PodRef, Subject> {
    let mut pods: IndexMap<PodRef, Subject> = IndexMap::new();
    let mut add = |pod: &PodRef, mark: Mark, sentence: String, places: &[(Outcome, &Name)]| {
        let known = pods.entry(pod.clone()).and_modify(|known| known.details.line(0, PLAIN, BULLET, &sentence));
        let subject = known.or_insert_with(|| Subject::new(mark, &pod.to_string(), &sentence));
        subject.places.extend(places.iter().map(|(outcome, node)| chart.place(*outcome, [*node])));
    };
    for blocking in &findings.blockers {
        let sentence = format!("blocks {}: {}", blocking.node, blocking.message);
        add(&blocking.pod, Mark::Bad, sentence, &[(BLOCKED, &blocking.node)]);
    }
    for stranded in &findings.strandings {
        add(&stranded.pod, Mark::Bad, format!("is stranded: {}", stranded.message), &[(HARMS, &stranded.node)]);
    }
    for failed in &findings.start_failures {
        add(&failed.pod, Mark::Bad, format!("never gets ready: {}", failed.message), &[(HARMS, &failed.node)]);
    }
    for loss in &findings.lost {
        let fate = match (loss.whole, &loss.claim) {
            (true, _) => "is lost",
            (false, Some(_)) => "loses a claim",
            (false, None) => "leaves data behind",
        };
        let sentence = format!("{fate}: {}", loss.message);
        add(&loss.pod, Mark::Caution, sentence, &[((Mark::Caution, "its node"), &loss.node)]);
    }
    findings.preempted.iter().for_each(|pod| add(pod, Mark::Caution, "is preempted to make room".into(), &[]));
    // A pod that blocks moves only by force.
    let blocking: HashSet<_> = findings.blocking_pods.iter().collect();
    for moved in findings.moves.iter().filter(|moved| !blocking.contains(&moved.pod)) {
        let places = [((Mark::Good, "its node"), &moved.from), (RECEIVES, &moved.to)];
        add(&moved.pod, Mark::Good, format!("moves from {} to {}", moved.from, moved.to), &places);
    }
    pods
}

fn batch(chart: &Chart, number: usize, step: &Batch) -> Subject {
    let (outcome, time) = (if step.drains { EMPTIED } else { BLOCKED }, duration(step.end - step.start));
    let summary = format!("{} with {}: {} after {time}", list(&step.nodes), count(step.pods, "pod"), outcome.1);
    let mut batch = Subject::new(outcome.0, &format!("Batch {number}"), &summary);
    batch.places.push(chart.place(outcome, &step.nodes));
    batch
}
