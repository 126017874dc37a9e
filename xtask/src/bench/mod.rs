//! `cargo xtask bench`. It prints the tables of docs/performance.md.

mod clusters;
mod dump;
mod objects;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use clusters::Shape;
use dump::{Dump, Layout};

/// Measure the release build against jq, which must be installed, as must GNU time
#[derive(Args)]
pub struct Bench {
    /// Only these parts
    #[arg(value_enum)]
    parts: Vec<Part>,
    /// The size of the cluster, with 30 pods on each
    #[arg(long, default_value_t = 5000, value_parser = clap::value_parser!(u16).range(300..))]
    nodes: u16,
    /// Measure this build of berth instead of making one
    #[arg(long)]
    program: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    Usual,
    Unkind,
}

/// The commands that are timed on every cluster.
const WORK: [&str; 4] = ["check", "plan drain node-0", "why", "plan upgrade group-0"];

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    megabytes: f64,
}

struct Bed {
    /// For the generated files, which are kept for profiling.
    folder: PathBuf,
    program: PathBuf,
    nodes: usize,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let target = env::current_exe()?.ancestors().nth(2).context("no target folder")?.to_owned();
        let program =
            self.program.clone().map_or_else(|| build().map(|()| target.join("release/berth")), Ok)?.canonicalize()?;
        let bed = Bed { folder: target.join("bench"), program, nodes: usize::from(self.nodes / 10 * 10) };
        fs::create_dir_all(&bed.folder)?;
        let wants = |part| self.parts.is_empty() || self.parts.contains(&part);
        if wants(Part::Usual) {
            bed.usual()?;
        }
        if wants(Part::Unkind) {
            bed.unkind()?;
        }
        Ok(())
    }
}

fn build() -> Result<()> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // These describe xtask itself, and would make the build scripts of dependencies run again.
    let own = env::vars_os()
        .map(|(name, _)| name)
        .filter(|name| ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.to_string_lossy().starts_with(start)));
    own.for_each(|name| _ = cargo.env_remove(name));
    ensure!(cargo.args(["build", "--quiet", "--release", "--locked"]).status()?.success(), "the build failed");
    Ok(())
}

impl Bed {
    fn write(&self, name: &str, layout: Layout, shape: Shape, nodes: usize) -> Result<u64> {
        let mut dump = Dump::create(&self.folder.join(name), layout)?;
        shape(&mut dump, nodes)?;
        dump.finish()?;
        // Otherwise the kernel is still writing it while the first command is timed.
        fs::File::open(self.folder.join(name))?.sync_all()?;
        Ok(fs::metadata(self.folder.join(name))?.len() / 1_000_000)
    }

    /// The time and peak memory of `command`, which is fed by `feed` if that is not empty.
    fn measure(&self, feed: &str, command: &str) -> Result<Cost> {
        let script = format!("{feed} env time --quiet --format '%e %M' --output cost {command}");
        let status = Command::new("sh")
            .args(["-c", &script])
            .env("BERTH", &self.program)
            .current_dir(&self.folder)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()?;
        ensure!(matches!(status.code(), Some(0 | 1)), "`{script}` ended with {status}");
        let text = fs::read_to_string(self.folder.join("cost"))?;
        let (seconds, kibibytes) = text.trim().split_once(' ').context("GNU time printed something else")?;
        Ok(Cost { seconds: seconds.parse()?, megabytes: kibibytes.parse::<f64>()? * 1.024e-3 })
    }

    fn berth(&self, work: &str, file: &str) -> Result<Cost> {
        self.measure("", &format!("\"$BERTH\" {work} -f {file}"))
    }

    fn usual(&self) -> Result<()> {
        let size = self.write("usual.json", Layout::Indented, clusters::usual, self.nodes)?;
        let jq = self.measure("", "jq '.items|length' usual.json")?;
        println!(
            "| On {} nodes, {size} MB | Seconds | MB | Times as fast as jq | Times less memory |\n|---|---|---|---|---|",
            self.nodes
        );
        let row = |name: &str, cost: Cost| {
            println!(
                "| {name} | {:.1} | {:.0} | {:.1} | {:.1} |",
                cost.seconds,
                cost.megabytes,
                jq.seconds / cost.seconds,
                jq.megabytes / cost.megabytes
            );
            cost
        };
        row("`jq '.items\\|length'`", jq);
        let costs = WORK
            .iter()
            .map(|work| Ok(row(&format!("`{work}`"), self.berth(work, "usual.json")?)))
            .collect::<Result<Vec<_>>>()?;
        for (name, file, layout) in
            [("YAML", "usual.yaml", Layout::Yaml), ("compact JSON", "compact.json", Layout::Compact)]
        {
            let size = self.write(file, layout, clusters::usual, self.nodes)?;
            row(&format!("`check`, {name} ({size} MB)"), self.berth("check", file)?);
        }
        row("`check`, through a pipe", self.measure("cat usual.json |", "\"$BERTH\" check -f -")?);
        self.write("tenth.json", Layout::Indented, clusters::usual, self.nodes / 100 * 10)?;
        let (tenth, whole) = (self.berth("check", "tenth.json")?, costs[0]);
        let (time, memory) = (whole.seconds / tenth.seconds, whole.megabytes / tenth.megabytes);
        println!(
            "\n`check` takes {time:.1} times the time and {memory:.1} times the memory that it takes on a tenth of that cluster.\n"
        );
        Ok(())
    }

    fn unkind(&self) -> Result<()> {
        println!("| Seconds on {} nodes | `{}` |\n|---|---|---|---|---|", self.nodes, WORK.join("` | `"));
        for (number, (name, shape)) in clusters::UNKIND.into_iter().enumerate() {
            let file = format!("unkind-{number}.json");
            self.write(&file, Layout::Compact, shape, self.nodes)?;
            let costs = WORK.iter().map(|work| Ok(format!("{:.1}", self.berth(work, &file)?.seconds)));
            println!("| {name} | {} |", costs.collect::<Result<Vec<_>>>()?.join(" | "));
        }
        write_manifests(&self.folder.join("manifests"), 4 * self.nodes)?;
        println!(
            "| a folder of {} manifests | {:.1} | | | |",
            4 * self.nodes,
            self.berth("check", "manifests")?.seconds
        );
        Ok(())
    }
}

/// Every one has a finding, so that each file is read again for its excerpt.
fn write_manifests(folder: &Path, count: usize) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir(folder)?;
    let mut deployment = objects::workload("Deployment", "apps", "NAME", "NAME", 2, &objects::pod_spec("NAME", "0"));
    deployment["metadata"] = serde_json::json!({"name": "NAME"});
    let text = dump::yaml(&deployment).join("\n");
    (0..count).try_for_each(|number| {
        Ok(fs::write(folder.join(format!("{number}.yaml")), text.replace("NAME", &format!("app-{number}")))?)
    })
}
