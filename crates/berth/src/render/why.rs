//! The text of `berth why`.

use std::cmp::Reverse;

use berth_answer::caveat::{Level, Remark};
use berth_answer::why::{
    Detail, Diagnosis, Failing, GroupAnswer, GroupVerdict, PodAnswer, PodVerdict, Rejection, Report, Trouble,
    WorkloadAnswer,
};
use berth_answer::words::{agree, count};
use berth_engine::scope::Scope;
use berth_model::Kind;
use indexmap::IndexMap;
use itertools::Itertools;

use super::page::BULLET;
use super::{BAD, CAUTION, FAINT, GOOD, PLAIN, Page, STRONG, causes, launched, node, place_of, remedies};

/// Without `--all`: how many groups of nodes are spelt out, and how many troubles get more than their first sentence.
const GROUPS_SHOWN: usize = 6;
const TROUBLES_SHOWN: usize = 10;
/// With more causes than this, an answer without names is brief.
const CAUSES_IN_FULL: usize = 3;
/// A reason longer than this is not repeated under the sentence that has just given it.
const REPEATED_LENGTH: usize = 80;

/// The whole answer. It may be brief unless the user `has_named` what to explain.
pub fn page(page: &mut Page, answer: &Report, scope: &Scope, has_named: bool, is_document: bool) {
    if !has_named && is_brief(page, answer) {
        return in_brief(page, answer);
    }
    if is_document {
        verdict(page, answer);
    }
    report(page, answer, scope);
}

/// One line for the whole answer, where it has several parts. A terminal does without.
fn verdict(page: &mut Page, report: &Report) {
    if report.workloads.len() + report.pods.len() - report.workloads.last().map_or(0, |answer| answer.pods.end) > 1 {
        let (pods, stuck) =
            (count(report.pods.len(), "pod"), report.pods.iter().filter(|pod| pod.diagnosis.is_stuck()).count());
        match stuck {
            0 if report.incomplete => {
                page.line(0, CAUTION, "Every pod has or would get a node, as far as berth can see.", "");
            }
            0 => page.line(0, GOOD, "Every pod has or would get a node.", ""),
            _ => page.line(0, BAD, &format!("{stuck} of {pods} cannot be scheduled."), ""),
        }
        page.gap();
    }
}

/// Whether there is too much trouble to give every node's reasons.
fn is_brief(page: &Page, report: &Report) -> bool {
    let has_teams = report.causes.iter().any(|cause| cause.team.is_some());
    has_teams || (!page.all && report.causes.len() > CAUSES_IN_FULL)
}

/// Only the causes, each with its first remedy.
fn in_brief(page: &mut Page, report: &Report) {
    let (stuck, others): (Vec<_>, Vec<_>) = report.pods.iter().partition(|pod| pod.diagnosis.is_stuck());
    let gravest = causes::gravest(&report.causes).map(|gravest| format!(": {gravest}")).unwrap_or_default();
    page.line(
        0,
        BAD,
        &format!("{} {} stuck{gravest}.", count(stuck.len(), "pod"), agree(stuck.len(), "is", "are")),
        "",
    );
    causes::several(page, &report.causes);
    page.line(
        0,
        FAINT,
        "Each remedy was tried on a copy of the cluster. Name a pod for the reasons of every node.",
        "",
    );
    page.be_brief();
    let others = alike(others, false).into_iter().map(|pods| format!("{} {}", pods[0].pod, pods[0].diagnosis.summary));
    page.section(STRONG, "Not stuck:", others);
    let of_pods = report.pods.iter().flat_map(|pod| pod.diagnosis.caveats.iter().map(move |caveat| (pod, caveat)));
    let doubts = of_pods.filter(|(_, caveat)| caveat.level == Level::Doubt).unique_by(|(_, caveat)| *caveat);
    page.section(CAUTION, "Incomplete:", doubts.map(|(pod, caveat)| format!("{}: {}", pod.pod, caveat.text)));
    closing(page, report);
}

fn report(page: &mut Page, report: &Report, scope: &Scope) {
    for answer in &report.workloads {
        workload(page, answer, &report.pods[answer.pods.clone()]);
    }
    let named = report.workloads.last().map_or(0, |answer| answer.pods.end);
    troubles(page, &report.pods[named..]);
    node::report(page, &report.nodes);
    if report.pods.is_empty() && report.workloads.is_empty() && report.nodes.is_empty() {
        let failing = failing(page, &report.failing);
        let (style, start) = if report.incomplete { (CAUTION, "Incomplete: no visible pod") } else { (GOOD, "No pod") };
        let (style, rest) =
            if failing.is_empty() { (style, String::new()) } else { (CAUTION, format!(", but {failing}")) };
        page.line(0, style, &format!("{start}{} is waiting for a node{rest}.", place_of(scope)), "");
        return notes(page, report);
    }
    closing(page, report);
}

fn closing(page: &mut Page, report: &Report) {
    if !report.failing.is_empty() {
        page.gap();
        page.line(0, CAUTION, "", &format!("Apart from that, {}.", failing(page, &report.failing)));
    }
    if report.search_cut_short {
        page.gap();
        causes::cut_short(page);
    }
    notes(page, report);
}

