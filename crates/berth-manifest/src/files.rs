//! The files of a folder, on disk or in an archive.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::encoding::{self, Bytes};
use crate::limits::MAX_OBJECT_BYTES;

/// The names under which kustomize looks for a folder's kustomization.
pub(crate) const KUSTOMIZATION_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub(crate) enum Files {
    Disk,
    Archive(BTreeMap<PathBuf, Arc<[u8]>>),
}

impl Files {
    pub fn open(&self, path: &Path) -> io::Result<Bytes<'static>> {
        match self {
            Self::Disk => Ok(Box::new(File::open(path)?)),
            Self::Archive(_) => Ok(Box::new(Cursor::new(self.kept(path).ok_or(io::ErrorKind::NotFound)?))),
        }
    }

    /// The bytes of a file that cannot be opened by its path later.
    pub fn kept(&self, path: &Path) -> Option<Arc<[u8]>> {
        match self {
            Self::Disk => None,
            Self::Archive(files) => files.get(path).cloned(),
        }
    }

    pub fn has_file(&self, path: &Path) -> bool {
        match self {
            Self::Disk => path.is_file(),
            Self::Archive(files) => files.contains_key(path),
        }
    }

    /// `None` if it cannot be read, or is too large to be anything but a dump.
    pub fn text(&self, path: &Path) -> Option<String> {
        encoding::read_text(self.open(path).ok()?, MAX_OBJECT_BYTES)
    }
}

pub(crate) fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

pub(crate) fn has_kustomization_name(path: &Path) -> bool {
    KUSTOMIZATION_NAMES.iter().any(|name| path.ends_with(name))
}

/// Whether a file that is found in a folder is to be read.
pub(crate) fn has_manifest_name(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    let name = name.trim_end_matches(".gz");
    [".yaml", ".yml", ".json"].iter().any(|extension| name.ends_with(extension)) || has_kustomization_name(path)
}
