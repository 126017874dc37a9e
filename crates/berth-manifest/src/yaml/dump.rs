//! Cuts a dump in kubectl's own layout into items by its margin alone, so that they can be parsed in parallel.

use std::io::{BufRead, Cursor, Read};

use memchr::memmem;

use super::stream;
use crate::{ReadError, documents::Documents, limits, piece::Piece};

const HEAD: &[u8] = b"apiVersion: v1\nitems:\n";
const ITEM_START: &[u8] = b"- apiVersion: ";

/// Reads a whole stream. From the first thing that kubectl would not have printed, the general parser takes over.
pub(crate) fn read(mut reader: impl BufRead, documents: &mut Documents<'_>) -> Result<(), ReadError> {
    let mut head = Vec::new();
    reader.by_ref().take(HEAD.len() as u64).read_to_end(&mut head)?;
    if head != HEAD {
        return stream::read(Cursor::new(head).chain(reader), 1, documents);
    }
    documents.begin_items(br#"{"apiVersion": "v1"}"#);
    let (mut line, mut item) = (3, Vec::new());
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
    let has_more_items = line == 3 || item.starts_with(b"- ") || item.starts_with(b"-\n") || item.starts_with(b"-\r");
    let head = if has_more_items { HEAD } else { b"apiVersion: v1\nitems: []\n" };
    stream::read(head.chain(Cursor::new(item)).chain(reader), line - 2, documents)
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
        let starts = memchr::memchr_iter(b'\n', buffer).map(|end| end + 1).inspect(|_| lines += 1);
        let length = { starts }.find(|start| is_at_margin(*start)).unwrap_or(buffer.len());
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
