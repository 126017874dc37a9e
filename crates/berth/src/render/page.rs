//! A report as lines, and those lines as text.

use std::fmt::Display;
use std::io::{self, IsTerminal};

use anstyle::Style;
use berth_answer::caveat::{Level, Remark};
use berth_answer::words;
use itertools::Itertools;

use super::{CAUTION, FAINT, PLAIN, printable};

const INDENT: &str = "  ";
/// Longer lines are hard to read, however wide the terminal.
const MAX_WIDTH: usize = 120;
/// How many items a section shows without `--all`.
const SECTION_LENGTH: usize = 20;
const BRIEF_SECTION_LENGTH: usize = 3;
/// The label of an item in a list.
pub(super) const BULLET: &str = "-";

/// Everything in it has been through [`printable`], since names and messages come from the cluster.
pub struct Page {
    pub(super) lines: Vec<Line>,
    /// Whether `--all` asks for every list in full.
    pub all: bool,
    section_length: usize,
}

#[derive(Clone)]
pub(super) enum Line {
    Gap,
    Prose { depth: usize, style: Style, label: String, rest: String },
    Verbatim { depth: usize, text: String },
}

impl Page {
    pub fn new(all: bool) -> Self {
        Self { lines: vec![], all, section_length: SECTION_LENGTH }
    }

    /// A page with what `write` puts on it.
    pub fn of(all: bool, write: impl FnOnce(&mut Self)) -> Self {
        let mut page = Self::new(all);
        write(&mut page);
        page
    }

    /// A line that opens with a styled `label`.
    pub fn line(&mut self, depth: usize, style: Style, label: &str, rest: &str) {
        self.lines.push(Line::Prose { depth, style, label: printable(label).into(), rest: printable(rest).into() });
    }

    /// A line that is never wrapped, so that it can be pasted.
    pub fn verbatim(&mut self, depth: usize, line: &str) {
        self.lines.push(Line::Verbatim { depth, text: printable(line).into() });
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn append(&mut self, other: &Self) {
        self.lines.extend_from_slice(&other.lines);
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
        for item in items.by_ref().take(if self.all { usize::MAX } else { self.section_length }) {
            self.line(1, PLAIN, BULLET, &item.to_string());
        }
        match items.count() {
            0 => {}
            rest => self.line(1, FAINT, &format!("and {rest} more; --all shows them"), ""),
        }
    }

    pub fn caveats<'a>(&mut self, caveats: impl IntoIterator<Item = &'a Remark>) {
        for caveat in caveats {
            let label = match caveat.level {
                Level::Doubt => "Incomplete:",
                Level::NotChecked => "Not checked:",
                Level::Note => "Note:",
            };
            self.line(1, CAUTION, label, &caveat.text);
        }
    }

    /// One empty line, unless there is one already or nothing comes before it.
    pub fn gap(&mut self) {
        if !matches!(self.lines.last(), None | Some(Line::Gap)) {
            self.lines.push(Line::Gap);
        }
    }

    /// Keeps only the lines at the margin with which it opens, and tells how many those are.
    pub fn keep_verdict(&mut self) -> usize {
        let length = self.lines.iter().take_while(|line| matches!(line, Line::Prose { depth: 0, .. })).count();
        self.lines.truncate(length);
        length
    }

    /// Without its first lines.
    pub fn after(mut self, lines: usize) -> Self {
        self.lines.drain(..lines.min(self.lines.len()));
        self
    }

    /// Makes the further sections short, for a page on which they are not the main thing.
    pub fn be_brief(&mut self) {
        self.section_length = BRIEF_SECTION_LENGTH;
    }

    /// With styles. It is wrapped for a terminal only, so that piped output can be searched.
    pub fn text(&self) -> String {
        self.wrapped(if io::stdout().is_terminal() { textwrap::termwidth().min(MAX_WIDTH) } else { usize::MAX })
    }

    pub(super) fn wrapped(&self, width: usize) -> String {
        let lines = self.lines.split_last().filter(|(last, _)| matches!(last, Line::Gap));
        let lines = lines.map_or(&self.lines[..], |(_, rest)| rest);
        lines.iter().map(|line| line.wrapped(width) + "\n").collect()
    }
}

impl Line {
    fn wrapped(&self, width: usize) -> String {
        match self {
            Self::Gap => String::new(),
            Self::Verbatim { depth, text } => INDENT.repeat(*depth) + text,
            Self::Prose { depth, style, label, rest } => {
                let (indent, hanging) = (INDENT.repeat(*depth), INDENT.repeat(depth + 1));
                let space = if label.is_empty() || rest.is_empty() { "" } else { " " };
                let options = textwrap::Options::new(width)
                    .initial_indent(&indent)
                    .subsequent_indent(if *depth == 0 { "" } else { &hanging })
                    .break_words(false)
                    .word_splitter(textwrap::WordSplitter::NoHyphenation);
                textwrap::fill(&format!("{style}{label}{style:#}{space}{rest}"), options)
            }
        }
    }

    /// Its words alone.
    pub fn words(&self) -> String {
        match self {
            Self::Gap => String::new(),
            Self::Verbatim { text, .. } => text.clone(),
            Self::Prose { label, rest, .. } => [label, rest].iter().filter(|part| !part.is_empty()).join(" "),
        }
    }
}
