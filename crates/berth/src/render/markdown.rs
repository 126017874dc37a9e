//! A page as Markdown, for a comment on a pull request.

use itertools::Itertools;

use super::page::{BULLET, Line};
use super::{BAD, CAUTION, FAINT, GOOD, Page};

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_BYTES: usize = 60_000;

pub fn of(page: &Page) -> String {
    let (mut text, mut depths) = (String::new(), Vec::new());
    let is_one_block = |a: &Line, b: &Line| matches!((a, b), (Line::Verbatim { .. }, Line::Verbatim { .. }));
    for block in page.lines.chunk_by(is_one_block) {
        let more = match &block[0] {
            Line::Gap => continue,
            Line::Verbatim { .. } => fenced(block, &"  ".repeat(depths.len())),
            // A caveat is no item of the list before it.
            Line::Prose { depth, style, .. } if *depth == 0 || *style == CAUTION => {
                depths.clear();
                format!("{}{}\n", if text.is_empty() { "" } else { "\n" }, sentence(&block[0]))
            }
            Line::Prose { depth, .. } => {
                let opening = if depths.is_empty() { "\n" } else { "" };
                depths.retain(|outer| outer < depth);
                let indent = "  ".repeat(depths.len());
                depths.push(*depth);
                format!("{opening}{indent}- {}\n", sentence(&block[0]))
            }
        };
        if !page.all && text.len() + more.len() > MAX_BYTES {
            return text + "\n*The rest would not fit in a comment; `--all` prints it.*\n";
        }
        text += &more;
    }
    text
}

fn sentence(line: &Line) -> String {
    let Line::Prose { style, label, rest, .. } = line else { return String::new() };
    let signs = [(BAD, "❌ "), (CAUTION, "⚠️ "), (GOOD, "✅ ")];
    let sign = signs.iter().find(|(known, _)| known == style).map_or("", |(_, sign)| sign);
    let emphasis = if *style == FAINT { "*" } else { "**" };
    let mut parts = Vec::new();
    if !label.is_empty() && label != BULLET {
        parts.push(format!("{emphasis}{}{emphasis}", escaped(label.trim())));
    }
    if !rest.is_empty() {
        parts.push(escaped(rest));
    }
    format!("{sign}{}", parts.join(" "))
}

/// Only code spans keep their meaning, so that cluster text makes no link, image, tag or mention.
fn escaped(text: &str) -> String {
    let escape = |part: &str| {
        let mut escaped = String::new();
        for c in part.chars() {
            if "\\`*_[]<>&#|~!$".contains(c) {
                escaped.push('\\');
            }
            escaped.push(c);
            // No backslash stops a mention, but a joiner does.
            if c == '@' {
                escaped.push('\u{2060}');
            }
        }
        escaped.replace("://", "\\://").replace("www.", "www\\.")
    };
    let parts = text.split('`').collect_vec();
    if parts.len().is_multiple_of(2) || text.contains("``") {
        return escape(text);
    }
    parts.chunks(2).map(|pair| escape(pair[0]) + &pair[1..].iter().map(|code| format!("`{code}`")).join("")).collect()
}

fn fenced(lines: &[Line], indent: &str) -> String {
    let lines = lines.iter().map(Line::words).collect_vec();
    let longest = lines.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    [&fence].into_iter().chain(&lines).chain([&fence]).map(|line| format!("{indent}{line}\n")).join("")
}
