//! Answers that a real control plane once gave.

use std::fs::File;

use berth_lab::Trial;
use flate2::read::GzDecoder;

use crate::support::{berth, berth_on, cases, differences, reasons_reached, repository};

#[test]
fn the_recorded_sample_of_random_clusters_agrees() {
    let file = File::open(repository().join("crates/berth/tests/recorded/scheduler.json.gz")).unwrap();
    let trials: Vec<Trial> = serde_json::from_reader(std::io::BufReader::new(GzDecoder::new(file))).unwrap();
    let differences: Vec<_> = trials.iter().flat_map(differences).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(reasons_reached(&trials).values().all(|pods| *pods > 0));
}

#[test]
fn every_drain_case_gives_its_answer() {
    let mut texts = Vec::new();
    for case in cases("drain") {
        let nodes = case.expected["nodes"].as_array().unwrap().iter().map(|node| node.as_str().unwrap());
        let arguments: Vec<_> = ["plan", "drain"].into_iter().chain(nodes).collect();
        let run = berth(&[&arguments[..], &["-f", &case.dump, "-o", "json"]].concat());
        for key in ["drains", "blockingPods", "stranded"] {
            assert_eq!(run.json()[key], case.expected[key], "{key} of {}", case.name);
        }
        let is_clear = case.expected["drains"] == true && case.expected["stranded"][0].is_null();
        assert_eq!(run.status, i32::from(!is_clear), "{}", case.name);
        let snapshot = berth(&["snapshot", "-f", &case.dump]).stdout;
        assert_eq!(
            berth_on(&snapshot, &[&arguments[..], &["-o", "json"]].concat()).stdout,
            run.stdout,
            "{}",
            case.name
        );
        texts.push(format!("# {}\n{}", case.name, berth(&[&arguments[..], &["-f", &case.dump]].concat()).stdout));
    }
    insta::assert_snapshot!(texts.join("\n"));
}

#[test]
fn every_why_case_gives_its_answer() {
    let mut texts = Vec::new();
    for case in cases("why") {
        let run = berth(&["why", "-f", &case.dump, "-o", "json"]);
        let answer = run.json();
        let pod = answer["pods"].as_array().unwrap().iter().find(|pod| pod["pod"] == case.expected["pod"]).unwrap();
        for key in ["schedulable", "feasibleNodes", "schedulerMessage"] {
            assert_eq!(pod[key], case.expected[key], "{key} of {}", case.name);
        }
        assert_eq!(run.status, i32::from(pod["schedulable"] == false), "{}", case.name);
        texts.push(format!("# {}\n{}", case.name, berth(&["why", "-f", &case.dump]).stdout));
    }
    insta::assert_snapshot!(texts.join("\n"));
}
