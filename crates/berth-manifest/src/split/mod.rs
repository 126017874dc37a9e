//! Cuts a stream into documents and list items, whatever its syntax.

mod extent;
mod json;
mod yaml;
mod yaml_dump;

use std::io::{BufRead, Cursor, Read};

use berth_model::ClusterBuilder;

use crate::documents::{Documents, Tally};
use crate::encoding;
use crate::error::ReadError;
use crate::tool_output::{MAX_LINE_BYTES, ToolOutput};

/// Enough to see past any real file's leading white space.
const SNIFF_LENGTH: u64 = 4096;

/// What came of reading one stream.
pub(crate) struct Reading {
    pub tally: Tally,
    pub tool_output: ToolOutput,
    pub error: Option<ReadError>,
}

/// Adds a stream's objects to `builder`. With `keep_sightings`, the tally lists them.
pub(crate) fn read(source: impl Read, builder: &mut ClusterBuilder, keep_sightings: bool) -> Reading {
    let mut documents = Documents::new(builder, keep_sightings);
    let mut tool_output = ToolOutput::default();
    let result = read_documents(source, &mut documents, &mut tool_output);
    let mut tally = documents.tally;
    let error = match (result.err().or(tally.stray.take()), tool_output.failure.take()) {
        // Any YAML file may have a key named `error`.
        (Some(error @ ReadError::NotAnObject { .. }), _) if tally.objects == 0 && !tally.has_list => Some(error),
        // A file that holds only a refusal still tells what is missing.
        (Some(ReadError::Empty), None) if !tool_output.refusals.is_empty() => None,
        (error, failure) => failure.or(error),
    };
    Reading { tally, tool_output, error }
}

fn read_documents(
    source: impl Read,
    documents: &mut Documents<'_>,
    tool_output: &mut ToolOutput,
) -> Result<(), ReadError> {
    let mut reader = encoding::open(source)?;
    let (mut start, line) = first_content_line(&mut reader, tool_output)?;
    if start.is_empty() {
        return Err(ReadError::Empty);
    }
    reader.by_ref().take(SNIFF_LENGTH).read_to_end(&mut start)?;
    let is_json = is_json(&start);
    let reader = Cursor::new(start).chain(reader);
    if is_json {
        json::read(reader, line, documents, tool_output)
    } else {
        yaml_dump::read(reader, line, documents, tool_output)
    }
}

/// Passes over blank lines and tools' messages. Returns the start of the next line, and its number.
fn first_content_line(reader: &mut impl BufRead, tool_output: &mut ToolOutput) -> Result<(Vec<u8>, usize), ReadError> {
    let mut number = 1;
    loop {
        let mut line = Vec::new();
        reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
        if line.is_empty() {
            return Ok((line, number));
        }
        if line.trim_ascii().is_empty() && (line.len() as u64) < MAX_LINE_BYTES {
            number += 1;
        } else if let Some(lines) = tool_output.take(&line, number, reader)? {
            number += lines;
        } else {
            return Ok((line, number));
        }
    }
}

/// YAML's flow style also starts with a brace, but seldom quotes its first key.
fn is_json(start: &[u8]) -> bool {
    let marks: Vec<u8> = start.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(3).collect();
    matches!(marks.as_slice(), [b'{', b'"', ..] | [b'[', b'{', b'"'])
}
