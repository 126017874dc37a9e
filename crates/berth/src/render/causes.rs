//! Causes, as `why` and the plans tell them.

use berth_answer::words::{agree, count, list};
use berth_answer::{CauseAnswer, CauseKind, Fate, Harm};
use indexmap::IndexMap;
use itertools::Itertools;

use super::page::BULLET;
use super::{BAD, CAUTION, FAINT, PLAIN, Page, STRONG, remedies};

/// Without `--all`: how many causes are spelt out, and how many different reasons of the only one.
const CAUSES_SHOWN: usize = 10;
const REASONS_SHOWN: usize = 3;

/// The gravest of several causes, for a verdict.
pub fn gravest(causes: &[CauseAnswer]) -> Option<String> {
    let [first, _, ..] = causes else { return None };
    let (others, pods) = (causes.len() - 1, list(&first.pods));
    Some(format!(
        "{} holds up {pods}, and there {} {}",
        first.title(),
        agree(others, "is", "are"),
        count(others, "more cause")
    ))
}

/// The only cause, with all its remedies.
pub fn only(page: &mut Page, cause: &CauseAnswer) {
    heading(page, "The cause:", cause);
    harms(page, cause, REASONS_SHOWN);
    remedies::list(page, 0, &cause.remedies);
}

/// Each cause with its first remedy, under its team if it has one.
pub fn several(page: &mut Page, causes: &[CauseAnswer]) {
    let mut teams = IndexMap::<_, Vec<_>>::new();
    for cause in causes {
        teams.entry(&cause.team).or_default().push(cause);
    }
    let has_teams = teams.keys().any(|team| team.is_some());
    let mut numbers = 1..;
    for (team, causes) in teams {
        if has_teams {
            page.gap();
            page.line(0, STRONG, &team.as_ref().map_or("No team:".into(), |team| format!("Team {team}:")), "");
        }
        let (shown, rest) = causes.split_at(if page.all { causes.len() } else { causes.len().min(CAUSES_SHOWN) });
        for (cause, number) in shown.iter().zip(&mut numbers) {
            heading(page, &format!("Cause {number}:"), cause);
            harms(page, cause, 1);
            remedies::first(page, 1, &cause.remedies);
        }
        if !rest.is_empty() {
            let titles = list(rest.iter().map(|cause| cause.title()));
            page.gap();
            page.line(
                0,
                BAD,
                &format!("{}:", count(rest.len(), "more cause")),
                &format!("{titles}; --all shows them."),
            );
        }
    }
    page.gap();
}

pub fn cut_short(page: &mut Page) {
    let text = "it used up its work, so there may be more remedies. Ask about fewer nodes or pods to get them.";
    page.line(0, CAUTION, "The search for remedies was cut short:", text);
}

fn heading(page: &mut Page, label: &str, cause: &CauseAnswer) {
    let nodes = cause.harms.iter().filter_map(|harm| harm.node.as_ref()).unique().count();
    let place = if nodes == 0 { String::new() } else { format!(" on {}", count(nodes, "node")) };
    page.gap();
    page.line(0, BAD, label, &format!("{} holds up {}{place}.", cause.title(), count(cause.pods.len(), "pod")));
}

/// For each fate, so many lines. Lines that differ only in their pods are folded.
fn harms(page: &mut Page, cause: &CauseAnswer, lines: usize) {
    let mut by_fate = IndexMap::<_, IndexMap<_, Vec<&Harm>>>::new();
    for harm in &cause.harms {
        by_fate.entry(harm.fate).or_default().entry(&harm.message).or_default().push(harm);
    }
    for (fate, alike) in by_fate {
        let mut alike = alike.into_iter();
        for (message, harms) in alike.by_ref().take(if page.all { usize::MAX } else { lines }) {
            let pods = page.list(harms.iter().map(|harm| &harm.pod));
            let nodes = page.list(harms.iter().filter_map(|harm| harm.node.as_ref()).unique());
            // What is said of a budget holds for several pods as it is.
            let each = if harms.len() > 1 && cause.kind != CauseKind::Budget { "each of " } else { "" };
            let what = match fate {
                Fate::Blocks => format!(" on {nodes}:"),
                Fate::Stranded => " is stranded:".into(),
                Fate::Interrupted => " has no node until the new group is there:".into(),
                Fate::Latent => " runs on, but is stranded at its next restart:".into(),
                Fate::NeverReady => " is placed, but never ready:".into(),
                Fate::Stuck => String::new(),
            };
            page.line(1, PLAIN, BULLET, &format!("{each}{pods}{what} {message}"));
        }
        let rest = alike.flat_map(|(_, harms)| harms).map(|harm| &harm.pod).collect_vec();
        if !rest.is_empty() {
            page.line(1, FAINT, &format!("and {}; --all gives each reason", list(rest)), "");
        }
    }
}
