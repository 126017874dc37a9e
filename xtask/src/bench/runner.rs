//! Runs commands, and measures their time and memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::clusters::Shape;
use super::dump::{Dump, Layout};
use crate::cargo;

/// A command is stopped after this long.
const LIMIT_SECONDS: u32 = 120;
const TIMED_OUT: i32 = 124;

pub struct BenchRunner {
    /// For the generated files, which are kept for profiling.
    pub folder: PathBuf,
    pub nodes: usize,
    program: PathBuf,
}

#[derive(Clone, Copy)]
pub struct Cost {
    /// Infinite for a command that was stopped.
    pub seconds: f64,
    pub megabytes: f64,
}

impl Cost {
    /// Starts a table of costs beside that of `baseline`.
    pub fn print_heading(subject: &str, baseline: &str) {
        println!(
            "\n| {subject} | Seconds | MB | Times as fast as {baseline} | Times less memory |\n|---|---|---|---|---|"
        );
    }

    pub fn print_row(self, name: &str, baseline: Self) {
        let (speed, memory) = (baseline.seconds / self.seconds, baseline.megabytes / self.megabytes);
        println!("| {name} | {:.1} | {:.0} | {speed:.1} | {memory:.1} |", self.seconds, self.megabytes);
    }
}

impl BenchRunner {
    pub fn new(program: &Path, nodes: usize) -> Result<Self> {
        let folder = cargo::target_folder()?.join("bench");
        fs::create_dir_all(&folder)?;
        Ok(Self { folder, nodes, program: program.canonicalize()? })
    }

    /// berth, with no way to find the machine's own kubeconfig.
    pub fn command(&self) -> Command {
        let mut berth = Command::new(&self.program);
        berth.env_clear().env("KUBECONFIG", "/nonexistent/kubeconfig");
        berth
    }

    /// Writes a dump, and gives its size in MB.
    pub fn write(&self, name: &str, layout: Layout, shape: Shape, nodes: usize) -> Result<u64> {
        let mut dump = Dump::create(&self.folder.join(name), layout)?;
        shape(&mut dump, nodes)?;
        dump.finish()?;
        // Otherwise the kernel is still writing it while the first command is timed.
        fs::File::open(self.folder.join(name))?.sync_all()?;
        Ok(fs::metadata(self.folder.join(name))?.len() / 1_000_000)
    }

    /// The time and peak memory of `command`, which is fed by `feed` if that is not empty.
    pub fn measure(&self, feed: &str, command: &str) -> Result<Cost> {
        let script =
            format!("{feed} env time --quiet --format '%e %M' --output cost timeout {LIMIT_SECONDS} {command}");
        let status = Command::new("sh")
            .args(["-c", &script])
            .env("BERTH", &self.program)
            .current_dir(&self.folder)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()?;
        if status.code() == Some(TIMED_OUT) {
            return Ok(Cost { seconds: f64::INFINITY, megabytes: f64::NAN });
        }
        ensure!(matches!(status.code(), Some(0 | 1)), "`{script}` ended with {status}");
        let text = fs::read_to_string(self.folder.join("cost"))?;
        let (seconds, kibibytes) = text.trim().split_once(' ').context("GNU time printed something else")?;
        Ok(Cost { seconds: seconds.parse()?, megabytes: kibibytes.parse::<f64>()? * 1.024e-3 })
    }

    /// The median of three runs, unless the first is slow.
    pub fn typical(&self, feed: &str, command: &str) -> Result<Cost> {
        let first = self.measure(feed, command)?;
        if first.seconds > 10.0 {
            return Ok(first);
        }
        let mut costs = [first, self.measure(feed, command)?, self.measure(feed, command)?];
        costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        Ok(costs[1])
    }

    pub fn berth(&self, work: &str, file: &str) -> Result<Cost> {
        self.typical("", &format!("\"$BERTH\" {work} -f {file}"))
    }
}
