//! Turns one list item in kubectl's own layout into JSON, line by line.
//!
//! It knows only what kubectl prints, and gives up at anything else, so that the general parser decides. A property
//! test holds the two equal.

use serde_json::{Value, json};

use super::scalar::resolve_plain;
use super::tree::{MAX_DEPTH, Node};

/// The general parser refuses a longer key.
const MAX_KEY_BYTES: usize = 1000;

/// `text` is a dash at the margin and all that belongs to it.
pub(crate) fn item_to_json(text: &str) -> Option<Vec<u8>> {
    let is_unusual = |c: char| {
        (c.is_control() && c != '\n') || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    // Without an early exit, the usual case is vectorised.
    let is_plain_ascii = text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~' | b'\n'));
    if !text.starts_with("- ") || !text.ends_with('\n') || (!is_plain_ascii && text.contains(is_unusual)) {
        return None;
    }
    let mut reader = Reader { rest: text, line: None, json: Vec::with_capacity(text.len()) };
    reader.advance();
    reader.item(0, 0)?;
    if reader.line.is_none() { Some(reader.json) } else { None }
}

/// For tests and fuzzing: an item as the quick path reads it, if it does, and as the general parser does.
pub fn read_item_both_ways(text: &str) -> Option<[Option<Value>; 2]> {
    let decode = |json: &[u8]| serde_json::from_slice::<Value>(json).ok();
    let quick = decode(&item_to_json(text)?).map(|item| json!([[item]]));
    let general = Node::parse_all(text, 1).ok();
    Some([quick, general.and_then(|documents| documents.iter().map(|tree| decode(&tree.to_json())).collect())])
}

struct Reader<'a> {
    /// The current line's indentation and text, and what comes after it.
    line: Option<(usize, &'a str)>,
    rest: &'a str,
    json: Vec<u8>,
}

impl<'a> Reader<'a> {
    fn advance(&mut self) {
        self.line = memchr::memchr(b'\n', self.rest.as_bytes()).map(|end| {
            let (line, rest) = self.rest.split_at(end);
            self.rest = &rest[1..];
            let indent = line.bytes().take_while(|byte| *byte == b' ').count();
            (indent, &line[indent..])
        });
    }

    /// The current line, if it has this indentation.
    fn line_at(&self, indent: usize) -> Option<&'a str> {
        let (found, text) = self.line?;
        if found == indent { Some(text) } else { None }
    }

    fn item(&mut self, indent: usize, depth: usize) -> Option<()> {
        let text = self.line_at(indent)?.strip_prefix("- ")?;
        if split_key(text).is_none() {
            return self.scalar(text, indent);
        }
        self.line = Some((indent + 2, text));
        self.map(indent + 2, depth + 1)
    }

    fn list(&mut self, indent: usize, depth: usize) -> Option<()> {
        let mut opening = b'[';
        while self.line_at(indent).is_some_and(|text| text.starts_with("- ")) {
            self.json.push(std::mem::replace(&mut opening, b','));
            self.item(indent, depth + 1)?;
        }
        self.json.push(b']');
        Some(())
    }

    fn map(&mut self, indent: usize, depth: usize) -> Option<()> {
        if depth >= MAX_DEPTH / 2 {
            return None;
        }
        let mut opening = b'{';
        while let Some(text) = self.line_at(indent) {
            let (key, value) = split_key(text)?;
            self.json.push(std::mem::replace(&mut opening, b','));
            self.string(key);
            self.json.push(b':');
            if let Some(value) = value {
                self.scalar(value, indent)?;
                continue;
            }
            self.advance();
            match self.line? {
                (inner, text) if inner >= indent && text.starts_with("- ") => self.list(inner, depth + 1)?,
                (inner, _) if inner > indent => self.map(inner, depth + 1)?,
                _ => return None,
            }
        }
        self.json.push(b'}');
        Some(())
    }

    /// A value that starts on the current line, in a collection with this indentation.
    fn scalar(&mut self, text: &'a str, indent: usize) -> Option<()> {
        self.advance();
        match text.as_bytes() {
            b"{}" | b"[]" => self.json.extend(text.as_bytes()),
            b"|" | b"|-" => self.literal(indent, text == "|")?,
            [b'"', inner @ .., b'"'] if !inner.contains(&b'"') && !inner.contains(&b'\\') => {
                self.json.extend(text.as_bytes());
            }
            [b'\'', inner @ .., b'\''] if !inner.contains(&b'\'') => self.string(&text[1..text.len() - 1]),
            _ if !is_plain(text) => return None,
            _ if self.line.is_some_and(|(inner, _)| inner > indent) => {
                // kubectl folds long sentences.
                let mut whole = text.to_owned();
                while let Some((inner, more)) = self.line
                    && inner > indent
                {
                    if !is_plain(more) {
                        return None;
                    }
                    whole.extend([" ", more]);
                    self.advance();
                }
                self.string(&whole);
            }
            _ if is_surely_text(text) => self.string(text),
            _ => serde_json::to_writer(&mut self.json, &resolve_plain(text)).ok()?,
        }
        Some(())
    }

    fn literal(&mut self, indent: usize, keeps_line_break: bool) -> Option<()> {
        let (margin, _) = self.line?;
        if margin <= indent {
            return None;
        }
        let mut whole = String::new();
        while let Some((inner, text)) = self.line {
            if text.is_empty() {
                return None;
            }
            if inner < margin {
                break;
            }
            whole.extend([&" ".repeat(inner - margin), text, "\n"]);
            self.advance();
        }
        self.string(if keeps_line_break { &whole } else { whole.strip_suffix('\n')? });
        Some(())
    }

    /// Control characters have been ruled out, but for line breaks.
    fn string(&mut self, text: &str) {
        if memchr::memchr3(b'"', b'\\', b'\n', text.as_bytes()).is_some() {
            self.json.extend(Value::from(text).to_string().bytes());
        } else {
            self.json.push(b'"');
            self.json.extend_from_slice(text.as_bytes());
            self.json.push(b'"');
        }
    }
}

