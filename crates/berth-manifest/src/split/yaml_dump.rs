//! Cuts a dump in kubectl's own layout into items by its margin alone, so that they can be parsed in parallel.

use std::io::{BufRead, Cursor, Read};

use memchr::memmem;

use super::yaml;
use crate::documents::Documents;
use crate::error::ReadError;
use crate::limits;
use crate::piece::Piece;
use crate::tool_output::ToolOutput;

const HEAD: &[u8] = b"apiVersion: v1\nitems:\n";
const HEAD_LINES: usize = 2;
const ITEM_START: &[u8] = b"- apiVersion: ";

/// Reads a whole stream. From the first thing that kubectl would not have printed, the general parser takes over.
pub(super) fn read(
    mut reader: impl BufRead,
    first_line: usize,
    documents: &mut Documents<'_>,
    tool_output: &mut ToolOutput,
) -> Result<(), ReadError> {
    let mut head = Vec::new();
    reader.by_ref().take(HEAD.len() as u64).read_to_end(&mut head)?;
    if head != HEAD {
        return yaml::read(Cursor::new(head).chain(reader), first_line, documents, tool_output);
    }
    documents.begin_items(br#"{"apiVersion": "v1"}"#);
    let first_item_line = first_line + HEAD_LINES;
    let (mut line, mut item) = (first_item_line, Vec::new());
    while reader.fill_buf()?.starts_with(b"-") {
        let lines = next_item(&mut reader, &mut item, line)?;
        if !item.starts_with(ITEM_START)
            || memmem::find(&item, b"\n  kind: ").is_none()
            || may_have_anchor(&item)
            || reader.fill_buf()?.is_empty()
        {
            break;
        }
        let capacity = item.len() + item.len() / 4;
        documents.add_item(Piece::yaml_item(std::mem::replace(&mut item, Vec::with_capacity(capacity)), line))?;
        line += lines;
    }
    let has_more_items =
        line == first_item_line || item.starts_with(b"- ") || item.starts_with(b"-\n") || item.starts_with(b"-\r");
    let head = if has_more_items { HEAD } else { b"apiVersion: v1\nitems: []\n" };
    yaml::read(head.chain(Cursor::new(item)).chain(reader), line - HEAD_LINES, documents, tool_output)
}

/// Takes the lines up to the next that has content at the margin, and counts them.
fn next_item(reader: &mut impl BufRead, item: &mut Vec<u8>, line: usize) -> Result<usize, ReadError> {
    let mut lines = 0;
    loop {
        let buffer = reader.fill_buf()?;
        let is_at_margin =
            |start: usize| buffer.get(start).is_some_and(|byte| !matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b'#'));
        if buffer.is_empty() || (item.ends_with(b"\n") && is_at_margin(0)) {
            return Ok(lines);
        }
        let mut length = buffer.len();
        for end in memchr::memchr_iter(b'\n', buffer) {
            lines += 1;
            if is_at_margin(end + 1) {
                length = end + 1;
                break;
            }
        }
        item.extend_from_slice(&buffer[..length]);
        reader.consume(length);
        limits::check_size(item.len(), line)?;
    }
}

/// Later items could refer to an anchor. The ampersands of shell commands and of URLs are none.
fn may_have_anchor(item: &[u8]) -> bool {
    memchr::memchr_iter(b'&', item).any(|position| {
        position > 0
            && b" \t\n[{,".contains(&item[position - 1])
            && item.get(position + 1).is_some_and(|next| !b" \n&>".contains(next))
    })
}
