//! Why an object is not fixed or restored, or may not be.

use berth_model::{DecodeError, Misfit};

use crate::error::Error;

/// Each reads as a clause about the object.
#[derive(Debug, thiserror::Error)]
pub enum FixError {
    /// It was deleted since the cluster was read.
    #[error("it no longer exists")]
    Gone,
    /// It is not the one that the finding is about.
    #[error("it has just been changed; run this again")]
    Changed,
    /// No object has the uid in the undo file.
    #[error("this cluster does not hold the object that was fixed")]
    NotHeld,
    /// An undo would overwrite a later change.
    #[error("it is no longer as the fix left it")]
    ChangedSinceFix,
    /// The API server would not take the patch.
    #[error("the dry run failed: {0}")]
    DryRun(Error),
    /// The API server has not taken the patch, and never will.
    #[error("it may have been changed since the dry run: {0}")]
    Refused(Error),
    /// The patch had no answer, and has not arrived so far.
    #[error("a second look shows it unchanged: {0}")]
    Unanswered(Error),
    /// The patch may have been taken.
    #[error("it cannot be read back after the patch: {0}")]
    Unverified(Error),
    /// The patch was taken.
    #[error("it was deleted right after the patch")]
    DeletedAfterPatch,
    /// The patch was taken, and a controller has set this path since.
    #[error("something has already changed {0} again")]
    Reverted(String),
    /// It cannot be read.
    #[error(transparent)]
    Cluster(#[from] Error),
    /// It cannot be understood.
    #[error(transparent)]
    Decode(#[from] DecodeError),
    /// The edits do not fit it.
    #[error(transparent)]
    Misfit(#[from] Misfit),
}
