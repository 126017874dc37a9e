//! The manual holds: its links lead somewhere, and the README shows real output.

use std::fs;
use std::path::PathBuf;

use crate::support::{berth, repository};

fn pages() -> Vec<PathBuf> {
    let entries = ["", "docs", "docs/guides", "docs/rules"]
        .into_iter()
        .flat_map(|folder| fs::read_dir(repository().join(folder)).unwrap());
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|end| end == "md")).collect()
}

fn anchor(heading: &str) -> String {
    heading
        .trim_start_matches('#')
        .trim()
        .to_lowercase()
        .replace(' ', "-")
        .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut links = 0;
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for link in
            text.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains("://"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{}: {link}", page.display());
            links += 1;
        }
    }
    assert!(links > 100);
}

#[test]
fn both_readmes_show_real_output() {
    let printed = berth(&["why", "-f", "examples/cluster.yaml"]).stdout;
    for readme in ["README.md", "README.zh-CN.md"] {
        let text = fs::read_to_string(repository().join(readme)).unwrap();
        let shown = text.split("```").find_map(|block| block.strip_prefix("text\n")).unwrap();
        assert!(printed.contains(shown.trim_end_matches(" ...\n")), "{readme} differs from:\n{printed}");
    }
}
