//! Unified diffs.

use std::io::{self, IsTerminal};

use anstyle::AnsiColor;
use similar::TextDiff;

use super::{FAINT, PLAIN, printable};

/// The difference between two texts. Through a pipe it keeps their line ends, so that `patch` can apply it.
pub fn unified(name: &str, old: &str, new: &str) -> String {
    let name = printable(name);
    let diff = TextDiff::from_lines(old, new).unified_diff().header(&name, &name).to_string();
    let keeps_returns = !io::stdout().is_terminal();
    let line = |line: &str| {
        let style = match line.as_bytes() {
            [b'+', ..] => AnsiColor::Green.on_default(),
            [b'-', ..] => AnsiColor::Red.on_default(),
            [b'@', ..] => FAINT,
            _ => PLAIN,
        };
        let end = if keeps_returns && line.ends_with("\r\n") { "\r\n" } else { "\n" };
        let parts: Vec<_> = line.trim_end_matches(['\r', '\n']).split('\t').map(printable).collect();
        format!("{style}{}{style:#}{end}", parts.join("\t"))
    };
    diff.split_inclusive('\n').map(line).collect()
}
