//! Helm and OpenTofu, kept away from the machine's own settings and from any registry.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::programs::{HELM, OPENTOFU, Toolset};
use crate::{Workspace, run};

fn isolated(program: &Path, workspace: &Workspace) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("HOME", workspace.path()).env("KUBECONFIG", workspace.path().join("kubeconfig"));
    command
}

/// Helm, with the workspace's kubeconfig if it has one.
pub fn helm(workspace: &Workspace) -> Result<Command> {
    Ok(isolated(&HELM.find("helm")?, workspace))
}

/// OpenTofu in `folder`, with only the providers of a toolset.
pub fn tofu(workspace: &Workspace, providers: &Toolset, folder: &Path) -> Result<Command> {
    // The packages file their providers under Terraform's registry, and OpenTofu looks under its own.
    let mirror = workspace.path().join("providers");
    if !mirror.exists() {
        std::fs::create_dir(&mirror)?;
        let registry =
            std::fs::read_dir(providers.install()?.join("plugins"))?.next().context("no provider is installed")??;
        run(Command::new("cp").arg("-Rs").arg(registry.path()).arg(mirror.join("registry.opentofu.org")))?;
    }
    let settings = format!("provider_installation {{\n  filesystem_mirror {{ path = \"{}\" }}\n}}\n", mirror.display());
    let mut command = isolated(&OPENTOFU.find("tofu")?, workspace);
    command
        .env("TF_CLI_CONFIG_FILE", workspace.write("tofurc", settings)?)
        .env("TF_CLI_ARGS", "-no-color")
        .current_dir(folder);
    Ok(command)
}
