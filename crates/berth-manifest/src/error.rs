//! Why input could not be read, or was passed over.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::validation::Defect;

const MAX_QUOTED_BYTES: usize = 200;

/// A fault in one stream.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The bytes could not be had.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// There are no bytes at all, as after a failed `kubectl get ... > file`.
    #[error("it is empty")]
    Empty,
    /// The text stops before its list does.
    #[error("the dump is cut off: {cause}; capture it again")]
    CutOff {
        /// The last line.
        line: usize,
        /// How that shows.
        cause: &'static str,
    },
    /// Well-formed text that is something else, such as Helm values.
    #[error("this is not a Kubernetes object: it has no {missing}")]
    NotAnObject {
        /// Where the document starts.
        line: usize,
        /// `kind` or `apiVersion`.
        missing: &'static str,
    },
    /// Text that is neither YAML nor JSON, such as a shell's prompt.
    #[error("this line is not part of any object; remove it: {text}")]
    StrayText {
        /// Where it is.
        line: usize,
        /// What it says.
        text: String,
    },
    /// An error from the tool that wrote the stream, which does not tell which objects are missing.
    #[error("the command that wrote this failed, so objects may be missing; capture it again: {text}")]
    ToolFailed {
        /// Where it is.
        line: usize,
        /// What it says.
        text: String,
    },
    /// Helm's report of a release, in which the manifests are mixed with other text.
    #[error(
        "this is Helm's report of a release, as from `helm install --dry-run`; \
         use the output of `helm template` or `helm get manifest` instead"
    )]
    HelmRelease {
        /// The first line that shows it.
        line: usize,
    },
    /// Two objects in one YAML document, of which kubectl would apply at most the last.
    #[error("another object starts here, and the line `---` is missing before it")]
    Joined {
        /// Where the second starts.
        line: usize,
    },
    /// A manifest that can be read, but not applied.
    #[error("the API server would refuse {object}: {defect}")]
    Refused {
        /// Where the field is, or else the object.
        line: usize,
        /// Its kind and name.
        object: String,
        /// Why.
        defect: Defect,
    },
    /// A kustomization or a patch that cannot be applied.
    #[error("{0}; if kustomize can build it, give its folder with -k")]
    Kustomization(String),
    /// An overlay that kustomize has not built.
    #[error("{0}")]
    NotRendered(String),
    /// Bad syntax, or a passed limit.
    #[error("{cause}")]
    Invalid {
        /// Where the fault is.
        line: usize,
        /// What it is.
        cause: String,
    },
    /// A value of the wrong type or form.
    #[error("{cause}")]
    BadField {
        /// Where the value is.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
}

impl ReadError {
    pub(crate) fn invalid(line: usize, cause: impl Into<String>) -> Self {
        Self::Invalid { line, cause: cause.into() }
    }

    /// The line at fault, counted from 1.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Io(_) | Self::Empty | Self::Kustomization(_) | Self::NotRendered(_) => None,
            Self::CutOff { line, .. }
            | Self::NotAnObject { line, .. }
            | Self::StrayText { line, .. }
            | Self::ToolFailed { line, .. }
            | Self::HelmRelease { line }
            | Self::Joined { line }
            | Self::Refused { line, .. }
            | Self::Invalid { line, .. }
            | Self::BadField { line, .. } => Some(*line),
        }
    }
}

/// A fault in a named input.
#[derive(Debug, thiserror::Error)]
pub struct LoadError {
    /// The file, or `<stdin>`.
    pub path: PathBuf,
    /// The fault.
    pub error: ReadError,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.error.line().map(|line| format!(":{line}")).unwrap_or_default();
        // It quotes the input, and a line of the input's choosing could pass for a command to a CI runner.
        f.write_str(&format!("{}{line}: {}", self.path.display(), self.error).replace('\n', "\\n"))
    }
}

impl LoadError {
    pub(crate) fn new(path: &Path, error: impl Into<ReadError>) -> Self {
        Self { path: path.into(), error: error.into() }
    }
}

/// A file that was passed over, in whole or in part.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skipped {
    /// The file.
    pub path: PathBuf,
    /// What it seems to be.
    pub reason: SkipReason,
}

/// Why a file was passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "each has its words below")]
pub enum SkipReason {
    Empty,
    NotObjects,
    NoKnownKind,
    Template,
    SameGenerateName,
    FolderLink,
    ArchivedLink,
    Kustomization,
    KustomizeSteps,
    MissingResource,
    PatchWithoutObject,
    ReplicasWithoutObject,
    UnusedPatch,
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "empty",
            Self::NotObjects => "not Kubernetes objects",
            Self::NoKnownKind => "no object of a kind and API group that berth reads",
            Self::Template => "an unrendered template",
            Self::SameGenerateName => "all but the last object of one generateName",
            Self::FolderLink => "a link to a folder",
            Self::ArchivedLink => "a link in an archive",
            Self::Kustomization => "a kustomization",
            Self::KustomizeSteps => "its transformers, replacements and charts, which need -k",
            Self::MissingResource => "a remote or missing resource of a kustomization",
            Self::PatchWithoutObject => "a patch for an object that is not in the input",
            Self::ReplicasWithoutObject => "its `replicas` for a workload that is not in the input",
            Self::UnusedPatch => "a patch that no overlay here uses",
        })
    }
}

/// A line of the input, short enough for a message.
pub(crate) fn quote(line: &str) -> String {
    let line = line.trim_end();
    if line.len() <= MAX_QUOTED_BYTES {
        return line.to_owned();
    }
    format!("{}...", &line[..line.floor_char_boundary(MAX_QUOTED_BYTES)])
}
