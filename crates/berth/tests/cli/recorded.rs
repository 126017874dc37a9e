//! Answers that a real control plane once gave.

use std::fs::File;

use berth_lab::Trial;
use flate2::read::GzDecoder;

use crate::support::{
    DEVICE_REASONS, SCHEDULER_REASONS, berth, berth_on, cases, differences, reasons_reached, repository,
};

const VERSIONS: [&str; 4] = ["1.31.4", "1.32.3", "1.33.4", "1.34.3"];

fn sample(name: &str) -> Vec<Trial> {
    let file = File::open(repository().join(format!("crates/berth/tests/recorded/scheduler-{name}.json.gz"))).unwrap();
    serde_json::from_reader(std::io::BufReader::new(GzDecoder::new(file))).unwrap()
}

#[test]
fn the_recorded_samples_of_random_clusters_agree() {
    let trials: Vec<_> = VERSIONS.into_iter().chain(["devices"]).flat_map(sample).collect();
    let differences: Vec<_> = trials.iter().flat_map(differences).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(reasons_reached(&[SCHEDULER_REASONS, DEVICE_REASONS].concat(), &trials).values().all(|pods| *pods > 0));
}

#[test]
fn the_samples_reach_each_difference_between_the_versions() {
    let [v31, v32, v33, v34] = VERSIONS.map(|version| sample(version).pop().unwrap().rulings);
    for (before, after, pod) in [
        (&v31, &v32, "attachment"),
        (&v31, &v32, "skipped-nodes"),
        (&v32, &v33, "volume-affinity"),
        (&v32, &v33, "resize"),
        (&v33, &v34, "sidecar-port"),
        (&v33, &v34, "pod-resources"),
        (&v33, &v34, "claim-in-use"),
        (&v33, &v34, "taint"),
    ] {
        let pod = format!("shop/probe-{pod}");
        assert_ne!(before[&pod], after[&pod], "{pod}");
    }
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
    insta::assert_snapshot!(answer_why_cases("why"));
}

/// Checks the JSON of each case in a folder, and gives the texts.
pub fn answer_why_cases(folder: &str) -> String {
    let mut texts = Vec::new();
    for case in cases(folder) {
        let run = berth(&["why", "-f", &case.dump, "-o", "json"]);
        let answer = run.json();
        let pod = answer["pods"].as_array().unwrap().iter().find(|pod| pod["pod"] == case.expected["pod"]).unwrap();
        for key in ["schedulable", "feasibleNodes", "schedulerMessage"] {
            assert_eq!(pod[key], case.expected[key], "{key} of {}", case.name);
        }
        assert_eq!(run.status, i32::from(pod["schedulable"] == false), "{}", case.name);
        texts.push(format!("# {}\n{}", case.name, berth(&["why", "-f", &case.dump]).stdout));
    }
    texts.join("\n")
}
