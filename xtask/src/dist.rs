//! `cargo xtask dist`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use berth_lab::programs::KUBERNETES;
use berth_lab::tools::helm;
use berth_lab::{Workspace, run};
use clap::Args;

use crate::{cargo, notices};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PROGRAMS: [&str; 3] = ["berth", "kubectl-berth", "kubectl_complete-berth"];
const COMPLETIONS: [(&str, &str); 3] = [("bash", "berth.bash"), ("zsh", "_berth"), ("fish", "berth.fish")];

/// Make this platform's release archive, its krew manifest and the packaged chart in target/dist, and try them
#[derive(Args)]
pub struct Dist {
    /// Where the archive will be published, for the krew manifest; by default its folder here
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Pack this build of berth, and the launchers beside it, instead of making one
    #[arg(long)]
    program: Option<PathBuf>,
}

/// As Go, and so krew, names them.
fn platform() -> (&'static str, String) {
    let os = if env::consts::OS == "macos" { "darwin" } else { env::consts::OS };
    (os, env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64"))
}

impl Dist {
    pub fn run(self) -> Result<()> {
        let target = cargo::target_folder()?;
        let program = match self.program {
            Some(program) => program.canonicalize()?,
            // In the usual target folder, this profile's files would mix with those to be published.
            None => cargo::build("dist", &target.join("dist-build"))?,
        };
        let (os, arch) = platform();
        let name = format!("berth-{VERSION}-{os}-{arch}");
        let (archive, chart) = (format!("{name}.tar.gz"), format!("berth-{VERSION}.tgz"));
        let workspace = Workspace::new()?;
        gather(&program, &workspace.path().join(&name))?;

        let dist = target.join("dist");
        if dist.exists() {
            fs::remove_dir_all(&dist)?;
        }
        fs::create_dir(&dist)?;
        let mut tar = Command::new("tar");
        run(tar
            .args(["--owner=0", "--group=0", "-czf"])
            .arg(dist.join(&archive))
            .arg(&name)
            .current_dir(workspace.path()))?;
        run(helm(&workspace)?
            .arg("package")
            .arg(cargo::repository().join("deploy/chart"))
            .arg("--destination")
            .arg(&dist))?;

        let sums = run(Command::new("sha256sum").args([&archive, &chart]).current_dir(&dist))?;
        let base = self.base_url.unwrap_or_else(|| format!("file://{}", dist.display()));
        let uri = format!("{}/{archive}", base.trim_end_matches('/'));
        fs::write(dist.join("berth.yaml"), krew_manifest(&name, &uri, sums.split(' ').next().unwrap_or_default()))?;
        fs::write(dist.join("SHA256SUMS"), sums)?;
        try_out(&dist, &name, &chart)?;
        println!("{}: {archive}, {chart}, berth.yaml, SHA256SUMS", dist.display());
        Ok(())
    }
}

fn gather(program: &Path, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder.join("completions"))?;
    for name in PROGRAMS {
        let built = program.with_file_name(name);
        fs::copy(&built, folder.join(name)).with_context(|| format!("cannot copy {}", built.display()))?;
    }
    fs::copy(cargo::repository().join("LICENSE"), folder.join("LICENSE"))?;
    fs::write(folder.join("THIRD-PARTY"), notices::third_party()?)?;
    for (shell, file) in COMPLETIONS {
        fs::write(folder.join("completions").join(file), run(Command::new(program).args(["completion", shell]))?)?;
    }
    run(Command::new(program).arg("man").arg(folder.join("man/man1"))).map(drop)
}

fn krew_manifest(folder: &str, uri: &str, sha256: &str) -> String {
    let (os, arch) = platform();
    format!(
        "apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: berth
spec:
  version: v{VERSION}
  shortDescription: Explain pod placement, rehearse drains and upgrades
  description: |
    Says where a pod will land, why it cannot, and whether it can be moved,
    with remedies that were tried on a copy of the cluster.
  platforms:
  - selector:
      matchLabels: {{os: {os}, arch: {arch}}}
    uri: {uri:?}
    sha256: {sha256:?}
    bin: berth
    files:
    - {{from: {folder}/berth, to: .}}
    - {{from: {folder}/LICENSE, to: .}}
    - {{from: {folder}/THIRD-PARTY, to: .}}
"
    )
}

/// Uses what was packed as its user would, away from the repository.
fn try_out(dist: &Path, name: &str, chart: &str) -> Result<()> {
    let home = Workspace::new()?;
    run(Command::new("sha256sum").args(["--check", "SHA256SUMS"]).current_dir(dist))?;
    let archive = dist.join(format!("{name}.tar.gz"));
    let listing = run(Command::new("tar").arg("-tvzf").arg(&archive))?;
    ensure!(listing.lines().all(|line| line.starts_with(['-', 'd'])), "krew refuses links:\n{listing}");
    run(Command::new("tar").arg("-xzf").arg(&archive).current_dir(home.path()))?;
    fs::copy(cargo::repository().join("examples/upgrade.yaml"), home.path().join("cluster.yaml"))?;
    let kubectl = KUBERNETES.find("kubectl")?;
    let path = env::join_paths([
        &home.path().join(name),
        kubectl.parent().context("no folder")?,
        Path::new("/usr/bin"),
        Path::new("/bin"),
    ])?;
    for (line, expected) in [
        ("berth --version", VERSION),
        ("berth why --help", "Usage: berth why"),
        ("kubectl berth plan drain --help", "Usage: kubectl berth plan drain"),
        ("kubectl berth why --help", "  kubectl berth why -A"),
        (
            "kubectl berth plan upgrade -f cluster.yaml -o html || test $? = 1",
            "<title>The upgrade of general would fail",
        ),
        ("kubectl __complete berth plan dr", "drain\t"),
        ("kubectl __complete berth plan upgrade --max-un", "--max-unavailable\t"),
        ("kubectl __complete berth check -f clu", "cluster.yaml\n:4"),
        ("berth webhook policy", "kind: MutatingAdmissionPolicyBinding"),
        (
            "source */completions/berth.bash; COMP_WORDS=(berth pl) COMP_CWORD=1; _berth berth pl berth; echo $COMPREPLY",
            "plan",
        ),
        ("cat */man/man1/berth-plan-upgrade.1", "max\\-unavailable"),
        ("cat */LICENSE", "Apache License"),
        ("grep '^imbl v.*MPL' */THIRD-PARTY && cat */THIRD-PARTY", "Mozilla Public License"),
    ] {
        let mut shell = Command::new("bash");
        shell.args(["-ec", line]).current_dir(home.path()).env_clear().env("PATH", &path);
        let printed = run(shell.env("KUBECONFIG", "/nonexistent/kubeconfig"))?;
        ensure!(printed.contains(expected), "`{line}` does not print {expected:?}:\n{printed}");
    }
    let rendered = run(helm(&home)?.args(["template", "--set", "admission=policy"]).arg(dist.join(chart)))?;
    ensure!(rendered.contains("missing-resources"), "the packaged chart lacks its policy");
    Ok(())
}
