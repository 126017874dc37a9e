//! Applies the patches that a folder's kustomizations list, so that an overlay is judged as it would be deployed.
//!
//! Only what bears on placement is applied. Nothing is fetched, and no program is run.

mod build;
mod kustomization;
mod merge;
mod resource;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub(crate) use kustomization::resolve;
pub(crate) use resource::Resource;

use self::build::Builder;
use self::kustomization::Kustomization;
use crate::error::{LoadError, Skipped};
use crate::files::{Files, has_kustomization_name};

/// What the kustomizations of one folder make of its files.
#[derive(Default)]
pub(crate) struct Kustomized {
    pub kustomizations: BTreeSet<PathBuf>,
    pub patches: BTreeSet<PathBuf>,
    /// The result of each kustomization that no other includes, and the error of each that is malformed.
    pub overlays: BTreeMap<PathBuf, Result<Vec<Resource>, LoadError>>,
    /// The kustomizations, resources and patches that went into those results.
    pub used: BTreeSet<PathBuf>,
    /// The resource files that could not be read.
    pub broken: BTreeSet<PathBuf>,
    pub skipped: BTreeSet<Skipped>,
}

impl Kustomized {
    /// `paths` are the files of the folder.
    pub fn of(files: &Files, paths: &BTreeSet<PathBuf>) -> Self {
        let mut found: Vec<(&Path, Kustomization)> = Vec::new();
        let mut kustomized = Self::default();
        for path in paths.iter().filter(|path| has_kustomization_name(path)) {
            match Kustomization::read(files, path) {
                Ok(Some(kustomization)) => found.push((path, kustomization)),
                Ok(None) => {}
                Err(failure) => _ = kustomized.overlays.insert(path.clone(), Err(failure)),
            }
        }
        kustomized.kustomizations.extend(found.iter().map(|(path, _)| path.to_path_buf()));
        // The files then mean what they say.
        if !found.iter().any(|(_, kustomization)| kustomization.changes_objects()) {
            return kustomized;
        }

        let mut included = BTreeSet::new();
        for (path, kustomization) in &found {
            for entry in kustomization.resources().chain(&kustomization.components) {
                included.extend(build::file_of(files, &resolve(path, entry)));
            }
            for patch in kustomization.early_patches().iter().chain(&kustomization.patches_json6902) {
                kustomized.patches.insert(resolve(path, &patch.path));
            }
        }
        let mut builder = Builder::new(files);
        for (path, kustomization) in &found {
            if !included.contains(*path) && kustomization.kind != "Component" {
                kustomized.overlays.insert(path.to_path_buf(), builder.build(path));
            }
        }
        for (path, resources) in builder.parsed {
            match resources {
                Some(_) => kustomized.used.insert(path),
                None => kustomized.broken.insert(path),
            };
        }
        kustomized.used.append(&mut builder.applied);
        kustomized.skipped = builder.skipped;
        kustomized
    }
}

/// The kustomizations and patches that go into the overlay in a folder, as far as berth can follow them.
pub(crate) fn files_applied_by(folder: &Path) -> BTreeSet<PathBuf> {
    let mut builder = Builder::new(&Files::Disk);
    if let Some(kustomization) = build::file_of(&Files::Disk, folder) {
        // What was applied before a failure is still worth knowing.
        let _ = builder.build(&kustomization);
    }
    builder.applied
}
