//! Cuts YAML into documents and list items, so that only one item is a tree at a time.

use std::io::{self, BufRead, Read};

use granit_parser::{ErrorKind, Event, ParseResult, Parser};

use super::tree::{Content, Key, Mapping, Node, TreeBuilder};
use crate::{
    ReadError,
    documents::Documents,
    limits::{MAX_OBJECT_BYTES, check_size},
    piece::Piece,
};

/// Reads documents until the input ends. `first_line` is the line on which `reader` stands.
pub(crate) fn read(reader: impl BufRead, first_line: usize, documents: &mut Documents<'_>) -> Result<(), ReadError> {
    let mut characters =
        Characters { reader, text: String::new(), position: 0, line: first_line, failure: None, odd_space: None };
    let result =
        read_documents(TreeBuilder::new(Parser::new_from_fallible_iter(&mut characters), first_line), documents);
    match (characters.failure, result, characters.odd_space) {
        (Some(failure), ..) => Err(failure),
        // The parser stumbles on the line after it.
        (None, Err(error), Some(line)) if error.line().is_some_and(|own| own.abs_diff(line) <= 1) => Err(
            ReadError::invalid(line, "invalid YAML: a no-break space, as copied from a web page, stands for a space"),
        ),
        (None, result, _) => result,
    }
}

fn read_documents<'a>(
    mut builder: TreeBuilder<impl Iterator<Item = ParseResult<'a>>>,
    documents: &mut Documents<'_>,
) -> Result<(), ReadError> {
    while let Some(start) = builder.next_document()? {
        let root = match start {
            (Event::MappingStart { .. }, line) => read_root(&mut builder, line, documents)?,
            other => builder.node(other, 0)?,
        };
        // Helm leaves an empty document for each template that renders nothing.
        if !root.is_null() {
            documents.end_document(&Piece::yaml(root), builder.line)?;
        }
    }
    Ok(())
}

/// Reads a top-level map, streaming its `items` and keeping the rest.
fn read_root<'a>(
    builder: &mut TreeBuilder<impl Iterator<Item = ParseResult<'a>>>,
    line: usize,
    documents: &mut Documents<'_>,
) -> Result<Node, ReadError> {
    let mut rest = Mapping::new();
    while let Some(start) = builder.next_child()? {
        match (builder.key(start, 1)?, builder.next()?) {
            (Key::Named(key), (Event::SequenceStart { anchor_id: 0, .. }, _)) if key == "items" => {
                documents.begin_items(&Node { line, content: Content::Mapping(rest.clone()) }.to_json());
                while let Some(item) = builder.next_child()? {
                    builder.values = 0;
                    documents.add_item(Piece::yaml(builder.node(item, 2)?))?;
                }
            }
            (key, value) => key.put(builder.node(value, 1)?, &mut rest)?,
        }
    }
    Ok(Node { line, content: Content::Mapping(rest) })
}

/// A reader's characters. A failure is kept here, since the parser would only blur it.
struct Characters<R> {
    reader: R,
    text: String,
    position: usize,
    line: usize,
    failure: Option<ReadError>,
    /// The last line with a no-break space in its indentation or after a colon.
    odd_space: Option<usize>,
}

impl<R: BufRead> Iterator for Characters<R> {
    type Item = Result<char, ErrorKind>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.position == self.text.len() {
            self.text.clear();
            self.position = 0;
            let read = self.reader.by_ref().take(MAX_OBJECT_BYTES as u64 + 1).read_line(&mut self.text);
            let read = read.map_err(|error| match error.kind() {
                io::ErrorKind::InvalidData => ReadError::invalid(self.line, "the text is neither UTF-8 nor UTF-16"),
                _ => error.into(),
            });
            if let Err(error) = read.and_then(|length| check_size(length, self.line)) {
                self.failure = Some(error);
                return Some(Err(ErrorKind::InputDecoding { message: String::new() }));
            }
            if !self.text.is_ascii()
                && (self.text.contains(":\u{a0}") || self.text.trim_start_matches(' ').starts_with('\u{a0}'))
            {
                self.odd_space = Some(self.line);
            }
            self.line += 1;
        }
        let character = self.text.get(self.position..)?.chars().next()?;
        self.position += character.len_utf8();
        Some(Ok(character))
    }
}
