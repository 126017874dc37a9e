//! Remedies, as `why` and the plans tell them.

use berth_answer::remedy::{AND_THEN, Remedy};

use super::{FAINT, PLAIN, Page, STRONG};

pub fn list(page: &mut Page, depth: usize, remedies: &[Remedy]) {
    if remedies.is_empty() {
        return;
    }
    page.gap();
    page.line(depth, STRONG, "Remedies,", "each tried on a copy of the cluster, the least invasive first:");
    for (number, remedy) in (1..).zip(remedies) {
        let mut letters = remedy.summary.chars();
        let summary: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
        page.line(depth + 1, STRONG, &format!("{number}."), &format!("{summary}; {}.", remedy.outcome));
        if !remedy.gives_up.is_empty() {
            page.line(depth + 2, PLAIN, "", price(remedy).trim_start());
        }
        commands(page, depth + 2, remedy);
    }
    page.gap();
}

/// The first in full, and the others without their commands. With `--all`, each in full.
pub fn first(page: &mut Page, depth: usize, remedies: &[Remedy]) {
    for (position, remedy) in remedies.iter().enumerate() {
        match position {
            0 => one(page, depth, "Remedy:", remedy),
            _ if page.all => one(page, depth, "Or:", remedy),
            _ => summary(page, depth, "Or:", remedy),
        }
    }
}

/// Without its outcome.
pub fn one(page: &mut Page, depth: usize, label: &str, remedy: &Remedy) {
    summary(page, depth, label, remedy);
    commands(page, depth + 1, remedy);
}

fn summary(page: &mut Page, depth: usize, label: &str, remedy: &Remedy) {
    page.line(depth, STRONG, label, &format!("{}.{}", remedy.summary, price(remedy)));
}

/// A sentence to follow another, or nothing.
fn price(remedy: &Remedy) -> String {
    if remedy.gives_up.is_empty() { String::new() } else { format!(" The price: {}.", remedy.gives_up.join("; ")) }
}

fn commands(page: &mut Page, depth: usize, remedy: &Remedy) {
    if !remedy.commands.is_empty() && !remedy.by_hand.is_empty() {
        page.line(depth, FAINT, &format!("# First, {}.", remedy.by_hand.join(", and ")), "");
    }
    for step in remedy.commands.iter().flat_map(|command| command.split_inclusive(AND_THEN)) {
        page.verbatim(depth, step.trim_end());
    }
}
