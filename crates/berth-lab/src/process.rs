//! Child processes and their files, which never outlive the test that made them.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

const LOG_TAIL: usize = 15;

/// A temporary folder and a process group.
///
/// Destructors do not run when a test is killed, so two shells stand by on pipes that close when this process ends
/// in any way: one then kills the group that it leads, and the other removes the folder.
pub struct Workspace {
    reaper: Child,
    sweeper: Child,
    folder: TempDir,
}

/// A running program. Dropping it kills it.
pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Workspace {
    /// An empty workspace.
    pub fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("berth-lab-").tempdir()?;
        let stand_by = |action: &str| {
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("read _; {action}"), "sh"]).arg(folder.path()).process_group(0);
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
        };
        Ok(Self { reaper: stand_by("kill -9 0")?, sweeper: stand_by("sleep 1; rm -rf \"$1\"")?, folder })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file in the folder, and returns its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path().join(name);
        fs::write(&path, contents)?;
        Ok(path)
    }

    /// Starts a program in the folder and the group, with its output in `NAME.log`.
    pub fn spawn(&self, name: &str, command: &mut Command) -> Result<Process> {
        let log = self.path().join(format!("{name}.log"));
        let file = File::create(&log)?;
        command.current_dir(self.path()).process_group(self.reaper.id().try_into()?);
        command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);
        Ok(Process { child: command.spawn().with_context(|| format!("cannot start {name}"))?, log })
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // Waiting closes the pipe. The folder removes itself next, so the sweeper is not needed.
        let _ = self.reaper.wait();
        let _ = self.sweeper.kill();
        let _ = self.sweeper.wait();
    }
}

impl Process {
    /// Everything that it has printed.
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    /// Its resident memory in MB: now, and at its peak.
    pub fn memory(&self) -> Result<[f64; 2]> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let field = |name: &str| {
            let kibibytes =
                status.lines().find_map(|line| line.strip_prefix(name)?.strip_suffix("kB")?.trim().parse::<f64>().ok());
            kibibytes.map(|size| size * 1.024e-3).context("the process has ended")
        };
        Ok([field("VmRSS:")?, field("VmHWM:")?])
    }

    /// Sends it a signal, such as `TERM`.
    pub fn signal(&self, name: &str) -> Result<()> {
        run(Command::new("sh").args(["-c", &format!("kill -s {name} {}", self.child.id())])).map(drop)
    }

    /// Waits for it to exit.
    pub fn wait(&mut self) -> Result<ExitStatus> {
        Ok(self.child.wait()?)
    }

    /// Fails, with the end of its log, if it has exited.
    pub fn check(&mut self) -> Result<()> {
        let Some(status) = self.child.try_wait()? else { return Ok(()) };
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        bail!("{}: {status}\n{}", self.log.display(), lines[lines.len().saturating_sub(LOG_TAIL)..].join("\n"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Runs a command to its end, and returns what it prints. A failure carries all of its output.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "{command:?}: {}\n{stdout}{stderr}", output.status);
    Ok(stdout.into())
}

/// A free loopback port. It is below the ephemeral range, so that no outgoing connection takes it meanwhile.
pub fn free_port() -> Result<u16> {
    const FIRST: u32 = 15_000;
    const COUNT: u32 = 15_000;
    static TRIED: AtomicU32 = AtomicU32::new(0);
    for _ in 0..COUNT {
        let offset = std::process::id().wrapping_mul(211).wrapping_add(TRIED.fetch_add(1, Ordering::Relaxed));
        let port = u16::try_from(FIRST + offset % COUNT)?;
        if TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok() {
            return Ok(port);
        }
    }
    bail!("no loopback port is free")
}
