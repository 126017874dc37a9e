//! Cuts YAML into documents and list items, so that only one item is a tree at a time.

use std::io::{BufRead, Read};
use std::mem;

use berth_model::Kind;
use granit_parser::{ErrorKind, Event, ParseResult, Parser};

use crate::documents::Documents;
use crate::error::{ReadError, quote};
use crate::limits::{MAX_OBJECT_BYTES, check_size};
use crate::piece::Piece;
use crate::tool_output::ToolOutput;
use crate::yaml::{Content, Key, Mapping, Node, Suspects, TreeBuilder};

/// Reads documents until the input ends. `first_line` is the line on which `reader` stands.
pub(super) fn read(
    reader: impl BufRead,
    first_line: usize,
    documents: &mut Documents<'_>,
    tool_output: &mut ToolOutput,
) -> Result<(), ReadError> {
    let mut characters = Characters {
        reader,
        text: String::new(),
        position: 0,
        line: first_line,
        blank_lines: 0,
        tool_output,
        suspects: Suspects::default(),
        failure: None,
    };
    let builder = TreeBuilder::new(Parser::new_from_fallible_iter(&mut characters), first_line);
    let result = read_documents(builder, documents);
    if let Some(failure) = characters.failure {
        return Err(failure);
    }
    if let Err(error) = result {
        return Err(characters.suspects.explain(error));
    }
    // Text alone between two `---` lines is valid YAML. It is stray only in a file that has objects.
    if documents.tally.objects > 0
        && let Some(stray) = documents.tally.stray.take()
    {
        return Err(characters.suspects.explain(stray));
    }
    Ok(())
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
    let mut root = Root::new(line);
    while let Some(start) = builder.next_child()? {
        let key_line = start.1;
        let key = builder.key(start, 1)?;
        if let Key::Named(name) = &key {
            // `kubectl get >> file` writes no `---`. Such a file is not meant to be applied, so it can be read.
            if (name == "apiVersion" || name == "kind") && root.entries.contains_key(name) && root.is_capture() {
                let whole = mem::replace(&mut root, Root::new(key_line));
                documents.end_document(&Piece::yaml(whole.finish()?), key_line)?;
                builder.values = 0;
            }
            root.note_key(name, key_line);
        }
        match (key, builder.next()?) {
            (Key::Named(key), (Event::SequenceStart { anchor_id: 0, .. }, _)) if key == "items" => {
                let header = Node { line: root.line, content: Content::Mapping(root.entries.clone()) };
                documents.begin_items(&header.to_json());
                while let Some(item) = builder.next_child()? {
                    builder.values = 0;
                    documents.add_item(Piece::yaml(builder.node(item, 2)?))?;
                }
            }
            (key, value) => key.put(builder.node(value, 1)?, &mut root.entries)?,
        }
    }
    root.finish()
}

/// A document's top-level map, while it is read.
struct Root {
    line: usize,
    entries: Mapping,
    /// The keys that came again, each with the line of its second use.
    repeated: Vec<(&'static str, usize)>,
    has_items: bool,
    /// The first key with a space, which is rather a sentence that has a colon.
    sentence: Option<(String, usize)>,
}

impl Root {
    fn new(line: usize) -> Self {
        Self { line, entries: Mapping::new(), repeated: vec![], has_items: false, sentence: None }
    }

    fn note_key(&mut self, name: &str, line: usize) {
        self.has_items |= name == "items";
        if name.contains(' ') {
            self.sentence.get_or_insert_with(|| (name.to_owned(), line));
        }
        for key in ["apiVersion", "kind", "metadata"] {
            if name == key && self.entries.contains_key(key) && !self.is_repeated(key) {
                self.repeated.push((key, line));
            }
        }
    }

    fn is_repeated(&self, key: &str) -> bool {
        self.repeated.iter().any(|(repeated, _)| *repeated == key)
    }

    fn text(&self, key: &str) -> &str {
        self.entries.get(key).and_then(Node::as_str).unwrap_or_default()
    }

    fn is_list(&self) -> bool {
        self.has_items && self.text("kind").ends_with("List")
    }

    /// Whether it is, so far, a whole list or an object from a cluster.
    fn is_capture(&self) -> bool {
        let uid = self.entries.get("metadata").and_then(|metadata| metadata.get("uid"));
        self.repeated.is_empty() && (self.is_list() || uid.is_some())
    }

    fn finish(self) -> Result<Node, ReadError> {
        // One repeated key is a slip, and the last wins. With these, an earlier object would be lost.
        if self.is_repeated("kind")
            && (self.is_repeated("metadata") || self.has_items)
            && self.entries.contains_key("apiVersion")
            && let Some((_, line)) = self.repeated.first()
        {
            return Err(ReadError::Joined { line: *line });
        }
        if let Some((key, line)) = &self.sentence
            && (self.is_list() || Kind::of(self.text("apiVersion"), self.text("kind")).is_some())
        {
            return Err(ReadError::StrayText { line: *line, text: quote(&format!("{key}: {}", self.text(key))) });
        }
        Ok(Node { line: self.line, content: Content::Mapping(self.entries) })
    }
}

/// A reader's characters, with blank lines in place of tools' messages.
struct Characters<'a, R> {
    reader: R,
    text: String,
    position: usize,
    /// The number of the next line to be read.
    line: usize,
    /// How many are still to be given before that.
    blank_lines: usize,
    tool_output: &'a mut ToolOutput,
    suspects: Suspects,
    /// It is kept here, since the parser would only blur it.
    failure: Option<ReadError>,
}

impl<R: BufRead> Characters<'_, R> {
    fn read_line(&mut self) -> Result<(), ReadError> {
        let mut bytes = mem::take(&mut self.text).into_bytes();
        bytes.clear();
        self.position = 0;
        self.reader.by_ref().take(MAX_OBJECT_BYTES as u64 + 1).read_until(b'\n', &mut bytes)?;
        check_size(bytes.len(), self.line)?;
        if let Some(lines) = self.tool_output.take(&bytes, self.line, &mut self.reader)? {
            self.blank_lines = lines;
            self.line += lines;
            return Ok(());
        }
        self.text = String::from_utf8(bytes)
            .map_err(|_| ReadError::invalid(self.line, "the text is neither UTF-8 nor UTF-16"))?;
        self.suspects.look_at(&self.text, self.line);
        self.line += 1;
        Ok(())
    }
}

impl<R: BufRead> Iterator for Characters<'_, R> {
    type Item = Result<char, ErrorKind>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.position == self.text.len() {
            if self.blank_lines == 0
                && let Err(error) = self.read_line()
            {
                self.failure = Some(error);
                return Some(Err(ErrorKind::InputDecoding { message: String::new() }));
            }
            if self.blank_lines > 0 {
                self.blank_lines -= 1;
                return Some(Ok('\n'));
            }
        }
        let character = self.text.get(self.position..)?.chars().next()?;
        self.position += character.len_utf8();
        Some(Ok(character))
    }
}
