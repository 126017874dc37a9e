//! Finds the line on which a field of an object is written.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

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

/// Where a field is written.
#[derive(Clone, Debug)]
pub struct Place {
    /// The file, or `<stdin>`.
    pub path: PathBuf,
    /// Counted from 1. Rendered input may tell only the file.
    pub line: Option<usize>,
    /// The line's text, and the field's bytes in it.
    pub excerpt: Option<(String, Range<usize>)>,
}

impl Place {
    pub(crate) fn file(path: &Path) -> Self {
        Self { path: path.into(), line: None, excerpt: None }
    }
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

    /// The field, or the nearest thing around it that is written, or else the object's name. `path` is the text's.
    pub fn nearest(&self, path: &Path, object: &ObjectRef, field: &Field) -> Option<Place> {
        let root = self.root_of(object)?;
        let entry = root.trail(field).pop().or_else(|| root.trail(&Field::new("metadata.name")).pop())?;
        self.place(path, entry.range())
    }

    /// The field, if it is itself written.
    pub fn exact(&self, path: &Path, object: &ObjectRef, field: &Field) -> Option<Place> {
        self.root_of(object)?.get(field)?;
        self.nearest(path, object, field)
    }

    /// The field's value, if that is one word or number.
    pub fn scalar(&self, object: &ObjectRef, field: &Field) -> Option<&str> {
        self.root_of(object)?.get(field)?.scalar()
    }

    /// The comments and empty lines above the object, the nearest first.
    pub fn comments_before(&self, object: &ObjectRef) -> impl Iterator<Item = &str> {
        let before = self.root_of(object).and_then(|root| self.text.get(..root.range.start)).unwrap_or_default();
        before.lines().rev().map(str::trim).take_while(|line| line.is_empty() || line.starts_with('#'))
    }

    /// What this text calls an object to which kustomize has given a prefix, a suffix or a namespace.
    pub fn before_renaming(&self, object: &ObjectRef, rendered: &Self) -> Option<ObjectRef> {
        let mut originals = Vec::new();
        for (name, places) in self.named.iter().filter(|(name, _)| object.name.contains(name.as_str())) {
            for root in places.iter().filter_map(|(index, field)| self.documents[*index].get(field)) {
                let namespace = root.text_at("metadata.namespace").unwrap_or(&object.namespace);
                let original = ObjectRef { kind: object.kind, namespace: namespace.into(), name: name.into() };
                if root.could_be(&original) {
                    originals.push(original);
                }
            }
        }
        // `prod-web` may come from `web` or from itself. The true renaming also explains the text's other objects.
        let explained = |original: &ObjectRef| {
            let (prefix, suffix) = object.name.split_once(original.name.as_str()).unwrap_or_default();
            self.named.keys().filter(|name| rendered.named.contains_key(&format!("{prefix}{name}{suffix}"))).count()
        };
        originals.sort();
        originals
            .into_iter()
            .max_by_key(|original| (explained(original), original.name.len(), original.namespace == object.namespace))
    }

    /// Of two objects with one identity, the last counts.
    fn root_of(&self, object: &ObjectRef) -> Option<&Outline> {
        let namesakes = self.named.get(object.name.as_str())?.iter().rev();
        namesakes.filter_map(|(index, field)| self.documents[*index].get(field)).find(|root| root.could_be(object))
    }

    fn place(&self, path: &Path, range: Range<usize>) -> Option<Place> {
        let line = self.line_starts.partition_point(|start| *start <= range.start);
        let earliest = self.text.floor_char_boundary(range.start.saturating_sub(EXCERPT_REACH));
        let start = earliest.max(self.line_starts[line - 1]);
        let end = self.text.floor_char_boundary(range.start + EXCERPT_REACH);
        let text = self.text.get(start..end)?.lines().next()?.trim_end();
        let in_text = |offset: usize| (offset - start).min(text.len());
        let excerpt = (text.into(), in_text(range.start)..in_text(range.end));
        Some(Place { path: path.into(), line: Some(line), excerpt: Some(excerpt) })
    }
}
