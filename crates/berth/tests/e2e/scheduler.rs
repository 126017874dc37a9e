//! berth against the real scheduler, on seeded random clusters.

use std::fs::File;
use std::io::Write;

use berth_lab::programs::OLDER_VERSIONS;
use berth_lab::random::Scenario;
use berth_lab::{Judge, Trial};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::setting;
use crate::support::{DEVICE_REASONS, SCHEDULER_REASONS, differences, reasons_reached, repository};

const PODS_PER_CLUSTER: usize = 80;

#[test]
fn berth_agrees_with_the_scheduler_on_every_pod() {
    let trials = agreeing_trials(None, random_clusters(40));
    let mut sample = covering_sample(SCHEDULER_REASONS, &trials);
    // Nominated pods appear only in the trials that do not ask about preemption.
    let has_nominated = |trial: &&Trial| trial.rulings.values().all(|ruling| ruling.victims.is_none());
    if !sample.iter().any(has_nominated) {
        sample.extend(trials.iter().find(has_nominated));
    }
    record("1.34.3", &[sample, vec![&trials[trials.len() - 1]]].concat());
}

#[test]
fn berth_agrees_with_the_scheduler_on_device_claims() {
    let trials = agreeing_trials(None, seeds(10).map(|seed| Scenario::with_devices(seed, 50)));
    record("devices", &covering_sample(DEVICE_REASONS, &trials));
}

#[test]
fn berth_agrees_with_the_oldest_scheduler() {
    agrees_with(OLDER_VERSIONS[0]);
}

#[test]
#[ignore = "CI replays their recorded samples"]
fn berth_agrees_with_the_schedulers_in_between() {
    OLDER_VERSIONS[1..].iter().for_each(|version| agrees_with(version));
}

fn agrees_with(version: &'static str) {
    let trials = agreeing_trials(Some(version), random_clusters(10));
    assert!(trials.iter().all(|trial| trial.version.contains(version)));
    record(version, &trials[trials.len() - 4..].iter().collect::<Vec<_>>());
}

fn seeds(count: usize) -> impl Iterator<Item = u64> {
    (setting("BERTH_E2E_SEED", 1_u64)..).take(count * setting("BERTH_E2E_SCALE", 1))
}

/// The last one is not random, and reaches each difference between the versions.
fn random_clusters(count: usize) -> impl Iterator<Item = Scenario> {
    seeds(count).map(|seed| Scenario::new(seed, PODS_PER_CLUSTER)).chain([Scenario::of_version_differences()])
}

fn agreeing_trials(version: Option<&'static str>, scenarios: impl Iterator<Item = Scenario>) -> Vec<Trial> {
    let judge = Judge::start(version).unwrap();
    let trials: Vec<_> = scenarios.map(|scenario| judge.try_scenario(&scenario).unwrap()).collect();
    let differences: Vec<_> = trials.iter().flat_map(differences).collect();
    let rulings = || trials.iter().flat_map(|trial| trial.rulings.values());
    println!(
        "scheduler {}: {} pods in {} clusters, {} schedulable, {} asked about preemption, {} with victims; {} differences",
        trials[0].version,
        rulings().count(),
        trials.len(),
        rulings().filter(|ruling| ruling.message.is_none()).count(),
        rulings().filter(|ruling| ruling.victims.is_some()).count(),
        rulings().filter(|ruling| ruling.victims.as_ref().is_some_and(|victims| !victims.is_empty())).count(),
        differences.len()
    );
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(rulings().count() >= 500);
    trials
}

/// A few trials that together reach every reason.
fn covering_sample<'a>(reasons: &[&'static str], trials: &'a [Trial]) -> Vec<&'a Trial> {
    let reached = reasons_reached(reasons, trials);
    assert!(reached.values().all(|pods| *pods > 0), "some reason was never reached: {reached:#?}");
    let missing = |sample: &[&Trial]| {
        reasons_reached(reasons, sample.iter().copied()).values().filter(|pods| **pods == 0).count()
    };
    let mut sample: Vec<&Trial> = Vec::new();
    while missing(&sample) > 0 {
        sample.extend(trials.iter().min_by_key(|trial| missing(&[&sample[..], &[trial]].concat())));
    }
    sample
}

/// Stores trials for the tests that need no control plane, if that was asked for.
fn record(name: &str, sample: &[&Trial]) {
    if setting("BERTH_E2E_RECORD", false) {
        let file =
            File::create(repository().join(format!("crates/berth/tests/recorded/scheduler-{name}.json.gz"))).unwrap();
        let mut encoder = GzEncoder::new(file, Compression::best());
        encoder.write_all(&serde_json::to_vec(sample).unwrap()).unwrap();
        encoder.finish().unwrap();
    }
}
