//! Lays reports out for people. Each is worded once, as a [`Page`], which becomes text, Markdown or part of the HTML.

mod causes;
pub mod change;
pub mod check;
pub mod clusters;
pub mod diff;
pub mod drain;
mod findings;
pub mod html;
mod launched;
pub mod markdown;
mod node;
pub mod outage;
mod page;
pub mod progress;
mod remedies;
pub mod route;
pub mod settings;
pub mod upgrade;
pub mod why;

use std::borrow::Cow;

use anstyle::{AnsiColor, Style};
use berth_engine::scope::Scope;
pub use page::Page;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();

/// What a report is narrowed to, as words to follow a noun: ` with app=web in namespace shop`.
fn place_of(scope: &Scope) -> String {
    let labelled = if scope.selector.is_empty() { None } else { Some(format!(" with {}", scope.selector)) };
    labelled.into_iter().chain(scope.namespace.as_ref().map(|name| format!(" in namespace {name}"))).collect()
}

/// Text with its control characters escaped, so that it cannot steer a terminal or forge a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Text for HTML or XML.
fn escape_markup(text: &str) -> String {
    let escapes =
        [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("\u{fffe}", "?"), ("\u{ffff}", "?")];
    escapes.iter().fold(printable(text).into_owned(), |text, (raw, escaped)| text.replace(raw, escaped))
}
