//! The invariants that docs/architecture.md names, checked against the source.
#![allow(clippy::unwrap_used, reason = "a test's helpers fail as the test does")]

mod sources;

use std::collections::BTreeSet;
use std::fs;

use sources::{Crate, crates, repository};

const PURE_CRATES: [&str; 4] = ["berth-model", "berth-engine", "berth-answer", "berth-rules"];

/// The cells of each row of the page's table whose first heading is `heading`.
fn table(heading: &str) -> Vec<Vec<String>> {
    let page = fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let lines = page.lines().skip_while(|line| !line.starts_with(&format!("| {heading} |"))).skip(2);
    let cells = |line: &str| line.trim_matches('|').split('|').map(|cell| cell.trim().replace('`', "")).collect();
    let rows: Vec<_> = lines.take_while(|line| line.starts_with('|')).map(cells).collect();
    assert!(!rows.is_empty(), "no table of {heading}");
    rows
}

#[test]
fn each_crate_uses_what_the_page_says() {
    let rows = table("Crate");
    for (name, folder) in crates() {
        let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
        let section = manifest.lines().skip_while(|line| *line != "[dependencies]").take_while(|line| !line.is_empty());
        let used: BTreeSet<_> =
            section.filter_map(|line| line.strip_prefix("berth-")?.split(['.', ' ']).next()).collect();
        let row = rows.iter().find(|row| row[0] == name);
        assert_eq!(Some(used), row.map(|row| row[2].split(", ").filter(|name| !name.is_empty()).collect()), "{name}");
    }
}

#[test]
fn an_engine_module_uses_only_those_above_it() {
    let order: Vec<_> = table("Engine module").into_iter().map(|mut row| row.remove(0)).collect();
    let rank = |module: &[String]| order.iter().position(|name| *name == module[0]).ok_or(module[0].clone()).unwrap();
    let engine = Crate::read(&crates()["berth-engine"]);
    for module in engine.0.keys().filter(|module| !module.is_empty()) {
        for used in engine.used_by(module) {
            assert!(rank(&used) <= rank(module), "{module:?} uses {used:?}");
        }
    }
}

#[test]
fn the_pure_crates_do_no_io_and_read_no_clock() {
    for name in PURE_CRATES {
        for (module, file) in Crate::read(&crates()[name]).0 {
            for path in file.paths {
                let words: Vec<_> = path.iter().map(String::as_str).collect();
                let is_impure = matches!(
                    words[..],
                    ["std", "env" | "fs" | "io" | "net" | "process", ..] | [.., _, "now"] | ["println" | "eprintln"]
                );
                assert!(!is_impure, "{name} {module:?} uses {path:?}");
            }
        }
    }
}

#[test]
fn the_engine_makes_no_sentence_and_names_no_flag() {
    let engine = Crate::read(&crates()["berth-engine"]);
    // The scheduler's own message is a fact, which is compared with what a real scheduler wrote.
    for (module, file) in engine.0.iter().filter(|(module, _)| **module != ["schedule", "message"]) {
        for text in &file.strings {
            assert!(text.split(' ').count() < 3 && !text.contains("--"), "{module:?} says {text:?}");
        }
    }
}

#[test]
fn no_two_files_import_each_other() {
    let mut circles = Vec::new();
    for (name, folder) in crates() {
        let modules = Crate::read(&folder);
        for module in modules.0.keys() {
            for used in modules.used_by(module) {
                if *module < used && modules.used_by(&used).contains(module) {
                    circles.push(format!("{name}: crate::{} and crate::{}", module.join("::"), used.join("::")));
                }
            }
        }
    }
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_filter_that_ignores_its_item_is_an_if() {
    for (name, folder) in crates() {
        for (module, file) in Crate::read(&folder).0 {
            assert_eq!(file.blind_filters, 0, "{name} {module:?}");
        }
    }
}
