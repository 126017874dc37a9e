//! Saves the undo file of a fix, and takes the fix back by it.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use berth_kube::Connection;
use berth_kube::fix::{FixError, UndoFile};
use berth_manifest::TextFile;
use berth_model::ObjectRef;

use super::review::{Review, report_success};
use crate::cluster_flags::ClusterFlags;
use crate::output;
use crate::status::Status;

fn text_of(file: &UndoFile) -> io::Result<String> {
    Ok(serde_json::to_string_pretty(file)? + "\n")
}

/// Writes a new file, and never over an earlier one.
pub(super) fn save(path: Option<&Path>, file: &UndoFile) -> Result<PathBuf> {
    let path: PathBuf = match path {
        Some(path) => path.into(),
        None => jiff::Timestamp::now().strftime("berth-undo-%Y%m%dT%H%M%S%.3fZ.json").to_string().into(),
    };
    let write = || {
        let mut new = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path)?;
        new.write_all(text_of(file)?.as_bytes())?;
        new.sync_all()
    };
    write().with_context(|| format!("nothing was changed, since {} cannot be written", path.display()))?;
    Ok(path)
}

/// Replaces the file that this run has saved, in one step.
pub(super) fn replace(path: &Path, file: &UndoFile) -> io::Result<()> {
    TextFile::read(path)?.replace(&text_of(file)?)
}

pub(super) async fn run(path: &Path, review: Review, target: &ClusterFlags) -> Result<Status> {
    let read = || anyhow::Ok(serde_json::from_slice::<UndoFile>(&fs::read(path)?)?);
    let file = read().with_context(|| format!("cannot use {} to undo a fix", path.display()))?;
    ensure!(!file.is_too_new(), "{} is from a later version of berth", path.display());
    let connection = Connection::open(&target.target()).await?;
    let (mut patches, mut outcome) = (Vec::new(), Status::AllIsWell);
    for record in &file.objects {
        match record.dry_run(&connection).await {
            Ok(Some(patch)) => patches.push(patch),
            Ok(None) => output::note(&format!("{} is already as it was before the fix", record.object())),
            Err(error) => outcome = report_failure(&record.object(), &error),
        }
    }
    if !review.approves("Restore", &patches, &connection)? {
        return Ok(outcome);
    }
    for patch in &patches {
        match patch.apply(&connection).await {
            Ok(()) => report_success(patch)?,
            Err(error) => outcome = report_failure(&patch.object, &error),
        }
    }
    Ok(outcome)
}

fn report_failure(object: &ObjectRef, error: &FixError) -> Status {
    let verdict = if matches!(error, FixError::Unverified(_)) { "may be restored" } else { "is not restored" };
    output::error(&format!("{object} {verdict}: {error}"));
    Status::NoAnswer
}
