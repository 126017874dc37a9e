//! Lays reports out for people.

pub mod check;
pub mod diff;
pub mod drain;
mod findings;
pub mod progress;
mod remedies;
pub mod route;
pub mod settings;
pub mod upgrade;
pub mod why;

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, IsTerminal},
};

use anstyle::{AnsiColor, Style};
use berth_engine::{scope::Scope, words};

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();

const INDENT: &str = "  ";
/// Longer lines are hard to read, however wide the terminal.
const MAX_WIDTH: usize = 120;
/// How many items a section shows without `--all`.
const SECTION_LENGTH: usize = 20;

/// Text being laid out. Everything goes through [`printable`], since names and messages come from the cluster.
pub struct Page {
    text: String,
    /// Lines are wrapped on a terminal only, so that piped output can be searched.
    width: Option<usize>,
    /// Whether `--all` asks for every list in full.
    pub all: bool,
}

impl Page {
    pub fn for_stdout(all: bool) -> Self {
        let width = io::stdout().is_terminal().then(|| textwrap::termwidth().min(MAX_WIDTH));
        Self { text: String::new(), width, all }
    }

    pub fn text(&self) -> &str {
        self.text.strip_suffix('\n').filter(|rest| rest.ends_with('\n')).unwrap_or(&self.text)
    }

    /// A line that opens with a styled `label`.
    pub fn line(&mut self, depth: usize, style: Style, label: &str, rest: &str) {
        let indent = INDENT.repeat(depth);
        let space = if label.is_empty() || rest.is_empty() { "" } else { " " };
        let line = format!("{style}{}{style:#}{space}{}", printable(label), printable(rest));
        let hanging = format!("{indent}{INDENT}");
        let options = textwrap::Options::new(self.width.unwrap_or(usize::MAX))
            .initial_indent(&indent)
            .subsequent_indent(if depth == 0 { "" } else { &hanging })
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        self.text.push_str(&textwrap::fill(&line, options));
        self.text.push('\n');
    }

    /// A line that is never wrapped, so that it can be pasted.
    pub fn verbatim(&mut self, depth: usize, line: &str) {
        self.text.extend([&INDENT.repeat(depth), &*printable(line), "\n"]);
    }

    /// Names in a sentence: a few, or with `--all` every one.
    pub fn list(&self, names: impl IntoIterator<Item = impl Display>) -> String {
        if self.all { words::list_all(names) } else { words::list(names) }
    }

    /// A heading with one line an item, or nothing if there are none.
    pub fn section(&mut self, style: Style, heading: &str, items: impl IntoIterator<Item = impl Display>) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_none() {
            return;
        }
        self.gap();
        self.line(0, style, heading, "");
        for item in items.by_ref().take(if self.all { usize::MAX } else { SECTION_LENGTH }) {
            self.line(1, PLAIN, "-", &item.to_string());
        }
        match items.count() {
            0 => {}
            rest => self.line(1, FAINT, &format!("and {rest} more; --all shows them"), ""),
        }
    }

    pub fn caveats<'a>(&mut self, incomplete: bool, caveats: impl IntoIterator<Item = &'a String>) {
        for caveat in caveats {
            self.line(1, CAUTION, if incomplete { "Incomplete:" } else { "Note:" }, caveat);
        }
    }

    /// One empty line, unless there is one already or nothing comes before it.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }
}

/// What a report is narrowed to, as words to follow a noun: ` with app=web in namespace shop`.
fn place_of(scope: &Scope) -> String {
    let labelled = (!scope.selector.is_empty()).then(|| format!(" with {}", scope.selector));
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
