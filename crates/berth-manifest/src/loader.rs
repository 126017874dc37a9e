//! Reads files, folders, archives and standard input.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::mem;
use std::path::{Path, PathBuf};

use berth_model::{ClusterBuilder, Name};
use walkdir::WalkDir;

use crate::archive::{self, Archive, Opened};
use crate::capture::{Captures, Gap};
use crate::documents::Documents;
use crate::error::{LoadError, ReadError, SkipReason, Skipped};
use crate::files::{Files, has_manifest_name, is_hidden};
use crate::kustomize::{Kustomized, Resource};
use crate::overlay::{self, Overlay};
use crate::piece::Piece;
use crate::sources::{Input, MAX_OUTLINED_BYTES, Sources};
use crate::split::{self, Reading};
use crate::template;
use crate::tool_output::{Line, ToolOutput};

const STDIN: &str = "<stdin>";

/// Adds the objects of any number of inputs to a cluster.
pub struct Loader<'a> {
    builder: &'a mut ClusterBuilder,
    loaded: Loaded,
    is_for_review: bool,
    /// The path that the user gave, for the input that is being read.
    argument: PathBuf,
    captures: Captures,
    /// The files that an overlay has used. Their objects are counted once.
    counted: HashSet<PathBuf>,
}

/// What came of the inputs, apart from their objects.
#[derive(Default)]
pub struct Loaded {
    /// How many objects were read, of any kind.
    pub objects: usize,
    /// The inputs that were passed over, in whole or in part.
    pub skipped: Vec<Skipped>,
    /// Of each file that has any, the first message of a tool that was passed over.
    pub remarks: Vec<(PathBuf, Line)>,
    /// What the inputs show that they lack.
    pub gaps: Vec<Gap>,
    /// The manifests that were read although the API server would refuse them. In a review, they are failures.
    pub refusals: Vec<LoadError>,
    /// The objects of optional kinds, such as an autoscaler's, that could not be read.
    pub passed_over: Vec<LoadError>,
    /// How many manifests of each kind make pods in a way that berth cannot see.
    pub opaque: BTreeMap<Name, usize>,
    /// Where each object came from. Only [`Loader::for_review`] records that.
    pub sources: Sources,
    /// The files that [`Loader::for_review`] could not read, and left out whole.
    pub failures: Vec<LoadError>,
}

impl<'a> Loader<'a> {
    /// A loader that adds to `builder`.
    pub fn new(builder: &'a mut ClusterBuilder) -> Self {
        Self {
            builder,
            loaded: Loaded::default(),
            is_for_review: false,
            argument: PathBuf::new(),
            captures: Captures::default(),
            counted: HashSet::new(),
        }
    }

    /// One that records where each object came from, and goes on after a broken file.
    pub fn for_review(builder: &'a mut ClusterBuilder) -> Self {
        Self { is_for_review: true, ..Self::new(builder) }
    }

    /// Reads a file, a folder, an archive, or standard input for `-`.
    pub fn load(&mut self, path: &Path) -> Result<(), LoadError> {
        if path == Path::new("-") {
            return self.load_stream(Path::new(STDIN), io::stdin().lock());
        }
        if path.is_dir() {
            return self.load_disk_folder(path);
        }
        match File::open(path) {
            Ok(file) => self.load_stream(path, file),
            Err(error) => self.fail(LoadError::new(path, error)),
        }
    }

    /// Reads an archive, or a stream all of which must be Kubernetes objects. `name` is for messages.
    pub fn load_stream(&mut self, name: &Path, source: impl Read) -> Result<(), LoadError> {
        self.argument = name.into();
        match archive::open(name, source) {
            Ok(Opened::Archive(archive)) => self.load_archive(archive),
            Ok(Opened::Stream(source)) => self.load_named_file(name, source, None),
            Err(error) => self.fail(LoadError::new(name, error)),
        }
    }

    /// Reads what kustomize, or else kubectl, builds from a folder. `flags` are for that program.
    pub fn load_rendered(&mut self, folder: &Path, flags: &[String]) -> Result<(), LoadError> {
        self.argument = folder.into();
        match overlay::render(folder, flags) {
            Ok((overlay, manifests)) => {
                let name = format!("<rendered {}>", folder.display());
                self.load_named_file(Path::new(&name), &manifests[..], Some(overlay))
            }
            Err(error) => self.fail(LoadError::new(folder, error)),
        }
    }

