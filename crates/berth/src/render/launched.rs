//! The nodes that an answer counts on.

use berth_answer::launched::Launched;

use super::STRONG;
use super::page::Page;

/// What a verdict must add, if it holds only with these nodes.
pub fn condition(launched: &[Launched]) -> String {
    if launched.is_empty() { String::new() } else { format!(", if {}", Launched::condition(launched)) }
}

pub fn list(page: &mut Page, launched: &[Launched]) {
    let lines = launched.iter().map(|node| {
        let state = if node.under_way { ", on its way already" } else { "" };
        format!("{} {}{state}, for {}", node.name, node.description, page.list(&node.pods))
    });
    page.section(STRONG, "Launched:", lines.collect::<Vec<_>>());
    if !launched.is_empty() {
        page.gap();
    }
}
