//! From a file's bytes to UTF-8, whatever its name says.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::limits;

const BUFFER_SIZE: usize = 256 * 1024;
pub(crate) const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";
const UTF16_LE_BOM: &[u8] = b"\xff\xfe";
const UTF16_BE_BOM: &[u8] = b"\xfe\xff";

pub(crate) type Bytes<'a> = Box<dyn Read + 'a>;

#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    Utf8,
    Utf16 { is_big_endian: bool },
}

impl Encoding {
    /// By a byte-order mark, or without one by the ASCII character with which a manifest starts.
    pub fn of(start: &[u8]) -> Self {
        match start {
            [0xff, 0xfe, ..] | [_, 0, ..] => Self::Utf16 { is_big_endian: false },
            [0xfe, 0xff, ..] | [0, _, ..] => Self::Utf16 { is_big_endian: true },
            _ => Self::Utf8,
        }
    }
}

/// Unpacks gzip, converts UTF-16 and drops a byte-order mark.
pub(crate) fn open<'a>(source: impl Read + 'a) -> io::Result<impl BufRead + 'a> {
    let (start, mut source) = peek(Box::new(source), 2)?;
    if start == GZIP_MAGIC {
        source = Box::new(limits::gunzip(source));
    }
    let (start, mut source) = peek(source, 3)?;
    if let Encoding::Utf16 { is_big_endian } = Encoding::of(&start) {
        let mark = if is_big_endian { UTF16_BE_BOM } else { UTF16_LE_BOM };
        let missing_mark = if start.starts_with(mark) { &[] } else { mark };
        let marked = missing_mark.chain(source);
        source = Box::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(marked));
    } else if start == UTF8_BOM {
        source.read_exact(&mut [0; 3])?;
    }
    Ok(BufReader::with_capacity(BUFFER_SIZE, source))
}

/// A stream's first bytes, and all of the stream.
pub(crate) fn peek(mut source: Bytes<'_>, length: u64) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut start = Vec::new();
    source.by_ref().take(length).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(source))))
}

/// A stream's whole text. `None` if it cannot be read, or has `limit` bytes or more.
pub(crate) fn read_text(source: impl Read, limit: usize) -> Option<String> {
    let mut text = String::new();
    open(source).ok()?.take(limit as u64).read_to_string(&mut text).ok()?;
    if text.len() < limit { Some(text) } else { None }
}
