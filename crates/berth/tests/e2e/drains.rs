//! Rehearsals against real drains and upgrades of seeded random clusters.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use berth_lab::Verdict;
use berth_lab::random::RandomCluster;
use berth_lab::real_drain::RealDrain;
use serde_json::{Value, json};

use crate::support::berth_on;
use crate::support::objects::{app, budget, list, merged, nodes, object, stored_pod};
use crate::{play_clusters, setting};

/// berth tells the worst of several runs, and the real drain is one run, so a few false alarms are chance. At most this
/// many are let pass, or one in twenty.
const FALSE_ALARMS_BY_CHANCE: usize = 2;

#[derive(Clone)]
struct Comparison {
    name: String,
    answer: Value,
    predicted: Verdict,
    real: Verdict,
    /// Where the pods were at the end.
    pods: String,
    /// Whether they used more than a quota allows.
    is_over_quota: bool,
    /// Whether `kubectl drain --dry-run=server` passed.
    dry_run: Option<bool>,
}

impl Comparison {
    /// Asks berth, whose answer is at `pointer` and says `finishes` there, and then does the real thing.
    fn make(
        real: &RealDrain<'_>,
        arguments: &[&str],
        (pointer, finishes): (&str, &str),
        act: impl FnOnce(&RealDrain<'_>) -> Verdict,
    ) -> Self {
        let dump = list(&real.dump().unwrap());
        // Kept, so that a difference can be looked into.
        fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}.json", real.name())), &dump).unwrap();
        let answer = berth_on(&dump, &[&["plan"], arguments, &["-o", "json"]].concat())
            .json()
            .pointer_mut(pointer)
            .unwrap()
            .take();
        let finishes = answer[finishes] == true;
        let has = |key: &str| finishes && !answer[key].as_array().unwrap().is_empty();
        let predicted = Verdict {
            finishes,
            strands: has("stranded"),
            never_created: has("neverCreated"),
            never_ready: has("neverReady"),
        };
        Self {
            name: format!("{} {}", real.name(), arguments.join(" ")),
            answer,
            predicted,
            real: act(real),
            pods: real.describe().unwrap(),
            is_over_quota: real.is_over_quota().unwrap(),
            dry_run: None,
        }
    }

    fn is_false_all_clear(&self) -> bool {
        (self.predicted.finishes && !self.real.finishes) || (self.predicted.is_clear() && !self.real.is_clear())
    }

    /// Why berth was more cautious than this one run turned out to need, if it said so itself.
    fn excuse(&self) -> Option<&'static str> {
        let may_return =
            self.answer["blockers"].as_array().unwrap().iter().any(|blocker| blocker["kind"] == "mayReturn");
        if self.is_false_all_clear() {
            None
        } else if may_return {
            Some("a pod that may return did not")
        } else if self.is_over_quota && self.real.finishes && !self.real.never_created {
            // The quota controller can write a stale count over the API server's own.
            Some("the real quota let too many pods in")
        } else if self.answer["dependsOnOrder"] == true {
            Some("berth said that it depends on the order")
        } else {
            None
        }
    }

    /// As if berth had said that it blocks, with the excuse that it depends on the order.
    fn with_alarm(&self) -> Self {
        let (answer, predicted) = (json!({"blockers": [], "dependsOnOrder": true}), Verdict::default());
        Self { answer, predicted, ..self.clone() }
    }
}

/// The differences that fail the test: every one without an excuse, and all of them if there are too many.
fn faults(comparisons: &[Comparison]) -> Vec<String> {
    let mut differing: Vec<_> = comparisons.iter().filter(|one| one.predicted != one.real).collect();
    if differing.len() <= FALSE_ALARMS_BY_CHANCE.max(comparisons.len() / 20) {
        differing.retain(|one| one.excuse().is_none());
    }
    let describe = |one: &&Comparison| {
        format!("{}: berth {:?}, real {:?}\n{}\n{}", one.name, one.predicted, one.real, one.answer, one.pods)
    };
    differing.iter().map(describe).collect()
}

fn assert_agreement(what: &str, comparisons: &[Comparison]) {
    let count = |test: &dyn Fn(&Comparison) -> bool| comparisons.iter().filter(|comparison| test(comparison)).count();
    let (all, troubled, same) =
        (comparisons.len(), count(&|one| !one.real.is_clear()), count(&|one| one.predicted == one.real));
    let differing: Vec<_> = comparisons.iter().filter(|one| one.predicted != one.real).collect();
    let mut excuses = BTreeMap::<_, usize>::new();
    differing.iter().for_each(|one| *excuses.entry(one.excuse()).or_default() += 1);
    println!(
        "{what}: {all} played, {} blocked, {} stranded ({} never created), {} never ready; the same verdict on {same}; {} false all-clears; differences: {excuses:?}",
        count(&|one| !one.real.finishes),
        count(&|one| one.real.strands),
        count(&|one| one.real.never_created),
        count(&|one| one.real.never_ready),
        count(&Comparison::is_false_all_clear),
    );
    if count(&|one| one.dry_run.is_some()) > 0 {
        let (agreed, passed) = (
            count(&|one| one.dry_run == Some(one.real.is_clear())),
            count(&|one| one.dry_run == Some(true) && !one.real.is_clear()),
        );
        println!(
            "kubectl drain --dry-run=server: the same verdict on {agreed}; it passed {passed} of the {troubled} troubled drains"
        );
    }
    let faults = faults(comparisons);
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    // A small sample cannot show a share.
    assert!(all < 150 || 3 * troubled >= all);
    assert!(troubled > 0 && troubled < all);
}

