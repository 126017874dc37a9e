//! `cargo xtask lint`.

use std::process::Command;

use anyhow::Result;
use berth_lab::{
    Workspace,
    programs::{CLOUD_PROVIDERS, LINTERS, OPENTOFU},
    run,
    tools::{helm, tofu},
};
use clap::Args;

/// Lint the files that are not Rust: the shell script, the chart and the Terraform module
#[derive(Args)]
pub struct Lint {
    /// Also validate the module's cloud examples, whose providers are a download of about 400 MB
    #[arg(long)]
    clouds: bool,
}

impl Lint {
    pub fn run(self) -> Result<()> {
        let (root, workspace) = (crate::cargo::repository(), Workspace::new()?);
        run(Command::new(LINTERS.find("shellcheck")?).arg(root.join(".ci/run")))?;
        for values in ["admission=webhook", "admission=policy", "certManager.enabled=true,serviceMonitor.enabled=true"]
        {
            run(helm(&workspace)?.args(["lint", "--strict", "--set", values]).arg(root.join("deploy/chart")))?;
        }
        // A copy, since `init` leaves files behind.
        run(Command::new("cp").arg("-R").arg(root.join("deploy")).arg(workspace.path()))?;
        let module = workspace.path().join("deploy/terraform");
        let providers = if self.clouds { &CLOUD_PROVIDERS } else { &OPENTOFU };
        run(tofu(&workspace, providers, &module)?.args(["fmt", "-check", "-recursive"]))?;
        run(Command::new(LINTERS.find("tflint")?).arg("--recursive").current_dir(&module))?;
        let examples = ["examples/gke", "examples/eks"].into_iter().filter(|_| self.clouds);
        for folder in ["."].into_iter().chain(examples) {
            run(tofu(&workspace, providers, &module.join(folder))?.arg("init"))?;
            print!("{folder}: {}", run(tofu(&workspace, providers, &module.join(folder))?.arg("validate"))?);
        }
        Ok(())
    }
}
