//! Where each value of a YAML or JSON text is written.

use std::ops::Range;

use berth_model::{Field, Kind, ObjectRef, PathStep};
use granit_parser::{Event, ParseResult, Parser, ScalarStyle, StructureStyle};
use serde::de::IgnoredAny;

use crate::yaml::MAX_DEPTH;

/// A value and its bytes.
pub(crate) struct Outline {
    pub range: Range<usize>,
    pub has_anchor: bool,
    pub shape: Shape,
}

pub(crate) enum Shape {
    Scalar(String, Quoting),
    Alias,
    Collection { is_map: bool, is_flow: bool, entries: Vec<Entry> },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quoting {
    Plain,
    Single,
    Double,
    Block,
}

/// A map's entry, or without a key, a list's item.
pub(crate) struct Entry {
    pub key: Option<Outline>,
    pub value: Outline,
}

impl Entry {
    pub fn range(&self) -> Range<usize> {
        self.key.as_ref().unwrap_or(&self.value).range.start..self.value.range.end
    }

    pub fn has_key(&self, wanted: &str) -> bool {
        self.key.as_ref().and_then(Outline::scalar) == Some(wanted)
    }
}

/// The bytes of each of a text's concatenated JSON values, or else of the whole text.
pub(crate) fn chunks(text: &str) -> Vec<Range<usize>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let mut ranges = Vec::new();
    let mut start = 0;
    while let Some(value) = values.next() {
        if value.is_err() {
            return std::iter::once(0..text.len()).collect();
        }
        ranges.push(start..values.byte_offset());
        start = values.byte_offset();
    }
    ranges
}

impl Outline {
    /// Every document of a text that is a map or a list.
    pub fn documents(text: &str) -> Option<Vec<Self>> {
        let mut documents = Vec::new();
        for chunk in chunks(text) {
            let mut reader = Reader { events: Parser::new_from_str(&text[chunk.clone()]), text, offset: chunk.start };
            loop {
                match reader.next()? {
                    (Event::StreamEnd { .. }, _) => break,
                    start if start.0.is_node() => documents.push(reader.value(start, 0)?),
                    _ => {}
                }
            }
        }
        documents.retain(|document| matches!(document.shape, Shape::Collection { .. }));
        Some(documents)
    }

    pub fn scalar(&self) -> Option<&str> {
        if let Shape::Scalar(text, _) = &self.shape { Some(text) } else { None }
    }

    pub fn entries(&self) -> &[Entry] {
        if let Shape::Collection { entries, .. } = &self.shape { entries } else { &[] }
    }

    /// The position of the entry that a step leads to. Of two equal keys, the last counts.
    pub fn position(&self, step: &PathStep) -> Option<usize> {
        match step {
            PathStep::Key(key) => self.entries().iter().rposition(|entry| entry.has_key(key)),
            PathStep::Index(index) => match self.entries().get(*index) {
                Some(Entry { key: None, .. }) => Some(*index),
                _ => None,
            },
        }
    }

    /// The entries on the way to a field, as far as they are written out.
    pub fn trail(&self, field: &Field) -> Vec<&Entry> {
        let mut trail = Vec::new();
        let mut here = self;
        for step in &field.0 {
            let Some(position) = here.position(step) else { break };
            let entry = &here.entries()[position];
            trail.push(entry);
            here = &entry.value;
        }
        trail
    }

    pub fn get(&self, field: &Field) -> Option<&Self> {
        field.0.iter().try_fold(self, |here, step| Some(&here.entries()[here.position(step)?].value))
    }

    pub fn text_at(&self, keys: &str) -> Option<&str> {
        let text = self.get(&Field::new(keys))?.scalar()?;
        if text.is_empty() { None } else { Some(text) }
    }

    /// The name and place of each object in a document, which may be a list.
    pub fn objects(&self) -> Vec<(&str, Field)> {
        let mut objects = Vec::new();
        if let Some(name) = self.text_at("metadata.name").or(self.text_at("metadata.generateName")) {
            objects.push((name, Field::default()));
        }
        let items = match self.shape {
            Shape::Collection { is_map: true, .. } => Field::new("items"),
            _ => Field::default(),
        };
        let Some(list) = self.get(&items) else { return objects };
        for (index, entry) in list.entries().iter().enumerate() {
            for (name, field) in entry.value.objects() {
                objects.push((name, items.item(index).join(&field)));
            }
        }
        objects
    }

