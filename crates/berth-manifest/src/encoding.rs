//! From a file's bytes to UTF-8, whatever its name says.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

const BUFFER_SIZE: usize = 256 * 1024;
pub(crate) const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";
const UTF16_LE_BOM: &[u8] = b"\xff\xfe";
const UTF16_BE_BOM: &[u8] = b"\xfe\xff";
/// Enough to see past any real file's leading white space.
const SNIFF_LENGTH: u64 = 4096;

type Bytes<'a> = Box<dyn Read + 'a>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Blank,
    Json,
    Yaml,
}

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

/// Unpacks gzip, converts UTF-16, drops a byte-order mark, and tells the syntax from the first characters.
pub(crate) fn open<'a>(source: impl Read + 'a) -> io::Result<(impl BufRead + 'a, Syntax)> {
    let (start, mut source) = peek(Box::new(source), 2)?;
    if start == GZIP_MAGIC {
        source = Box::new(crate::limits::gunzip(source));
    }
    let (start, mut source) = peek(source, 3)?;
    if let Encoding::Utf16 { is_big_endian } = Encoding::of(&start) {
        let mark = if is_big_endian { UTF16_BE_BOM } else { UTF16_LE_BOM };
        let marked = if start.starts_with(mark) { &[] } else { mark }.chain(source);
        source = Box::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(marked));
    } else if start == UTF8_BOM {
        source.read_exact(&mut [0; 3])?;
    }
    let (start, source) = peek(source, SNIFF_LENGTH)?;
    Ok((BufReader::with_capacity(BUFFER_SIZE, source), syntax_of(&start)))
}

fn peek(mut source: Bytes<'_>, length: u64) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut start = Vec::new();
    source.by_ref().take(length).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(source))))
}

/// YAML's flow style also starts with a brace, but seldom quotes its first key.
fn syntax_of(start: &[u8]) -> Syntax {
    let marks: Vec<u8> = start.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(3).collect();
    match marks.as_slice() {
        [] if (start.len() as u64) < SNIFF_LENGTH => Syntax::Blank,
        [b'{', b'"', ..] | [b'[', b'{', b'"'] => Syntax::Json,
        _ => Syntax::Yaml,
    }
}
