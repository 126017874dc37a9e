//! Finds the real programs that the tests run, and installs them if it must.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

/// Names a folder that holds the programs. They are used whatever their versions.
pub const FOLDER_SETTING: &str = "BERTH_LAB_BIN";

/// Programs that are installed together.
pub struct Toolset {
    /// The folder in the cache.
    name: &'static str,
    /// Pinned conda-forge packages.
    packages: &'static [&'static str],
    /// Each program, the arguments that print its version, and what that must contain for one on PATH to be used.
    programs: &'static [(&'static str, &'static [&'static str], &'static str)],
}

/// The control plane that berth models.
pub const KUBERNETES: Toolset = Toolset {
    name: "kubernetes-1.34.3",
    packages: &["kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd=3.4.16"],
    programs: &[
        ("etcd", &["--version"], "Version: 3."),
        ("kube-apiserver", &["--version"], "v1.34."),
        ("kube-controller-manager", &["--version"], "v1.34."),
        ("kube-proxy", &["--version"], "v1.34."),
        ("kubelet", &["--version"], "v1.34."),
        ("kube-scheduler", &["--version"], "v1.34."),
        ("kubectl", &["version", "--client"], "v1.34."),
    ],
};

/// The earlier versions of the control plane that berth is compared with.
pub const OLDER_VERSIONS: [&str; 3] = ["1.31.4", "1.32.3", "1.33.4"];

/// A program of one of those. It is always taken from a pinned installation.
pub(crate) fn of_older_version(version: &str, program: &str) -> Result<PathBuf> {
    let package = format!("kubernetes-server={version}");
    Ok(install(&format!("kubernetes-{version}"), &[&package], &[program])?.join("bin").join(program))
}

/// Helm.
pub const HELM: Toolset =
    Toolset { name: "helm-4.2.0", packages: &["kubernetes-helm=4.2.0"], programs: &[("helm", &["version"], "v4.")] };

/// kustomize by itself, beside the one in kubectl.
pub const KUSTOMIZE: Toolset = Toolset {
    name: "kustomize-5.7.1",
    packages: &["kustomize=5.7.1"],
    programs: &[("kustomize", &["version"], "v5.")],
};

/// OpenTofu, with the provider that the module needs.
pub const OPENTOFU: Toolset = Toolset {
    name: "opentofu-1.11.5",
    packages: &["opentofu=1.11.5", "terraform-provider-helm=3.1.2"],
    programs: &[("tofu", &["version"], "OpenTofu v1.")],
};

/// The providers that the module's examples need. They are large.
pub const CLOUD_PROVIDERS: Toolset = Toolset {
    name: "cloud-providers",
    packages: &["terraform-provider-helm=3.1.2", "terraform-provider-google=7.33.0", "terraform-provider-aws=6.46.0"],
    programs: &[],
};

/// The linters beside rustfmt and clippy.
pub const LINTERS: Toolset = Toolset {
    name: "linters-2",
    packages: &[
        "biome=2.4.10",
        "typescript=5.9.3",
        "actionlint=1.7.12",
        "cargo-deny=0.19.0",
        "cargo-machete=0.9.1",
        "shellcheck=0.11.0",
        "tflint=0.62.1",
    ],
    programs: &[("shellcheck", &["--version"], "version: 0."), ("tflint", &["--version"], "TFLint")],
};

impl Toolset {
    /// A program's path: from [`FOLDER_SETTING`], else from PATH, else from a pinned installation in the cache.
    pub fn find(&self, program: &str) -> Result<PathBuf> {
        if let Some(folder) = env::var_os(FOLDER_SETTING) {
            let path = Path::new(&folder).join(program);
            ensure!(path.is_file(), "{FOLDER_SETTING} is set, but there is no {}", path.display());
            return Ok(path);
        }
        match self.on_path(program) {
            Some(path) => Ok(path),
            None => Ok(self.install()?.join("bin").join(program)),
        }
    }

    /// Finds every program now, so that a missing one stops a run before it starts.
    pub fn prepare(&self) -> Result<()> {
        self.programs.iter().try_for_each(|(program, ..)| self.find(program).map(drop))
    }

    fn on_path(&self, program: &str) -> Option<PathBuf> {
        let (_, arguments, version) = self.programs.iter().find(|(name, ..)| *name == program)?;
        let path = search_path(program)?;
        let output = Command::new(&path).args(*arguments).env("KUBECONFIG", "/dev/null").output().ok()?;
        if String::from_utf8_lossy(&output.stdout).contains(version) { Some(path) } else { None }
    }

    /// The folder of the pinned installation, which is made if it is not there.
    pub fn install(&self) -> Result<PathBuf> {
        let programs: Vec<_> = self.programs.iter().map(|(name, ..)| *name).collect();
        install(self.name, self.packages, &programs)
    }
}

fn install(name: &str, pinned: &[&str], programs: &[&str]) -> Result<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    let cache = cache.context("there is no home folder to install into")?.join("berth-lab");
    fs::create_dir_all(&cache)?;
    // Tests start together, and only one of them may install.
    let lock = File::create(cache.join("lock"))?;
    lock.lock()?;
    let (prefix, packages) = (cache.join(name), pinned.join(" "));
    let done = prefix.join("installed");
    if done.exists() {
        return Ok(prefix);
    }
    let Some(micromamba) = search_path("micromamba") else {
        bail!(
            "these tests need {}. Put them on PATH or in the folder that {FOLDER_SETTING} names, or install \
                 micromamba, which then fetches {packages} from conda-forge",
            if programs.is_empty() { packages.clone() } else { programs.join(", ") }
        );
    };
    let mut command = Command::new(micromamba);
    command.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
    crate::run(command.arg(&prefix).args(pinned))?;
    fs::write(done, packages)?;
    Ok(prefix)
}

pub(crate) fn search_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}
