//! The licences of the crates that are compiled into the program.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Result;
use berth_lab::{run, text};
use serde_json::Value;

use crate::cargo;

const FILE_NAMES: [&str; 4] = ["COPYING", "COPYRIGHT", "LICEN", "NOTICE"];

/// A list of the crates, and then each distinct text with the crates that ship it.
pub fn third_party() -> Result<String> {
    let linked =
        run(cargo::command().args(["tree", "--locked", "--package=berth", "--edges=normal", "--prefix=none"]))?;
    let metadata = run(cargo::command().args(["metadata", "--locked", "--format-version=1"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let mut notices =
        "berth holds these crates, unchanged. `cargo vendor` in its repository fetches their source.\n\n".to_owned();
    let mut texts: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for package in metadata["packages"].as_array().into_iter().flatten().filter(|package| !package["source"].is_null())
    {
        let name = format!("{} v{}", text(package, "/name"), text(package, "/version"));
        if !linked.lines().any(|line| line.split(" (").next() == Some(&name)) {
            continue;
        }
        writeln!(notices, "{name}: {} {}", text(package, "/license"), text(package, "/repository"))?;
        for entry in fs::read_dir(Path::new(text(package, "/manifest_path")).with_file_name(""))? {
            let entry = entry?;
            let file_name = entry.file_name().to_string_lossy().to_uppercase();
            if entry.path().is_file() && FILE_NAMES.iter().any(|start| file_name.starts_with(start)) {
                texts.entry(String::from_utf8_lossy(&fs::read(entry.path())?).into()).or_default().push(name.clone());
            }
        }
    }
    for (licence, names) in texts {
        writeln!(notices, "\n==== {}\n\n{licence}", names.join(", "))?;
    }
    Ok(notices)
}
