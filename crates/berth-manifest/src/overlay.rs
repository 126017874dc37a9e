//! Has the user's own kustomize or kubectl render an overlay.

use std::path::{Component, Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{fs, io};

use serde_json::json;

use crate::error::ReadError;
use crate::files::KUSTOMIZATION_NAMES;

/// A folder with a kustomization, as it was rendered.
pub(crate) struct Overlay {
    /// As the user gave it, but the same for `./prod/` as for `prod`, since a baseline holds it.
    pub folder: PathBuf,
    /// The kustomization that was built. The paths in origin annotations start beside it.
    pub built: PathBuf,
}

/// The overlay and its manifests. `flags` are for the program.
pub(crate) fn render(folder: &Path, flags: &[String]) -> Result<(Overlay, Vec<u8>), ReadError> {
    let real = folder.canonicalize()?;
    if !KUSTOMIZATION_NAMES.iter().any(|name| real.join(name).is_file()) {
        return Err(ReadError::NotRendered(
            "it is not a folder with a kustomization.yaml; -f reads other input".into(),
        ));
    }
    // Only a kustomization can ask for origin annotations, and the user's own must not be edited.
    let wrapper = tempfile::tempdir()?;
    let root = wrapper.path().canonicalize()?;
    let kustomization = json!({"resources": [relative(&root, &real)], "buildMetadata": ["originAnnotations"]});
    let overlay_of = |built: &Path| Overlay { folder: tidied(folder), built: built.join(KUSTOMIZATION_NAMES[0]) };
    fs::write(root.join(KUSTOMIZATION_NAMES[0]), kustomization.to_string())?;
    let annotated = build(&root, flags)?;
    if annotated.status.success() {
        return Ok((overlay_of(&root), annotated.stdout));
    }
    // Without the wrapper, the error is the one that the user can repeat.
    let plain = build(&real, flags)?;
    if plain.status.success() {
        return Ok((overlay_of(&real), plain.stdout));
    }
    let complaint = String::from_utf8_lossy(&plain.stderr);
    let lines = complaint.lines().filter(|line| !line.starts_with("# Warning")).collect::<Vec<_>>();
    Err(ReadError::NotRendered(format!("kustomize failed with {}: {}", plain.status, lines.join(" "))))
}

fn tidied(folder: &Path) -> PathBuf {
    let plain: PathBuf = folder.components().filter(|part| *part != Component::CurDir).collect();
    if plain.as_os_str().is_empty() { ".".into() } else { plain }
}

/// kustomize takes no absolute path for a resource.
fn relative(from: &Path, to: &Path) -> PathBuf {
    let up = from.components().skip(1).map(|_| Component::ParentDir);
    up.chain(to.components().skip(1)).collect()
}

fn build(folder: &Path, flags: &[String]) -> Result<Output, ReadError> {
    for (program, command) in [("kustomize", "build"), ("kubectl", "kustomize")] {
        match Command::new(program).arg(command).arg(folder).args(flags).stdin(Stdio::null()).output() {
            Ok(output) => return Ok(output),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(ReadError::NotRendered(format!("{program} cannot be started: {error}"))),
        }
    }
    Err(ReadError::NotRendered(
        "neither kustomize nor kubectl is on PATH; -f applies the usual patches without them".into(),
    ))
}