    /// Marks in the cluster the kinds that the inputs hold only in part.
    pub fn finish(mut self) -> Loaded {
        self.loaded.gaps = self.captures.gaps(&self.builder.checkpoint());
        for kind in self.loaded.gaps.iter().flat_map(|gap| &gap.kinds) {
            self.builder.record_listing(*kind, false);
        }
        self.loaded
    }

    /// Ends the run, or in a review takes note and goes on.
    fn fail(&mut self, failure: LoadError) -> Result<(), LoadError> {
        if !self.is_for_review {
            return Err(failure);
        }
        // Each overlay of a broken base fails on the same line.
        let is_repeat =
            |earlier: &LoadError| earlier.path == failure.path && earlier.error.line() == failure.error.line();
        if !self.loaded.failures.iter().any(is_repeat) {
            self.loaded.failures.push(failure);
        }
        Ok(())
    }

    fn skip(&mut self, path: &Path, reason: SkipReason) {
        self.loaded.skipped.push(Skipped { path: path.into(), reason });
    }

    fn load_named_file(&mut self, name: &Path, source: impl Read, overlay: Option<Overlay>) -> Result<(), LoadError> {
        let mut source = Tee { source, copy: None };
        if self.is_for_review && (name == Path::new(STDIN) || !name.is_file()) {
            source.copy = Some(Vec::new());
        }
        let checkpoint = self.builder.checkpoint();
        let mut reading = split::read(&mut source, self.builder, self.is_for_review);
        if let Some(error) = self.take_error(&mut reading) {
            self.builder.restore(checkpoint);
            return self.fail(LoadError::new(name, error));
        }
        if reading.tally.known_objects + reading.tally.passed_over.len() == 0
            && !reading.tally.has_list
            && reading.tool_output.refusals.is_empty()
        {
            self.skip(name, SkipReason::NoKnownKind);
        }
        let mut input = Input::new(name, source.copy.map(Into::into));
        input.overlay = overlay;
        self.accept(input, reading);
        Ok(())
    }