    /// Whether an object of the right name is not of another kind or namespace.
    pub fn could_be(&self, object: &ObjectRef) -> bool {
        if let (Some(version), Some(kind)) = (self.text_at("apiVersion"), self.text_at("kind"))
            && Kind::of(version, kind) != Some(object.kind)
        {
            return false;
        }
        match self.text_at("metadata.namespace") {
            Some(namespace) if object.kind.is_namespaced() => namespace == object.namespace,
            _ => true,
        }
    }

    /// Where a document holds an object. Of two with one identity, the last counts.
    pub fn find(&self, object: &ObjectRef) -> Option<Field> {
        let namesakes = self.objects().into_iter().rev().filter(|(name, _)| *name == object.name);
        namesakes.map(|(_, field)| field).find(|field| self.get(field).is_some_and(|found| found.could_be(object)))
    }
}

struct Reader<'a, P> {
    events: P,
    text: &'a str,
    offset: usize,
}

impl<'a, P: Iterator<Item = ParseResult<'a>>> Reader<'a, P> {
    fn next(&mut self) -> Option<(Event<'a>, Range<usize>)> {
        let (event, span) = self.events.next()?.ok()?;
        let range = span.byte_range()?;
        Some((event, self.offset + range.start..self.offset + range.end))
    }

    fn value(&mut self, (event, mut range): (Event<'a>, Range<usize>), depth: usize) -> Option<Outline> {
        let shape = match &event {
            _ if depth > MAX_DEPTH => return None,
            Event::Scalar { value, style, .. } => {
                range.end = range.start + self.text.get(range.clone())?.trim_end().len();
                let quoting = match style {
                    ScalarStyle::Plain { .. } => Quoting::Plain,
                    ScalarStyle::SingleQuoted { .. } => Quoting::Single,
                    ScalarStyle::DoubleQuoted { .. } => Quoting::Double,
                    _ => Quoting::Block,
                };
                if quoting == Quoting::Block {
                    // The parser's span leaves out the header.
                    let before = self.text.get(..range.start)?.trim_end();
                    let line = before.rfind('\n').map_or(0, |end| end + 1);
                    let header = before[line..].split(" #").next()?.rfind(['|', '>']);
                    range.start = header.map_or(range.start, |header| line + header);
                }
                Shape::Scalar(value.to_string(), quoting)
            }
            Event::SequenceStart { style, .. } | Event::MappingStart { style, .. } => {
                let (is_map, is_flow) = (matches!(event, Event::MappingStart { .. }), *style == StructureStyle::Flow);
                let (entries, end) = self.entries(is_map, depth)?;
                // A block has no closing mark, and the comments after its last value are not its own.
                range.end = if is_flow { end } else { entries.last().map_or(range.end, |last| last.value.range.end) };
                Shape::Collection { is_map, is_flow, entries }
            }
            _ => Shape::Alias,
        };
        Some(Outline { range, has_anchor: event.anchor_id().is_some(), shape })
    }

    /// A collection's entries, and the end of its closing mark.
    fn entries(&mut self, is_map: bool, depth: usize) -> Option<(Vec<Entry>, usize)> {
        let mut entries = Vec::new();
        loop {
            let start = self.next()?;
            if !start.0.is_node() {
                return Some((entries, start.1.end));
            }
            let first = self.value(start, depth + 1)?;
            entries.push(if is_map {
                let start = self.next()?;
                let mut value = self.value(start, depth + 1)?;
                if matches!(&value.shape, Shape::Scalar(text, Quoting::Plain) if text.is_empty() || text == "~")
                    && self.text.get(value.range.clone()) != Some("~")
                {
                    // A missing value has no place of its own.
                    let end =
                        first.range.end + self.text.get(first.range.end..)?.find(':').map_or(0, |colon| colon + 1);
                    value.range = end..end;
                }
                Entry { key: Some(first), value }
            } else {
                Entry { key: None, value: first }
            });
        }
    }
}
