//! The commands, on dumps and manifests.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::dump::{self, Layout};
use super::runner::{BenchRunner, Cost};
use super::{clusters, objects, troubles};

/// The commands that are timed on every cluster.
const WORK: [&str; 4] = ["check", "plan drain node-0", "why", "plan upgrade group-0"];

pub fn usual(runner: &BenchRunner) -> Result<()> {
    let size = runner.write("usual.json", Layout::Indented, clusters::usual, runner.nodes)?;
    let jq = runner.measure("", "jq '.items|length' usual.json")?;
    Cost::print_heading(&format!("On {} nodes, {size} MB", runner.nodes), "jq");
    let row = |name: &str, cost: Cost| cost.print_row(name, jq);
    row("`jq '.items\\|length'`", jq);
    let mut costs = Vec::new();
    for work in WORK {
        let cost = runner.berth(work, "usual.json")?;
        row(&format!("`{work}`"), cost);
        costs.push(cost);
    }
    for (name, file, layout) in
        [("YAML", "usual.yaml", Layout::Yaml), ("compact JSON", "compact.json", Layout::Compact)]
    {
        let size = runner.write(file, layout, clusters::usual, runner.nodes)?;
        row(&format!("`check`, {name} ({size} MB)"), runner.berth("check", file)?);
    }
    row("`check`, through a pipe", runner.typical("cat usual.json |", "\"$BERTH\" check -f -")?);
    troubles::print_rows(runner, jq)?;
    runner.write("tenth.json", Layout::Indented, clusters::usual, runner.nodes / 10)?;
    println!();
    for (work, whole) in WORK.into_iter().zip(costs) {
        let tenth = runner.berth(work, "tenth.json")?;
        let (time, memory) = (whole.seconds / tenth.seconds, whole.megabytes / tenth.megabytes);
        println!("`{work}` takes {time:.1} times the time and {memory:.1} times the memory that it takes on a tenth.");
    }
    Ok(())
}

pub fn unkind(runner: &BenchRunner) -> Result<()> {
    println!("\n| Seconds on {} nodes | `{}` |\n|---|---|---|---|---|", runner.nodes, WORK.join("` | `"));
    for (number, (name, shape)) in clusters::UNKIND.into_iter().enumerate() {
        let file = format!("unkind-{number}.json");
        runner.write(&file, Layout::Compact, shape, runner.nodes)?;
        let costs = WORK.iter().map(|work| Ok(format!("{:.1}", runner.berth(work, &file)?.seconds)));
        println!("| {name} | {} |", costs.collect::<Result<Vec<_>>>()?.join(" | "));
    }
    write_manifests(&runner.folder.join("manifests"), 4 * runner.nodes)?;
    println!(
        "| a folder of {} manifests | {:.1} | | | |",
        4 * runner.nodes,
        runner.berth("check", "manifests")?.seconds
    );
    Ok(())
}

pub fn autoscalers(runner: &BenchRunner) -> Result<()> {
    let mut seconds = Vec::new();
    for shape in [clusters::without_pools, clusters::with_pools] {
        runner.write("pools.json", Layout::Compact, shape, runner.nodes)?;
        seconds.push(runner.berth("why", "pools.json")?.seconds);
    }
    println!(
        "\nOn {} nodes with 500 different waiting pods, `why` takes {:.1} s with 50 pools and {:.1} s without.",
        runner.nodes, seconds[1], seconds[0]
    );
    Ok(())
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
    for number in 0..count {
        fs::write(folder.join(format!("{number}.yaml")), text.replace("NAME", &format!("app-{number}")))?;
    }
    Ok(())
}
