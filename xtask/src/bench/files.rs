//! The commands, on dumps and manifests.

use std::{fs, path::Path};

use anyhow::Result;

use super::{
    bed::{Bed, Cost},
    clusters,
    dump::{self, Layout},
    objects,
};

/// The commands that are timed on every cluster.
const WORK: [&str; 4] = ["check", "plan drain node-0", "why", "plan upgrade group-0"];

pub fn usual(bed: &Bed) -> Result<()> {
    let size = bed.write("usual.json", Layout::Indented, clusters::usual, bed.nodes)?;
    let jq = bed.measure("", "jq '.items|length' usual.json")?;
    Cost::print_heading(&format!("On {} nodes, {size} MB", bed.nodes), "jq");
    let row = |name: &str, cost: Cost| {
        cost.print_row(name, jq);
        cost
    };
    row("`jq '.items\\|length'`", jq);
    let costs = WORK
        .iter()
        .map(|work| Ok(row(&format!("`{work}`"), bed.berth(work, "usual.json")?)))
        .collect::<Result<Vec<_>>>()?;
    for (name, file, layout) in
        [("YAML", "usual.yaml", Layout::Yaml), ("compact JSON", "compact.json", Layout::Compact)]
    {
        let size = bed.write(file, layout, clusters::usual, bed.nodes)?;
        row(&format!("`check`, {name} ({size} MB)"), bed.berth("check", file)?);
    }
    row("`check`, through a pipe", bed.typical("cat usual.json |", "\"$BERTH\" check -f -")?);
    bed.write("tenth.json", Layout::Indented, clusters::usual, bed.nodes / 10)?;
    let (tenth, whole) = (bed.berth("check", "tenth.json")?, costs[0]);
    let (time, memory) = (whole.seconds / tenth.seconds, whole.megabytes / tenth.megabytes);
    println!(
        "\n`check` takes {time:.1} times the time and {memory:.1} times the memory that it takes on a tenth of that cluster."
    );
    Ok(())
}

pub fn unkind(bed: &Bed) -> Result<()> {
    println!("\n| Seconds on {} nodes | `{}` |\n|---|---|---|---|---|", bed.nodes, WORK.join("` | `"));
    for (number, (name, shape)) in clusters::UNKIND.into_iter().enumerate() {
        let file = format!("unkind-{number}.json");
        bed.write(&file, Layout::Compact, shape, bed.nodes)?;
        let costs = WORK.iter().map(|work| Ok(format!("{:.1}", bed.berth(work, &file)?.seconds)));
        println!("| {name} | {} |", costs.collect::<Result<Vec<_>>>()?.join(" | "));
    }
    write_manifests(&bed.folder.join("manifests"), 4 * bed.nodes)?;
    println!("| a folder of {} manifests | {:.1} | | | |", 4 * bed.nodes, bed.berth("check", "manifests")?.seconds);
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
    (0..count).try_for_each(|number| {
        Ok(fs::write(folder.join(format!("{number}.yaml")), text.replace("NAME", &format!("app-{number}")))?)
    })
}