#[test]
fn random_drains_go_as_rehearsed() {
    let seeds = (setting("BERTH_E2E_SEED", 1_u64)..).take(30 * setting("BERTH_E2E_SCALE", 1));
    let comparisons = play_clusters(seeds.map(RandomCluster::hazardous), |plane, real, seed| {
        let nodes = &real.nodes_by_exposure().unwrap()[..if seed.is_multiple_of(3) { 2 } else { 1 }];
        let names: Vec<_> = nodes.iter().map(String::as_str).collect();
        let flags = ["--dry-run=server", "--ignore-daemonsets", "--force", "--timeout=4s"];
        let dry_run = plane.kubectl(&[&["drain"], &names[..], &flags].concat()).is_ok();
        let comparison = Comparison::make(&real, &[&["drain"], &names[..]].concat(), ("", "drains"), |real| {
            real.drain(nodes).unwrap()
        });
        Comparison { dry_run: Some(dry_run), ..comparison }
    });
    assert_agreement("drains", &comparisons);
    assert!(comparisons.iter().any(|one| one.real.never_created));
    // In a small sample, every drain with a pod that is never ready may block first.
    assert!(comparisons.len() < 60 || comparisons.iter().any(|one| one.real.never_ready));
    let alarmed: Vec<_> = comparisons.iter().map(Comparison::with_alarm).collect();
    assert!(!faults(&alarmed).is_empty(), "a berth that always cries alarm, with an excuse, would pass");
}

/// In a random drain, the controller that had waited longest was not the one that got the room.
#[test]
fn any_controller_may_get_what_a_quota_frees() {
    let quota = object("v1", "ResourceQuota", "lowered", json!({"spec": {"hard": {"pods": "2"}}}));
    let objects = [
        nodes(&["a", "b", "c"]),
        app("Deployment", "db", json!({}), &json!({}), &["a", "b"]),
        app("Deployment", "web", json!({}), &json!({}), &["b"]),
        vec![budget("db", json!({"maxUnavailable": 1})), quota],
    ];
    let answer = berth_on(&list(&objects.concat()), &["plan", "drain", "a", "b", "-o", "json"]).json();
    assert!(answer["blockingPods"] == json!(["default/db-1"]) && answer["dependsOnOrder"] == true, "{answer}");
}

/// In a random drain, a budget began to work once the finished pod that it counted had been evicted.
#[test]
fn a_drain_mends_a_budget_by_evicting_a_finished_pod() {
    let drains = |node: &str| {
        let owner = json!({"apiVersion": "batch/v1", "kind": "Job", "name": "backup", "controller": true});
        let finished = merged(
            stored_pod("backup-1", json!({"nodeName": node}), json!({"phase": "Succeeded"})),
            json!({"metadata": {"labels": {"app": "db"}, "ownerReferences": [owner]}}),
        );
        let objects = [
            nodes(&["a", "b"]),
            app("Deployment", "db", json!({}), &json!({}), &["a", "b"]),
            vec![budget("db", json!({"maxUnavailable": 1})), finished],
        ];
        berth_on(&list(&objects.concat()), &["plan", "drain", "a", "-o", "json"]).json()["drains"].take()
    };
    assert_eq!(["a", "b"].map(drains), [true, false]);
}

#[test]
fn random_upgrades_go_as_rehearsed() {
    let seeds = (setting("BERTH_E2E_SEED", 1_u64) + 10_000..).take(10 * setting("BERTH_E2E_SCALE", 1));
    let comparisons = play_clusters(seeds.map(RandomCluster::new), |_, real, seed| {
        let (batch, minimal) = (if seed.is_multiple_of(3) { 2 } else { 1 }, seed.is_multiple_of(4));
        let flags = [
            format!("--max-unavailable={batch}"),
            format!("--strategy={}", if minimal { "minimal" } else { "default" }),
        ];
        Comparison::make(&real, &["upgrade", &flags[0], &flags[1]], ("/groups/0", "succeeds"), |real| {
            real.upgrade(batch, minimal).unwrap()
        })
    });
    assert_agreement("upgrades", &comparisons);
}
