//! The text that a drain and an upgrade share.

use berth_answer::plan::Stranded;
use berth_answer::{
    plan::{Batch, Findings},
    words::{agree, count, duration, list},
};
use berth_model::{Kind, PodRef};
use indexmap::IndexMap;
use itertools::Itertools;

use super::launched;
use super::{BAD, CAUTION, GOOD, Page, STRONG, remedies};

/// The verdict's colour. Good news that rests on an assumption is not plain good news.
pub fn style(findings: &Findings, is_qualified: bool) -> anstyle::Style {
    match (
        findings.is_bad_news(),
        is_qualified
            || !findings.accepted.is_empty()
            || !findings.launched.is_empty()
            || findings.lost.iter().any(|loss| loss.claim.is_some()),
    ) {
        (true, _) => BAD,
        (false, true) => CAUTION,
        (false, false) => GOOD,
    }
}

/// What follows "would drain" or "would succeed", so that neither is taken for more than it is.
pub fn reservations(findings: &Findings, assumed_absent: &[Kind], incomplete: bool) -> String {
    let lost = findings.lost.iter().filter(|loss| loss.whole).count();
    let mut harms = Vec::new();
    if !findings.stranded.is_empty() {
        harms.push(format!("{} would be stranded", list(&findings.stranded)));
    }
    if !findings.never_ready.is_empty() {
        harms.push(format!("{} would not start again", list(&findings.never_ready)));
    }
    let claims = findings
        .lost
        .iter()
        .filter_map(|loss| Some(format!("pvc/{}", loss.claim.as_ref()?.name)))
        .unique()
        .collect_vec();
    if !claims.is_empty() {
        harms.push(format!("{} would be deleted", list(claims)));
    }
    if lost > 0 {
        harms.push(format!("{} would be lost", count(lost, "pod")));
    }
    let harms = harms.join(" and ");
    let condition: String = match assumed_absent.first() {
        _ if incomplete => ", as far as berth can see".into(),
        Some(kind) if !findings.launched.is_empty() => {
            format!(" and the cluster has no {kind}s (the input holds none)")
        }
        Some(kind) => format!(", if the cluster has no {kind}s (the input holds none)"),
        None => String::new(),
    };
    let mut condition = launched::condition(&findings.launched) + &condition;
    if !findings.accepted.is_empty() {
        condition = format!(
            "{condition}, apart from the accepted trouble of {}",
            list(findings.accepted.iter().map(|found| &found.pod).unique())
        );
    }
    if harms.is_empty() { condition } else { format!("{condition}, but {harms}") }
}

/// What follows a pod's name.
#[derive(PartialEq, Eq, Hash)]
enum Clause {
    /// It speaks of one pod.
    OfPod(String),
    /// It speaks of a budget, and so holds for several pods as it is.
    OfBudget(String),
}

/// Folds lines that differ only in their pods.
fn grouped<'a>(page: &Page, items: impl Iterator<Item = (&'a PodRef, Clause)>) -> Vec<String> {
    let mut alike: IndexMap<Clause, Vec<_>> = IndexMap::new();
    for (pod, clause) in items {
        alike.entry(clause).or_default().push(pod);
    }
    let tell = |(clause, pods): (Clause, Vec<_>)| match clause {
        Clause::OfPod(clause) if pods.len() > 1 => format!("each of {}{clause}", page.list(pods)),
        Clause::OfPod(clause) | Clause::OfBudget(clause) => format!("{}{clause}", page.list(pods)),
    };
    alike.into_iter().map(tell).collect()
}

/// The blockers, then everything else that is harmed.
pub fn troubles(page: &mut Page, findings: &Findings) {
    let blockers = findings.blockers.iter().map(|blocking| {
        let clause = format!(" on {}: {}", blocking.node, blocking.message);
        (&blocking.pod, if blocking.budgets.len() == 1 { Clause::OfBudget(clause) } else { Clause::OfPod(clause) })
    });
    page.section(BAD, "Blocking:", grouped(page, blockers));
    strandings(page, "Stranded:", &findings.strandings);
    strandings(page, "Placed, but never ready:", &findings.start_failures);
    let accepted = findings.accepted.iter().map(|pod| (&pod.pod, Clause::OfPod(format!(": {}", pod.message))));
    page.section(CAUTION, "Accepted:", grouped(page, accepted));
    for (is_gone, heading) in [(true, "Lost:"), (false, "Data left behind:")] {
        let losses = findings
            .lost
            .iter()
            .filter(|loss| (loss.whole || loss.claim.is_some()) == is_gone)
            .map(|loss| (&loss.pod, Clause::OfPod(format!(": {}", loss.message))));
        page.section(CAUTION, heading, grouped(page, losses));
    }
    let outages = findings
        .outages
        .iter()
        .sorted_by_key(|outage| std::cmp::Reverse(outage.seconds.unwrap_or(u64::MAX)))
        .map(|outage| {
            let time = outage.seconds.map_or("for good".into(), |seconds| format!("for about {}", duration(seconds)));
            format!("{} ({}), {time}", outage.object, count(outage.replicas, "replica"))
        });
    page.section(CAUTION, "No ready replica:", outages);
    page.section(CAUTION, "Their images must support another architecture:", &findings.other_architecture);
    launched::list(page, &findings.launched);
    page.section(STRONG, "Given one more replica for a while:", &findings.surged);
    page.section(CAUTION, "Preempted to make room:", &findings.preempted);
    remedies::list(page, 0, &findings.remedies);
}

/// One line a batch. `given_up` says what becomes of a batch that blocks.
pub fn timeline(page: &mut Page, steps: &[Batch], given_up: &str) {
    let lines = steps.iter().map(|step| {
        let outcome = match (step.drains, step.pods) {
            (false, _) => given_up.into(),
            (true, 0) => "nothing to evict".into(),
            (true, pods) => format!(
                "{} {} in {}",
                count(pods, "pod"),
                agree(pods, "leaves", "leave"),
                duration(step.end - step.start)
            ),
        };
        format!(
            "{}:{:02}:{:02}  {}: {outcome}",
            step.start / 3600,
            step.start / 60 % 60,
            step.start % 60,
            page.list(&step.nodes)
        )
    });
    page.section(STRONG, "Timeline:", lines.collect_vec());
}

pub fn strandings(page: &mut Page, heading: &str, pods: &[Stranded]) {
    let clauses = pods.iter().map(|pod| (&pod.pod, Clause::OfPod(format!(": {}", pod.message))));
    page.section(BAD, heading, grouped(page, clauses));
}
