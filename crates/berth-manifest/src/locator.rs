//! Finds the line on which a field of an object is written.

use std::{collections::HashMap, ops::Range};

use berth_model::{Field, ObjectRef};

use crate::outline::Outline;

/// How much of a long line is kept on either side of a field's start.
const EXCERPT_REACH: usize = 400;

pub(crate) struct Locator {
    text: String,
    line_starts: Vec<usize>,
    documents: Vec<Outline>,
    /// By name, the document and the place in it of each object.
    named: HashMap<String, Vec<(usize, Field)>>,
}

/// A line, and a field's bytes in it.
pub(crate) struct Excerpt {
    pub line: usize,
    pub text: String,
    pub range: Range<usize>,
}

impl Locator {
    pub fn new(text: String) -> Option<Self> {
        let documents = Outline::documents(&text)?;
        let mut named: HashMap<String, Vec<_>> = HashMap::new();
        for (index, document) in documents.iter().enumerate() {
            for (name, field) in document.objects() {
                named.entry(name.into()).or_default().push((index, field));
            }
        }
        let mut line_starts = vec![0];
        line_starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1));
        Some(Self { text, line_starts, documents, named })
    }

    /// The field, or the nearest thing around it that is written, or else the object's name.
    pub fn nearest(&self, object: &ObjectRef, field: &Field) -> Option<Excerpt> {
        let root = self.root_of(object)?;
        let entry = root.trail(field).pop().or_else(|| root.trail(&Field::new("metadata.name")).pop())?;
        self.excerpt(entry.range())
    }

    /// The field, if it is itself written.
    pub fn exact(&self, object: &ObjectRef, field: &Field) -> Option<Excerpt> {
        self.root_of(object)?.get(field)?;
        self.nearest(object, field)
    }

    /// Of two objects with one identity, the last counts.
    fn root_of(&self, object: &ObjectRef) -> Option<&Outline> {
        let namesakes = self.named.get(object.name.as_str())?.iter().rev();
        namesakes.filter_map(|(index, field)| self.documents[*index].get(field)).find(|root| root.could_be(object))
    }

    fn excerpt(&self, range: Range<usize>) -> Option<Excerpt> {
        let line = self.line_starts.partition_point(|start| *start <= range.start);
        let earliest = self.text.floor_char_boundary(range.start.saturating_sub(EXCERPT_REACH));
        let start = earliest.max(self.line_starts[line - 1]);
        let end = self.text.floor_char_boundary(range.start + EXCERPT_REACH);
        let text = self.text.get(start..end)?.lines().next()?.trim_end();
        let in_text = |offset: usize| (offset - start).min(text.len());
        Some(Excerpt { line, text: text.into(), range: in_text(range.start)..in_text(range.end) })
    }
}
