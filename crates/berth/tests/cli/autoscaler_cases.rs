//! Cases whose answers come from the autoscalers' own tests.

use std::fs;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::support::objects::{list, merged};
use crate::support::{Case, berth, berth_on, cases, repository};

const FOLDER: &str = "crates/berth/tests/autoscalers";

/// The question, and where the answer has each expected key.
fn question(Case { expected, .. }: &Case) -> (String, &'static str, &'static [&'static str]) {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    match expected["ask"].as_str().unwrap() {
        "why" => (format!("why {}", text(&expected["pod"])), "/pods/0", &["scaleUp"]),
        "drain" => (format!("plan drain {}", text(&expected["nodes"][0])), "", &["drains", "stranded"]),
        _ => (format!("why node/{}", text(&expected["node"])), "/nodes/0", &["removable", "blockingPods"]),
    }
}

#[test]
fn every_dump_gives_its_answer_also_from_a_snapshot() {
    let mut texts = Vec::new();
    for case in cases("autoscalers") {
        let (question, place, keys) = question(&case);
        let question: Vec<_> = question.split(' ').collect();
        let answer = berth(&[&question[..], &["-f", &case.dump, "-o", "json"]].concat()).json();
        for key in keys {
            assert_eq!(answer.pointer(place).unwrap()[key], case.expected[key], "{key} of {}", case.name);
        }

        let snapshot = berth(&["snapshot", "-f", &case.dump]).stdout;
        assert_eq!(berth_on(&snapshot, &[&question[..], &["-o", "json"]].concat()).json(), answer, "{}", case.name);

        let text = berth(&[&question[..], &["-f", &case.dump]].concat());
        let is_bad_news = case.expected["ask"] == "why" || case.expected["removable"] == false;
        assert_eq!(text.status, i32::from(is_bad_news), "{}", case.name);
        texts.push(format!("# {}\n{}", case.name, text.stdout));
    }
    insta::assert_snapshot!(texts.join("\n"));
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Behaviour {
    says: String,
    upstream: Upstream,
    objects: Vec<Map<String, Value>>,
    ask: String,
    expect: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Upstream {
    file: String,
    test: String,
}

fn read<T: for<'a> Deserialize<'a>>(name: &str) -> T {
    serde_saphyr::from_str(&fs::read_to_string(repository().join(FOLDER).join(name)).unwrap()).unwrap()
}

fn differences(behaviour: &Behaviour, defaults: &Map<String, Value>) -> Vec<String> {
    let Behaviour { says, upstream: Upstream { file, test }, objects, ask, expect } = behaviour;
    let objects = objects.iter().flatten().map(|(template, patch)| merged(defaults[template].clone(), patch.clone()));
    let answer =
        berth_on(&list(&objects.collect::<Vec<_>>()), &ask.split(' ').chain(["-o", "json"]).collect::<Vec<_>>()).json();

    assert!(!expect.is_empty(), "{says}");
    let wrong = expect.iter().filter(|(pointer, wanted)| answer.pointer(pointer) != Some(wanted));
    wrong
        .map(|(pointer, wanted)| {
            format!("{says} ({file}: {test}): {pointer} is {}, not {wanted}", json!(answer.pointer(pointer)))
        })
        .collect()
}

#[test]
fn berth_decides_as_the_autoscalers_own_tests_assert() {
    let defaults = read("defaults.yaml");
    let names =
        fs::read_dir(repository().join(FOLDER)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let topics = names.filter(|name| !["defaults.yaml", "README.md"].contains(&name.as_str()));
    let behaviours: Vec<Behaviour> = topics.flat_map(|name| read::<Vec<_>>(&name)).collect();

    let wrong: Vec<_> = behaviours.iter().flat_map(|behaviour| differences(behaviour, &defaults)).collect();
    assert!(wrong.is_empty() && behaviours.len() >= 40, "{}", wrong.join("\n"));
}
