//! Container images made from programs on this machine, since none can be pulled.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::run;

/// Gives containerd an image that holds `program` as `entrypoint[0]`, and the libraries that it needs.
/// `user` is as in a Dockerfile's `USER`.
pub fn load_image(name: &str, program: &Path, entrypoint: &[&str], user: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let in_folder = |program: &str, arguments: &[&str]| run(Command::new(program).args(arguments).current_dir(&folder));
    // ldd fails on a static program, which needs no libraries.
    let linked = run(Command::new("ldd").arg(program)).unwrap_or_default();
    let libraries =
        linked.split_whitespace().filter(|word| word.starts_with('/')).map(|library| (Path::new(library), library));
    for (source, target) in libraries.chain(entrypoint.first().map(|target| (program, *target))) {
        let target = folder.path().join("root").join(target.trim_start_matches('/'));
        target.parent().map(fs::create_dir_all).transpose()?;
        fs::copy(source, target)?;
    }
    in_folder("tar", &["-C", "root", "-cf", "layer.tar", "."])?;
    let digest = in_folder("sha256sum", &["layer.tar"])?.replace("  layer.tar\n", "");
    let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
    let config = json!({
        "os": "linux", "architecture": architecture, "config": {"Entrypoint": entrypoint, "User": user},
        "rootfs": {"type": "layers", "diff_ids": [format!("sha256:{digest}")]},
    });
    fs::write(folder.path().join("config.json"), config.to_string())?;
    let manifest = json!([{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]);
    fs::write(folder.path().join("manifest.json"), manifest.to_string())?;
    in_folder("tar", &["-cf", "image.tar", "manifest.json", "config.json", "layer.tar"])?;
    in_folder("ctr", &["--namespace", "k8s.io", "images", "import", "image.tar"]).map(drop)
}
