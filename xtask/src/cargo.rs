//! Runs cargo from within `cargo xtask`.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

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
    let own = env::vars_os()
        .map(|(name, _)| name)
        .filter(|name| ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.to_string_lossy().starts_with(start)));
    own.for_each(|name| _ = cargo.env_remove(name));
    cargo.current_dir(repository());
    cargo
}

/// Builds the release, and gives the path of `berth`.
pub fn build_release() -> Result<PathBuf> {
    ensure!(
        command().args(["build", "--quiet", "--release", "--locked", "--bin", "berth"]).status()?.success(),
        "the build failed"
    );
    Ok(target_folder()?.join("release/berth"))
}