fn notes(page: &mut Page, report: &Report) {
    for note in &report.caveats {
        page.gap();
        match note.level {
            Level::NotChecked => page.line(0, CAUTION, "Not checked:", &note.text),
            Level::Doubt => page.line(0, CAUTION, "", &note.text),
            Level::Note => page.line(0, PLAIN, "", &note.text),
        }
    }
}

/// Empty if there are none.
fn failing(page: &Page, pods: &[Failing]) -> String {
    if pods.is_empty() {
        return String::new();
    }
    // One message is enough for a sentence; `why` on a pod gives its own.
    let told = pods.iter().position(|failing| !failing.message.is_empty());
    let names = page.list(pods.iter().enumerate().map(|(position, Failing { pod, reason, message })| {
        if Some(position) == told { format!("{pod} ({reason}: {message})") } else { format!("{pod} ({reason})") }
    }));
    format!(
        "{} {} and {}: {names}",
        count(pods.len(), "pod"),
        agree(pods.len(), "has a node", "have a node"),
        agree(pods.len(), "fails", "fail")
    )
}

fn workload(page: &mut Page, answer: &WorkloadAnswer, pods: &[PodAnswer]) {
    let (placed, stuck): (Vec<_>, Vec<_>) =
        pods.iter().partition(|pod| pod.diagnosis.runs() && pod.diagnosis.verdict != PodVerdict::Assigned);
    let style = match stuck.iter().any(|pod| pod.diagnosis.is_stuck()) {
        true => BAD,
        false if answer.incomplete || !stuck.is_empty() => CAUTION,
        false => GOOD,
    };
    page.gap();
    page.line(0, style, &answer.object.to_string(), &format!("{}.", answer.summary));
    let per_node = placed.iter().filter_map(|pod| pod.diagnosis.node.as_ref()).sorted().dedup_with_count();
    let per_node = per_node.map(|(pods, node)| format!("{pods} on {node}"));
    if !placed.is_empty() {
        page.line(1, STRONG, "Would land:", &page.list(per_node));
    }
    let said_below = |caveat: &&Remark| stuck.iter().any(|pod| pod.diagnosis.caveats.contains(caveat));
    let of_placed = placed.iter().flat_map(|pod| &pod.diagnosis.caveats).unique().filter(|caveat| !said_below(caveat));
    page.caveats(answer.caveats.iter().chain(of_placed));
    launched::list(page, &answer.launched);
    troubles(page, stuck);
}

/// Tells each trouble once, however many replicas have it, the bad news first.
fn troubles<'a>(page: &mut Page, pods: impl IntoIterator<Item = &'a PodAnswer>) {
    let alike = alike(pods, page.all);
    let shown = if page.all { usize::MAX } else { TROUBLES_SHOWN };
    for (position, pods) in alike.iter().enumerate() {
        if position <= shown {
            page.gap();
        }
        if position == shown {
            page.line(0, FAINT, "The rest in brief; name one, or add --all, for its reasons:", "");
        }
        headline(page, pods);
        if position < shown {
            body(page, &pods[0].diagnosis);
        }
    }
}

/// The pods by their trouble, the bad news first.
pub(super) fn alike<'a>(pods: impl IntoIterator<Item = &'a PodAnswer>, exact: bool) -> Vec<Vec<&'a PodAnswer>> {
    let mut alike: IndexMap<_, Vec<&PodAnswer>> = IndexMap::new();
    for pod in pods {
        alike
            .entry((&pod.pod.namespace, &pod.owner, likeness(pod, exact), &pod.diagnosis.caveats))
            .or_default()
            .push(pod);
    }
    alike.into_values().sorted_by_key(|pods| !pods[0].diagnosis.is_stuck()).collect()
}

/// What must be equal for two pods of one owner to be told together, beside their caveats.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    /// The very words.
    Summary(&'a str),
    /// A StatefulSet's replicas differ in their claims' numbers, and a DaemonSet's in their nodes. That alone does not
    /// make another trouble.
    Trouble(&'a Trouble),
}

fn likeness(pod: &PodAnswer, exact: bool) -> Likeness<'_> {
    let has_own_names =
        pod.owner.as_ref().is_some_and(|owner| matches!(owner.kind.acts_as(), Kind::StatefulSet | Kind::DaemonSet));
    match &pod.diagnosis.trouble {
        Some(trouble) if has_own_names && !exact => Likeness::Trouble(trouble),
        _ => Likeness::Summary(&pod.diagnosis.summary),
    }
}

fn headline(page: &mut Page, pods: &[&PodAnswer]) {
    let Some(first) = pods.first() else { return };
    let diagnosis = &first.diagnosis;
    let style = match diagnosis.is_stuck() {
        true => BAD,
        false if diagnosis.incomplete || !diagnosis.runs() => CAUTION,
        false => GOOD,
    };
    page.line(0, style, &first.pod.to_string(), &format!("{}.", diagnosis.summary));
    likewise(page, pods);
}

