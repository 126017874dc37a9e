//! The text that a drain and an upgrade share.

use berth_answer::Fate;
use berth_answer::plan::{Batch, Findings};
use berth_answer::remedy::Together;
use berth_answer::words::{agree, count, duration, list};
use berth_model::{Kind, PodRef};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{BAD, CAUTION, GOOD, Page, STRONG, causes, launched, remedies};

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

/// Who blocks, for a verdict.
pub fn blockers(findings: &Findings) -> String {
    if let Some(gravest) = causes::gravest(&findings.causes) {
        return gravest;
    }
    let block = format!("{} {}", list(&findings.blocking_pods), agree(findings.blocking_pods.len(), "blocks", "block"));
    match findings.causes.first() {
        // Those pods only wait for another one.
        Some(cause) if cause.harms.iter().any(|harm| harm.fate != Fate::Blocks) => {
            format!("{block}, because of {}", cause.title())
        }
        _ => block,
    }
}

/// Folds lines that differ only in their pods.
fn grouped<'a>(page: &Page, items: impl Iterator<Item = (&'a PodRef, &'a String)>) -> Vec<String> {
    let mut alike: IndexMap<_, Vec<_>> = IndexMap::new();
    for (pod, clause) in items {
        alike.entry(clause).or_default().push(pod);
    }
    let tell = |(clause, pods): (_, Vec<_>)| {
        format!("{}{}: {clause}", if pods.len() > 1 { "each of " } else { "" }, page.list(pods))
    };
    alike.into_iter().map(tell).collect()
}

fn causes_and_remedies(page: &mut Page, findings: &Findings) {
    if let [only] = &findings.causes[..] {
        causes::only(page, only);
    } else {
        causes::several(page, &findings.causes);
    }
    after_causes(page, findings);
}

/// Each cause with its first remedy, and nothing else.
pub fn in_brief(page: &mut Page, findings: &Findings) {
    causes::several(page, &findings.causes);
    after_causes(page, findings);
}

/// What the remedies come to.
fn after_causes(page: &mut Page, findings: &Findings) {
    let unhelped = findings.causes.iter().filter(|cause| cause.remedies.is_empty()).collect_vec();
    if findings.is_searched && !findings.search_cut_short && findings.remedies.is_empty() && !unhelped.is_empty() {
        let titles = page.list(unhelped.iter().map(|cause| cause.title()));
        page.gap();
        page.line(0, CAUTION, "No remedy was found", &format!("for {titles}."));
    }
    match &findings.together {
        Together::Untried => {}
        Together::Fails => page.line(0, CAUTION, "Together, the first remedies are not enough.", ""),
        Together::Works { all, further } => {
            if let Some(further) = further {
                remedies::one(page, 0, "More trouble shows after that, so also:", further);
            }
            let tried = "Each was tried on a copy of the cluster.";
            page.line(0, STRONG, "Take the first remedy of each cause;", &format!("{}. {tried}", all.outcome));
        }
    }
    if findings.search_cut_short {
        causes::cut_short(page);
    }
    // The only cause has listed those of the whole as its own.
    let of_whole = if findings.causes.len() == 1 { &[][..] } else { &findings.of_whole };
    remedies::list(page, 0, &findings.for_outages.iter().chain(of_whole).cloned().collect::<Vec<_>>());
}

/// The causes with their remedies, then everything else that is harmed.
pub fn troubles(page: &mut Page, findings: &Findings) {
    causes_and_remedies(page, findings);
    if findings.causes.len() > 1 {
        page.be_brief();
    }
    let accepted = grouped(page, findings.accepted.iter().map(|pod| (&pod.pod, &pod.message)));
    page.section(CAUTION, "Accepted, although a real drain still waits for a pod that blocks:", accepted);
    for (is_gone, heading) in [(true, "Lost:"), (false, "Data left behind:")] {
        let losses = findings
            .lost
            .iter()
            .filter(|loss| (loss.whole || loss.claim.is_some()) == is_gone)
            .map(|loss| (&loss.pod, &loss.message));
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

/// Beside several causes, the timeline and the moves would push them off the screen.
pub fn has_room_for_details(page: &Page, findings: &Findings) -> bool {
    page.all || findings.causes.len() <= 1
}
