//! Cuts JSON into documents and list items. It only counts brackets: the pieces are checked when they are decoded.

use std::io::{BufRead, Cursor, Read};

use super::extent::{Extent, copy_unindented};
use super::yaml;
use crate::documents::Documents;
use crate::error::{ReadError, quote};
use crate::limits;
use crate::piece::Piece;
use crate::tool_output::{MAX_LINE_BYTES, ToolOutput};

/// JSON documents between `---` lines are YAML, and so is what `kubectl get -o yaml` has appended.
const YAML_STARTS: [&[u8]; 3] = [b"-", b"#", b"apiVersion: "];

/// Reads values until the input ends. `first_line` is the line on which `reader` stands.
pub(super) fn read(
    reader: impl BufRead,
    first_line: usize,
    documents: &mut Documents<'_>,
    tool_output: &mut ToolOutput,
) -> Result<(), ReadError> {
    let mut scanner = Scanner { reader, line: first_line };
    while let Some(byte) = scanner.peek()? {
        match byte {
            b'{' => scanner.document(documents)?,
            b'[' => {
                documents.begin_items(b"{}");
                scanner.items(documents)?;
                documents.end_array()?;
            }
            b'}' | b']' | b',' | b'"' => return Err(scanner.unexpected(byte, "the start of another object")),
            _ => {
                let mut text = Vec::new();
                scanner.reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut text)?;
                if YAML_STARTS.iter().any(|start| text.starts_with(start)) {
                    return yaml::read(Cursor::new(text).chain(scanner.reader), scanner.line, documents, tool_output);
                }
                let Some(lines) = tool_output.take(&text, scanner.line, &mut scanner.reader)? else {
                    let text = quote(&String::from_utf8_lossy(&text));
                    return Err(ReadError::StrayText { line: scanner.line, text });
                };
                scanner.line += lines;
            }
        }
    }
    Ok(())
}

struct Scanner<R> {
    reader: R,
    line: usize,
}

impl<R: BufRead> Scanner<R> {
    /// Reads a top-level object, streaming its `items` and keeping the rest.
    fn document(&mut self, documents: &mut Documents<'_>) -> Result<(), ReadError> {
        let mut rest = Piece::json(self.line);
        let mut rest_line = self.line;
        rest.json.push(self.expect(b"{")?);
        let mut has_items = false;
        let mut more = self.peek()? != Some(b'}');
        while more {
            if let Some(byte) = self.peek()?
                && byte != b'"'
            {
                return Err(self.unexpected(byte, "a quoted key"));
            }
            // Keeping each field on its line keeps the lines of errors true.
            if !has_items {
                rest.json.extend(std::iter::repeat_n(b'\n', self.line - rest_line));
            }
            let key_start = rest.json.len();
            self.value(&mut rest)?;
            let is_items = rest.json[key_start..] == *b"\"items\"";
            rest_line = self.line;
            rest.json.push(self.expect(b":")?);
            let next = self.peek()?;
            if is_items && next == Some(b'[') {
                has_items = true;
                rest.json.extend(b"[]");
                documents.begin_items(&[&rest.json[..], b"}"].concat());
                self.items(documents)?;
            } else {
                rest.json.extend(std::iter::repeat_n(b'\n', self.line - rest_line));
                self.value(&mut rest)?;
            }
            rest_line = self.line;
            more = self.peek()? != Some(b'}');
            if more {
                rest.json.push(self.expect(b",}")?);
            }
        }
        rest.json.push(self.expect(b"}")?);
        documents.end_document(&rest, self.line)
    }

    fn items(&mut self, documents: &mut Documents<'_>) -> Result<(), ReadError> {
        self.expect(b"[")?;
        if self.peek()? == Some(b']') {
            return self.expect(b"]").map(drop);
        }
        // Neighbours are of about one size, so an item seldom has to grow.
        let mut size = 0;
        loop {
            self.peek()?;
            let mut item = Piece::json(self.line);
            item.json.reserve(size + size / 4);
            self.value(&mut item)?;
            size = item.json.len();
            documents.add_item(item)?;
            match self.expect(b",]") {
                Ok(b']') => return Ok(()),
                Ok(_) => {}
                Err(error) => {
                    // An item that lost a bracket ends in the wrong place, and its own error is the better one.
                    documents.check_syntax()?;
                    return Err(error);
                }
            }
        }
    }

    /// Appends the value that starts here to a piece.
    fn value(&mut self, piece: &mut Piece) -> Result<(), ReadError> {
        let mut extent = Extent::default();
        loop {
            let buffer = self.reader.fill_buf()?;
            if buffer.is_empty() {
                return Err(piece.syntax_error().unwrap_or_else(|| self.cut_off()));
            }
            let end = extent.find_end(buffer);
            let length = end.unwrap_or(buffer.len());
            self.line += copy_unindented(&buffer[..length], &mut piece.json);
            limits::check_size(piece.json.len(), piece.line)?;
            self.reader.consume(length);
            if end.is_some() {
                return Ok(());
            }
        }
    }

    /// The next byte that is not white space, left unread.
    fn peek(&mut self) -> Result<Option<u8>, ReadError> {
        while let Some(&byte) = self.reader.fill_buf()?.first() {
            if !byte.is_ascii_whitespace() {
                return Ok(Some(byte));
            }
            self.line += usize::from(byte == b'\n');
            self.reader.consume(1);
        }
        Ok(None)
    }

    fn expect(&mut self, allowed: &[u8]) -> Result<u8, ReadError> {
        let byte = self.peek()?.ok_or_else(|| self.cut_off())?;
        if !allowed.contains(&byte) {
            let wanted: Vec<_> = allowed.iter().map(|byte| format!("`{}`", char::from(*byte))).collect();
            return Err(self.unexpected(byte, &wanted.join(" or ")));
        }
        self.reader.consume(1);
        Ok(byte)
    }

    fn unexpected(&self, byte: u8, wanted: &str) -> ReadError {
        ReadError::invalid(self.line, format!("invalid JSON: expected {wanted}, found `{}`", byte.escape_ascii()))
    }

    fn cut_off(&self) -> ReadError {
        ReadError::CutOff { line: self.line, cause: "the JSON ends before its brackets close" }
    }
}
