//! Which input each object came from, and where in it a field is.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use berth_model::{Field, Object, ObjectRef};

use crate::encoding;
use crate::locator::{Locator, Place};
use crate::overlay::Overlay;
use crate::tracer::Tracer;

/// In a larger input, which can only be a dump, a field is placed on its object's first line.
pub(crate) const MAX_OUTLINED_BYTES: usize = 16 << 20;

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
    /// The path that decides its environment. For the file of a kustomize base, that is under the overlay.
    pub position: PathBuf,
    /// The first input of the folder in which it was found, unless it was named.
    pub folder: Option<usize>,
    /// Whether a kustomization has brought it in from outside that folder.
    pub is_outside: bool,
    /// The line of each object that was patched, with the patch's file, in the order of their use.
    pub patches: Vec<(usize, PathBuf)>,
    /// What it was rendered from, if berth had that done.
    pub overlay: Option<Overlay>,
    /// The bytes of a pipe or of an archive's file, which cannot be read again.
    kept: Option<Arc<[u8]>>,
    pub sightings: Vec<Sighting>,
}

/// Why an object cannot be edited where it was read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Uneditable {
    /// It came from a pipe or an archive.
    #[error("{} is not a file", .0.display())]
    NotAFile(PathBuf),
    /// A kustomization refers to its file.
    #[error("{} is outside the folder that was given", .0.display())]
    Outside(PathBuf),
    /// It is written in part in this file.
    #[error("{} patches it, so berth cannot tell which file to change", .0.display())]
    Patched(PathBuf),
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

impl Sources {
    pub(crate) fn record(&mut self, mut input: Input) {
        let real = input.path.canonicalize().unwrap_or_else(|_| input.path.clone());
        input.first_path.clone_from(self.first_paths.entry(real).or_insert_with(|| input.path.clone()));
        input.folder = self.folder;
        self.add(Arc::new(input));
    }

    pub(crate) fn add(&mut self, input: Arc<Input>) {
        for Sighting { object, line } in &input.sightings {
            self.origins.insert(object.reference(), Origin { input: self.inputs.len(), line: *line });
        }
        self.inputs.push(input);
    }

    pub(crate) fn enter_folder(&mut self) {
        self.folder = Some(self.inputs.len());
    }

    pub(crate) fn leave_folder(&mut self) {
        self.folder = None;
    }

    /// The input that an object came from.
    pub fn path_of(&self, object: &ObjectRef) -> Option<&Path> {
        Some(&self.inputs[self.origins.get(object)?.input].first_path)
    }

    /// The name of the overlay that was rendered for an object.
    pub fn overlay_of(&self, object: &ObjectRef) -> Option<String> {
        Some(self.inputs[self.origins.get(object)?.input].overlay.as_ref()?.folder.display().to_string())
    }

    /// Fails if the object is from an input in which it must not be edited.
    pub fn check_editable(&self, object: &ObjectRef) -> Result<(), Uneditable> {
        let Some(origin) = self.origins.get(object) else { return Ok(()) };
        let input = &self.inputs[origin.input];
        if input.kept.is_some() {
            return Err(Uneditable::NotAFile(input.first_path.clone()));
        }
        if input.is_outside {
            return Err(Uneditable::Outside(input.path.clone()));
        }
        match input.patches_of(origin.line).next() {
            Some(patch) => Err(Uneditable::Patched(patch.into())),
            None => Ok(()),
        }
    }

    /// The place of each field, or of the nearest thing around it that is written. Each input is parsed once.
    pub fn locate(&self, fields: &[(&ObjectRef, &Field)]) -> Vec<Option<Place>> {
        let mut wanted = Vec::new();
        for (index, (object, _)) in fields.iter().enumerate() {
            if let Some(origin) = self.origins.get(object) {
                wanted.push((*origin, index));
            }
        }
        wanted.sort_by_key(|(origin, _)| origin.input);
        let (mut places, mut tracer) = (vec![None; fields.len()], Tracer::default());
        for of_input in wanted.chunk_by(|a, b| a.0.input == b.0.input) {
            let input = &self.inputs[of_input[0].0.input];
            let locator = input.text().and_then(Locator::new);
            for (origin, index) in of_input {
                let (object, field) = fields[*index];
                let in_patch = input.patches_of(origin.line).find_map(|patch| locate_in_patch(patch, object, field));
                let in_source = || {
                    let place = tracer.trace(locator.as_ref()?, input.overlay.as_ref(), object, field)?;
                    // A file that is at hand is a better place than a source that is not.
                    if input.kept.is_some() || place.path.is_file() { Some(place) } else { None }
                };
                let in_file = || locator.as_ref()?.nearest(&input.path, object, field);
                let of_object = || Place { line: Some(origin.line), ..Place::file(&input.path) };
                places[*index] = Some(in_patch.or_else(in_source).or_else(in_file).unwrap_or_else(of_object));
            }
        }
        places
    }
}

fn locate_in_patch(patch: &Path, object: &ObjectRef, field: &Field) -> Option<Place> {
    let text = encoding::read_text(File::open(patch).ok()?, MAX_OUTLINED_BYTES)?;
    Locator::new(text)?.exact(patch, object, field)
}

impl Input {
    pub fn new(path: &Path, kept: Option<Arc<[u8]>>) -> Self {
        Self {
            path: path.into(),
            first_path: path.into(),
            position: path.into(),
            folder: None,
            is_outside: false,
            patches: vec![],
            overlay: None,
            kept,
            sightings: vec![],
        }
    }

    /// The files that patch the object on a line, the last first.
    fn patches_of(&self, line: usize) -> impl Iterator<Item = &Path> {
        self.patches.iter().rev().filter(move |(patched, _)| *patched == line).map(|(_, patch)| patch.as_path())
    }

    fn text(&self) -> Option<String> {
        match &self.kept {
            Some(bytes) => encoding::read_text(&**bytes, MAX_OUTLINED_BYTES),
            None => encoding::read_text(File::open(&self.path).ok()?, MAX_OUTLINED_BYTES),
        }
    }
}
