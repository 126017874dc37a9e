//! What users stored with a release still opens whole. The files in `tests/released` are never rewritten.

use std::fs;

use serde_json::{Value, json};

use crate::support::{berth, repository};

/// Whether `new` has every key and item of `old`, with the same values.
fn holds(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (_, Value::Object(keys)) => keys.iter().all(|(key, old)| holds(&new[key], old)),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn snapshots_configurations_and_baselines_of_every_release_still_work() {
    let releases: Vec<_> = fs::read_dir(repository().join("crates/berth/tests/released"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!releases.is_empty());
    for release in releases {
        let [snapshot, config, baseline] =
            ["snapshot.json", "berth.yaml", "baseline.json"].map(|name| release.join(name).display().to_string());
        let stored: Value = serde_json::from_slice(&fs::read(&snapshot).unwrap()).unwrap();
        assert!(holds(&berth(&["snapshot", "-f", &snapshot]).json(), &stored), "{snapshot}");

        let known: Value = serde_json::from_slice(&fs::read(&baseline).unwrap()).unwrap();
        let now = berth(&["check", "-f", &snapshot, "--config", &config, "--baseline", &baseline, "-o", "json"]).json();
        let expected = json!({"inBaseline": known["findings"].as_array().unwrap().len(), "ignored": known["ignored"]});
        assert!(holds(&now, &expected) && known["ignored"] != 0, "{now:#}");
    }
}
