//! berth against the real scheduler, on seeded random clusters.

use std::{fs::File, io::Write};

use berth_lab::{Judge, Trial};
use flate2::{Compression, write::GzEncoder};

use crate::{
    setting,
    support::{differences, reasons_reached, repository},
};

const PODS_PER_CLUSTER: usize = 80;

#[test]
fn berth_agrees_with_the_scheduler_on_every_pod() {
    let first_seed = setting("BERTH_E2E_SEED", 1_u64);
    let seeds = (first_seed..).take(40 * setting("BERTH_E2E_SCALE", 1));
    let judge = Judge::start().unwrap();
    let trials: Vec<_> = seeds.map(|seed| judge.try_seed(seed, PODS_PER_CLUSTER).unwrap()).collect();

    let differences: Vec<_> = trials.iter().flat_map(differences).collect();
    let rulings = || trials.iter().flat_map(|trial| trial.rulings.values());
    println!(
        "scheduler: {} pods in {} clusters, {} schedulable, {} asked about preemption, {} with victims; {} differences",
        rulings().count(),
        trials.len(),
        rulings().filter(|ruling| ruling.message.is_none()).count(),
        rulings().filter(|ruling| ruling.victims.is_some()).count(),
        rulings().filter(|ruling| ruling.victims.as_ref().is_some_and(|victims| !victims.is_empty())).count(),
        differences.len(),
    );
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(rulings().count() >= 3000);
    let reached = reasons_reached(&trials);
    assert!(reached.values().all(|pods| *pods > 0), "some reason was never reached: {reached:#?}");
    if setting("BERTH_E2E_RECORD", false) {
        record(&trials);
    }
}

/// Stores a few trials that together reach every reason, for the tests that need no control plane.
fn record(trials: &[Trial]) {
    let mut sample: Vec<&Trial> = Vec::new();
    let missing =
        |sample: &[&Trial]| reasons_reached(sample.iter().copied()).values().filter(|pods| **pods == 0).count();
    while missing(&sample) > 0 {
        sample.extend(trials.iter().min_by_key(|trial| missing(&[&sample[..], &[trial]].concat())));
    }
    // Nominated pods appear only in the trials that do not ask about preemption.
    let has_nominated = |trial: &&Trial| trial.rulings.values().all(|ruling| ruling.victims.is_none());
    if !sample.iter().any(has_nominated) {
        sample.extend(trials.iter().find(has_nominated));
    }
    let file = File::create(repository().join("crates/berth/tests/recorded/scheduler.json.gz")).unwrap();
    let mut encoder = GzEncoder::new(file, Compression::best());
    encoder.write_all(&serde_json::to_vec(&sample).unwrap()).unwrap();
    encoder.finish().unwrap();
}
