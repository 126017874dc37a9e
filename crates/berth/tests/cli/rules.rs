//! Every rule on its cases, every fix, and the rules' pages.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;

use berth_lab::text;

use crate::support::rule_cases::RuleCase;
use crate::support::{berth, berth_on, repository};

fn rule_ids() -> Vec<String> {
    berth(&["rules"]).stdout.lines().map(|line| line.split(' ').next().unwrap().into()).collect()
}

#[test]
fn each_rule_fires_on_the_marked_lines_and_nowhere_else() {
    let (mut fired, mut messages) = (BTreeSet::new(), String::new());
    for case in RuleCase::all() {
        let marks = (1..).zip(case.text.lines()).filter_map(|(line, text)| Some((line, text.split_once("#~ ")?.1)));
        let findings = case.findings();
        let found: Vec<_> =
            findings.iter().map(|finding| (finding["line"].as_u64().unwrap(), text(finding, "/severity"))).collect();
        assert_eq!(found, marks.collect::<Vec<_>>(), "{}: {findings:#?}", case.name);
        for finding in &findings {
            fired.insert(case.rule.clone());
            writeln!(messages, "{} {}: {}", case.rule, text(finding, "/object"), text(finding, "/message")).unwrap();
        }
    }
    assert_eq!(fired, rule_ids().into_iter().collect());
    insta::assert_snapshot!(messages);
}

#[test]
fn a_snapshot_gives_the_same_findings_and_holds_no_secret_parts() {
    for case in RuleCase::all() {
        let snapshot = berth_on(&case.text, &["snapshot"]).stdout;
        assert!(!snapshot.contains("last-applied") && !snapshot.contains("fieldsV1") && !snapshot.contains("TLS_KEY"));
        let messages = |input: &str| {
            let report = berth_on(input, &["check", "--rule", &case.rule, "-o", "json"]).json();
            report["findings"]
                .as_array()
                .unwrap()
                .iter()
                .map(|finding| finding["message"].to_string())
                .collect::<BTreeSet<_>>()
        };
        assert_eq!(messages(&snapshot), messages(&case.text), "{}", case.name);
    }
}

#[test]
fn every_fix_removes_its_finding_and_converges() {
    let mut diffs = String::new();
    for case in RuleCase::all().into_iter().filter(RuleCase::has_fixes) {
        let without_fix = case.findings().iter().filter(|finding| finding["fix"].is_null()).count();
        let diff = case.run(&["fix", "--unsafe", "--diff"]).stdout;
        assert_eq!(fs::read_to_string(&case.path).unwrap(), case.text);
        let changed = diff.lines().skip(2).filter(|line| line.starts_with(['+', '-', '@']));
        writeln!(diffs, "== {}\n{}", case.name, changed.collect::<Vec<_>>().join("\n")).unwrap();

        let run = case.run(&["fix", "--unsafe"]);
        assert!(!run.stderr.contains("not fixed"), "{}", run.stderr);
        assert!(!case.has_fixes(), "{}: {:#?}", case.name, case.findings());
        assert_eq!(case.findings().len(), without_fix, "{}", case.name);
        let fixed = fs::read(&case.path).unwrap();
        case.run(&["fix", "--unsafe"]);
        assert_eq!(fs::read(&case.path).unwrap(), fixed);
    }
    insta::assert_snapshot!(diffs);
}

#[test]
fn only_the_repairs_of_ranchers_annotation_are_safe() {
    let is_changed = |case: &RuleCase| {
        case.run(&["fix"]);
        fs::read_to_string(&case.path).unwrap() != case.text
    };
    let changed: Vec<_> = RuleCase::all().into_iter().filter(is_changed).map(|case| case.name).collect();
    assert_eq!(changed, ["rancher-ports-drift", "rancher-ports-invalid"]);
}

/// `INSTA_UPDATE=always` rewrites them.
#[test]
fn the_published_pages_are_those_of_the_rules() {
    let folder = repository().join("docs/rules");
    let rows = berth(&["rules"])
        .stdout
        .lines()
        .map(|line| line.split_once(' ').unwrap())
        .fold(String::new(), |rows, (id, summary)| rows + &format!("| [{id}]({id}.md) | {} |\n", summary.trim()));
    let index = format!(
        "# Rules\n\nThese pages are generated from the rules of [`berth check`](../check.md).\n\n| Id | Finds |\n|---|---|\n{rows}"
    );
    let pages = rule_ids().into_iter().map(|id| (format!("{id}.md"), berth(&["rules", &id]).stdout));
    let pages: Vec<_> = pages.chain([("README.md".into(), index)]).collect();
    for (name, page) in &pages {
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            fs::write(folder.join(name), page).unwrap();
        }
        assert_eq!(fs::read_to_string(folder.join(name)).unwrap(), *page, "docs/rules/{name} is stale");
    }
    assert_eq!(fs::read_dir(folder).unwrap().count(), pages.len());
}
