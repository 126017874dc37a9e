//! Files that are read again when they change.
//!
//! Their contents are compared at intervals. The kubelet updates a mounted volume by swapping a symbolic link, which
//! change notifications on the file itself do not report.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use crate::metrics::Attempts;

const INTERVAL: Duration = Duration::from_secs(1);

/// Some files, and what they held when they were last read.
pub(crate) struct Watched<const N: usize> {
    paths: [PathBuf; N],
    seen: Result<Vec<Vec<u8>>, String>,
}

impl<const N: usize> Watched<N> {
    /// Reads the files for the first time.
    pub fn open(paths: [PathBuf; N], adopt: impl Fn(&[Vec<u8>]) -> Result<(), String>) -> Result<Self, String> {
        let contents = read(&paths)?;
        adopt(&contents)?;
        Ok(Self { paths, seen: Ok(contents) })
    }

    /// Calls `adopt` after each change, for ever. If that fails, what it last adopted stays in use.
    pub async fn follow(
        mut self,
        what: &'static str,
        attempts: &Attempts,
        adopt: impl Fn(&[Vec<u8>]) -> Result<(), String>,
    ) {
        loop {
            tokio::time::sleep(INTERVAL).await;
            let contents = read(&self.paths);
            if contents == self.seen {
                continue;
            }
            let result = match &contents {
                Ok(contents) => adopt(contents),
                Err(cause) => Err(cause.clone()),
            };
            attempts.count(result.is_ok());
            match result {
                Ok(()) => tracing::info!("reloaded the {what}"),
                Err(error) => tracing::error!(error, "keeping the last good {what}"),
            }
            self.seen = contents;
        }
    }
}

fn read(paths: &[PathBuf]) -> Result<Vec<Vec<u8>>, String> {
    paths.iter().map(|path| fs::read(path).map_err(|error| format!("{}: {error}", path.display()))).collect()
}
