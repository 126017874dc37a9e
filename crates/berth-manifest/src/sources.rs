//! Which input each object came from, and where in it a field is.

use std::{
    collections::HashMap,
    fs::File,
    io::Read,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use berth_model::{Field, Object, ObjectRef};

use crate::{encoding, outline::Outline};

/// In a larger input, which can only be a dump, a field is placed on its object's first line.
pub(crate) const MAX_OUTLINED_BYTES: usize = 16 << 20;
/// How much of a long line is kept on either side of a field's start.
const EXCERPT_REACH: usize = 400;

/// The inputs that were read.
#[derive(Default)]
pub struct Sources {
    pub(crate) inputs: Vec<Arc<Input>>,
    origins: HashMap<ObjectRef, Origin>,
    /// The first input of the folder that is being read.
    folder: Option<usize>,
    /// By its real path, the path by which each file was first reached.
    first_paths: HashMap<PathBuf, PathBuf>,
}

pub(crate) struct Input {
    pub path: PathBuf,
    /// The same for every link to one file.
    first_path: PathBuf,
    /// The first input of the folder in which it was found, unless it was named.
    pub folder: Option<usize>,
    /// The bytes of a pipe, which cannot be read again.
    kept: Option<Vec<u8>>,
    pub sightings: Vec<Sighting>,
}

#[derive(Clone, Copy)]
struct Origin {
    input: usize,
    line: usize,
}

/// An object as a reader met it.
pub(crate) struct Sighting {
    pub object: Object,
    pub line: usize,
}

/// Where a field is written.
#[derive(Clone, Debug)]
pub struct Place {
    /// The file, or `<stdin>`.
    pub path: PathBuf,
    /// Counted from 1.
    pub line: usize,
    /// The line's text, and the field's bytes in it.
    pub excerpt: Option<(String, Range<usize>)>,
}

impl Sources {
    pub(crate) fn record(&mut self, path: &Path, kept: Option<Vec<u8>>, sightings: Vec<Sighting>) {
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        let first_path = self.first_paths.entry(real).or_insert_with(|| path.into()).clone();
        self.add(Arc::new(Input { path: path.into(), first_path, folder: self.folder, kept, sightings }));
    }

    pub(crate) fn add(&mut self, input: Arc<Input>) {
        for Sighting { object, line } in &input.sightings {
            self.origins.insert(object.reference(), Origin { input: self.inputs.len(), line: *line });
        }
        self.inputs.push(input);
    }

    pub(crate) fn enter_folder(&mut self, is_inside: bool) {
        self.folder = is_inside.then_some(self.inputs.len());
    }

    /// The input that an object came from, and whether that is a file that can be read again.
    pub fn path_of(&self, object: &ObjectRef) -> Option<(&Path, bool)> {
        let input = &self.inputs[self.origins.get(object)?.input];
        Some((&input.first_path, input.kept.is_none()))
    }

    /// The place of each field, or of the nearest thing around it that is written. Each input is parsed once.
    pub fn locate(&self, fields: &[(&ObjectRef, &Field)]) -> Vec<Option<Place>> {
        let mut wanted: Vec<_> = (fields.iter().enumerate())
            .filter_map(|(position, (object, _))| Some((*self.origins.get(object)?, position)))
            .collect();
        wanted.sort_by_key(|(origin, _)| origin.input);
        let mut places = vec![None; fields.len()];
        for group in wanted.chunk_by(|a, b| a.0.input == b.0.input) {
            let input = &self.inputs[group[0].0.input];
            let page = input.text().and_then(Page::new);
            for (origin, position) in group {
                let (object, field) = fields[*position];
                let found = page.as_ref().and_then(|page| page.locate(object, field));
                let (line, excerpt) = found.map_or((origin.line, None), |(line, excerpt)| (line, Some(excerpt)));
                places[*position] = Some(Place { path: input.path.clone(), line, excerpt });
            }
        }
        places
    }
}

impl Input {
    fn text(&self) -> Option<String> {
        let source: Box<dyn Read> = match &self.kept {
            Some(bytes) => Box::new(bytes.as_slice()),
            None => Box::new(File::open(&self.path).ok()?),
        };
        let mut text = String::new();
        encoding::open(source).ok()?.0.take(MAX_OUTLINED_BYTES as u64).read_to_string(&mut text).ok()?;
        (text.len() < MAX_OUTLINED_BYTES).then_some(text)
    }
}

struct Page {
    text: String,
    line_starts: Vec<usize>,
    documents: Vec<Outline>,
    /// By name, the document and the place in it of each object.
    named: HashMap<String, Vec<(usize, Field)>>,
}

impl Page {
    fn new(text: String) -> Option<Self> {
        let line_starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1));
        let (documents, mut named) = (Outline::documents(&text)?, HashMap::<_, Vec<_>>::new());
        for (index, document) in documents.iter().enumerate() {
            document
                .objects()
                .into_iter()
                .for_each(|(name, field)| named.entry(name.into()).or_default().push((index, field)));
        }
        Some(Self { documents, named, line_starts: line_starts.collect(), text })
    }

    fn locate(&self, object: &ObjectRef, field: &Field) -> Option<(usize, (String, Range<usize>))> {
        let namesakes = self.named.get(object.name.as_str())?.iter().rev();
        let root = namesakes
            .filter_map(|(index, field)| self.documents[*index].get(field))
            .find(|root| root.could_be(object))?;
        let name = || root.trail(&Field::new("metadata.name")).pop();
        let range = root.trail(field).pop().or_else(name)?.range();
        let line = self.line_starts.partition_point(|start| *start <= range.start);
        let start =
            self.text.floor_char_boundary(range.start.saturating_sub(EXCERPT_REACH)).max(self.line_starts[line - 1]);
        let end = self.text.floor_char_boundary(range.start + EXCERPT_REACH);
        let text = self.text.get(start..end)?.lines().next()?.trim_end();
        Some((line, (text.into(), (range.start - start).min(text.len())..(range.end - start).min(text.len()))))
    }
}