/// A line's key, if that is a plain string, and the value on the same line.
fn split_key(text: &str) -> Option<(&str, Option<&str>)> {
    let bytes = text.as_bytes();
    let colon = memchr::memchr_iter(b':', bytes).find(|colon| bytes.get(colon + 1).is_none_or(|next| *next == b' '))?;
    let key = &text[..colon];
    if !is_plain(key) || key.len() >= MAX_KEY_BYTES || key == "<<" {
        return None;
    }
    if !is_surely_text(key) && !resolve_plain(key).is_string() {
        return None;
    }
    Some((key, text.get(colon + 2..)))
}

/// Whether all of a text is one unquoted scalar.
fn is_plain(text: &str) -> bool {
    let bytes = text.as_bytes();
    let starts_well = match bytes {
        [] | [b'-'] | [b'-', b' ', ..] => false,
        [first, ..] => !matches!(
            first,
            b' ' | b'?'
                | b':'
                | b','
                | b'['
                | b']'
                | b'{'
                | b'}'
                | b'#'
                | b'&'
                | b'*'
                | b'!'
                | b'|'
                | b'>'
                | b'\''
                | b'"'
                | b'%'
                | b'@'
                | b'`'
        ),
    };
    let breaks = |space: usize| bytes[space - 1] == b':' || bytes.get(space + 1).is_none_or(|next| *next == b'#');
    starts_well && !text.ends_with(':') && !memchr::memchr_iter(b' ', bytes).any(breaks)
}

/// Whether a plain scalar can be no number, boolean or null.
fn is_surely_text(text: &str) -> bool {
    match text.as_bytes() {
        [b'0'..=b'9' | b'+' | b'-' | b'.' | b'~', ..] => false,
        [b'y' | b'Y' | b'n' | b'N' | b'o' | b'O' | b't' | b'T' | b'f' | b'F', ..] => {
            text.len() > "false".len() || matches!(text, "name" | "type")
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::*;

    const VALID: &str = "- kind: Pod\n  metadata:\n    note: |\n      a: b\n        c\n    labels:\n      n1: \"1\"\n      b: 'x: y'\n  list:\n  - a: 0644\n    b:\n      - --flag=a:b\n      - {}\n  - long text\n    folded\n  last: yes\n";

    /// Mostly valid text is the hard case, so a valid item is damaged here and there.
    #[test]
    fn whatever_it_reads_the_general_parser_reads_alike() {
        let piece = prop_oneof![
            "[ \n:#'\"|>&*!?,.~\\\\\t\\[\\]{}a1é-]{0,3}",
            "(: |- |\n  |\n    |on|<<|null|1e3|\\|-| #|---|\u{85})"
        ];
        let damage = prop::collection::vec((0..VALID.len(), 0..4_usize, piece), 0..3);
        let config =
            Config { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let read = std::cell::Cell::new(0);
        let compare = |damage: Vec<(usize, usize, String)>| {
            let mut text = VALID.to_owned();
            for (start, length, piece) in damage {
                text.replace_range(text.floor_char_boundary(start)..text.floor_char_boundary(start + length), &piece);
            }
            let Some([quick, general]) = read_item_both_ways(&text) else { return Ok(()) };
            prop_assert!(quick.is_some() && quick == general, "{text}\n{quick:?}\n{general:?}");
            read.set(read.get() + 1);
            Ok(())
        };
        TestRunner::new(config).run(&damage, compare).unwrap();
        assert!(read.get() > 8000, "{}", read.get());
    }
}
