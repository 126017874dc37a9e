//! Recorded clusters in which a pod is not created, or does not start.

use serde_json::{Value, json};

use crate::support::{Case, berth, berth_on, cases};

/// A dump cannot show these, so the answer can only name the risk.
const RISKS: [(&str, i32, &str); 2] = [
    ("eviction-webhook-denies", 2, "Webhook warden.example.com intercepts evictions"),
    ("hand-label-on-single-node-group", 0, "by the label role. If that was set by hand"),
];

fn check_plan(Case { name, expected, .. }: &Case, answer: &Value, status: i32) {
    assert_eq!(answer["drains"], expected["drains"], "{name}");
    let mut troubled = 0;
    // Which of several equal pods loses is chance.
    for key in ["blockingPods", "stranded", "neverCreated", "neverReady"] {
        let pods = expected[key].as_array().map_or(0, Vec::len);
        assert_eq!(answer[key].as_array().unwrap().len(), pods, "{key} of {name}");
        troubled += pods;
    }
    assert_eq!(status, i32::from(troubled > 0), "{name}");
}

#[test]
fn every_case_gives_its_answer_also_from_a_snapshot() {
    let mut texts = Vec::new();
    for case in cases("lifecycle") {
        let question = case.question();
        let question: Vec<_> = question.iter().map(String::as_str).collect();
        let text = berth(&[&question[..], &["-f", &case.dump]].concat());
        let answer = berth(&[&question[..], &["-f", &case.dump, "-o", "json"]].concat()).json();
        if let Some((_, status, said)) = RISKS.iter().find(|(name, ..)| *name == case.name) {
            assert!(text.status == *status && text.stdout.contains(said), "{}", text.stdout);
        } else if let Some(words) = case.expected["mustName"].as_array() {
            let first = text.stdout.lines().next().unwrap();
            assert!(words.iter().all(|word| first.contains(word.as_str().unwrap())), "{first}");
            let unnamed = berth(&["why", "-f", &case.dump]);
            assert_eq!(
                json!([text.status, unnamed.status]),
                json!([case.expected["exit"], case.expected["exit"]]),
                "{}",
                case.name
            );
        } else {
            check_plan(&case, &answer, text.status);
        }
        let snapshot = berth(&["snapshot", "-f", &case.dump]).stdout;
        assert_eq!(berth_on(&snapshot, &[&question[..], &["-o", "json"]].concat()).json(), answer, "{}", case.name);
        texts.push(format!("# {}\n{}", case.name, text.stdout));
    }
    insta::assert_snapshot!(texts.join("\n"));
}

#[test]
fn a_surge_that_the_quota_refuses_blocks_and_raising_the_quota_helps() {
    let dump = "crates/berth/tests/cases/lifecycle/quota-has-no-room-for-surge/cluster.json.gz";
    let run = berth(&["plan", "drain", "node-a", "--surge", "-f", dump, "-o", "json"]);
    assert_eq!((run.status, &run.json()["remedies"][0]["summary"]), (1, &json!("raise quota pod-count to pods: 2")));
}

#[test]
fn workloads_that_share_a_disk_get_a_remedy() {
    let dump = "crates/berth/tests/cases/lifecycle/two-workloads-share-one-disk/cluster.json.gz";
    let run = berth(&["plan", "drain", "node-a", "-f", dump]);
    assert!(run.stdout.contains("Move the data of claim media to a ReadWriteMany volume"), "{}", run.stdout);
}
