//! Private network, mount, PID and cgroup namespaces, in which a kubelet can change nothing of the machine's.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::private_network::{ADDRESS, SERVICES};
use crate::{Workspace, run};

/// Set for a test that already runs inside.
const INSIDE: &str = "BERTH_LAB_SANDBOX";
const CONTROLLERS: [&str; 8] = ["blkio", "cpu", "cpuacct", "cpuset", "devices", "freezer", "memory", "pids"];
/// The kubelet writes these unless it finds them so already.
const KERNEL_SETTINGS: [(&str, &str); 3] =
    [("vm/overcommit_memory", "1"), ("kernel/panic", "10"), ("kernel/panic_on_oops", "1")];

pub(super) fn is_inside() -> bool {
    env::var_os(INSIDE).is_some()
}

/// Runs the current test again in new namespaces. Everything in them ends when it does.
pub(super) fn run_test_inside() -> Result<()> {
    ensure!(Path::new("/sys/fs/cgroup/memory").is_dir(), "a real kubelet needs a machine with cgroup v1");
    let test = std::thread::current().name().context("the test has no name")?.to_owned();
    let workspace = Workspace::new()?;
    let mut command = Command::new("unshare");
    command.args(["--net", "--mount", "--pid", "--cgroup", "--fork", "--kill-child", "--mount-proc"]);
    command.arg(env::current_exe()?).args(["--exact", &test, "--nocapture"]);
    let mut inner = workspace.spawn("sandbox", command.env(INSIDE, "1").env("TMPDIR", workspace.path()))?;
    let succeeded = inner.wait()?.success();
    remove_pod_cgroups()?;
    let log = inner.log();
    ensure!(succeeded && log.contains("1 passed"), "the test failed in its sandbox, which needs root:\n{log}");
    log.lines().filter(|line| line.starts_with("measured:")).for_each(|line| println!("{line}"));
    Ok(())
}

/// Cgroups outlive their namespace. Only empty ones can be removed, so none in use is touched.
fn remove_pod_cgroups() -> Result<()> {
    fn remove(folder: &Path) {
        fs::read_dir(folder).into_iter().flatten().flatten().for_each(|entry| remove(&entry.path()));
        let _ = fs::remove_dir(folder);
    }
    for line in fs::read_to_string("/proc/self/cgroup")?.lines() {
        if let [_, controller, own] = line.splitn(3, ':').collect::<Vec<_>>()[..] {
            let hierarchy = if controller.is_empty() { "unified" } else { controller.trim_start_matches("name=") };
            remove(Path::new(&format!("/sys/fs/cgroup/{hierarchy}{own}/k8s.io")));
        }
    }
    Ok(())
}

/// Gives the sandbox its own cgroup tree, kernel settings, state folders and bridge.
pub(super) fn furnish(workspace: &Workspace) -> Result<()> {
    let mount = |arguments: &[&str]| run(Command::new("mount").args(arguments)).map(drop);
    for folder in ["/sys/fs/cgroup", "/run", "/var/lib", "/var/log"] {
        mount(&["-t", "tmpfs", "tmpfs", folder])?;
    }
    let hierarchies = CONTROLLERS.map(|name| (name, "cgroup", name));
    for (name, kind, options) in
        hierarchies.into_iter().chain([("systemd", "cgroup", "none,name=systemd"), ("unified", "cgroup2", "rw")])
    {
        let folder = format!("/sys/fs/cgroup/{name}");
        fs::create_dir(&folder)?;
        mount(&["-t", kind, "-o", options, kind, &folder])?;
    }
    for folder in ["/proc/sys/vm", "/proc/sys/kernel"] {
        mount(&["--bind", folder, folder])?;
        mount(&["-o", "remount,bind,ro", folder])?;
    }
    for (setting, value) in KERNEL_SETTINGS {
        let file = workspace.write(&setting.replace('/', "."), format!("{value}\n"))?;
        mount(&["--bind", &file.to_string_lossy(), &format!("/proc/sys/{setting}")])?;
    }
    mount(&["--make-rshared", "/"])?;

    let network = format!(
        "link set lo up\nlink add cni0 up type bridge\naddress add {ADDRESS}/24 dev cni0\nroute add {SERVICES} dev cni0\n"
    );
    run(Command::new("ip").arg("-batch").arg(workspace.write("network", network)?)).map(drop)
}
