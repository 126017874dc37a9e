//! Findings for Markdown and HTML, the gravest first.

use std::cmp::Reverse;
use std::collections::HashMap;

use berth_engine::schedule::State;
use berth_engine::scope::Scope;
use berth_model::api::{PersistentVolume, Pod};
use berth_model::{Kind, Name, ObjectRef};
use berth_rules::Severity;
use itertools::Itertools;

use super::{Located, Report, text};
use crate::render::html::{Chart, Mark, Outcome, Subject};
use crate::render::{BAD, CAUTION, Page, STRONG};

fn by_gravity<'a>(report: &'a Report<'_>) -> impl Iterator<Item = &'a Located<'a>> {
    report.findings.iter().sorted_by_key(|finding| Reverse(finding.severity))
}

pub fn page(page: &mut Page, report: &Report<'_>, scope: &Scope) {
    text::summary(page, report, scope);
    for finding in by_gravity(report) {
        let style = match finding.severity {
            Severity::Error => BAD,
            Severity::Warning => CAUTION,
            Severity::Note => STRONG,
        };
        page.gap();
        page.line(0, style, &format!("{}:", finding.object), &format!("{}.", finding.message));
        details(page, finding);
    }
}

fn details(page: &mut Page, finding: &Located<'_>) {
    page.line(1, STRONG, "rule:", &format!("{} ({})", finding.rule, finding.severity));
    for spot in finding.spots() {
        let place = spot.file_and_line().map(|place| place + ", ").unwrap_or_default();
        page.line(1, STRONG, "at:", &(place + &text::in_words(spot, finding)));
    }
    for (label, remark) in finding.remarks() {
        page.line(1, STRONG, &format!("{label}:"), &remark);
    }
}

pub fn chart(state: &State, report: &Report<'_>) -> Chart {
    let (mut chart, nodes) = (Chart::new("check", "Findings", state, None), nodes_by_object(state));
    for finding in by_gravity(report) {
        let outcome: Outcome = match finding.severity {
            Severity::Error => (Mark::Bad, "concerned by an error"),
            Severity::Warning => (Mark::Caution, "concerned by a warning"),
            Severity::Note => (Mark::Target, "concerned by a note"),
        };
        let concerned = || nodes.get(&finding.at.label.object).into_iter().flatten();
        let mut subject =
            Subject::new(outcome.0, &finding.object.to_string(), &format!("({}): {}", finding.rule, finding.message));
        details(&mut subject.details, finding);
        subject.places.push(chart.place(outcome, concerned()));
        chart.mark(outcome, concerned());
        chart.subjects.push(subject);
    }
    chart.mark((Mark::Good, "no finding"), state.nodes().map(berth_engine::schedule::NodeInfo::name));
    chart
}

/// The nodes of each pod, and of the pods of each workload, budget and claim; and those of each local volume.
fn nodes_by_object(state: &State) -> HashMap<ObjectRef, Vec<Name>> {
    let cluster = state.cluster();
    let of_pods = cluster.all::<Pod>().filter(|pod| pod.is_active()).flat_map(|pod| {
        let budgets = state.budgets_of(pod).map(|budget| ObjectRef::new(Kind::PodDisruptionBudget, &budget.metadata));
        let claims = pod.claim_names().map(|name| ObjectRef {
            kind: Kind::PersistentVolumeClaim,
            namespace: pod.namespace().clone(),
            name,
        });
        let owner = cluster.top_owner(pod).unwrap_or_else(|| ObjectRef::new(Kind::Pod, &pod.metadata));
        budgets.chain(claims).chain([owner]).map(|object| (object, pod.node_name.clone()))
    });
    let pinned = cluster
        .all::<PersistentVolume>()
        .filter(|volume| volume.spec.local.is_some() && volume.spec.node_affinity.required.is_some());
    let of_volumes = pinned.flat_map(|volume| {
        let reach = state.index().reaching(volume.spec.node_affinity.required.as_ref()).into_ones();
        reach.map(|id| (ObjectRef::new(Kind::PersistentVolume, &volume.metadata), state.index().name(id).clone()))
    });
    of_pods.chain(of_volumes).into_group_map()
}