    fn load_disk_folder(&mut self, folder: &Path) -> Result<(), LoadError> {
        self.argument = folder.into();
        let mut paths = BTreeSet::new();
        let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| !is_hidden(entry.file_name())) {
            match entry {
                Ok(link) if link.path_is_symlink() && link.path().is_dir() => {
                    self.skip(link.path(), SkipReason::FolderLink);
                }
                Ok(file) if !file.file_type().is_dir() && has_manifest_name(file.path()) => {
                    paths.insert(file.into_path());
                }
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    self.fail(LoadError::new(&path, io::Error::from(error)))?;
                }
            }
        }
        self.load_folder(&Files::Disk, &paths)
    }

    fn load_archive(&mut self, archive: Archive) -> Result<(), LoadError> {
        for link in &archive.links {
            self.skip(link, SkipReason::ArchivedLink);
        }
        let paths = archive.files.keys().cloned().collect();
        self.load_folder(&Files::Archive(archive.files), &paths)
    }

    fn load_folder(&mut self, files: &Files, paths: &BTreeSet<PathBuf>) -> Result<(), LoadError> {
        let mut kustomized = Kustomized::of(files, paths);
        self.loaded.skipped.extend(mem::take(&mut kustomized.skipped));
        self.loaded.sources.enter_folder();
        for path in paths.union(&kustomized.broken) {
            match kustomized.overlays.remove(path) {
                Some(Ok(resources)) => self.load_overlay(files, paths, &resources)?,
                Some(Err(failure)) => self.fail(failure)?,
                None if kustomized.used.contains(path) => {}
                None if kustomized.patches.contains(path) => self.skip(path, SkipReason::UnusedPatch),
                None if kustomized.kustomizations.contains(path) => self.skip(path, SkipReason::Kustomization),
                None => self.load_found_file(files, path)?,
            }
        }
        self.loaded.sources.leave_folder();
        Ok(())
    }

    /// Reads a file that the user did not name, and so may be something else.
    fn load_found_file(&mut self, files: &Files, path: &Path) -> Result<(), LoadError> {
        let source = match files.open(path) {
            Ok(source) => source,
            Err(error) => return self.fail(LoadError::new(path, error)),
        };
        let checkpoint = self.builder.checkpoint();
        let mut reading = split::read(source, self.builder, self.is_for_review);
        let Some(error) = self.take_error(&mut reading) else {
            self.accept(Input::new(path, files.kept(path)), reading);
            return Ok(());
        };
        self.builder.restore(checkpoint);
        let tally = reading.tally;
        let reason = match error {
            ReadError::Empty => SkipReason::Empty,
            ReadError::NotAnObject { .. } if tally.objects == 0 && !tally.has_list => SkipReason::NotObjects,
            _ if !tally.has_list && template::is_cause_of(&error, files, path) => SkipReason::Template,
            _ => return self.fail(LoadError::new(path, error)),
        };
        self.skip(path, reason);
        Ok(())
    }

    /// Adds what a kustomization has built, file by file. `paths` are the files of the folder that the user named.
    fn load_overlay(
        &mut self,
        files: &Files,
        paths: &BTreeSet<PathBuf>,
        resources: &[Resource],
    ) -> Result<(), LoadError> {
        for of_file in resources.chunk_by(|a, b| a.position == b.position && a.file == b.file) {
            let Resource { file, position, .. } = &of_file[0];
            let checkpoint = self.builder.checkpoint();
            let mut documents = Documents::new(self.builder, self.is_for_review);
            let result = of_file.iter().try_for_each(|resource| {
                documents.end_document(&Piece::value(&resource.json, resource.line), resource.line)
            });
            let mut reading =
                Reading { tally: documents.tally, tool_output: ToolOutput::default(), error: result.err() };
            if let Some(error) = self.take_error(&mut reading) {
                self.builder.restore(checkpoint);
                // The file was read without error, so a patch has brought this one.
                let has_action = of_file.iter().any(|resource| template::has_action(&resource.json.to_string()));
                if has_action && matches!(error, ReadError::BadField { .. }) {
                    self.skip(position, SkipReason::Template);
                } else {
                    self.fail(LoadError::new(file, error))?;
                }
                continue;
            }
            if !self.counted.insert(file.clone()) {
                reading.tally.objects = 0;
                reading.tally.opaque.clear();
            }
            let mut input = Input::new(file, files.kept(file));
            input.position.clone_from(position);
            input.is_outside = !paths.contains(file);
            for resource in of_file {
                input.patches.extend(resource.patched_by.iter().map(|patch| (resource.line, patch.clone())));
            }
            self.accept(input, reading);
        }
        Ok(())
    }

    /// The error for which a file is left out. A review must not pass a manifest that cannot be applied.
    fn take_error(&self, reading: &mut Reading) -> Option<ReadError> {
        if reading.error.is_none() && self.is_for_review {
            return reading.tally.refusal.take();
        }
        reading.error.take()
    }

    fn accept(&mut self, mut input: Input, Reading { tally, tool_output, .. }: Reading) {
        self.captures.add(&self.argument, &input.path, &tally, &tool_output);
        self.loaded.objects += tally.objects;
        for kind in tally.opaque {
            *self.loaded.opaque.entry(kind).or_default() += 1;
        }
        if tally.has_lost_namesake {
            self.skip(&input.path, SkipReason::SameGenerateName);
        }
        if let Some(line) = tool_output.remark {
            self.loaded.remarks.push((input.path.clone(), line));
        }
        if let Some(refusal) = tally.refusal {
            self.loaded.refusals.push(LoadError::new(&input.path, refusal));
        }
        self.loaded.passed_over.extend(tally.passed_over.into_iter().map(|error| LoadError::new(&input.path, error)));
        if let Some(sightings) = tally.sightings {
            input.sightings = sightings;
            self.loaded.sources.record(input);
        }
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
        if let Some(copy) = &mut self.copy
            && copy.len() < MAX_OUTLINED_BYTES
        {
            copy.extend(&buffer[..length]);
        }
        Ok(length)
    }
}
