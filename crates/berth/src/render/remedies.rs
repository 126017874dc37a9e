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
            page.line(depth + 2, PLAIN, "", &format!("The price: {}.", remedy.gives_up.join("; ")));
        }
        if !remedy.commands.is_empty() && !remedy.by_hand.is_empty() {
            page.line(depth + 2, FAINT, &format!("# First, {}.", remedy.by_hand.join(", and ")), "");
        }
        for step in remedy.commands.iter().flat_map(|command| command.split_inclusive(AND_THEN)) {
            page.verbatim(depth + 2, step.trim_end());
        }
    }
    page.gap();
}
