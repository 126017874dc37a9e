//! Reads files, folders and standard input.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use berth_model::ClusterBuilder;
use walkdir::WalkDir;

use crate::{
    LoadError, ReadError,
    documents::{Documents, Tally},
    encoding::{self, Syntax},
    json,
    piece::TypeMeta,
    sources::{MAX_OUTLINED_BYTES, Sources},
    yaml::{self, Node},
};

/// A parser stumbles at most this many lines after a template action.
const TEMPLATE_REACH: usize = 3;
const STDIN: &str = "<stdin>";

/// Adds the objects of any number of inputs to a cluster.
pub struct Loader<'a> {
    builder: &'a mut ClusterBuilder,
    /// How many objects were read, of any kind.
    pub objects: usize,
    /// The inputs that added nothing.
    pub skipped: Vec<Skipped>,
    /// Where each object came from. Only [`Self::for_review`] records that.
    pub sources: Option<Sources>,
    /// The files that [`Self::for_review`] could not read, and left out whole.
    pub failures: Vec<LoadError>,
}

/// A file that was passed over, in whole or in part.
#[derive(Debug, PartialEq, Eq)]
pub struct Skipped {
    /// The file.
    pub path: PathBuf,
    /// What it seems to be.
    pub reason: &'static str,
}

impl<'a> Loader<'a> {
    /// A loader that adds to `builder`.
    pub fn new(builder: &'a mut ClusterBuilder) -> Self {
        Self { builder, objects: 0, skipped: vec![], sources: None, failures: vec![] }
    }

    /// One that records where each object came from, and goes on after a broken file.
    pub fn for_review(builder: &'a mut ClusterBuilder) -> Self {
        Self { sources: Some(Sources::default()), ..Self::new(builder) }
    }

    /// Reads a file, a folder, or standard input for `-`.
    pub fn load(&mut self, path: &Path) -> Result<(), LoadError> {
        if path == Path::new("-") {
            self.attempt(|loader| loader.load_stream(Path::new(STDIN), io::stdin().lock()))
        } else if path.is_dir() {
            self.sources.iter_mut().for_each(|sources| sources.enter_folder(true));
            let loaded = self.load_folder(path);
            self.sources.iter_mut().for_each(|sources| sources.enter_folder(false));
            loaded
        } else {
            self.attempt(|loader| loader.load_stream(path, open(path)?))
        }
    }

    fn attempt(&mut self, load: impl FnOnce(&mut Self) -> Result<(), LoadError>) -> Result<(), LoadError> {
        if self.sources.is_none() {
            return load(self);
        }
        let (checkpoint, objects, skipped) = (self.builder.checkpoint(), self.objects, self.skipped.len());
        if let Err(failure) = load(self) {
            self.builder.restore(checkpoint);
            self.objects = objects;
            self.skipped.truncate(skipped);
            self.failures.push(failure);
        }
        Ok(())
    }

    /// Reads one stream, all of which must be Kubernetes objects. `name` is for errors.
    pub fn load_stream(&mut self, name: &Path, source: impl Read) -> Result<(), LoadError> {
        let is_pipe = self.sources.is_some() && (name == Path::new(STDIN) || !name.is_file());
        let mut source = Tee { source, copy: is_pipe.then(Vec::new) };
        let (mut tally, result) = self.read(&mut source);
        if result.is_ok() {
            self.accept(name, source.copy, &mut tally);
        }
        if !tally.has_known && !tally.has_list {
            self.skipped
                .push(Skipped { path: name.into(), reason: "no object of a kind and API group that berth reads" });
        }
        result.map_err(|error| LoadError { path: name.into(), error })
    }

