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
    yaml::{self, Node},
};

/// A parser stumbles at most this many lines after a template action.
const TEMPLATE_REACH: usize = 3;

/// Adds the objects of any number of inputs to a cluster.
pub struct Loader<'a> {
    builder: &'a mut ClusterBuilder,
    /// How many objects were read, of any kind.
    pub objects: usize,
    /// The inputs that added nothing.
    pub skipped: Vec<Skipped>,
}

/// A file that was passed over.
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
        Self { builder, objects: 0, skipped: vec![] }
    }

    /// Reads a file, a folder, or standard input for `-`.
    pub fn load(&mut self, path: &Path) -> Result<(), LoadError> {
        if path == Path::new("-") {
            self.load_stream(Path::new("<stdin>"), io::stdin().lock())
        } else if path.is_dir() {
            self.load_folder(path)
        } else {
            self.load_stream(path, open(path)?)
        }
    }

    /// Reads one stream, all of which must be Kubernetes objects. `name` is for errors.
    pub fn load_stream(&mut self, name: &Path, source: impl Read) -> Result<(), LoadError> {
        let (tally, result) = self.read(source);
        self.objects += tally.objects;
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
            })?;
            if has_manifest_extension(entry.path()) && !entry.path().is_dir() {
                self.load_found_file(entry.path())?;
            }
        }
        Ok(())
    }

    /// Reads a file that the user did not name, and so may be something else.
    fn load_found_file(&mut self, path: &Path) -> Result<(), LoadError> {
        let checkpoint = self.builder.checkpoint();
        let (tally, result) = self.read(open(path)?);
        let reason = match result {
            Ok(()) if tally.objects == 1 && is_kustomization(path) => "a kustomization",
            Ok(()) => {
                self.objects += tally.objects;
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
        let result = encoding::open(source).map_err(ReadError::Io).and_then(|(reader, syntax)| match syntax {
            Syntax::Blank => Err(ReadError::Empty),
            Syntax::Json => json::read(reader, &mut documents),
            Syntax::Yaml => yaml::read(reader, 1, &mut documents),
        });
        let mut tally = documents.tally;
        let result = result.and_then(|()| tally.stray.take().map_or(Ok(()), Err));
        (tally, result)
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
    let first = if in_chart { 0 } else { line.saturating_sub(TEMPLATE_REACH) };
    let last = if in_chart { usize::MAX } else { line };
    text.lines().take(last).skip(first).any(has_action) || text.trim_start().starts_with("{{")
}