/// Names the pods after the first.
pub(super) fn likewise(page: &mut Page, pods: &[&PodAnswer]) {
    if let Some((first, others)) = pods.split_first().filter(|(_, others)| !others.is_empty()) {
        let owner = first.owner.as_ref().map(|owner| format!(" of {} {}", owner.kind, owner.name)).unwrap_or_default();
        let names = page.list(others.iter().map(|other| &other.pod.name));
        let each = if first.diagnosis.verdict == PodVerdict::Fits { ", each taken alone" } else { "" };
        page.line(
            1,
            PLAIN,
            "",
            &format!("The same goes for {}{owner}{each}: {names}.", count(others.len(), "more pod")),
        );
    }
}

pub(super) fn body(page: &mut Page, diagnosis: &Diagnosis) {
    // The nodes have nothing to do with it.
    if diagnosis.verdict == PodVerdict::Assigned || diagnosis.start_failure.is_some() {
        page.caveats(&diagnosis.caveats);
        return remedies::list(page, 1, &diagnosis.remedies);
    }
    if let Some((first, others)) = diagnosis.obstacles.split_first() {
        volumes(page, 1, first);
        for blocker in others {
            page.line(1, STRONG, "Also:", &format!("{}.", blocker.message));
            volumes(page, 2, blocker);
        }
    }
    let (willing, refusing): (Vec<_>, Vec<_>) = diagnosis.rejections.iter().partition(|group| group.details.is_empty());
    page.gap();
    if !willing.is_empty() {
        let names = willing.iter().flat_map(|group| group.nodes.sorted()).sorted().collect_vec();
        let has = agree(names.len(), "has", "have");
        page.line(
            1,
            STRONG,
            "Apart from that,",
            &format!("{} {has} no objection: {}", count(names.len(), "node"), page.list(&names)),
        );
    }
    let (shown, rest) = refusing.split_at(if page.all || refusing.len() == GROUPS_SHOWN + 1 {
        refusing.len()
    } else {
        refusing.len().min(GROUPS_SHOWN)
    });
    for group in shown {
        rejection(page, group, &diagnosis.summary);
    }
    remaining_nodes(page, rest);

    page.gap();
    node_groups(page, &diagnosis.node_groups);
    if let Some(preemption) = &diagnosis.preemption {
        page.line(1, STRONG, "Preemption", &format!("{}.", preemption.message));
    }
    if let Some(message) = &diagnosis.scheduler_message {
        page.line(1, STRONG, "In the scheduler's words:", message);
    }
    page.caveats(&diagnosis.caveats);
    remedies::list(page, 1, &diagnosis.remedies);
}

fn rejection(page: &mut Page, group: &Rejection, headline: &str) {
    let others = group.nodes.sorted().into_iter().filter(|name| **name != group.nearest);
    let names = std::iter::once(&group.nearest).chain(others);
    let of_group = group.group.as_ref().map(|name| format!(" of group {name}")).unwrap_or_default();
    let heading = format!("{}{of_group}:", count(group.nodes.count(), "node"));
    page.line(1, STRONG, &heading, &page.list(names));
    for detail in &group.details {
        let is_repeat =
            detail.message.len() > REPEATED_LENGTH && group.details.len() == 1 && headline.contains(&detail.message);
        page.line(2, PLAIN, BULLET, if is_repeat { "as above" } else { &detail.message });
        volumes(page, 3, detail);
    }
}

/// The message has already told of the nearest volume.
fn volumes(page: &mut Page, depth: usize, detail: &Detail) {
    for miss in detail.volumes.iter().skip(1) {
        page.line(depth, PLAIN, BULLET, &format!("volume {} {}", miss.volume, miss.message));
    }
}

/// Every reason of the groups that are not spelt out, with how many nodes have it.
fn remaining_nodes(page: &mut Page, groups: &[&Rejection]) {
    if groups.is_empty() {
        return;
    }
    let nodes = groups.iter().map(|group| group.nodes.count()).sum();
    let reasons = groups.iter().flat_map(|group| group.reasons.iter().map(|reason| (reason, group.nodes.count())));
    page.line(1, STRONG, &format!("{}, further from fitting", count(nodes, "more node")), "(--all spells them out):");
    for (reason, nodes) in
        reasons.into_grouping_map().sum().into_iter().sorted_by_key(|(reason, nodes)| (Reverse(*nodes), *reason))
    {
        page.line(2, PLAIN, BULLET, &format!("{nodes} {reason}"));
    }
}

fn node_groups(page: &mut Page, groups: &[GroupAnswer]) {
    // The headline has the first, which is all there is to say if a node comes.
    let is_served =
        groups.first().is_some_and(|first| matches!(first.verdict, GroupVerdict::Launches | GroupVerdict::Coming));
    if groups.len() < 2 || (is_served && !page.all) {
        return;
    }
    let messages = groups.iter().map(|group| &group.message).dedup().collect_vec();
    let shown = if page.all { usize::MAX } else { GROUPS_SHOWN };
    page.line(1, STRONG, "New nodes:", "");
    for message in messages.iter().take(shown) {
        page.line(2, PLAIN, BULLET, message);
    }
    if messages.len() > shown {
        page.line(2, FAINT, &format!("and {} more; --all shows them", messages.len() - shown), "");
    }
}