    fn load_folder(&mut self, folder: &Path) -> Result<(), LoadError> {
        let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
        let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name())) {
            let entry = entry.map_err(|error| LoadError {
                path: error.path().unwrap_or(folder).into(),
                error: ReadError::Io(error.into()),
            });
            if entry.as_ref().map_or(true, |entry| has_manifest_extension(entry.path()) && !entry.path().is_dir()) {
                self.attempt(|loader| loader.load_found_file(entry?.path()))?;
            } else if let Ok(link) = entry
                && link.depth() > 0
                && link.path_is_symlink()
                && link.path().is_dir()
            {
                self.skipped.push(Skipped { path: link.into_path(), reason: "a link to a folder" });
            }
        }
        Ok(())
    }

    fn accept(&mut self, path: &Path, copy: Option<Vec<u8>>, tally: &mut Tally) {
        self.objects += tally.objects;
        if tally.has_lost_namesake {
            self.skipped.push(Skipped { path: path.into(), reason: "all but the last object of one generateName" });
        }
        if let Some((sources, sightings)) = self.sources.as_mut().zip(tally.sightings.take()) {
            sources.record(path, copy, sightings);
        }
    }

    /// Reads a file that the user did not name, and so may be something else.
    fn load_found_file(&mut self, path: &Path) -> Result<(), LoadError> {
        let checkpoint = self.builder.checkpoint();
        let (mut tally, result) = self.read(open(path)?);
        let reason = match result {
            Ok(()) if tally.objects == 1 && is_kustomization(path) => "a kustomization",
            Ok(()) => {
                self.accept(path, None, &mut tally);
                return Ok(());
            }
            Err(ReadError::Empty) => "empty",
            Err(ReadError::NotAnObject { .. }) if tally.objects == 0 && !tally.has_list => "not Kubernetes objects",
            Err(error) if !tally.has_list && is_template(path, &error) => "an unrendered template",
            Err(error) => return Err(LoadError { path: path.into(), error }),
        };
        self.builder.restore(checkpoint);
        self.skipped.push(Skipped { path: path.into(), reason });
        Ok(())
    }

    fn read(&mut self, source: impl Read) -> (Tally, Result<(), ReadError>) {
        let mut documents = Documents::new(self.builder);
        documents.tally.sightings = self.sources.as_ref().map(|_| vec![]);
        let result = encoding::open(source).map_err(ReadError::Io).and_then(|(reader, syntax)| match syntax {
            Syntax::Blank => Err(ReadError::Empty),
            Syntax::Json => json::read(reader, &mut documents),
            Syntax::Yaml => yaml::read_whole(reader, &mut documents),
        });
        let mut tally = documents.tally;
        let result = result.and_then(|()| tally.stray.take().map_or(Ok(()), Err));
        (tally, result)
    }
}

/// Keeps a copy of the start of what is read.
struct Tee<R> {
    source: R,
    copy: Option<Vec<u8>>,
}

impl<R: Read> Read for Tee<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        if let Some(copy) = self.copy.as_mut().filter(|copy| copy.len() < MAX_OUTLINED_BYTES) {
            copy.extend(&buffer[..length]);
        }
        Ok(length)
    }
}

fn open(path: &Path) -> Result<File, LoadError> {
    File::open(path).map_err(|error| LoadError { path: path.into(), error: error.into() })
}

fn has_manifest_extension(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    [".yaml", ".yml", ".json"].iter().any(|extension| name.trim_end_matches(".gz").ends_with(extension))
}

fn is_kustomization(path: &Path) -> bool {
    let tree = || Node::parse(&fs::read_to_string(path).ok()?, 1);
    path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization"))
        && tree().is_some_and(|tree| TypeMeta::of(&tree.to_json()).api_version.starts_with("kustomize."))
}

/// Whether a template action is the likely cause of an error. Braces elsewhere prove nothing: alert rules and
/// ConfigMaps are full of them, and a broken manifest must not be passed over.
fn is_template(path: &Path, error: &ReadError) -> bool {
    let (Some(line), Ok(text)) = (error.line(), fs::read_to_string(path)) else { return false };
    let has_action = |line: &str| ["{{", "{%", "${"].iter().any(|opening| line.contains(opening));
    let in_chart =
        path.ancestors().any(|folder| folder.ends_with("templates") && folder.with_file_name("Chart.yaml").exists());
    let reach = if matches!(error, ReadError::BadField { .. }) { 1 } else { TEMPLATE_REACH };
    let first = if in_chart { 0 } else { line.saturating_sub(reach) };
    let last = if in_chart { usize::MAX } else { line };
    text.lines().take(last).skip(first).any(has_action) || text.trim_start().starts_with("{{")
}
