//! What kubectl and Helm print around their objects, which `2>&1` or a copy from the terminal puts into a capture.

use std::io::{self, BufRead, Read};

use berth_model::Kind;

use crate::error::{ReadError, quote};

/// No more of a line is needed to tell what it is.
pub(crate) const MAX_LINE_BYTES: u64 = 4096;
const LOG_START: &str = "==== START logs for container ";
const LOG_END: &[u8] = b"==== END logs for container ";

/// The starts of messages that say nothing of whether the capture is whole.
const REMARKS: [&str; 9] = [
    "Warning: ",
    "WARNING: ",
    "No resources found",
    "Cluster info dumped to ",
    "Pulled: ",
    "Digest: sha256:",
    "level=DEBUG ",
    "level=INFO ",
    "level=WARN ",
];
/// The starts of messages after which objects are missing.
const FAILURES: [&str; 6] = [
    "Error from server",
    "Unable to connect to the server",
    "The connection to the server ",
    "Error in configuration",
    "error: ",
    "Error: ",
];
/// The starts of lines in what `helm install`, `upgrade`, `status` and `get all` print.
const HELM_RELEASE: [&str; 2] = ["LAST DEPLOYED: ", "Release \""];

/// The lines of one stream that were taken out of it.
#[derive(Default)]
pub(crate) struct ToolOutput {
    /// The first that does no harm.
    pub remark: Option<Line>,
    /// The errors that say which resource is missing. The kind is `None` if berth does not read it.
    pub refusals: Vec<(Option<Kind>, Line)>,
    /// The first error that does not.
    pub failure: Option<ReadError>,
}

/// A line of the input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Counted from 1.
    pub number: usize,
    /// Its text, cut short if it is long.
    pub text: String,
}

impl ToolOutput {
    /// If `line` is a tool's message, takes note of it and reads to its end. Returns how many lines it has.
    ///
    /// `line` has just been read from `reader`, whole or up to a limit.
    pub fn take(&mut self, line: &[u8], number: usize, reader: &mut impl BufRead) -> Result<Option<usize>, ReadError> {
        if !line.first().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'=') {
            return Ok(None);
        }
        let text = String::from_utf8_lossy(line);
        let text = text.trim_end();
        let starts_with_any = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
        if text.starts_with(LOG_START) {
            return skip_log(reader, number).map(Some);
        }
        if starts_with_any(&HELM_RELEASE) {
            return Err(ReadError::HelmRelease { line: number });
        }
        if starts_with_any(&FAILURES) && !could_be_setting(text) {
            self.add_error(text, number);
        } else if starts_with_any(&REMARKS) || is_log_line(text) {
            self.remark.get_or_insert_with(|| Line { number, text: quote(text) });
        } else {
            return Ok(None);
        }
        if !line.ends_with(b"\n") {
            reader.skip_until(b'\n')?;
        }
        Ok(Some(1))
    }

    fn add_error(&mut self, text: &str, number: usize) {
        let line = Line { number, text: quote(text) };
        let Some(resource) = refused_resource(text) else {
            self.failure.get_or_insert(ReadError::ToolFailed { line: number, text: line.text });
            return;
        };
        let kind = Kind::from_argument(resource);
        if kind.is_none() {
            self.remark.get_or_insert_with(|| line.clone());
        }
        self.refusals.push((kind, line));
    }
}

/// Whether a line is rather a key of some YAML file, such as `error: true`.
fn could_be_setting(text: &str) -> bool {
    let Some(value) = text.strip_prefix("error: ").or(text.strip_prefix("Error: ")) else { return false };
    !value.starts_with(char::is_alphabetic) || (!value.contains(' ') && value != "EOF")
}

/// The resource of `Error from server (Forbidden): pods is forbidden` or of `(NotFound): pods "web" not found`.
fn refused_resource(text: &str) -> Option<&str> {
    let (_, message) = text.strip_prefix("Error from server (")?.split_once("): ")?;
    let (resource, rest) = message.split_once(' ')?;
    let is_about_resource = rest.starts_with("is forbidden")
        || (rest.starts_with('"') && (rest.contains("\" is forbidden") || rest.ends_with("\" not found")));
    if is_about_resource { Some(resource) } else { None }
}

/// A line of Kubernetes' logging library, as `W1225 21:57:10.310803 ...`, or of `helm --debug` before Helm 4.
fn is_log_line(text: &str) -> bool {
    match text.as_bytes() {
        [b'I' | b'W' | b'E', a, b, c, d, b' ', _, _, b':', ..] => [a, b, c, d].into_iter().all(u8::is_ascii_digit),
        _ => text.split_once(".go:").is_some_and(|(file, rest)| {
            file.chars().all(|c| c.is_ascii_lowercase() || c == '_') && rest.starts_with(|c: char| c.is_ascii_digit())
        }),
    }
}

/// Passes over a container's log in `kubectl cluster-info dump`, and counts its lines with the first and the last.
fn skip_log(reader: &mut impl BufRead, first_line: usize) -> Result<usize, ReadError> {
    let mut lines = 1;
    loop {
        let Some(tail) = tail_of_line(reader)? else {
            return Err(ReadError::CutOff { line: first_line + lines - 1, cause: "it ends inside a container's log" });
        };
        lines += 1;
        // The mark follows the log's last byte, which need not be a line break.
        if tail.trim_ascii_end().ends_with(b" ====") && memchr::memmem::find(&tail, LOG_END).is_some() {
            return Ok(lines);
        }
    }
}

/// Reads a line of any length, and returns its end. `None` at the end of the input.
fn tail_of_line(reader: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut tail = Vec::new();
    loop {
        let length = reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut tail)?;
        if tail.is_empty() {
            return Ok(None);
        }
        if length == 0 || tail.ends_with(b"\n") {
            return Ok(Some(tail));
        }
        tail.drain(..tail.len() - length);
    }
}
