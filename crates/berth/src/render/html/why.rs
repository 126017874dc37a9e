//! The chart of `berth why`.

use berth_answer::why::{PodAnswer, Report};
use berth_engine::schedule::{NodeInfo, State};
use itertools::Itertools;

use super::{Chart, Mark, Outcome, Subject};
use crate::render::{Page, node, why};

const HOLDS: Outcome = (Mark::Target, "has or would get a pod");
const FITS: Outcome = (Mark::Good, "would take it");
const NEAREST: Outcome = (Mark::Caution, "the nearest miss");
const KEPT: Outcome = (Mark::Bad, "kept from the autoscaler");
const NOT_KEPT: Outcome = (Mark::Good, "not known to be kept");
const REFUSES: Outcome = (Mark::Bad, "refuses");

pub fn chart(state: &State, report: &Report) -> Chart {
    let mut chart = Chart::new("why", if report.nodes.is_empty() { "Pods" } else { "Pods and nodes" }, state, None);
    let troubles = why::alike(&report.pods, false);
    chart.subjects = troubles.iter().map(|pods| subject(&chart, pods)).collect();
    for answer in &report.nodes {
        let outcome = if answer.is_kept { KEPT } else { NOT_KEPT };
        let mut subject = Subject::new(outcome.0, &format!("node/{}", answer.node), &answer.summary);
        subject.details = Page::of(false, |page| node::body(page, answer));
        subject.places.push(chart.place(outcome, [&answer.node]));
        chart.mark(outcome, [&answer.node]);
        chart.subjects.push(subject);
    }
    let diagnoses = || troubles.iter().map(|pods| &pods[0].diagnosis);
    let stuck = || diagnoses().filter(|diagnosis| !diagnosis.schedulable);
    chart.mark(NEAREST, stuck().filter_map(|diagnosis| Some(&diagnosis.rejections.first()?.nearest)));
    chart.mark(HOLDS, report.pods.iter().filter_map(|pod| pod.diagnosis.node.as_ref()));
    chart.mark((Mark::Good, "would take a pod"), diagnoses().flat_map(|diagnosis| diagnosis.feasible_nodes.sorted()));
    if diagnoses().any(|diagnosis| !diagnosis.rejections.is_empty()) {
        chart.mark(REFUSES, state.nodes().map(NodeInfo::name));
    }
    chart
}

fn subject(chart: &Chart, pods: &[&PodAnswer]) -> Subject {
    let diagnosis = &pods[0].diagnosis;
    let mark = match (diagnosis.is_stuck(), diagnosis.incomplete || !diagnosis.runs()) {
        (true, _) => Mark::Bad,
        (false, true) => Mark::Caution,
        (false, false) => Mark::Good,
    };
    let others = if pods.len() > 1 { format!("(and {} more) ", pods.len() - 1) } else { String::new() };
    let mut subject = Subject::new(mark, &pods[0].pod.to_string(), &(others + &diagnosis.summary));
    subject.details = Page::of(false, |page| {
        // Every name, so that the filter finds each pod.
        page.all = true;
        why::likewise(page, pods);
        page.all = false;
        why::body(page, diagnosis);
    });
    subject.places.push(chart.place(HOLDS, pods.iter().filter_map(|pod| pod.diagnosis.node.as_ref())));
    subject.places.push(chart.place(FITS, diagnosis.feasible_nodes.sorted()));
    for (position, group) in diagnosis.rejections.iter().enumerate() {
        // The details have one node's numbers, and the scheduler's words hold for all.
        let details = diagnosis.obstacles.iter().chain(&group.details).map(|detail| &detail.message).collect_vec();
        let outcome = if position == 0 && !diagnosis.schedulable { NEAREST } else { REFUSES };
        subject.places.push(chart.place(outcome, [&group.nearest]).because(details));
        subject.places.push(chart.place(REFUSES, group.nodes.sorted()).because(&group.reasons));
    }
    subject
}
