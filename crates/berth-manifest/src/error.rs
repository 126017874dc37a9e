//! Why input could not be read.

use std::{io, path::PathBuf};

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
            Self::Io(_) | Self::Empty => None,
            Self::CutOff { line, .. }
            | Self::NotAnObject { line, .. }
            | Self::Invalid { line, .. }
            | Self::BadField { line, .. } => Some(*line),
        }
    }
}

/// A fault in a named input.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {error}", path.display(), error.line().map(|line| format!(":{line}")).unwrap_or_default())]
pub struct LoadError {
    /// The file, or `<stdin>`.
    pub path: PathBuf,
    /// The fault.
    pub error: ReadError,
}
