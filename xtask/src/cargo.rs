//! Runs cargo from within `cargo xtask`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("")
}

pub fn target_folder() -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).context("no target folder")?.to_owned())
}

/// Cargo, in the repository's root.
pub fn command() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // These describe xtask itself, and would make the build scripts of dependencies run again.
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
            cargo.env_remove(name);
        }
    }
    cargo.current_dir(repository());
    cargo
}

/// Builds berth and its launchers with a profile, and gives the path of `berth`.
pub fn build(profile: &str, target_folder: &Path) -> Result<PathBuf> {
    let mut cargo = command();
    cargo.args(["build", "--quiet", "--locked", "--profile", profile, "--target-dir"]).arg(target_folder);
    ensure!(cargo.status()?.success(), "the build failed");
    Ok(target_folder.join(profile).join("berth"))
}
