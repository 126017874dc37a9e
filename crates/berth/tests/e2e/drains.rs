//! Rehearsals against real drains and upgrades of seeded random clusters.

use std::{collections::BTreeMap, time::Duration};

use berth_lab::{
    drill::{Drill, Verdict},
    random::Estate,
};
use serde_json::Value;

use crate::{
    play_estates, setting,
    support::{berth_on, objects::list},
};

/// Before berth's all-clear is called false, a busy machine gets every chance to bear it out.
const PATIENCE_FOR_ALL_CLEAR: Duration = Duration::from_secs(30);

struct Comparison {
    name: String,
    answer: Value,
    predicted: Verdict,
    real: Verdict,
    /// Whether `kubectl drain --dry-run=server` passed.
    dry_run: Option<bool>,
}

fn is_clear(verdict: Verdict) -> bool {
    verdict.finishes && !verdict.strands
}

impl Comparison {
    /// Asks berth, whose answer is at `pointer` and says `finishes` there, and then does the real thing.
    fn make(
        drill: &mut Drill<'_>,
        arguments: &[&str],
        (pointer, finishes): (&str, &str),
        act: impl FnOnce(&Drill<'_>) -> Verdict,
    ) -> Self {
        let dump = drill.dump().unwrap();
        let answer = berth_on(&list(&dump), &[&["plan"], arguments, &["-o", "json"]].concat())
            .json()
            .pointer_mut(pointer)
            .unwrap()
            .take();
        let finishes = answer[finishes] == true;
        let predicted = Verdict { finishes, strands: finishes && answer["stranded"] != Value::Array(vec![]) };
        if is_clear(predicted) {
            drill.patience = PATIENCE_FOR_ALL_CLEAR;
        }
        Self {
            name: format!("{} {}", drill.name(), arguments.join(" ")),
            answer,
            predicted,
            real: act(drill),

            dry_run: None,
        }
    }

    fn is_false_all_clear(&self) -> bool {
        (self.predicted.finishes && !self.real.finishes) || (is_clear(self.predicted) && !is_clear(self.real))
    }

    /// Why berth was more cautious than this one run turned out to need, if it said so itself.
    fn excuse(&self) -> Option<&'static str> {
        let may_return =
            self.answer["blockers"].as_array().unwrap().iter().any(|blocker| blocker["kind"] == "mayReturn");
        match () {
            () if self.is_false_all_clear() => None,
            () if may_return => Some("a pod that may return did not"),
            () if self.answer["dependsOnOrder"] == true => Some("berth said that it depends on the order"),
            () => None,
        }
    }
}

fn assert_agreement(what: &str, comparisons: &[Comparison]) {
    let count = |test: &dyn Fn(&Comparison) -> bool| comparisons.iter().filter(|comparison| test(comparison)).count();
    let (all, troubled, same) =
        (comparisons.len(), count(&|one| !is_clear(one.real)), count(&|one| one.predicted == one.real));
    let differing: Vec<_> = comparisons.iter().filter(|one| one.predicted != one.real).collect();
    let mut excuses = BTreeMap::<_, usize>::new();
    differing.iter().for_each(|one| *excuses.entry(one.excuse()).or_default() += 1);
    println!(
        "{what}: {all} played, {} blocked, {} stranded; the same verdict on {same}; {} false all-clears; differences: {excuses:?}",
        count(&|one| !one.real.finishes),
        count(&|one| one.real.strands),
        count(&Comparison::is_false_all_clear),
    );
    if count(&|one| one.dry_run.is_some()) > 0 {
        let (agreed, passed) = (
            count(&|one| one.dry_run == Some(is_clear(one.real))),
            count(&|one| one.dry_run == Some(true) && !is_clear(one.real)),
        );
        println!(
            "kubectl drain --dry-run=server: the same verdict on {agreed}; it passed {passed} of the {troubled} troubled drains"
        );
    }
    let unexplained = differing.iter().filter(|one| one.excuse().is_none());
    let unexplained: Vec<_> = unexplained
        .map(|one| format!("{}: berth {:?}, real {:?}\n{}", one.name, one.predicted, one.real, one.answer))
        .collect();
    assert!(unexplained.is_empty(), "{}", unexplained.join("\n\n"));
    // A small sample cannot show a share.
    if all >= 150 {
        assert!(3 * troubled >= all && 100 * same >= 95 * all);
    }
    assert!(troubled > 0 && troubled < all);
}

#[test]
fn random_drains_go_as_rehearsed() {
    let seeds = (setting("BERTH_E2E_SEED", 1_u64)..).take(30 * setting("BERTH_E2E_SCALE", 1));
    let comparisons = play_estates(seeds.map(Estate::new), |plane, mut drill, seed| {
        let nodes = &drill.shuffled_nodes()[..if seed.is_multiple_of(3) { 2 } else { 1 }];
        let names: Vec<_> = nodes.iter().map(String::as_str).collect();
        let flags = ["--dry-run=server", "--ignore-daemonsets", "--force", "--timeout=4s"];
        let dry_run = plane.kubectl(&[&["drain"], &names[..], &flags].concat()).is_ok();
        let comparison = Comparison::make(&mut drill, &[&["drain"], &names[..]].concat(), ("", "drains"), |drill| {
            drill.drain(nodes).unwrap()
        });
        Comparison { dry_run: Some(dry_run), ..comparison }
    });
    assert_agreement("drains", &comparisons);
}

#[test]
fn random_upgrades_go_as_rehearsed() {
    let seeds = (setting("BERTH_E2E_SEED", 1_u64) + 10_000..).take(10 * setting("BERTH_E2E_SCALE", 1));
    let comparisons = play_estates(seeds.map(Estate::new), |_, mut drill, seed| {
        let (batch, minimal) = (if seed.is_multiple_of(3) { 2 } else { 1 }, seed.is_multiple_of(4));
        let flags = [
            format!("--max-unavailable={batch}"),
            format!("--strategy={}", if minimal { "minimal" } else { "default" }),
        ];
        Comparison::make(&mut drill, &["upgrade", &flags[0], &flags[1]], ("/groups/0", "succeeds"), |drill| {
            drill.upgrade(batch, minimal).unwrap()
        })
    });
    assert_agreement("upgrades", &comparisons);
}
