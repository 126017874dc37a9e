//! `cargo xtask lint`.

use std::env;
use std::process::Command;

use anyhow::Result;
use berth_lab::programs::{CLOUD_PROVIDERS, LINTERS, OPENTOFU};
use berth_lab::tools::{helm, tofu};
use berth_lab::{Workspace, run};
use clap::Args;

const LINES: [&str; 6] = [
    "actionlint .github/workflows/release.yaml .github/workflows/test.yaml examples/workflows/check.yaml examples/workflows/plan-change.yaml",
    "biome ci --error-on-warnings --colors=off",
    "cargo-deny --all-features check --hide-inclusion-graph bans licenses sources",
    "cargo-machete",
    "shellcheck .ci/run crates/berth/tests/planned/make",
    "tsc --noEmit --allowJs --checkJs --strict --target esnext --module esnext --moduleDetection force crates/berth/src/render/html/report.js",
];

/// Lint what rustfmt and clippy do not: dependencies, scripts, the HTML report, workflows, the chart and the module
#[derive(Args)]
pub struct Lint {
    /// Also validate the module's cloud examples, whose providers are a download of about 400 MB
    #[arg(long)]
    clouds: bool,
}

impl Lint {
    pub fn run(self) -> Result<()> {
        let (root, workspace) = (crate::cargo::repository(), Workspace::new()?);
        // tsc needs its installation's prefix and node, and actionlint the shellcheck.
        let programs = LINTERS.find("tsc")?.with_file_name("");
        let folders = [programs.clone()].into_iter();
        let path = env::join_paths(folders.chain(env::split_paths(&env::var_os("PATH").unwrap_or_default())))?;
        for line in LINES {
            let (program, arguments) = line.split_once(' ').unwrap_or((line, ""));
            let mut linter = Command::new(LINTERS.find(program)?);
            run(linter
                .args(arguments.split_whitespace())
                .env("PATH", &path)
                .env("CONDA_PREFIX", programs.join(".."))
                .current_dir(&root))?;
        }
        for values in [
            "admission=webhook",
            "admission=policy",
            "hostNetwork=true,port=9443,disableAdmissionsEnforcer=true",
            "certManager.enabled=true,serviceMonitor.enabled=true,warnings.enabled=true,warnings.lookUpReplicas=true",
            "admission=none,watch.enabled=true,watch.alerts.enabled=true,serviceMonitor.enabled=true",
        ] {
            run(helm(&workspace)?.args(["lint", "--strict", "--set", values]).arg(root.join("deploy/chart")))?;
        }
        // A copy, since `init` leaves files behind.
        run(Command::new("cp").arg("-R").arg(root.join("deploy")).arg(workspace.path()))?;
        let module = workspace.path().join("deploy/terraform");
        let providers = if self.clouds { &CLOUD_PROVIDERS } else { &OPENTOFU };
        run(tofu(&workspace, providers, &module)?.args(["fmt", "-check", "-recursive"]))?;
        run(Command::new(LINTERS.find("tflint")?).arg("--recursive").current_dir(&module))?;
        let folders: &[&str] = if self.clouds { &[".", "examples/gke", "examples/eks"] } else { &["."] };
        for folder in folders {
            run(tofu(&workspace, providers, &module.join(folder))?.arg("init"))?;
            print!("{folder}: {}", run(tofu(&workspace, providers, &module.join(folder))?.arg("validate"))?);
        }
        Ok(())
    }
}
