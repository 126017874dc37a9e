//! Watches YAML go by for the common faults of which the parser would blame the wrong line, or say nothing useful.

use crate::error::{ReadError, quote};

/// The parser stumbles at most this many lines after stray text.
const REACH: usize = 2;

#[derive(Default)]
pub(crate) struct Suspects {
    /// The last line with a no-break space in its indentation or after a colon.
    no_break_space: Option<usize>,
    /// The first line at the margin that cannot belong to a map, and the last line of the run that it starts.
    stray: Option<(ReadError, usize)>,
    /// The current document's first line, if that has a key at the margin.
    first_key: Option<(usize, String)>,
    has_indented_line: bool,
}

impl Suspects {
    pub fn look_at(&mut self, text: &str, line: usize) {
        if !text.is_ascii() && (text.contains(":\u{a0}") || text.trim_start_matches(' ').starts_with('\u{a0}')) {
            self.no_break_space = Some(line);
        }
        if text.starts_with(' ') {
            self.has_indented_line = true;
        } else if text.starts_with("---") {
            self.first_key = None;
            self.has_indented_line = false;
        } else if text.starts_with('{') && !text.starts_with("{{") && !text.starts_with("{%") {
            self.look_at_json_start(line);
        } else if text.starts_with(|c: char| c.is_whitespace() || "#-{}[]\"'%?:&*!.".contains(c)) {
            // Each of these may start a line of YAML.
        } else if text.contains(": ") || text.trim_end().ends_with(':') {
            self.first_key.get_or_insert_with(|| (line, quote(text)));
        } else if !text.is_empty() {
            self.add_stray(ReadError::StrayText { line, text: quote(text) }, line);
        }
    }

    /// JSON cannot follow a key of the same document.
    fn look_at_json_start(&mut self, line: usize) {
        let Some((first_line, text)) = self.first_key.take() else { return };
        if self.has_indented_line {
            self.add_stray(ReadError::Joined { line }, line);
        } else {
            self.add_stray(ReadError::StrayText { line: first_line, text }, line);
        }
    }

    fn add_stray(&mut self, fault: ReadError, line: usize) {
        match &mut self.stray {
            Some((_, last)) if line <= *last + REACH => *last = line,
            Some(_) => {}
            None => self.stray = Some((fault, line)),
        }
    }

    /// The likely cause of an error, or else the error itself.
    pub fn explain(self, error: ReadError) -> ReadError {
        let Some(line) = error.line() else { return error };
        if let Some(space) = self.no_break_space
            && line.abs_diff(space) <= 1
        {
            let cause = "invalid YAML: a no-break space, as copied from a web page, stands for a space";
            return ReadError::invalid(space, cause);
        }
        let may_be_blamed = matches!(error, ReadError::Invalid { .. } | ReadError::NotAnObject { .. });
        match self.stray {
            Some((fault, last)) if may_be_blamed && fault.line() <= Some(line) && line <= last + REACH => fault,
            _ => error,
        }
    }
}
